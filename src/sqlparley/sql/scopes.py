"""Which table a name in a query means."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlglot import exp

from sqlparley.sql.catalog import Catalog, Column, Table


@dataclass(frozen=True, eq=False)
class Source:
    """One item of a FROM clause. `table` is None for a subquery, a function or an unknown name."""

    node: exp.Expr
    select: exp.Select
    table: Table | None

    @property
    def alias(self) -> str:
        """Tables of one name in two schemas differ in it."""
        return (self.node.alias or (self.table.name if self.table else self.node.name)).lower()


class Scopes:
    """Resolves the names of one tree. Make a new one after changing a FROM clause."""

    def __init__(self, tree: exp.Expr, catalog: Catalog) -> None:
        self._ctes = {cte.alias.lower(): cte for cte in tree.find_all(exp.CTE)}
        self._catalog, self.dialect = catalog, catalog.dialect
        self._sources = {
            id(select): [Source(node, select, self.table(node)) for node in source_nodes(select)]
            for select in tree.find_all(exp.Select)
        }

    def is_cte(self, node: exp.Expr) -> bool:
        return self.cte(node) is not None

    def cte(self, node: exp.Expr) -> exp.CTE | None:
        is_bare = isinstance(node, exp.Table) and not node.db
        return self._ctes.get(node.name.lower()) if is_bare else None

    def table(self, node: exp.Expr) -> Table | None:
        if isinstance(node, exp.Table) and not self.is_cte(node):
            return self._catalog.table(node.name, node.db)
        return None

    def named(self, column: exp.Column) -> Table | None:
        """The stored table that a column is qualified with, whether or not it is in FROM."""
        return self._catalog.table(column.table, column.db)

    def sources(self, select: exp.Select) -> list[Source]:
        return self._sources[id(select)]

    def visible(self, column: exp.Column) -> Iterator[Source]:
        """The sources that a column could come from, nearest first."""
        select = own_select(column)
        while select:
            yield from self.sources(select)
            select = select.find_ancestor(exp.Select)

    def source(self, column: exp.Column) -> Source | None:
        """Where a column comes from. A source whose columns are unknown may hold any."""
        if column.table:
            return self._qualifier(column)
        opaque = None
        for source in self.visible(column):
            if opaque and source.select is not opaque.select:
                break
            if source.table is None:
                opaque = opaque or source
            elif source.table.column(column.name) or column.name.lower() in source.table.hidden:
                return source
        return opaque

    def stored(self, column: exp.Column) -> tuple[Table, Column] | None:
        source = self.source(column)
        if source and source.table and (found := source.table.column(column.name)):
            return source.table, found
        return None

    def _qualifier(self, column: exp.Column) -> Source | None:
        name, table = column.table.lower(), self.named(column)
        unaliased = [source for source in self.visible(column) if not source.node.alias]
        exact = [source for source in unaliased if table and source.table is table]
        if table and column.db:
            return next(iter(exact), None)
        if nearest := next((s for s in self.visible(column) if s.alias == name), None):
            # Two tables of one FROM may differ only in letter case.
            twins = (s for s in exact if s.select is nearest.select and not nearest.node.alias)
            return next(twins, nearest)
        by_stored_name = (s for s in unaliased if s.table and s.table.stored_name.lower() == name)
        return next(by_stored_name, None)


def source_nodes(select: exp.Select) -> list[exp.Expr]:
    clauses = [select.args.get("from_"), *select.args.get("joins", [])]
    return [clause.this for clause in clauses if clause]


def own_select(node: exp.Expr) -> exp.Select | None:
    """None in the ORDER BY of a compound query, which names the result's columns."""
    query = node.find_ancestor(exp.Select, exp.SetOperation)
    return query if isinstance(query, exp.Select) else None


def own_columns(select: exp.Select) -> list[exp.Column]:
    """In the order written, without those of subqueries."""
    clauses = ("expressions", "joins", "where", "group", "having", "order")
    parts = [part for name in clauses for part in _as_list(select.args.get(name))]
    columns = (column for part in parts for column in part.find_all(exp.Column, bfs=False))
    return [column for column in columns if own_select(column) is select]


def output_aliases(select: exp.Select) -> dict[str, exp.Alias]:
    return {item.alias.lower(): item for item in select.expressions if isinstance(item, exp.Alias)}


def _as_list(value: exp.Expr | list[exp.Expr] | None) -> list[exp.Expr]:
    return value if isinstance(value, list) else [value] if value else []
