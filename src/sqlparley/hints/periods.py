"""A term that names a range of dates in any year, as "fiscal year 2024" does."""

import re
from datetime import date, timedelta

from sqlglot import exp

from sqlparley.hints.fragments import parse
from sqlparley.sql.parts import conjuncts

DATE = re.compile(r"(\d{4})(-\d\d.*)")
SLOT = re.compile(r"\{year([+-]\d)?\}")
SLOTTED_DAY = re.compile(r"\{year([+-]\d)?\}-(\d\d)-(\d\d)")
LEAP_YEAR = 2024


def generalised(fragment: exp.Expr, year: int) -> exp.Expr | None:
    """With a slot in place of the year that the question said; None if it has no such dates."""
    copy = fragment.copy()
    dates = [(n, found) for n in copy.find_all(exp.Literal) if (found := DATE.fullmatch(n.name))]
    if len(dates) < 2 or any(abs(int(found[1]) - year) > 1 for _, found in dates):
        return None
    for node, found in dates:
        shift = int(found[1]) - year
        node.set("this", f"{{year{f'{shift:+}' if shift else ''}}}{found[2]}")
    return copy


def of_year(template: exp.Expr, year: int) -> exp.Expr:
    copy = template.copy()
    for node in copy.find_all(exp.Literal):
        node.set("this", SLOT.sub(lambda slot: str(year + int(slot[1] or 0)), node.name))
    return copy


def year_of_row(template: exp.Expr) -> exp.Expr | None:
    """The year of the period that a row is in, in SQLite's dialect; None for an odd template."""
    bounds, columns = dict[str, tuple[int, str]](), set(template.find_all(exp.Column))
    for test in conjuncts(template):
        days = list(filter(None, (_day(n.name) for n in test.find_all(exp.Literal, bfs=False))))
        if isinstance(test, exp.Between) and len(days) == 2:
            bounds |= {"from": days[0], "to": _next(days[1])}
        elif isinstance(test, exp.GTE | exp.GT) and len(days) == 1:
            bounds["from"] = days[0] if isinstance(test, exp.GTE) else _next(days[0])
        elif isinstance(test, exp.LT | exp.LTE) and len(days) == 1:
            bounds["to"] = days[0] if isinstance(test, exp.LT) else _next(days[0])
        else:
            return None
    if len(bounds) < 2 or len(columns) > 1:
        return None
    (early, start), (late, stop) = bounds["from"], bounds["to"]
    day, year = "strftime('%m-%d', d)", "cast(strftime('%Y', d) as integer)"

    def named(shift: int) -> str:
        return f"{year} {'+' if shift < 0 else '-'} {abs(shift)}" if shift else year

    if early == late:
        branches = f"when {day} >= '{start}' and {day} < '{stop}' then {named(early)}"
    else:
        rest = "else" if start == stop else f"when {day} < '{stop}' then"
        branches = f"when {day} >= '{start}' then {named(early)} {rest} {named(late)}"
    column = columns.pop()
    tree = parse(f"case {branches} end", "sqlite")
    return tree.transform(lambda node: column.copy() if isinstance(node, exp.Column) else node)


def _day(text: str) -> tuple[int, str] | None:
    found = SLOTTED_DAY.match(text)
    return (int(found[1] or 0), f"{found[2]}-{found[3]}") if found else None


def _next(day: tuple[int, str]) -> tuple[int, str]:
    try:
        after = date.fromisoformat(f"{LEAP_YEAR}-{day[1]}") + timedelta(1)
    except ValueError:  # "-06-31" is a common way to say the end of June
        after = date(LEAP_YEAR + int(day[1][:2]) // 12, int(day[1][:2]) % 12 + 1, 1)
    return day[0] + after.year - LEAP_YEAR, after.strftime("%m-%d")
