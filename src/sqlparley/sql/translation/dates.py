"""date, time, datetime, julianday, unixepoch and strftime, with their modifiers."""

import re
from datetime import datetime, timedelta

from sqlglot import exp

from sqlparley.sql.translation.conversions import as_number, as_text, constant
from sqlparley.sql.translation.date_formats import EPOCH, SECONDS, WEEKDAY, formatted
from sqlparley.sql.translation.kinds import MOMENTS, NUMBERS, Kind, kind_of, typed
from sqlparley.sql.translation.target import Rule, Target, untranslatable

ISO = "^[0-9]{4}-[01][0-9]-[0-3][0-9](?:[ T][0-9:.]+)?"
IN_TEMPLATE = ISO.replace("{4}", "{{4}}")
STEP = re.compile(r"([-+]?)(\d+(?:\.\d+)?) +(second|minute|hour|day|month|year)s?", re.ASCII)
UNIT_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
START = re.compile("start of (day|month|year)")
START_FORMATS = {"day": "%Y-%m-%d", "month": "%Y-%m-01", "year": "%Y-01-01"}
NEXT_WEEKDAY = re.compile("weekday ([0-6])")
JULIAN_DAY_OF_EPOCH = 2440587.5
DAYS_IN_EVERY_MONTH = 28


def now(_: exp.Expr | None, target: Target) -> exp.Expr:
    node = target.phrase(Kind.TIMESTAMP, "localtimestamp", mysql="now()")
    node.meta["now"] = True
    return node


def as_date(node: exp.Expr, target: Target) -> exp.Expr:
    moment = _moment(node, target)
    if moment.meta.get("now"):
        return typed(exp.CurrentDate(), Kind.DATE)
    if kind_of(moment) is Kind.DATE:
        return moment
    return target.phrase(Kind.DATE, "cast({0} as date)", moment)


def as_timestamp(node: exp.Expr, target: Target) -> exp.Expr:
    return target.phrase(
        Kind.TIMESTAMP,
        "date_trunc('second', cast({0} as timestamp))",
        _moment(node, target),
        mysql="cast({0} as datetime)",
    )


def days_between(later: exp.Expr, earlier: exp.Expr, target: Target) -> exp.Expr | None:
    """The difference of two Julian days, said plainly."""
    moments = [side.meta.get("julian_day_of") for side in (later, earlier)]
    if not all(moments):
        return None
    return target.phrase(
        Kind.DECIMAL if target.dialect == "postgres" else Kind.FLOAT,
        "(extract(epoch from {0}) - extract(epoch from {1})) / 86400",
        *(exp.Var(this=moment) for moment in moments),
        mysql="timestampdiff(second, {1}, {0}) / 86400e0",
    )


def date_function(name: str, arguments: list[exp.Expr], target: Target) -> exp.Expr:
    if name == "strftime":
        pattern = constant(arguments[0]) if arguments else None
        if pattern is None:
            raise untranslatable("strftime with a computed format", target)
        return formatted(_modified(arguments[1:], target), pattern, target)
    moment = _modified(arguments, target)
    if name == "date":
        return as_date(moment, target)
    if name == "datetime":
        return as_timestamp(moment, target)
    if name == "time":
        return formatted(moment, "%H:%M:%S", target)
    if name == "unixepoch":
        return target.phrase(Kind.INTEGER, SECONDS[target.dialect], moment)
    if kind_of(moment) is Kind.ZONED:
        moment = target.phrase(Kind.TIMESTAMP, "cast({0} as timestamp)", moment)
    day = target.phrase(
        Kind.DECIMAL if target.dialect == "postgres" else Kind.FLOAT,
        f"{EPOCH[target.dialect]} / 86400e0 + {JULIAN_DAY_OF_EPOCH}",
        moment,
    )
    day.meta["julian_day_of"] = target.phrase(Kind.TIMESTAMP, "{0}", moment).name
    return day


def _modified(arguments: list[exp.Expr], target: Target) -> exp.Expr:
    value, *rest = arguments or [now(None, target)]
    texts = [constant(modifier) for modifier in rest]
    if None in texts:
        raise untranslatable("date modifier that is computed", target)
    modifiers = [text.strip().lower() for text in texts if text is not None]
    if modifiers[:1] == ["unixepoch"]:
        value, modifiers = _from_seconds(as_number(value, target), target), modifiers[1:]
    # From today, a month back is meant as the engines take it: to the last day of a short month.
    day = re.match(r"\d{4}-\d\d-(\d\d)", constant(value) or "")
    moment = _moment(value, target)
    is_today = bool(moment.meta.get("now")) or isinstance(moment, exp.CurrentDate)
    may_overflow = not is_today and not (day and int(day[1]) <= DAYS_IN_EVERY_MONTH)
    for modifier in modifiers:
        if step := STEP.fullmatch(modifier):
            moment = _stepped(moment, step, may_overflow, target)
            may_overflow |= step[3] in UNIT_SECONDS and not is_today
        elif start := START.fullmatch(modifier):
            moment = _start_of(start[1], moment, target)
            may_overflow &= start[1] == "day"
        elif weekday := NEXT_WEEKDAY.fullmatch(modifier):
            days = f"({int(weekday[1]) + 7} - {WEEKDAY[target.dialect]}) % 7"
            moment, may_overflow = _plus_days(moment, days, target), not is_today
        elif modifier not in ("localtime", "utc"):  # the engine's clock is the only one
            raise untranslatable(f"date modifier '{modifier}'", target)
    return moment


def _moment(node: exp.Expr, target: Target) -> exp.Expr:
    """What is no date gives NULL."""
    kind, text = kind_of(node), constant(node)
    if kind in MOMENTS:
        return node.copy()
    if kind in NUMBERS:
        seconds = target.phrase(kind, f"({{0:operand}} - {JULIAN_DAY_OF_EPOCH}) * 86400", node)
        return _from_seconds(target.phrase(kind, "round({0})", seconds), target)
    if text is not None:
        return now(None, target) if text.lower() == "now" else _constant_moment(text, target)
    if kind is Kind.UNKNOWN:
        template, on_mysql = "cast({0} as timestamp)", "cast({0} as datetime)"
        return target.phrase(Kind.TIMESTAMP, template, node, mysql=on_mysql)
    if kind is Kind.SCALAR:  # a time of day, which SQLite puts on the first day of 2000
        return target.phrase(
            Kind.TIMESTAMP, "date '2000-01-01' + {0}", node, mysql="timestamp('2000-01-01', {0})"
        )
    return target.phrase(
        Kind.TIMESTAMP,
        f"cast(substring({{0}}, '{IN_TEMPLATE}') as timestamp)",
        as_text(node, target),
        duckdb="try_cast({0} as timestamp)",
        mysql="cast({0} as datetime)",
    )


def _constant_moment(text: str, target: Target) -> exp.Expr:
    try:
        moment = datetime.fromisoformat(text) if re.match(ISO, text) else None
    except ValueError:
        moment = None
    if moment is None:
        return _moment(exp.null(), target)
    if " " not in text and "T" not in text:
        return target.phrase(Kind.DATE, "date {0}", exp.Literal.string(moment.date().isoformat()))
    in_utc = moment.replace(tzinfo=None) - (moment.utcoffset() or timedelta())
    return target.phrase(Kind.TIMESTAMP, "timestamp {0}", exp.Literal.string(in_utc.isoformat(" ")))


def _from_seconds(seconds: exp.Expr, target: Target) -> exp.Expr:
    return target.phrase(
        Kind.TIMESTAMP,
        "timestamp '1970-01-01' + {0:operand} * interval '1 second'",
        seconds,
        mysql="timestamp '1970-01-01 00:00:00' + interval {0:operand} second",
    )


def _stepped(moment: exp.Expr, step: re.Match[str], may_overflow: bool, target: Target) -> exp.Expr:
    sign, amount, unit = step[1] or "+", step[2], step[3]
    if "." in amount and unit not in UNIT_SECONDS:
        raise untranslatable(f"date modifier '{step[0]}'", target)
    if "." in amount:
        amount, unit = str(round(float(amount) * UNIT_SECONDS[unit])), "second"
    interval = (
        f"interval {amount} {unit}" if target.dialect == "mysql" else f"interval '{amount} {unit}'"
    )
    moved = f"{{0}} {sign} {interval}"
    if unit in UNIT_SECONDS or not may_overflow:
        return target.phrase(Kind.TIMESTAMP, moved, moment)
    # To SQLite, a month after 31 January is early in March.
    lost = f"extract(day from {{0}}) - extract(day from {moved})"
    return _plus_days(moment, lost, target, start=moved)


def _plus_days(moment: exp.Expr, days: str, target: Target, start: str = "{0}") -> exp.Expr:
    template = f"{start} + ({days}) * interval '1 day'"
    return target.phrase(Kind.TIMESTAMP, template, moment, mysql=f"{start} + interval ({days}) day")


def _start_of(unit: str, moment: exp.Expr, target: Target) -> exp.Expr:
    return target.phrase(
        Kind.ZONED if target.dialect == "postgres" else Kind.TIMESTAMP,
        f"date_trunc('{unit}', {{0}})",
        moment,
        mysql=f"cast(date_format({{0}}, '{START_FORMATS[unit]}') as datetime)",
    )


def _strftime(node: exp.TimeToStr, target: Target) -> exp.Expr:
    pattern = exp.Literal.string(node.text("format").replace("%S.%f_three", "%f"))
    return date_function("strftime", [pattern, node.this], target)


RULES: dict[type[exp.Expr], Rule] = {
    **dict.fromkeys((exp.AtTimeZone, exp.TsOrDsToTimestamp), lambda node, _: node.this.copy()),
    exp.CurrentTimestamp: now,
    exp.CurrentDate: lambda node, _: typed(node, Kind.DATE),
    exp.CurrentTime: lambda _, target: date_function("time", [], target),
    exp.Date: lambda node, target: date_function("date", [*node.iter_expressions()], target),
    exp.TimeToStr: _strftime,
}
FUNCTIONS = frozenset({"date", "datetime", "julianday", "strftime", "time", "unixepoch"})
