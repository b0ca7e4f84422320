"""The small queries that look at a table's values, in the engine's own dialect."""

from collections.abc import Iterable

from sqlglot import exp

from sqlparley.sql.catalog import Column, Table
from sqlparley.sql.origins import exact
from sqlparley.sql.spelling import spell, write
from sqlparley.sql.translation.kinds import Kind, kind_of_type
from sqlparley.sql.translation.target import ENGINES


def first_rows(table: Table, columns: Iterable[Column], limit: int, dialect: str) -> str:
    return _text(_select(table, *map(_column, columns)).limit(limit), dialect)


def holding(table: Table, column: Column, texts: Iterable[str], limit: int, dialect: str) -> str:
    """The column's values that the engine takes to equal one of `texts`."""
    test = _as_text(column, dialect).isin(*map(exp.Literal.string, texts))
    return _distinct(table, column, test, limit, dialect)


def holding_in_any_case(
    table: Table, column: Column, texts: Iterable[str], limit: int, dialect: str, trim: bool = False
) -> str:
    def loose(node: exp.Expr) -> exp.Expr:
        return exp.Lower(this=exp.Trim(this=node) if trim else node)

    test = loose(_as_text(column, dialect)).isin(*(loose(exp.Literal.string(t)) for t in texts))
    return _distinct(table, column, test, limit, dialect)


def _distinct(table: Table, column: Column, test: exp.Expr, limit: int, dialect: str) -> str:
    query = _select(table, _as_text(column, dialect)).where(test).limit(limit)
    return _text(query.distinct() if limit > 1 else query, dialect)


def _text(query: exp.Select, dialect: str) -> str:
    """Quotes are always safe, but for names that SQLAlchemy has put into lower case."""
    return write(query, dialect) if dialect in ("sqlite", *ENGINES) else spell(query, dialect)


def _select(table: Table, *items: exp.Expr) -> exp.Select:
    schema = exact(table.schema) if table.schema else None
    return exp.select(*items).from_(exp.Table(this=exact(table.stored_name), db=schema))


def _column(column: Column) -> exp.Expr:
    return exp.Column(this=exact(column.name))


def _as_text(column: Column, dialect: str) -> exp.Expr:
    """Only SQLite compares a text with anything. An enum, say, would give an error."""
    is_text = dialect == "sqlite" or kind_of_type(column.type) is Kind.TEXT
    return _column(column) if is_text else exp.cast(_column(column), "text")
