"""A piece of SQL that stands apart from any query: one spelling, and each column with its table."""

import re
from collections.abc import Iterable

from sqlglot import exp

from sqlparley.errors import QueryError, UsageError
from sqlparley.hints.bank import Hint, Strategy, StrategyKind
from sqlparley.sql import guard, joins
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.names import unknown_in_query
from sqlparley.sql.parts import has_aggregate
from sqlparley.sql.paths import connect
from sqlparley.sql.scopes import Scopes, Source, own_select
from sqlparley.sql.spelling import qualified, spell
from sqlparley.text import fold

YEAR = "{year"
CONDITIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Escape)
LEADING_WORD = re.compile(r"^(where|having|and)\s", re.IGNORECASE)
SIGN = re.compile(r"[<>=*/(']|\w\.[A-Za-z]|\bnull\b", re.IGNORECASE)
WHOLE_STATEMENT = re.compile(r"(select|with|insert|update|delete|drop|create)\s", re.IGNORECASE)


def parse(sql: str, dialect: str) -> exp.Expr:
    """Raises QueryError unless this is one expression that only reads."""
    tree = guard.check(f"select ({sql}\n)", dialect)
    clauses = [key for key, value in tree.args.items() if value]
    if clauses != ["expressions"] or len(tree.expressions) != 1:
        raise QueryError("It is not a single expression.")
    node: exp.Expr = tree.expressions[0]
    while isinstance(node, exp.Paren):
        node = node.this
    return node.copy()


def lift(node: exp.Expr, catalog: Catalog) -> exp.Expr | None:
    """A copy of part of a query, free of its aliases. None if it makes no sense on its own."""
    scopes, copy = Scopes(node.root(), catalog), node.copy()
    twins = {id(old): new for old, new in zip(node.walk(), copy.walk(), strict=True)}
    columns = [(column, scopes.source(column)) for column in node.find_all(exp.Column)]
    inner = [s for select in node.find_all(exp.Select, bfs=False) for s in scopes.sources(select)]
    outer = {source for _, source in columns if source and source not in inner}
    if any(scopes.is_cte(s.node) for s in inner) or any(not s.table for s in outer):
        return None
    if len({source.table.name for source in outer if source.table}) < len(outer):
        return None  # the two sides of a self join

    correlated = any(s and s.select is not own_select(column) for column, s in columns)
    names = [(id(source.select), source.node.name.lower()) for source in inner]
    labels: dict[Source, str] = {s: s.table.name for s in outer if s.table}
    for number, source in enumerate(inner, 1):
        if source.table:
            aliased = correlated or len(set(names)) < len(names) or source.table.schema
            labels[source] = f"s{number}" if aliased else source.table.name
            alias = exp.TableAlias(this=exp.to_identifier(labels[source])) if aliased else None
            twins[id(source.node)].set("this", exp.to_identifier(source.table.stored_name))
            twins[id(source.node)].set("alias", alias)
    for column, owner in columns:
        if owner and owner.table:
            stored, twin = owner.table.column(column.name), twins[id(column)]
            twin.set("this", exp.to_identifier(stored.name) if stored else twin.this)
            twin.set("table", exp.to_identifier(labels[owner]))
            twin.set("db", None)
        elif not owner and id(own_select(column)) not in twins:
            return None  # an alias of the query's own output
    return copy


def spelling(node: exp.Expr, catalog: Catalog) -> str:
    """The same for a part of one query as for the like part of another."""
    lifted = lift(node, catalog)
    return spell(lifted, catalog.dialect) if lifted else ""


def free_columns(fragment: exp.Expr, catalog: Catalog) -> list[exp.Column]:
    """Those that the query around the fragment has to supply."""
    scopes = Scopes(fragment, catalog)
    return [
        column
        for column in fragment.find_all(exp.Column, bfs=False)
        if not scopes.source(column) and (column.table or not column.find_ancestor(exp.Query))
    ]


def home_table(fragment: exp.Expr, catalog: Catalog) -> Table | None:
    """The table whose rows the fragment describes: the one that points to all its others."""
    tables = _tables(free_columns(fragment, catalog), catalog)
    for table in tables:
        route = connect(catalog, [table.name], [other.name for other in tables])
        if route.complete and all(hop.table == hop.key.parent for hop in route.hops):
            return table
    return tables[0] if tables else None


def as_query(fragment: exp.Expr, catalog: Catalog) -> exp.Select:
    """The query that selects the fragment from its tables."""
    select = exp.Select(expressions=[fragment.copy()])
    if table := home_table(fragment, catalog):
        select.set("from_", exp.From(this=table_node(table)))
    joins.expand(select, catalog, commas=False)
    return select


def table_node(table: Table) -> exp.Table:
    alias = table.name if table.schema else None
    return exp.table_(table.stored_name, table.schema or None, alias=alias)


def kind_of(fragment: exp.Expr) -> StrategyKind:
    if any(YEAR in node.name for node in fragment.find_all(exp.Literal)):
        return "period"
    if isinstance(fragment, CONDITIONS):
        return "filter"
    return "measure" if has_aggregate(fragment) else "bucket"


def problem(strategy: Strategy, hint: Hint, catalog: Catalog) -> str:
    """Why a strategy cannot be used on this database; empty if it can."""
    if strategy.kind == "advice" or hint.kind == "syntax":
        return ""
    if hint.dialect != catalog.dialect:
        return f"it is written for {hint.dialect}"
    try:
        if strategy.kind == "query":
            query = guard.check(strategy.sql, hint.dialect)
        else:
            query = _checked_query(parse(strategy.sql, hint.dialect), catalog)
    except QueryError as error:
        return str(error)
    return "; ".join(map(str, unknown_in_query(query, catalog)[:2]))


def read(sql: str, catalog: Catalog, term: str) -> tuple[StrategyKind, str]:
    """A fragment as a person typed it. `term`, and any words about it, settle whose a column is."""
    text = LEADING_WORD.sub("", sql.strip().removesuffix(";"))
    try:
        if WHOLE_STATEMENT.match(text):
            text = _from_query(guard.check(text, catalog.dialect), catalog)
        fragment = parse(text, catalog.dialect)
        _qualify(fragment, catalog, term)
        query = _checked_query(fragment, catalog)
        if unknown := unknown_in_query(query, catalog):
            raise QueryError(f"{unknown[0]}.")
        lifted = lift(query.expressions[0], catalog) or fragment
        if kind_of(lifted) == "filter" and has_aggregate(lifted):
            lifted = _per_thing(lifted, catalog, term)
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


def grouped_filter(key: exp.Column, test: exp.Expr, table: Table, catalog: Catalog) -> exp.Expr:
    """A HAVING condition as one that holds for each row, so that it fits into any query."""
    pointers = (
        c for c in table.columns if catalog.referenced(table.name, c.name) == (key.table, key.name)
    )
    own = next((exp.column(column.name, table.name) for column in pointers), key)
    inner = exp.select(own.copy()).from_(table_node(table)).group_by(own.copy()).having(test.copy())
    joins.expand(inner, catalog, commas=False)
    return exp.In(this=key.copy(), query=inner.subquery())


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
    for column in columns:
        if column.db and (table := catalog.table(f"{column.db}.{column.table}")):
            column.set("table", exp.to_identifier(table.name))
        column.set("db", None)
    bare = [column for column in columns if not column.table]
    for column in bare:
        owners = [table for table in catalog.tables if table.column(column.name)]
        for likelier in (
            _tables(columns, catalog),
            [table for table in owners if all(table.column(other.name) for other in bare)],
            [table for table in owners if not catalog.referenced(table.name, _own(table, column))],
            _named(owners, term),
        ):
            owners = [table for table in owners if table in likelier] or owners
        if len(owners) != 1:
            choices = " or ".join(qualified(table.name, column.name) for table in owners[:4])
            raise QueryError(f"Write {choices}." if owners else f"no such column: {column.name}.")
        column.set("table", exp.to_identifier(owners[0].name))


def _own(table: Table, column: exp.Column) -> str:
    stored = table.column(column.name)
    return stored.name if stored else column.name


def _named(tables: Iterable[Table], text: str) -> list[Table]:
    """In the order that the text names them."""
    said = f" {fold(text)}"
    places = ((said.find(" " + fold(t.stored_name).removesuffix("s")), t) for t in tables)
    return [table for place, table in sorted(places, key=lambda pair: pair[0]) if place >= 0]


def _checked_query(fragment: exp.Expr, catalog: Catalog) -> exp.Select:
    columns = free_columns(fragment, catalog)
    if missing := [column.table for column in columns if not catalog.table(column.table)]:
        raise QueryError(f"no such table: {missing[0]}")
    if not columns:
        raise QueryError("It names no column of a table.")
    return as_query(fragment, catalog)


def _tables(columns: Iterable[exp.Column], catalog: Catalog) -> list[Table]:
    names = dict.fromkeys(column.table.lower() for column in columns)
    return list(filter(None, map(catalog.table, names)))
