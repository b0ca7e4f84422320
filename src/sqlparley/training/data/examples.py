"""A training example, and the line of JSON that holds it."""

import json
from dataclasses import dataclass
from typing import Any

from sqlparley.models.protocol import Message, Traits


@dataclass(frozen=True)
class Example:
    messages: tuple[Message, ...]
    """The last is the assistant's."""
    database: str
    traits: Traits
    mistake: str | None = None
    """A reply among the messages that is wrong on purpose."""

    def to_json(self) -> str:
        record = {
            "messages": [self._entry(message) for message in self.messages],
            "database": self.database,
            "format": self.traits.format,
            "sql_form": self.traits.sql_form,
        }
        return json.dumps(record)

    def _entry(self, message: Message) -> dict[str, Any]:
        is_mistake = message == Message("assistant", self.mistake or "")
        entry = {"role": message.role, "content": message.content}
        return {**entry, "train": False} if is_mistake else entry
