"""What code can mend in a query that takes the wrong way through the schema."""

from sqlglot import exp

from sqlparley.sql import joins
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import unknown_columns
from sqlparley.sql.scopes import Scopes, own_columns, own_select


def repair_joins(tree: exp.Expr, catalog: Catalog) -> exp.Expr:
    tree = tree.copy()
    for repair in (_qualify_columns, _move_misplaced_columns, joins.rebuild):
        repair(tree, catalog)
    return tree


def _move_misplaced_columns(tree: exp.Expr, catalog: Catalog) -> None:
    """Only where a single table can be meant. If it is not in FROM yet, the rebuild adds it."""
    scopes = Scopes(tree, catalog)
    for column in unknown_columns(tree, scopes):
        select, named = own_select(column), catalog.table(column.table)
        if not select or column.find_ancestor(exp.Join) or (named and named.column(column.name)):
            continue
        sources = [s for s in scopes.sources(select) if s.table and s.table.column(column.name)]
        owners = [source.node.alias_or_name for source in sources] or [
            table.name for table in catalog.tables if table.column(column.name)
        ]
        if len(owners) == 1:
            column.set("table", exp.to_identifier(owners[0]))


def _qualify_columns(tree: exp.Expr, catalog: Catalog) -> None:
    """Pins each column to its table, so that a join added later cannot make it ambiguous."""
    scopes = Scopes(tree, catalog)
    for select in tree.find_all(exp.Select):
        aliases = {item.alias.lower() for item in select.expressions}
        for column in own_columns(select):
            source = scopes.source(column)
            if source and source.table and not column.table and column.name.lower() not in aliases:
                column.set("table", exp.to_identifier(source.node.alias_or_name))
