"""Reading JSON that may have any shape: a missing or mistyped part reads as empty."""

import json
from typing import Any, TypeVar

Kind = TypeVar("Kind", str, int, list[Any], dict[str, Any])


def parse(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def pick(kind: type[Kind], value: object, *path: str) -> Kind:
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, kind) else kind()
