"""A piece of SQL that stands apart from any query: one spelling, and each column with its table."""

from sqlglot import exp

from sqlparley.errors import QueryError
from sqlparley.hints.bank import Hint, Strategy, StrategyKind
from sqlparley.sql import guard, joins
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.names import unknown_in_query
from sqlparley.sql.origins import exact
from sqlparley.sql.parts import has_aggregate, is_aggregate
from sqlparley.sql.paths import connect
from sqlparley.sql.scopes import Scopes, Source, own_select
from sqlparley.sql.spelling import spell
from sqlparley.sql.stored_names import use_stored_names

YEAR = "{year"
CONDITIONS = (exp.Predicate, exp.Connector, exp.Not, exp.Escape)
OPPOSITES: dict[type, type[exp.Expr]] = {
    **{exp.EQ: exp.NEQ, exp.GT: exp.LTE, exp.GTE: exp.LT},
    **{exp.NEQ: exp.EQ, exp.LTE: exp.GT, exp.LT: exp.GTE},
}


def parse(sql: str, dialect: str) -> exp.Expr:
    """Raises QueryError unless this is one expression that only reads."""
    tree = guard.check(f"select ({sql}\n)", dialect)
    clauses = [key for key, value in tree.args.items() if value]
    if clauses != ["expressions"] or len(tree.expressions) != 1:
        raise QueryError("It is not a single expression.")
    node: exp.Expr = tree.expressions[0]
    while isinstance(node, exp.Paren | exp.Alias):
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
    aliases: dict[Source, str] = {}
    for number, source in enumerate(inner, 1):
        if source.table:
            aliased = correlated or len(set(names)) < len(names) or source.table.schema
            aliases[source] = f"s{number}" if aliased else ""
            twins[id(source.node)].replace(table_node(source.table, aliases[source]))
    for column, owner in columns:
        if owner and owner.table:
            pin(twins[id(column)], owner.table, aliases.get(owner, ""))
        elif not owner and id(own_select(column)) not in twins:
            return None  # an alias of the query's own output
    return copy


def pin(column: exp.Expr, table: Table, alias: str = "") -> None:
    """Names a column as the engine needs it named, so that the fragment can be pasted anywhere."""
    stored = table.column(column.name)
    column.set("this", exact(stored.name) if stored else column.this)
    column.set("table", exact(alias or table.stored_name))
    column.set("db", exact(table.schema) if table.schema and not alias else None)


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


def free_tables(fragment: exp.Expr, catalog: Catalog) -> list[Table]:
    names = dict.fromkeys((c.table, c.db) for c in free_columns(fragment, catalog))
    return list({t.name: t for name in names if (t := catalog.table(*name))}.values())


def home_table(fragment: exp.Expr, catalog: Catalog) -> Table | None:
    """The table whose rows the fragment describes: the one that points to all its others."""
    tables = free_tables(fragment, catalog)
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
        joins.join_in(select, [each.name for each in free_tables(fragment, catalog)], catalog)
    use_stored_names(select, catalog)
    return select


def table_node(table: Table, alias: str = "") -> exp.Table:
    schema = exact(table.schema) if table.schema else None
    return exp.table_(exact(table.stored_name), schema, alias=alias or None)


def within(measure: exp.Expr, test: exp.Expr) -> exp.Expr:
    """The measure, of those rows alone that pass the test."""
    copy = exp.Paren(this=measure.copy())
    for total in [node for node in copy.walk() if is_aggregate(node)]:
        is_distinct = isinstance(total.this, exp.Distinct)
        value = total.this.expressions[0] if is_distinct else total.this
        kept = exp.Literal.number(1) if isinstance(value, exp.Star) else value.copy()
        value.replace(exp.Case(ifs=[exp.If(this=test.copy(), true=kept)]))
    return copy.unnest().copy()


def opposite(test: exp.Expr) -> exp.Expr:
    if isinstance(test, exp.Not):
        inner: exp.Expr = test.this.unnest()
        return (inner.this.unnest() if isinstance(inner, exp.Coalesce) else inner).copy()
    if flipped := OPPOSITES.get(type(test)):
        return flipped(this=test.this.copy(), expression=test.expression.copy())
    if isinstance(test, exp.Or):
        return exp.and_(*(opposite(part.unnest()) for part in test.flatten()))
    return exp.not_(test)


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
            query = checked_query(parse(strategy.sql, hint.dialect), catalog)
    except QueryError as error:
        return str(error)
    return "; ".join(map(str, unknown_in_query(query, catalog)[:2]))


def grouped_filter(
    key: exp.Column, test: exp.Expr, table: Table, catalog: Catalog, where: exp.Expr | None = None
) -> exp.Expr:
    """A HAVING condition as one that holds for each row, so that it fits into any query."""
    pointers = (
        c for c in table.columns if catalog.referenced(table.name, c.name) == (key.table, key.name)
    )
    own = next((exp.column(column.name, table.name) for column in pointers), key)
    inner = exp.select(own.copy()).from_(table_node(table)).group_by(own.copy()).having(test.copy())
    if where:
        inner.where(where.copy(), copy=False)
    needed = (t.name for part in (own, test, where) if part for t in free_tables(part, catalog))
    joins.join_in(inner, needed, catalog)
    return exp.In(this=key.copy(), query=inner.subquery())


def checked_query(fragment: exp.Expr, catalog: Catalog) -> exp.Select:
    columns = free_columns(fragment, catalog)
    if missing := [c.table for c in columns if not catalog.table(c.table, c.db)]:
        raise QueryError(
            f"no such table: {missing[0]} (a table's own name is needed, not an alias)"
        )
    if not columns:
        raise QueryError("It names no column of a table; for count(*), count the table's key.")
    return as_query(fragment, catalog)
