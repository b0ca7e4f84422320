"""What a question gives back."""

import json
import math
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, Literal

from sqlparley.text import ACTIVE_CHARACTERS, encodable

Outcome = Literal["answered", "clarify", "refused", "failed"]
Phase = Literal[
    "track", "link", "recall", "explore", "propose", "generate", "repair", "confirm", "vote"
]

LARGEST_EXACT_INTEGER = 2**53
FORMULA_OPENINGS = ("=", "+", "-", "@", "\t", "\r")


@dataclass(frozen=True)
class Step:
    phase: Phase
    text: str
    sql: str | None = None


@dataclass(frozen=True)
class Candidate:
    """Where one run of the protocol ended. There is one for each vote."""

    sql: str | None
    ran: bool
    repairs: int
    """Queries that failed before this one."""
    strategies: tuple[str, ...] = ()
    """The ids of those that it holds."""


@dataclass(frozen=True)
class Rival:
    """Another reading of the question, which gives another result."""

    sql: str
    account: str


@dataclass
class Usage:
    seconds: float = 0.0
    model_seconds: float = 0.0
    replies: int = 0
    prompt_tokens: int = 0
    reply_tokens: int = 0


@dataclass(frozen=True)
class ConversationSummary:
    name: str
    turns: int
    last_used: datetime
    last_question: str


@dataclass(frozen=True, kw_only=True)
class Answer:
    outcome: Outcome
    sql: str | None = None
    """Exactly what ran or, after a failure, what was last tried."""
    columns: list[str] = field(default_factory=list)
    rows: list[list[Any]] = field(default_factory=list)
    truncated: bool = False
    confirmed: bool = False
    """The query ran and nothing about its result looked suspect. It can still be wrong."""
    account: str = ""
    """What the query does, in one line of plain English."""
    confidence: float | None = None
    """The estimated chance that it is right. Only the embedded model's answers have one."""
    confident: bool | None = None
    """Whether that is high enough to call it probably right; None without a confidence."""
    rival: Rival | None = None
    """Offered only with an answer that is not confident."""
    message: str = ""
    warnings: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)
    turn: int | None = None
    """Its place in the conversation, from 0. A refusal and SQL of one's own have none."""
    trace: list[Step] = field(default_factory=list, repr=False)
    candidates: list[Candidate] = field(default_factory=list, repr=False)
    usage: Usage = field(default_factory=Usage, repr=False)

    def to_json(self) -> str:
        """Strict JSON. What a JSON number cannot hold exactly becomes a string."""
        text = encodable(json.dumps(plain(self), ensure_ascii=False, allow_nan=False))
        return ACTIVE_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)

    def to_csv(self, *, raw: bool = False) -> str:
        """Unless `raw`, text that a spreadsheet would run as a formula gets a leading quote."""
        lines = [self.columns, *self.rows]
        return "".join(",".join(_csv_field(value, raw) for value in row) + "\r\n" for row in lines)


def cell_text(value: object) -> str:
    if isinstance(value, bytes):
        return f"0x{value.hex()}"
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    if isinstance(value, timedelta) and value < timedelta():
        return f"-{-value}"
    if isinstance(value, list | tuple | dict):
        return json.dumps(plain(value), ensure_ascii=False)
    return str(value)


def _csv_field(value: object, raw: bool) -> str:
    """Before Python 3.12 the csv module cannot write NULL and '' differently."""
    if value is None:
        return ""
    text = cell_text(value)
    if isinstance(value, str) and not raw and text.startswith(FORMULA_OPENINGS):
        text = "'" + text
    # Some locales' spreadsheets split at a semicolon or a tab, which would start a new cell.
    needs_quotes = not text or any(mark in text for mark in ',;"\t\r\n')
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def plain(value: object) -> object:
    """As strict JSON can hold it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int) and abs(value) <= LARGEST_EXACT_INTEGER:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {cell_text(key): plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {item.name: plain(getattr(value, item.name)) for item in fields(value)}
    return cell_text(value)
