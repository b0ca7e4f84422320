"""Parts of dates, spans of time and "a week ago", however the dialect spells them."""

import re
from calendar import month_name

from sqlglot import exp

from sqlparley.sql.account.teller import Teller
from sqlparley.sql.parts import has_only, quartered

DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.]+)?")
PERIOD_START = re.compile(r"([1-9]\d{3})-(0[1-9]|1[0-2])-01")
SHIFT = re.compile(r"([+-]?)(\d+) (year|month|week|day|hour|minute|second)s?")
FORMATS = {
    **{"%Y": "year", "%Y-%m": "year and month", "%Y-%m-%d": "day", "%m": "month number"},
    **{"%d": "day of the month", "%H": "hour", "%M": "minute", "%W": "week number"},
    **{"%w": "weekday (0 is Sunday)", "%B": "month name", "%A": "weekday name"},
}
FIELDS = {
    **{"year": "year", "quarter": "quarter number", "month": "month number", "hour": "hour"},
    **{"week": "week number", "day": "day of the month", "minute": "minute"},
    "dow": "weekday (0 is Sunday)",
}
SLICES = {("1", "4"): "year", ("1", "7"): "year and month", ("1", "10"): "day"}
PERIODS = ("year", "quarter", "month", "week", "day", "hour", "minute")


def date_part(node: exp.Expr, teller: Teller) -> tuple[str, exp.Expr] | None:
    """The name of the part, and the date that it is taken from."""
    node = teller.meant(node)
    name, whole = None, node.this
    if isinstance(node, exp.Cast) and node.to.is_type(*exp.DataType.INTEGER_TYPES):
        inner = date_part(node.this, teller)
        return inner if inner and inner[0] not in ("day", "year and month") else None
    if isinstance(node, exp.TimeToStr) and has_only(node, "this", "format"):
        name = FORMATS.get(teller.text(node.args["format"]) or "")
    elif isinstance(node, exp.Extract):
        name, whole = FIELDS.get(node.name.lower()), node.expression
    elif isinstance(node, exp.Year | exp.Quarter | exp.Month | exp.Day | exp.Hour):
        name = FIELDS[node.key]
    elif _is_call(node, "date_part") and len(node.expressions) == 2:
        name, whole = FIELDS.get(node.expressions[0].name.lower()), node.expressions[1]
    elif _is_call(node, "strftime") and len(node.expressions) > 2:
        name = FORMATS.get(teller.text(node.expressions[0]) or "")
        whole = exp.Anonymous(this="datetime", expressions=[e.copy() for e in node.expressions[1:]])
        name = name if _modified(whole, teller) else None
    elif (month := quartered(node)) and (inner := date_part(month, teller)):
        name, whole = "quarter number" if inner[0] == "month number" else None, inner[1]
    elif isinstance(node, exp.Substring) and is_date(node.this, teller):
        name = SLICES.get((node.text("start"), node.text("length")))
    if isinstance(whole, exp.TsOrDsToTimestamp | exp.TsOrDsToDate):
        whole = whole.this
    return (name, whole) if name else None


def date_value(node: exp.Expr, teller: Teller) -> str | None:
    if found := date_part(node, teller):
        return f"the {found[0]} of {_moment(found[1], teller)}"
    if isinstance(node, exp.CurrentDate | exp.CurrentTimestamp) and has_only(node):
        return "today" if isinstance(node, exp.CurrentDate) else "now"
    if isinstance(node, exp.AtTimeZone) and node.text("zone") == "UTC":
        return "now" if isinstance(node.this, exp.CurrentTimestamp) else None
    if written := written_date(node, teller):
        return written
    if isinstance(node, exp.TimestampTrunc | exp.DateTrunc) and not node.args.get("zone"):
        unit = node.text("unit").lower()
        return f"the start of the {unit} of {teller.value(node.this)}" if unit in PERIODS else None
    is_cast = isinstance(node, exp.Cast) and node.to.is_type("date")
    if is_cast or (isinstance(node, exp.TsOrDsToDate | exp.Date) and has_only(node, "this")):
        return f"the day of {teller.value(node.this)}" if node.this else None
    if _is_call(node, "date", "datetime") and node.expressions:
        return _modified(node, teller)
    if isinstance(node, exp.DateAdd | exp.DateSub | exp.Add | exp.Sub):
        span = node.expression
        amount, holder = (span.this, span) if isinstance(span, exp.Interval) else (span, node)
        if isinstance(amount, exp.Literal) and (unit := holder.text("unit")):
            sign = "-" if isinstance(node, exp.DateSub | exp.Sub) else "+"
            return _shifted(teller.value(node.this), f"{sign}{amount.name} {unit}")
    if isinstance(node, exp.Sub) and all(
        _is_call(side, "julianday") and len(side.expressions) == 1
        for side in (node.this, node.expression)
    ):
        end, start = (_moment(side.expressions[0], teller) for side in (node.this, node.expression))
        return f"the days from {start} to {end}"
    return None


def written_date(node: exp.Expr, teller: Teller) -> str | None:
    is_cast = isinstance(node, exp.Cast) and node.to.is_type("date", "timestamp", "timestampntz")
    text = teller.text(node.this if is_cast else node)
    return text if text and DATE.fullmatch(text) else None


def is_date(node: exp.Expr, teller: Teller) -> bool:
    kind = teller.column_type(node)
    return "date" in kind or "timestamp" in kind or bool(written_date(node, teller))


def period(part: str, written: str) -> str | None:
    """What a date is in, if this part of it has this value."""
    if part == "year" and re.fullmatch(r"\d{4}", written):
        return written
    if part == "year and month" and (found := PERIOD_START.fullmatch(f"{written}-01")):
        return f"{month_name[int(found[2])]} {found[1]}"
    return None


def whole_period(first: exp.Expr, second: exp.Expr, teller: Teller) -> str | None:
    """For a pair of tests that together take exactly one year or one month."""
    if not (isinstance(first, exp.GTE) and isinstance(second, exp.LT)):
        return None
    start, end = (
        PERIOD_START.fullmatch(written_date(test.expression, teller) or "")
        for test in (first, second)
    )
    if not (start and end and first.this == second.this):
        return None
    months = (int(end[1]) - int(start[1])) * 12 + int(end[2]) - int(start[2])
    if months == 12 and start[2] == "01":
        return f"{teller.value(first.this)} is in {start[1]}"
    month = period("year and month", start[0][:7])
    return f"{teller.value(first.this)} is in {month}" if months == 1 else None


def _modified(call: exp.Expr, teller: Teller) -> str | None:
    """SQLite's date(start, modifier, ...)."""
    start, *modifiers = call.expressions
    text: str | None = _moment(start, teller)
    if call.name.lower() == "date" and (text == "now" or not modifiers):
        text = "today" if text == "now" else f"the day of {text}"
    for modifier in (teller.text(each) or "" for each in modifiers):
        if text and modifier in ("start of year", "start of month", "start of day"):
            text = f"the start of the {modifier.split()[-1]} of {text}"
        elif text:
            text = _shifted(text, modifier)
    return text


def _shifted(start: str, shift: str) -> str | None:
    if not (found := SHIFT.fullmatch(shift.lower())):
        return None
    sign, count, unit = found.groups()
    direction = "before" if sign == "-" else "after"
    return f"{count} {unit}{'' if count == '1' else 's'} {direction} {start}"


def _moment(node: exp.Expr, teller: Teller) -> str:
    return "now" if teller.text(node) == "now" else teller.value(node)


def _is_call(node: exp.Expr, *names: str) -> bool:
    return isinstance(node, exp.Anonymous) and node.name.lower() in names
