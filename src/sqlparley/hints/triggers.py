"""Finds the terms that a question uses."""

from sqlparley.hints.bank import HintKind
from sqlparley.text import fold


def trigger_key(kind: HintKind, trigger: str) -> str:
    """The same for all spellings of one trigger."""
    return trigger if kind == "syntax" else fold(trigger)
