"""Queries in SQLite's dialect, said in another so that they give the same rows."""

from sqlglot import exp

from sqlparley.sql.catalog import Catalog
from sqlparley.sql.spelling import spell


def translate(tree: exp.Expr, catalog: Catalog) -> str:
    """A SQLite parse tree in the catalog's dialect; QueryError if the meaning cannot be kept."""
    return spell(tree, catalog.dialect)


def to_sqlite(tree: exp.Expr, catalog: Catalog) -> str:
    """A parse tree of the catalog's dialect as the embedded model would write it, or nearly."""
    return spell(tree, "sqlite")
