"""A hint as the store holds it."""

import json
from datetime import datetime
from typing import Any

from sqlparley.hints.bank import Example, Hint, Statistics, Strategy


def encode(hint: Hint) -> str:
    return json.dumps(hint, default=_plain, separators=(",", ":"))


def decode(body: str) -> Hint:
    fields = json.loads(body)
    fields["strategies"] = tuple(map(_strategy, fields["strategies"]))
    return Hint(**fields)


def _plain(value: object) -> object:
    return value.isoformat() if isinstance(value, datetime) else vars(value)


def _strategy(fields: dict[str, Any]) -> Strategy:
    fields["examples"] = tuple(Example(**example) for example in fields["examples"])
    fields["learned_at"] = datetime.fromisoformat(fields["learned_at"])
    fields["statistics"] = Statistics(**fields["statistics"])
    return Strategy(**fields)
