"""Names as the engine needs them: in their stored letter case, with a schema as a part of its own.

Until then `"sales.orders"` may stand as one name, and `orders` for the only table so called.
"""

from collections import defaultdict

from sqlglot import exp

from sqlparley.sql.catalog import Catalog
from sqlparley.sql.origins import Origins, arms, exact
from sqlparley.sql.scopes import Source, output_aliases, own_select


def use_stored_names(tree: exp.Expr, catalog: Catalog) -> None:
    """Changes the tree. SQLite has neither schemas nor letter case in names, so needs nothing."""
    if catalog.dialect == "sqlite":
        return
    origins = Origins(tree, catalog)
    sources = [s for select in tree.find_all(exp.Select) for s in origins.sources(select)]
    columns = [(c, origins.source(c), _name(c, origins)) for c in tree.find_all(exp.Column)]
    for source in sources:
        _name_source(source, origins)
    _tell_apart(sources)
    for column, owner, name in columns:
        if name:
            column.set("this", name.copy())
        if column.table and owner:
            column.set("table", label(owner))
            column.set("db", None)
            column.set("catalog", None)


def label(source: Source) -> exp.Identifier | None:
    """What a column of this source is qualified with."""
    alias = source.node.args.get("alias")
    name = alias.this if alias else source.node.this
    return name.copy() if isinstance(name, exp.Identifier) else None


def _name(column: exp.Column, origins: Origins) -> exp.Identifier | None:
    select = own_select(column)
    alias = None
    if not column.table and (query := select or column.find_ancestor(exp.SetOperation)):
        aliases = (output_aliases(arm).get(column.name.lower()) for arm in arms(query))
        alias = next(filter(None, aliases), None)
    origin = origins.origin(column)
    sorts_output = select and column.parent and column.parent.parent is select.args.get("order")
    if alias and (not origin or (sorts_output and isinstance(column.parent, exp.Ordered))):
        return alias.args["alias"]  # type: ignore[no-any-return]
    return origin[1].identifier if origin else None


def _name_source(source: Source, origins: Origins) -> None:
    node, table = source.node, source.table
    if table:
        if table.schema:
            node.set("db", exact(table.schema))
        elif node.name.lower() != table.name.lower():  # a dot inside the name was read as a schema
            node.set("db", None)
        node.set("this", exact(table.stored_name))
    elif cte := origins.cte(node):
        node.set("this", cte.args["alias"].this.copy())
    names = {field.identifier.name.lower(): field.identifier for field in origins.fields(source)}
    for name in list(node.parent.args.get("using") or []) if node.parent else []:
        name.replace(names.get(name.name.lower(), name).copy())


def _tell_apart(sources: list[Source]) -> None:
    tables = defaultdict(set)
    for source in sources:
        tables[source.node.alias_or_name.lower()].add(source.table.name if source.table else "")
    for source in sources:
        node, table = source.node, source.table
        if table and table.schema and not node.alias and len(tables[node.name.lower()]) > 1:
            node.set("alias", exp.TableAlias(this=exact(f"{table.schema}_{table.stored_name}")))
