"""What each column of a result holds, judged from its values."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Literal

from sqlparley.answer import Answer

Kind = Literal["number", "time", "text"]

YEAR = re.compile(r"(1[5-9]|2[01])[0-9]{2}")
YEAR_AND_MONTH = re.compile(r"[0-9]{4}-[0-9]{2}")
STARTS_WITH_A_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
NAMES_A_YEAR = re.compile(r"year|\byr\b", re.IGNORECASE)


def column_kinds(answer: Answer) -> list[Kind]:
    return [
        _kind(name, [row[place] for row in answer.rows if row[place] is not None])
        for place, name in enumerate(answer.columns)
    ]


def moment(value: object) -> datetime | None:
    """When a date, month or year starts. The clock is kept as it reads, whatever its zone."""
    text = str(value) if isinstance(value, str | int | date | Decimal) else ""
    if YEAR.fullmatch(text):
        text += "-01"
    if YEAR_AND_MONTH.fullmatch(text):
        text += "-01"
    with suppress(ValueError):
        if STARTS_WITH_A_DAY.match(text):
            return datetime.fromisoformat(text).replace(tzinfo=UTC)
    return None


def _kind(name: str, values: Sequence[object]) -> Kind:
    if not values:
        return "text"
    are_numbers = all(isinstance(v, int | float | Decimal) and type(v) is not bool for v in values)
    if (not are_numbers or NAMES_A_YEAR.search(name)) and all(map(moment, values)):
        return "time"
    return "number" if are_numbers else "text"
