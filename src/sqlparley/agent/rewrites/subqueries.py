"""Subqueries that SQLite runs without complaint, though they cannot mean what they say."""

from sqlglot import exp

from sqlparley.agent.doubts import COMPARISONS
from sqlparley.agent.turn import Turn
from sqlparley.sql import joins
from sqlparley.sql.parts import has_only
from sqlparley.sql.paths import connect
from sqlparley.sql.repairs import qualify_columns
from sqlparley.sql.scopes import Scopes, own_columns
from sqlparley.sql.spelling import quote


def list_its_own_rows(select: exp.Select, turn: Turn) -> str | None:
    """`id in (select id from t)` holds for every row if `id` is the outer query's."""
    scopes = Scopes(select, turn.catalog)
    for test in select.find_all(exp.In):
        inner = test.args["query"].unnest() if test.args.get("query") else None
        if not isinstance(inner, exp.Select):
            continue
        outer = [c for c in own_columns(inner) if (s := scopes.source(c)) and s.select is not inner]
        listed = inner.expressions[0]
        if len(outer) != 1 or outer[0] is not listed or not (stored := scopes.stored(listed)):
            continue
        have = [source.table.name for source in scopes.sources(inner) if source.table]
        table = stored[0].name
        if table not in have and connect(turn.catalog, have, [table]).complete:
            qualify_columns(select, turn.catalog)
            listed.set("table", exp.to_identifier(table))
            joins.join_in(inner, [table], turn.catalog)
            return f"The subquery is joined to {quote(table)}, whose rows it lists."
    return None


def compare_within_the_row(select: exp.Select, turn: Turn) -> str | None:
    """`a != (select b from t)` takes b from whichever row of t comes first."""
    scopes = Scopes(select, turn.catalog)
    for test in select.find_all(*COMPARISONS):
        own, inner = test.this, test.expression and test.expression.unnest()
        if not (isinstance(own, exp.Column) and isinstance(inner, exp.Select)):
            continue
        other = inner.expressions[0]
        is_bare = inner.args.get("from_") and has_only(inner, "expressions", "from_")
        if not (is_bare and isinstance(other, exp.Column)):
            continue
        left, right = scopes.stored(own), scopes.stored(other)
        if left and right and left[0] is right[0] and left[1] != right[1]:
            twin = own.copy()
            twin.set("this", other.this)
            test.set("expression", twin)
            return f"It is compared with {quote(right[1].name)} of the same row."
    return None
