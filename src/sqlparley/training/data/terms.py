"""House terms as the Hint Bank holds them, and queries as they are written with a term's column."""

from collections.abc import Iterable, Sequence
from random import Random

from sqlglot import exp

from sqlparley.errors import UsageError
from sqlparley.hints import expansion, fragments, typed
from sqlparley.hints.bank import Hint, Strategy, StrategyKind, stable_id
from sqlparley.hints.recall import Recall
from sqlparley.hints.terms import Term, as_terms
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.joins import written_key
from sqlparley.sql.repairs import qualify_columns
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import spell
from sqlparley.training.data.renaming import Renaming
from sqlparley.training.workplace import HouseTerm

IN_WORDS_ONLY = 0.12


def as_hints(
    terms: Iterable[HouseTerm], catalog: Catalog, renaming: Renaming | None, random: Random
) -> dict[str, Hint]:
    """Some are taught without their SQL, as users do. `catalog` has the old names."""
    hints = {}
    for term in terms:
        kind: StrategyKind = "advice"
        sql, key = "", stable_id(term.name)
        if term.sql and not (term.means and random.random() < IN_WORDS_ONLY):
            try:
                kind, sql = typed.read(term.sql, catalog, f"{term.name} {term.means}")
            except UsageError:
                continue
        if sql and renaming:
            query = fragments.as_query(fragments.parse(sql, catalog.dialect), catalog)
            sql = spell(renaming.apply(query).expressions[0], catalog.dialect)
        strategy = Strategy(key, kind, sql, term.means)
        hints[key] = Hint(key, "term", term.name, catalog.dialect, (strategy,))
    return hints


def terms_in(questions: Iterable[str], recall: Recall, catalog: Catalog) -> list[Term]:
    uses = {use.hint.id: use for text in questions for use in recall.plan(text, catalog).uses}
    return as_terms(uses.values(), catalog)


def folded(tree: exp.Expr, terms: Sequence[Term], catalog: Catalog) -> exp.Expr:
    """With each term's column for its SQL, and without the joins that only that SQL needed."""
    tree = tree.copy()
    qualify_columns(tree, catalog)
    unread = _unread_joins(tree, catalog)
    for term in terms:
        expansion.fold(tree, term, catalog)
    while idle := [j for j in _unread_joins(tree, catalog) if not any(j is old for old in unread)]:
        idle[0].pop()
    return tree


def _unread_joins(tree: exp.Expr, catalog: Catalog) -> list[exp.Join]:
    """Those to a parent table that nothing else names."""
    scopes, found = Scopes(tree, catalog), []
    for join in tree.find_all(exp.Join):
        key, table = written_key(join, scopes, catalog), scopes.table(join.this)
        if key and table and key.parent == table.name and join.parent:
            columns = (c for c in join.parent.find_all(exp.Column) if not _is_in(c, join))
            if join.this.alias_or_name.lower() not in {c.table.lower() for c in columns}:
                found.append(join)
    return found


def _is_in(column: exp.Column, join: exp.Join) -> bool:
    return column.find_ancestor(exp.Join) is join
