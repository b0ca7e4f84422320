"""Talk to your database. The names exported here are the public interface."""

from importlib import import_module
from typing import TYPE_CHECKING

from sqlparley.errors import DatabaseError, ModelError, SqlparleyError, UsageError

if TYPE_CHECKING:
    from sqlparley.answer import Answer, Rival
    from sqlparley.client import Conversation, Database, connect
    from sqlparley.models.protocol import Message, Model, Reply, Request, Traits
    from sqlparley.models.scripted import ScriptedModel
    from sqlparley.teacher import Taught

__all__ = [
    "Answer",
    "Conversation",
    "Database",
    "DatabaseError",
    "Message",
    "Model",
    "ModelError",
    "Reply",
    "Request",
    "Rival",
    "ScriptedModel",
    "SqlparleyError",
    "Taught",
    "Traits",
    "UsageError",
    "connect",
]

# Imported on first use, so that `sqlparley --help` loads neither a parser nor a model library.
_HOMES = {
    "Taught": "teacher",
    "ScriptedModel": "models.scripted",
    **dict.fromkeys(("Answer", "Rival"), "answer"),
    **dict.fromkeys(("Conversation", "Database", "connect"), "client"),
    **dict.fromkeys(("Message", "Model", "Reply", "Request", "Traits"), "models.protocol"),
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
