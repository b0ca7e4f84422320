"""What code can mend in a query that takes the wrong way through the schema."""

from sqlglot import exp

from sqlparley.sql import joins
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import unknown_columns
from sqlparley.sql.paths import connect
from sqlparley.sql.scopes import Scopes, Source, own_columns, own_select
from sqlparley.text import words

MOST_OWNERS = 200


def repair_joins(tree: exp.Expr, catalog: Catalog) -> exp.Expr:
    tree = tree.copy()
    for repair in (_respell_columns, qualify_columns, _move_misplaced_columns, joins.rebuild):
        repair(tree, catalog)
    return tree


def _respell_columns(tree: exp.Expr, catalog: Catalog) -> None:
    """`PetAge` for pet_age, or `age` for it in a table of pets."""
    scopes = Scopes(tree, catalog)
    for column in unknown_columns(tree, scopes):
        named, typed = scopes.source(column), _letters(column.name)
        sources = [named] if named else [] if column.table else scopes.visible(column)
        fitting = {
            stored.name
            for table in (source.table for source in sources if source.table)
            for stored in table.columns
            if _letters(stored.name) in (typed, _letters(table.name).removesuffix("s") + typed)
        }
        if len(fitting) == 1 and not column.find_ancestor(exp.Join):
            column.set("this", exp.to_identifier(fitting.pop()))


def _letters(name: str) -> str:
    return "".join(words(name))


def _move_misplaced_columns(tree: exp.Expr, catalog: Catalog) -> None:
    """Only where a single table can be meant. If it is not in FROM yet, the rebuild adds it."""
    scopes = Scopes(tree, catalog)
    for column in unknown_columns(tree, scopes):
        select, named = own_select(column), scopes.named(column)
        if not select or column.find_ancestor(exp.Join) or (named and named.column(column.name)):
            continue
        sources = [s for s in scopes.sources(select) if s.table and s.table.column(column.name)]
        owners = [_label(source) for source in sources]
        have = [source.table.name for source in scopes.sources(select) if source.table]
        owners = owners or _owners(column.name, have, catalog)
        if len(owners) == 1:
            column.set("table", exp.to_identifier(owners[0]))
            column.set("db", None)


def _owners(name: str, have: list[str], catalog: Catalog) -> list[str]:
    """The tables within reach that have such a column; the nearest, if they all share one key."""
    holders = {table.name: column for table in catalog.tables if (column := table.column(name))}
    routes = {table: connect(catalog, have, [table]) for table in list(holders)[:MOST_OWNERS]}
    owners = sorted((t for t in routes if routes[t].complete), key=lambda t: len(routes[t].hops))
    identities = {catalog.identity(table, holders[table].name) for table in owners}
    return owners[:1] if len(identities) == 1 and None not in identities else owners


def qualify_columns(tree: exp.Expr, catalog: Catalog) -> None:
    """Pins each column to its table, so that a join added later cannot make it ambiguous."""
    scopes = Scopes(tree, catalog)
    for select in tree.find_all(exp.Select):
        aliases = {item.alias.lower() for item in select.expressions}
        for column in own_columns(select):
            source = scopes.source(column)
            if source and source.table and not column.table and column.name.lower() not in aliases:
                column.set("table", exp.to_identifier(_label(source)))


def _label(source: Source) -> str:
    has_schema = source.table and source.table.schema and not source.node.alias
    return source.table.name if source.table and has_schema else source.node.alias_or_name
