"""The ways in which a column can be read. One counts only if it fits every value in the file."""

import re
from dataclasses import dataclass, field

from sqlparley.database.files import dates, numbers
from sqlparley.database.files.staging import CELLS, Staged, literal, matches, shown

MISSING = (
    *("n/a", "na", "n.a.", "null", "none", "nan", "nat", "\\n", "-", "--", "\u2013", "\u2014"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
)
"""Read as NULL among numbers and dates. Among words they stay: NA is also Namibia."""
BOOLEAN = re.compile("(?i)true|false")
GLANCE = 200
ONLY = ""
"""Names a reading that no option bears on."""


@dataclass
class Column:
    staged: Staged
    cell: str
    name: str
    kind: str = "text"
    unit: str = ""
    readings: dict[str, str] = field(default_factory=dict)
    """SQL for the typed value, by the choice of `decimal` or `dates` that leads to it."""

    @property
    def is_marker(self) -> str:
        markers = ", ".join(map(literal, (*MISSING, *self.staged.source.options.missing)))
        return f"lower({self.cell}) in ({markers})"

    @property
    def is_filled(self) -> str:
        return f"{self.cell} <> '' and not {self.is_marker}"

    def find(self, condition: str) -> tuple[int, str] | None:
        """The first record whose value meets a condition, and that value."""
        where = f"case when {condition} then {self.is_filled} end"
        found = self.staged.first(f"n, {self.cell}", where)
        return found and (found[0], found[1])

    def cite(self, found: tuple[int, str]) -> str:
        return f"{shown([found[1]])} in {self.staged.place(found[0])}"


def examine(column: Column) -> None:
    """Set the column's kind and readings. A glance at the first values can only rule kinds out."""
    options, cell = column.staged.source.options, column.cell
    if {column.name.lower(), "*"} & set(options.text):
        return
    query = f"select {cell}[:100] from {CELLS} where {column.is_filled} limit {GLANCE}"
    values = [value for (value,) in column.staged.connection.execute(query).fetchall()]

    def mostly(pattern: re.Pattern[str]) -> bool:
        return 2 * sum(bool(pattern.fullmatch(value)) for value in values) >= max(len(values), 1)

    if mostly(BOOLEAN):
        truth = f"case when {matches(cell, BOOLEAN.pattern)} then {cell}::boolean end"
        _try(column, "boolean", {ONLY: truth})
    elif mostly(dates.LOOKS_LIKE):
        _try(column, "date", _date_readings(column))
    elif mostly(dates.TIME):
        _try(column, "time", {ONLY: dates.time(cell)})
    elif mostly(numbers.LOOKS_LIKE):
        integer = f"case when {matches(cell, numbers.INTEGER)} then try_cast({cell} as bigint) end"
        if column.find(f"({integer}) is null"):
            marks = [options.decimal] if options.decimal else ["point", "comma"]
            _try(column, "number", {mark: numbers.plain(cell, mark) for mark in marks})
        else:
            column.kind, column.readings = "integer", {ONLY: f"try_cast({cell} as bigint)"}


def _date_readings(column: Column) -> dict[str, str]:
    chosen = column.staged.source.options.dates
    if not column.find(matches(column.cell, dates.OPEN_ORDER)):
        return {ONLY: dates.timestamp(column.cell, "dmy")}
    if chosen in ("dmy", "mdy", "ymd"):
        return {chosen: dates.timestamp(column.cell, chosen)}
    if not column.find(f"not {matches(column.cell, dates.WITH_DOTS)}"):
        return {ONLY: dates.timestamp(column.cell, "dmy")}  # dots go with the day first
    return {order: dates.timestamp(column.cell, order) for order in ("dmy", "mdy")}


def _try(column: Column, kind: str, readings: dict[str, str]) -> None:
    misfits = {}
    for choice, sql in readings.items():
        if misfit := column.find(f"({sql}) is null"):
            misfits[choice] = misfit
        else:
            column.kind, column.readings[choice] = kind, sql
    if column.readings or column.find(matches(column.cell, numbers.CODE)):
        return
    best = max(misfits, key=lambda choice: misfits[choice][0])
    if column.find(f"({readings[best]}) is not null"):
        source = column.staged.source
        source.note(
            f"Column {column.name} is kept as text, since {column.cite(misfits[best])} is not a "
            f"{kind} like the others. If it stands for no value, set "
            f"{source.option('missing=VALUE')}."
        )
