"""Queries in SQLite's dialect, said in another so that they give the same rows."""

from dataclasses import replace

from sqlglot import exp

from sqlparley.errors import QueryError
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.origins import Origins
from sqlparley.sql.spelling import spell
from sqlparley.sql.stored_names import use_stored_names
from sqlparley.sql.translation import grouping, preparation, sorting, structure
from sqlparley.sql.translation.back import rewrite_for_sqlite
from sqlparley.sql.translation.expressions import rewrite_expressions
from sqlparley.sql.translation.target import ENGINES, Target

PREPARATIONS = (
    preparation.keep_alias_case,
    preparation.spell_out_total,
    preparation.move_filters_inside,
    preparation.bound_endless_limits,
    preparation.mark_recursion,
    preparation.name_subqueries,
)
REWRITES_OF_A_SELECT = (
    grouping.refuse_stray_aggregates,
    structure.expand_stars,
    structure.qualify_late_stars,
    structure.inline_aliases,
    sorting.qualify_sort_keys,
    structure.wrap_constant_keys,
    structure.move_early_conditions,
    sorting.number_compound_order,
    sorting.drop_needless_null_order,
    structure.limit_scalar_subquery,
    sorting.sort_distinct_rows,
    grouping.group_bare_columns,
)


def translate(tree: exp.Expr, catalog: Catalog) -> str:
    """A SQLite parse tree in the catalog's dialect; QueryError if the meaning cannot be kept."""
    if catalog.dialect == "sqlite":
        return spell(tree, "sqlite")
    if catalog.dialect not in ENGINES:
        # DuckDB's dialect says outright what SQLite's leaves to types, and sqlglot carries it on.
        explicit = translate(tree, replace(catalog, dialect="duckdb"))
        tree = guard.check(explicit, "duckdb")
        use_stored_names(tree, catalog)
        return spell(tree, catalog.dialect)
    try:
        return spell(_rewritten(tree.copy(), catalog), catalog.dialect)
    except RecursionError:
        raise QueryError("The SQL nests too deeply to be translated.") from None


def to_sqlite(tree: exp.Expr, catalog: Catalog) -> str:
    """A parse tree of the catalog's dialect as the embedded model would write it, or nearly."""
    tree = tree.copy()
    if catalog.dialect != "sqlite":
        rewrite_for_sqlite(tree, catalog)
    return spell(tree, "sqlite")


def _rewritten(tree: exp.Expr, catalog: Catalog) -> exp.Expr:
    for prepare in PREPARATIONS:
        prepare(tree, catalog.dialect)
    use_stored_names(tree, catalog)
    for rewrite in REWRITES_OF_A_SELECT:
        target = Target(catalog.dialect, Origins(tree, catalog))
        for select in reversed(list(tree.find_all(exp.Select))):
            rewrite(select, target)
    rewrite_expressions(tree, Target(catalog.dialect, Origins(tree, catalog)))
    preparation.wrap_limited_lists(tree, catalog.dialect)
    return tree
