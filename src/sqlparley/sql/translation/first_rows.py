"""A value from the first row of its group, which standard SQL has no aggregate for."""

from typing import ClassVar

from sqlglot import exp

from sqlparley.sql.translation.kinds import INTEGERS, NUMBERS, Kind, kind_of
from sqlparley.sql.translation.target import Target

MYSQL_TYPES = dict.fromkeys(NUMBERS, "double") | dict.fromkeys([*INTEGERS, Kind.BOOL], "signed")
MYSQL_TYPES |= {Kind.DATE: "date", Kind.TIMESTAMP: "datetime"}


class FirstRow(exp.Expression, exp.AggFunc):
    """`expressions` order the rows."""

    arg_types: ClassVar[dict[str, bool]] = {"this": True, "expressions": True}


def first_row(node: FirstRow, target: Target) -> exp.Expr:
    kind = kind_of(node.this)
    order = ", ".join(f"{{{place + 1}}}" for place in range(len(node.expressions)))
    # MySQL orders the rows of no aggregate but this one, which skips NULLs and gives text.
    listed = rf"group_concat(coalesce({{0}}, '\Z') order by {order} separator '\0')"
    first = rf"nullif(substring_index({listed}, '\0', 1), '\Z')"
    return target.phrase(
        kind,
        f"(array_agg({{0}} order by {order}))[1]",
        *(node.this, *node.expressions),
        duckdb=f"first({{0}} order by {order})",
        mysql=f"cast({first} as {MYSQL_TYPES[kind]})" if kind in MYSQL_TYPES else first,
    )
