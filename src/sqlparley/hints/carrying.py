"""A follow-up keeps the terms of the query that it builds on."""

from collections.abc import Sequence
from dataclasses import replace

from sqlglot import exp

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
    return carried, ran if tree == before and catalog.dialect == "sqlite" else _sqlite(
        tree, carried
    )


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
