"""Routes that show what is there: the schema and past conversations."""

from fastapi import APIRouter, Request

from sqlparley.access import MAX_REQUEST_BYTES, Refusal
from sqlparley.answer import ConversationSummary
from sqlparley.settings import MAX_QUESTION_LENGTH
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.layout import lay_out
from sqlparley.sql.parsing import MAX_NESTING, MAX_SQL_LENGTH
from sqlparley.web.context import Own, Shared
from sqlparley.web.shapes import EarlierTurn, Info

NO_SUCH_CONVERSATION = "You have no conversation of that name."

router = APIRouter()


@router.get("/info")
def info(database: Own, service: Shared) -> Info:
    """The database, who you are, and the limits."""
    limits = {
        "question_characters": MAX_QUESTION_LENGTH,
        "sql_characters": MAX_SQL_LENGTH,
        "sql_nesting": MAX_NESTING,
        "request_bytes": MAX_REQUEST_BYTES,
        "requests_a_minute": service.access.requests_a_minute,
        "queue_places": service.places,
    }
    return Info(database.name, database.dialect, database.user, limits)


@router.get("/schema")
async def schema(request: Request, database: Own, service: Shared) -> Catalog:
    """Tables and views, with their columns, keys and comments."""
    return await service.queries.run(request, database.catalog)


@router.get("/conversations")
def conversations(database: Own) -> list[ConversationSummary]:
    """Your conversations on this database, the latest first."""
    return database.conversations()


@router.get("/conversation")
def conversation(name: str, database: Own) -> list[EarlierTurn]:
    """One conversation's questions and queries. Rows are never stored."""
    if not (turns := database.conversation(name).history()):
        raise Refusal(404, NO_SUCH_CONVERSATION)
    return [
        EarlierTurn(t.question, t.sql, t.sql and lay_out(t.sql, database.dialect), t.accepted)
        for t in turns
    ]


@router.delete("/conversation", status_code=204)
def delete_conversation(name: str, database: Own) -> None:
    """Delete one of your conversations. What was learned from it stays."""
    if not database.delete_conversation(name):
        raise Refusal(404, NO_SUCH_CONVERSATION)
