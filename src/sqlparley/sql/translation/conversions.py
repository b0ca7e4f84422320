"""What SQLite does silently when a value is not of the type that is needed.

Each function gives the node itself if it fits already, and never changes it.
"""

import re
from collections.abc import Callable, Iterable

from sqlglot import exp

from sqlparley.sql.translation.kinds import (
    FLOATS,
    INTEGERS,
    MOMENTS,
    NUMBERS,
    TEXTS,
    Kind,
    kind_of,
    widest,
)
from sqlparley.sql.translation.target import Target, put

Conversion = Callable[[exp.Expr, Target], exp.Expr]

NUMBER = "[-+]?[0-9]*[.]?[0-9]+(?:[eE][-+]?[0-9]+)?"


def convert(nodes: Iterable[exp.Expr | None], conversion: Conversion, target: Target) -> list[Kind]:
    """Converts nodes where they stand."""
    return [kind_of(put(node, conversion(node, target))) for node in list(nodes) if node]


def constant(node: exp.Expr) -> str | None:
    """The text of a string, or of a number with its sign."""
    while isinstance(node, exp.Paren):
        node = node.this
    if isinstance(node, exp.Neg) and isinstance(node.this, exp.Literal) and node.this.is_number:
        return f"-{node.this.name}"
    return node.name if isinstance(node, exp.Literal) else None


def number(text: str) -> exp.Expr:
    digits = exp.Literal(this=text.strip().lstrip("+-"), is_string=False)
    if not text.strip().startswith("-"):
        return digits
    negative = exp.Neg(this=digits)
    negative.meta["kind"] = kind_of(digits)
    return negative


def as_number(node: exp.Expr, target: Target) -> exp.Expr:
    """A text is the number that it starts with, or else 0. So a date is its year."""
    kind, text = kind_of(node), constant(node)
    if kind is Kind.TEXT and text is not None:
        found = re.match(f" *{NUMBER}", text)
        return number(found[0] if found else "0")
    if kind is Kind.TEXT:
        return target.phrase(
            Kind.DECIMAL if target.dialect == "postgres" else Kind.FLOAT,
            f"coalesce(cast(substring({{0}}, '^ *{NUMBER}') as numeric), 0 * length({{0}}))",
            node,
            duckdb=f"coalesce(try_cast(regexp_extract({{0}}, '^ *{NUMBER}') as double), "
            "0 * length({0}))",
            mysql="cast({0} as double)",
        )
    if kind is Kind.DIGITS:
        return as_bigint(node, target)
    if kind is Kind.BOOL:
        return target.phrase(Kind.SMALL, "cast({0} as int)", node, mysql="{0:operand}")
    if kind in MOMENTS:
        return target.phrase(Kind.WHOLE, "extract(year from {0})", node)
    if kind is Kind.MONEY:
        return target.phrase(Kind.DECIMAL, "cast({0} as numeric)", node)
    return node


def as_number_or_null(text: exp.Expr, target: Target) -> exp.Expr:
    return target.phrase(
        Kind.DECIMAL if target.dialect == "postgres" else Kind.FLOAT,
        f"cast(substring({{0}}, '^ *{NUMBER} *$') as numeric)",
        text,
        duckdb="try_cast({0} as double)",
        mysql=f"if({{0:operand}} regexp '^ *{NUMBER} *$', cast({{0}} as double), null)",
    )


def as_integer(node: exp.Expr, target: Target) -> exp.Expr:
    """SQLite cuts a fraction off; the others would round it."""
    value = as_number(node, target)
    if kind_of(value) in INTEGERS:
        return value
    cut = target.phrase(Kind.WHOLE, "trunc({0})", value, mysql="truncate({0}, 0)")
    return as_bigint(cut, target)


def as_float(node: exp.Expr, target: Target) -> exp.Expr:
    value = node if kind_of(node) is Kind.DIGITS else as_number(node, target)
    if kind_of(value) in FLOATS:
        return value
    return target.phrase(
        Kind.FLOAT, "cast({0} as double)", value, postgres="cast({0} as double precision)"
    )


def as_text(node: exp.Expr, target: Target) -> exp.Expr:
    kind = kind_of(node)
    if kind in TEXTS or kind is Kind.UNKNOWN:
        return node
    if (text := constant(node)) is not None:
        return exp.Literal.string(text)
    if kind in MOMENTS and target.dialect != "mysql":
        times = ("", "") if kind is Kind.DATE else (" HH24:MI:SS", " %H:%M:%S")
        return target.phrase(
            Kind.TEXT,
            f"to_char({{0}}, 'YYYY-MM-DD{times[0]}')",
            node,
            duckdb=f"strftime({{0}}, '%Y-%m-%d{times[1]}')",
        )
    value = as_number(node, target) if kind in (Kind.BOOL, Kind.MONEY) else node
    return target.phrase(Kind.TEXT, "cast({0} as text)", value, mysql="cast({0} as char)")


def as_condition(node: exp.Expr, target: Target) -> exp.Expr:
    if kind_of(node) in (Kind.BOOL, Kind.UNKNOWN):
        return node
    return target.phrase(Kind.BOOL, "{0:operand} != 0", as_number(node, target))


def unify(nodes: Iterable[exp.Expr | None], target: Target) -> Kind:
    """Gives one type to values that share a column, as the branches of a CASE do."""
    values = [node for node in nodes if node]
    kinds = {kind_of(value) for value in values} - {Kind.UNKNOWN}
    if len(kinds) <= 1:
        return kinds.pop() if kinds else Kind.UNKNOWN
    if kinds <= MOMENTS:
        return Kind.TIMESTAMP
    if kinds <= NUMBERS | {Kind.BOOL}:
        return widest(set(convert(values, as_number, target)) - {Kind.UNKNOWN})
    if kinds.isdisjoint(TEXTS | MOMENTS):
        return Kind.UNKNOWN
    convert(values, as_text, target)
    return Kind.TEXT


def as_bigint(node: exp.Expr, target: Target) -> exp.Expr:
    return target.phrase(Kind.INTEGER, "cast({0} as bigint)", node, mysql="cast({0} as signed)")
