"""The definitions in plain English that code can turn into SQL, in SQLite's dialect."""

import calendar
import re
from collections.abc import Sequence

from sqlglot import exp

from sqlparley.database.snapshot import Snapshot
from sqlparley.hints.explained import NUMBER, Said
from sqlparley.hints.periods import LEAP_YEAR
from sqlparley.hints.triggers import Triggers
from sqlparley.sql.spelling import literal, qualified
from sqlparley.text import one_line
from sqlparley.vocabulary import stems

Value = tuple[str, str, str]
"""A table, a column, and a value of it that the definition names."""

MONTH_NUMBERS = {name.lower(): number for number, name in enumerate(calendar.month_name) if number}
MONTH = re.compile(rf"\b((?a:{'|'.join(MONTH_NUMBERS)}))\b", re.IGNORECASE)
DAY = re.compile(
    rf"(?:\b(\d\d?)(?:st|nd|rd|th)? )?{MONTH.pattern}(?: (\d\d?),)? (\d{{4}})\b", re.IGNORECASE
)
UNITS = frozenset(
    """ms millisecond second minute hour day week month year byte kb mb gb cent dollar gram kg
    metre meter km mile""".split()  # noqa: SIM905
)
LINKING = re.compile(r"\s*(is|are|means?|refers? to|=|:)\s+(one\s+)?", re.IGNORECASE)
DENIAL = re.compile(
    r"\b(no(?! other)|not|never|except|excluding|without|other than|but)\b", re.IGNORECASE
)
RANGE = re.compile(r"\b(to|through|thru|until|between)\b|[-\u2013]", re.IGNORECASE)
NAMED_BY_START = re.compile(r"named[^.;:]*\b(start|begin)", re.IGNORECASE)
ENDS_IN_FIRST_CLAUSE = re.compile(r"[^.;:]*\bends (on|in) \w")
# For the text before a month's name, and after it.
LAST_MONTH = re.compile(
    r"\b(end(s|ing|ed)?|to|through|until)( (on|in|at|of|the|[0-9]\w*))* $", re.IGNORECASE
)
DAY_BEFORE = re.compile(r"\b([0-9]{1,2})(?:st|nd|rd|th|\.)?[ -](?:day )?(?:of )?$")
DAY_AFTER = re.compile(r",? (?:on )?(?:the )?([0-9]{1,2})(?:st|nd|rd|th)?\b")


def body(term: str, means: str) -> str:
    """What is left without "A key account is", the asides, and any further sentence."""
    text = one_line(re.sub(r"\([^()]*\)", "", means))
    mention = next((m for m in Triggers([term]).find(text) if m.start < len("Our ") + 1), None)
    if mention:
        link, noun = LINKING.match(text, mention.end), term.rpartition(" ")[2]
        text = text[link.end() :] if link else f"a {noun} that{text[mention.end :]}"
        text = f"a {noun} {text}" if link and link[2] else text
    return DAY.sub(_iso_date, re.split(r"[.;](?:\s|$)", text)[0])


def _iso_date(found: re.Match[str]) -> str:
    day = int(found[1] or found[3] or 1)
    return f"{found[4]}-{MONTH_NUMBERS[found[2].lower()]:02}-{day:02}"


def keeps_units(test: exp.Expr, text: str) -> bool:
    """7 minutes is not `Milliseconds > 7`."""
    said = UNITS.intersection(stems(text))
    for bound in test.find_all(exp.Literal):
        column = bound.parent.this if isinstance(bound.parent, exp.Predicate) else None
        stored = UNITS.intersection(stems(column.name)) if isinstance(column, exp.Column) else set()
        if said and stored and said.isdisjoint(stored) and bound.name in NUMBER.findall(text):
            return False
    return True


def in_code(term: str, means: str, values: Sequence[Value], snapshot: Snapshot) -> str | None:
    """A list of stored values, some months of any year, or a year that starts in another month."""
    text = body(term, means)
    months = [MONTH_NUMBERS[name.lower()] for name in MONTH.findall(text)]
    if stems(term)[-1:] == ["year"] and (first := MONTH.search(means)):
        return _year(first, means, snapshot)
    if NUMBER.search(text) or DENIAL.search(text):
        return None
    if len(months) > 1 and (date := _date_column(means, snapshot)):
        if len(months) == 2 and RANGE.search(text):
            months = [(months[0] + n - 1) % 12 + 1 for n in range((months[1] - months[0]) % 12 + 1)]
        return f"strftime('%m', {date}) in ({', '.join(literal(f'{n:02}') for n in months)})"
    return _list(values, text)


def _list(values: Sequence[Value], text: str) -> str | None:
    columns: dict[tuple[str, str], list[str]] = {}
    for table, column, value in values:
        columns.setdefault((table, column), []).append(value)
    listed = len(re.findall(r",(?! and| or)|\b(?:and|or)\b(?! no\b)", text)) + 1
    fitting = [place for place, found in columns.items() if len(found) == listed > 1]
    if not fitting:
        return None
    return f"{qualified(*fitting[0])} in ({', '.join(map(literal, columns[fitting[0]]))})"


def _year(month: re.Match[str], means: str, snapshot: Snapshot) -> str | None:
    """`month` is the first that the definition names, and must be the year's first."""
    before, number = means[: month.start()], MONTH_NUMBERS[month[0].lower()]
    if LAST_MONTH.search(before) or ENDS_IN_FIRST_CLAUSE.match(means):
        return None
    beside = DAY_BEFORE.search(before) or DAY_AFTER.match(means, month.end())
    day = int(beside[1]) if beside else 1
    _, length = calendar.monthrange(LEAP_YEAR, number)
    if not 1 <= day <= length or not (date := _date_column(means, snapshot)):
        return None
    start = f"{number:02}-{day:02}"
    early, late = ("year", "year+1") if NAMED_BY_START.search(means) else ("year-1", "year")
    return f"{date} >= '{{{early}}}-{start}' and {date} < '{{{late}}}-{start}'"


def _date_column(means: str, snapshot: Snapshot) -> str | None:
    """The one that the definition names; else the only one beside an amount of money."""
    said, dates = Said(means, {}), []
    for table in snapshot.catalog.tables[:200]:
        kinds = {name: sample.kind for name, sample in snapshot.samples(table).items()}
        is_named = said.names(table.stored_name)
        for name in (name for name, kind in kinds.items() if kind == "date"):
            dates.append(((is_named, said.names(name), "real" in kinds.values()), table.name, name))
    highest = max((rank for rank, _, _ in dates), default=None)
    best = [(table, name) for rank, table, name in dates if rank == highest]
    return qualified(*best[0]) if len(best) == 1 else None
