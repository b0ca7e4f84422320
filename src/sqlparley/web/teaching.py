"""Routes of the Hint Bank."""

from functools import partial
from typing import Any

from fastapi import APIRouter, Request

from sqlparley.hints.bank import Version
from sqlparley.teacher import Taught
from sqlparley.web.context import Own, Shared
from sqlparley.web.shapes import Acceptance, Learned, Lesson, Rollback

router = APIRouter()


@router.post("/accept")
async def accept(body: Acceptance, request: Request, database: Own, service: Shared) -> Learned:
    """Mark a turn's answer as right."""
    talk = database.conversation(body.conversation)
    work = partial(talk.accept, turn=body.turn, scope=body.scope)
    return _learned(await service.queries.run(request, work))


@router.post("/teach")
async def teach(body: Lesson, request: Request, database: Own, service: Shared) -> Learned:
    """Teach a term, or a question with its SQL. Show `conflicts` to whoever taught it."""
    queue = service.queries if body.sql else service.turns  # the model writes the missing SQL
    return _learned(await queue.run(request, partial(database.teach, **body.model_dump())))


@router.get("/hints")
def hints(database: Own, search: str = "") -> list[dict[str, Any]]:
    """The hints that apply to you here, each with its strategies and their statistics."""
    return database.hints.views(search)


@router.delete("/hints/{id}")
def forget(id: str, database: Own) -> Version | None:
    """Forget a hint, or one of its strategies."""
    return database.hints.forget(id)


@router.get("/hints/history")
def history(database: Own) -> list[Version]:
    """The changes to those hints, the latest first."""
    return database.hints.history()


@router.post("/hints/rollback")
def rollback(body: Rollback, database: Own) -> Version | None:
    """Put those hints back as they were at a version. Null if they are so already."""
    return database.hints.rollback(body.version)


def _learned(taught: Taught) -> Learned:
    triggers = [hint.trigger for hint in taught.hints]
    return Learned(taught.message, triggers, taught.conflicts, taught.version)
