"""The dates of a query, held to those of its question."""

import re
from contextlib import suppress
from datetime import date, timedelta

from sqlglot import exp

from sqlparley.agent.doubts import YEAR, lost_years
from sqlparley.agent.turn import Turn
from sqlparley.hints.explained import MONTHS
from sqlparley.hints.fragments import parse
from sqlparley.sql.parts import become, conjuncts, remove
from sqlparley.sql.scopes import Scopes
from sqlparley.text import words

MONTH = rf"({'|'.join(MONTHS)})[a-z]*\.?"
NUMBER = r"(\d\d?)(?:st|nd|rd|th)?"
DAY = rf"(?:{NUMBER} (?:of )?{MONTH}|{MONTH} {NUMBER})(?:,? ((?:19|20)\d\d))?"
SPAN = re.compile(rf"\b(?:between|from) (?:the )?{DAY} (?:and|to|through) (?:the )?{DAY}\b")
ORDINALS = ("first", "second", "third", "fourth")
PART = re.compile(
    rf"\b(?:([qh])([1-4])|({'|'.join(ORDINALS)}) (q)uarter|(first|second) (h)alf)"
    r",? (?:of |in )?((?:19|20)\d\d)\b"
)
STEP = re.compile(r"(?:and |(?:what|how) about )?the (year|month|day) (before|after)(?: that)?\W*")
PERIODS = {"year": r"\d{4}", "month": r"\d{4}-\d\d", "day": r"\d{4}-\d\d-\d\d"}
EXCLUDING = frozenset({"after", "before", "except", "excluding", "not", "since", "skip", "until"})
COMPARING = frozenset({"against", "and", "compare", "compared", "or", "than", "versus", "vs"})


def keep_to_the_dates(select: exp.Select, turn: Turn) -> str | None:
    """Code knows the days of "H1 2024" or "1 March to 15 June 2022"; the model guesses."""
    if not (span := _span(turn.question.lower())):
        return None
    tests = [t for t in conjuncts(select.args.get("where")) if dates_in(t, turn)]
    columns = {column for test in tests for column in dates_in(test, turn)}
    if len(columns) != 1 or any(test.find(exp.Query, exp.Or) for test in tests):
        return None
    column, (first, last) = columns.pop(), span
    for test in tests:
        remove(test)
    end = last + timedelta(1)  # a time of day on the last day is still inside
    select.where(column >= first.isoformat(), column < end.isoformat(), copy=False)
    return f"The dates are {first} to {last}."


def _span(text: str) -> tuple[date, date] | None:
    parts, spans = PART.findall(text), SPAN.findall(text)
    rest = set(words(SPAN.sub("", PART.sub("", text))))
    if len(parts) + len(spans) != 1 or rest & EXCLUDING or YEAR.search(" ".join(rest)):
        return None
    with suppress(ValueError):
        if spans:
            one, other = spans[0][:5], spans[0][5:]
            first, last = _day(one, other[4]), _day(other, one[4])
            return (first, last) if first <= last else None
        letter, digit, quarter, _, half, _, year = parts[0]
        months = 3 if letter == "q" or quarter else 6
        stop = months * (int(digit) if digit else ORDINALS.index(quarter or half) + 1)
        after = date(int(year) + stop // 12, stop % 12 + 1, 1)
        return date(int(year), stop - months + 1, 1), after - timedelta(1)
    return None


def _day(found: tuple[str, ...], other_year: str) -> date:
    day, month, year = found[0] or found[3], found[1] or found[2], found[4] or other_year
    return date(int(year), MONTHS.index(month) + 1, int(day))


def restore_the_year(select: exp.Select, turn: Turn) -> str | None:
    """Only where one year was said, with no word that makes it a bound, and there is one date."""
    years = lost_years(select, turn)
    is_plain = (EXCLUDING | COMPARING).isdisjoint(words(turn.question))
    if len(years) != 1 or len(YEAR.findall(turn.question)) != 1 or not is_plain:
        return None
    if not re.search(rf"(^|\b(in|for|during|the|of|only|just) ){years[0]}", turn.question.lower()):
        return None
    sources = Scopes(select, turn.catalog).sources(select)
    dates = [
        exp.column(name, source.node.alias_or_name if len(sources) > 1 else None)
        for source in sources
        if source.table
        for name, sample in turn.snapshot.samples(source.table).items()
        if sample.kind == "date"
    ]
    has_other_year = any(YEAR.search(node.name) for node in select.find_all(exp.Literal))
    if len(dates) != 1 or has_other_year:
        return None
    select.where(_on(f"strftime('%Y', d) = '{years[0]}'", dates[0]), copy=False)
    return f"Kept to {years[0]}."


def step_the_period(select: exp.Select, turn: Turn) -> str | None:
    """A bare "the month before?" is the last query, moved. The model cannot count months."""
    step = STEP.fullmatch(turn.question.lower().strip())
    base = turn.parse_base() if step else None
    if not (step and isinstance(base, exp.Select)):
        return None
    tests = [test for test in conjuncts(base.args.get("where")) if dates_in(test, turn)]
    if len(tests) != 1 or not isinstance(tests[0], exp.EQ) or base.find(exp.Subquery):
        return None
    period = tests[0].expression
    if not (period.is_string and re.fullmatch(PERIODS[step[1]], period.name)):
        return None
    with suppress(ValueError, OverflowError):
        period.set("this", _next(period.name, step[1], 1 if step[2] == "after" else -1))
        if base != select:
            become(select, base)
            return f"It is the last query, for {period.name}."
    return None


def _next(period: str, unit: str, step: int) -> str:
    first = date.fromisoformat(f"{period}-01-01"[:10])
    length = {"year": 366, "month": 31, "day": 1}[unit]
    return (first + timedelta(length if step > 0 else -1)).isoformat()[: len(period)]


def group_by_quarter(select: exp.Select, turn: Turn) -> str | None:
    """SQLite has no format for a quarter, so the model falls back on months."""
    text, group = turn.question.lower(), select.args.get("group")
    if not group or "month" in text or not re.search(r"\b(by|per|each) quarter\b|quarterly", text):
        return None
    periods = [key for key in group.expressions if key.text("format") in ("%m", "%Y-%m", "%q")]
    if len(periods) != 1 or not (column := periods[0].find(exp.Column)):
        return None
    quarter = "(cast(strftime('%m', d) as integer) + 2) / 3"
    if len(YEAR.findall(" ".join([*turn.earlier, text]))) != 1:
        quarter = f"strftime('%Y', d) || '-Q' || ({quarter})"
    old, new = periods[0].copy(), _on(quarter, column)
    for node in [node for node in select.find_all(exp.TimeToStr) if node == old]:
        if not node.find_ancestor(exp.Where):
            node.replace(new.copy())
    return "Grouped by quarter."


def dates_in(test: exp.Expr, turn: Turn) -> list[exp.Column]:
    scopes = Scopes(test.root(), turn.catalog)
    found = ((column, scopes.stored(column)) for column in test.find_all(exp.Column))
    return [c for c, s in found if s and turn.snapshot.samples(s[0])[s[1].name].kind == "date"]


def _on(template: str, column: exp.Column) -> exp.Expr:
    return parse(template, "sqlite").transform(lambda n: column.copy() if n.key == "column" else n)
