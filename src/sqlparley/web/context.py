"""What a route gets from the server: the asker's view of the database, and the queues."""

from functools import cache
from typing import Annotated

from fastapi import Depends, Request

from sqlparley.access import Access, user_of
from sqlparley.client import Database
from sqlparley.web.queues import Queue

QUERIES_AT_ONCE = 4
TURNS_EACH = 4
QUERIES_EACH = 8


class Service:
    def __init__(self, database: Database, access: Access, places: int) -> None:
        self.access, self.places = access, places
        # A view keeps its user's hints in memory. There are no more views than tokens.
        self.view = cache(lambda user: database if user is None else database.for_user(user))
        # Two queues, so that what needs no model never waits for it.
        self.turns = Queue(1, places, TURNS_EACH)
        self.queries = Queue(QUERIES_AT_ONCE, places, QUERIES_EACH)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Shared = Annotated[Service, Depends(_service)]


async def _own_database(request: Request, service: Shared) -> Database:
    return service.view(user_of(request.scope))


Own = Annotated[Database, Depends(_own_database)]
