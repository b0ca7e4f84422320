"""A follow-up keeps the terms of the query that it builds on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from sqlparley.database.engine import Engine, Limits
from sqlparley.errors import QueryError
from sqlparley.hints import expansion
from sqlparley.hints.briefing import Briefing
from sqlparley.hints.recall import Recall, Use
from sqlparley.hints.terms import as_terms
from sqlparley.sql.guard import parsed
from sqlparley.sql.names import unknown_columns, unknown_in_query
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import spell
from sqlparley.sql.translation import to_sqlite

COMPARED = Limits(seconds=10, rows=1000)


def carry_over(
    briefing: Briefing, recall: Recall, earlier: Sequence[str], ran: str | None, written: str | None
) -> tuple[Briefing, str | None]:
    """The briefing with those terms, and the base query as the model would have written it."""
    catalog = briefing.catalog
    tree = parsed(ran, catalog.dialect) if ran else None
    if tree is None:
        return briefing, None
    if briefing.is_compact and (own := parsed(written, "sqlite") if written else None):
        names = [column.name for column in unknown_columns(own, Scopes(own, catalog))]
        carried = _with(briefing, [u for name in names for u in recall.plan(name, catalog).uses])
        if not unknown_in_query(own, carried.written):
            return carried, written

    # The user wrote the query, or a general model did.
    uses = [use for question in earlier for use in recall.plan(question, catalog).uses]
    held = [term.use for term in as_terms(uses, catalog) if expansion.holds(tree, term, catalog)]
    carried = _with(briefing, held)
    if not briefing.is_compact:
        return carried, ran
    before = tree.copy()
    for term in carried.terms:
        expansion.fold(tree, term, catalog)
    is_as_it_ran = tree == before and catalog.dialect == "sqlite"
    return carried, ran if is_as_it_ran else _sqlite(tree, carried)


def survives(written: str | None, ran: str, briefing: Briefing, engine: Engine) -> bool:
    """Whether a query, put into SQLite's dialect and back, still gives the rows that it gave."""
    if not written or not (tree := parsed(written, "sqlite")):
        return False
    try:
        results = [
            engine.execute(sql, COMPARED) for sql in (briefing.finish(written, tree).sql, ran)
        ]
    except QueryError:
        return False
    one, other = (Counter(tuple(map(_comparable, row)) for row in each.rows) for each in results)
    return one == other


def _comparable(value: object) -> str:
    if isinstance(value, int | float | Decimal):
        return f"{float(value):.9g}"
    return str(value).removesuffix(" 00:00:00")


def _with(briefing: Briefing, uses: Sequence[Use]) -> Briefing:
    known = {use.hint.id for use in briefing.uses}
    new = {use.hint.id: replace(use, mention=None) for use in uses if use.hint.id not in known}
    return replace(briefing, terms=[*briefing.terms, *as_terms(new.values(), briefing.catalog)])


def _sqlite(tree: exp.Expr, briefing: Briefing) -> str | None:
    if briefing.catalog.dialect == "sqlite":
        return spell(tree, "sqlite")
    try:
        sql = to_sqlite(tree, briefing.native)
    except QueryError:
        return None
    return sql if parsed(sql, "sqlite") else None
