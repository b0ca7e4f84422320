"""A term's SQL as a person types it: with bare names, a leading WHERE, or as a whole query."""

import re
from collections.abc import Iterable

from sqlglot import exp

from sqlparley.errors import QueryError, UsageError
from sqlparley.hints.bank import StrategyKind
from sqlparley.hints.fragments import (
    as_query,
    checked_query,
    free_columns,
    free_tables,
    grouped_filter,
    home_table,
    kind_of,
    lift,
    parse,
    pin,
)
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.names import unknown_in_query
from sqlparley.sql.parts import has_aggregate
from sqlparley.sql.paths import connect
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import qualified, spell
from sqlparley.text import fold

LEADING_WORD = re.compile(r"^(where|having|and)\s", re.IGNORECASE)
SIGN = re.compile(r"[<>=*/(']|\w\.[A-Za-z]|\bnull\b", re.IGNORECASE)
WHOLE_STATEMENT = re.compile(r"(select|with|insert|update|delete|drop|create)\s", re.IGNORECASE)


def read(sql: str, catalog: Catalog, term: str) -> tuple[StrategyKind, str]:
    """A fragment as a person typed it. `term`, and any words about it, settle whose a column is."""
    text = LEADING_WORD.sub("", sql.strip().removesuffix(";"))
    try:
        if WHOLE_STATEMENT.match(text):
            text = _from_query(guard.check(text, catalog.dialect), catalog)
        fragment = parse(text, catalog.dialect)
        _qualify(fragment, catalog, term)
        query = checked_query(fragment, catalog)
        if unknown := unknown_in_query(query, catalog):
            raise QueryError(f"{unknown[0]}.")
        lifted = lift(query.expressions[0], catalog) or fragment
        if kind_of(lifted) == "filter" and has_aggregate(lifted):
            grouped = as_query(_per_thing(lifted, catalog, term), catalog)
            lifted = lift(grouped.expressions[0], catalog) or lifted
    except QueryError as error:
        raise UsageError(f"That SQL cannot define a term. {error}") from None
    return kind_of(lifted), spell(lifted, catalog.dialect)


def looks_like_sql(text: str, dialect: str) -> bool:
    """Words such as "paid and shipped" parse too, so it takes a sign or a dotted name."""
    text = LEADING_WORD.sub("", text.strip())
    try:
        return bool(WHOLE_STATEMENT.match(text) or (parse(text, dialect) and SIGN.search(text)))
    except QueryError:
        return False


def _per_thing(test: exp.Expr, catalog: Catalog, term: str) -> exp.Expr:
    home = home_table(test, catalog)
    named = [table for table in _named(catalog.tables, term) if table is not home]
    keys = [(t, c) for t in named for c in t.columns if c.primary_key]
    if not home or not keys or not connect(catalog, [home.name], [keys[0][0].name]).complete:
        raise QueryError(
            "It tests a total, but does not say of what. "
            "Write it as: TABLE.KEY in (select ... group by ... having ...)."
        )
    table, key = keys[0]
    return grouped_filter(exp.column(key.name, table.name), test, home, catalog)


def _from_query(tree: exp.Expr, catalog: Catalog) -> str:
    """A query of ids stands for those rows; one of an aggregate, for that aggregate."""
    if isinstance(tree, exp.Select) and tree.expressions:
        item, where = tree.expressions[0].unalias(), tree.args.get("where")
        is_grouped = tree.args.get("group") or tree.args.get("limit")
        stored = isinstance(item, exp.Column) and Scopes(tree, catalog).stored(item)
        if stored and is_grouped and len(tree.expressions) == 1:
            table, column = stored[0].name, stored[1].name
            key = catalog.referenced(table, column) or (table, column)
            return exp.column(key[1], key[0]).isin(query=tree).sql(catalog.dialect, identify=True)
        part = item if has_aggregate(item) else where and where.this
        if part and not is_grouped and not (where and has_aggregate(item)):  # noqa: SIM102
            if lifted := lift(part, catalog):
                return spell(lifted, catalog.dialect)
    raise QueryError("Give a condition or an expression, or teach this query with its question.")


def _qualify(fragment: exp.Expr, catalog: Catalog, term: str) -> None:
    columns = free_columns(fragment, catalog)
    bare = [column for column in columns if not column.table]
    for column in bare:
        owners = [table for table in catalog.tables if table.column(column.name)]
        for likelier in (
            free_tables(fragment, catalog),
            [table for table in owners if all(table.column(other.name) for other in bare)],
            [table for table in owners if not catalog.referenced(table.name, _own(table, column))],
            _named(owners, term),
        ):
            owners = [table for table in owners if table in likelier] or owners
        if len(owners) != 1:
            choices = " or ".join(qualified(table.name, column.name) for table in owners[:4])
            raise QueryError(f"Write {choices}." if owners else f"no such column: {column.name}.")
        pin(column, owners[0])


def _own(table: Table, column: exp.Column) -> str:
    stored = table.column(column.name)
    return stored.name if stored else column.name


def _named(tables: Iterable[Table], text: str) -> list[Table]:
    """In the order that the text names them."""
    said = f" {fold(text)}"
    places = ((said.find(" " + fold(t.stored_name).removesuffix("s")), t) for t in tables)
    return [table for place, table in sorted(places, key=lambda pair: pair[0]) if place >= 0]
