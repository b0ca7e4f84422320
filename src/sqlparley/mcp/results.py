"""Results that JSON can hold, and that leave room in an assistant's context."""

import json
from dataclasses import dataclass, replace
from typing import Any

from sqlparley.answer import Answer, Rival, cell_text, plain
from sqlparley.errors import QueryError
from sqlparley.text import clip, counted

DEFAULT_ROWS = 100
RESULT_CHARACTERS = 30_000
LONGEST_CELL = 2000
SHORTEST_CELL = 20
LONGEST_MESSAGE = 2000
MOST_WARNINGS = 20
CLIPPED = "… [clipped]"


@dataclass(frozen=True)
class Rows:
    """Each row lists its values in the order of `columns`. What a JSON number cannot hold exactly
    is a string. `truncated` means that the query has more rows. `hints` are those it follows.
    `account` says in plain English what it does."""

    columns: list[str]
    rows: list[list[Any]]
    truncated: bool
    message: str
    warnings: list[str]
    hints: list[str]
    account: str


@dataclass(frozen=True)
class Reply(Rows):
    """Rows, and the query behind them. If `sql` is null, `message` is a question for the user.

    `confidence` is the estimated chance that the answer is right. If `confident` is false, tell the
    user so. `rival` is another reading of the question, whose `sql` you can `run`."""

    sql: str | None
    confidence: float | None
    confident: bool | None
    rival: Rival | None


@dataclass(frozen=True)
class Learned:
    """`conflicts` are earlier lessons that this one contradicts. `version` is the Hint Bank's new
    one, and null if the lesson was known."""

    message: str
    conflicts: list[str]
    version: int | None


def as_rows(answer: Answer, most: int) -> Rows:
    """An answer that was refused, or that failed, is an error."""
    warnings = brief(answer.warnings)
    if answer.outcome in ("refused", "failed"):
        cause = f"{answer.outcome.capitalize()}: {clip(answer.message, LONGEST_MESSAGE)}"
        raise QueryError("\n".join([cause, *warnings]))
    # Even the widest result has room for its heading and one row.
    share = RESULT_CHARACTERS // (2 * len(answer.columns) or 1)
    length = max(SHORTEST_CELL, min(LONGEST_CELL, share))
    columns = [_cell(name, length) for name in answer.columns]
    rows, room = list[list[Any]](), RESULT_CHARACTERS - size(columns)
    for row in answer.rows[:most]:
        cells = [_cell(value, length) for value in row]
        if (room := room - size(cells)) < 0 and rows:
            break
        rows.append(cells)
    message, is_cut = answer.message, len(rows) < len(answer.rows)
    if is_cut:
        total = ("more than " if answer.truncated else "") + counted(len(answer.rows), "row")
        message = f"Truncated: {len(rows):,} of {total} are shown. Aggregate or filter in SQL."
    truncated = is_cut or answer.truncated
    return Rows(columns, rows, truncated, message, warnings, answer.hints, answer.account)


def as_reply(answer: Answer, most: int) -> Reply:
    rows = as_rows(answer, most)
    if answer.confident is False:
        doubt = f"Not sure of this answer: about {answer.confidence:.0%} likely to be right."
        rows = replace(rows, warnings=[doubt, *rows.warnings])
    return Reply(
        **vars(rows),
        sql=answer.sql if answer.outcome == "answered" else None,
        confidence=answer.confidence,
        confident=answer.confident,
        rival=answer.rival,
    )


def brief(warnings: list[str]) -> list[str]:
    return [clip(warning, LONGEST_MESSAGE) for warning in warnings[:MOST_WARNINGS]]


def size(value: object) -> int:
    return len(json.dumps(plain(value), ensure_ascii=False))


def _cell(value: object, length: int) -> Any:
    value = plain(value)
    if isinstance(value, str | list | dict) and len(text := cell_text(value)) > length:
        return text[:length] + CLIPPED
    return value
