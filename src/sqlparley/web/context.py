"""What a route gets from the server: the asker's view of the database, and the queues."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from sqlparley.access import Access, user_of
from sqlparley.client import Database
from sqlparley.web.queues import Queue

QUERIES_AT_ONCE = 4
TURNS_EACH = 4
QUERIES_EACH = 8


@dataclass
class Service:
    database: Database
    access: Access
    places: int
    turns: Queue = field(init=False)
    queries: Queue = field(init=False)

    def __post_init__(self) -> None:
        # Two queues, so that SQL of one's own never waits for the model.
        self.turns = Queue(1, self.places, TURNS_EACH)
        self.queries = Queue(QUERIES_AT_ONCE, self.places, QUERIES_EACH)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Shared = Annotated[Service, Depends(_service)]


def _own_database(request: Request, service: Shared) -> Database:
    user = user_of(request.scope)
    return service.database if user is None else service.database.for_user(user)


Own = Annotated[Database, Depends(_own_database)]
