"""One spelling for every query. The embedded model reads SQL only in this form."""

from sqlglot import exp

from sqlparley.sql.catalog import Catalog
from sqlparley.sql.joins import shorten
from sqlparley.sql.scopes import Scopes, Source, output_aliases, own_columns, own_select
from sqlparley.sql.spelling import spell
from sqlparley.sql.stored_names import use_stored_names


def canonical(tree: exp.Expr, catalog: Catalog, *, short: bool = False) -> str:
    """Names as the catalog spells them, no output aliases, and table aliases only if needed."""
    tree = tree.copy()
    if isinstance(tree, exp.Select):
        _inline_output_aliases(tree, Scopes(tree, catalog))
    _rename(tree, Scopes(tree, catalog))
    if short:
        shorten(tree, catalog)
    if catalog.dialect == "sqlite":
        _drop_needless_schemas(tree, catalog)
    use_stored_names(tree, catalog)
    return spell(tree, catalog.dialect)


def _inline_output_aliases(select: exp.Select, scopes: Scopes) -> None:
    aliases = output_aliases(select)
    for column in own_columns(select):
        alias = None if column.table else aliases.get(column.name.lower())
        means_alias = isinstance(column.parent, exp.Ordered) or not scopes.stored(column)
        if alias and means_alias and column.find_ancestor(exp.Alias) is not alias:
            value = alias.this.copy()
            is_operand = isinstance(column.parent, exp.Binary) and isinstance(value, exp.Binary)
            column.replace(exp.Paren(this=value) if is_operand else value)
    select.set("expressions", [item.unalias() for item in select.expressions])


def _rename(tree: exp.Expr, scopes: Scopes) -> None:
    selects = list(tree.find_all(exp.Select, bfs=False))
    columns = [(column, scopes.source(column)) for column in tree.find_all(exp.Column)]
    tables = [[s.table.name for s in scopes.sources(select) if s.table] for select in selects]
    self_join = any(len(names) != len(set(names)) for names in tables)
    correlated = any(source and source.select is not own_select(c) for c, source in columns)
    needs_aliases = self_join or correlated

    labels: dict[Source, str] = {}
    for source in (source for select in selects for source in scopes.sources(select)):
        if source.table:
            labels[source] = f"t{len(labels) + 1}" if needs_aliases else source.table.name
            alias = exp.TableAlias(this=exp.to_identifier(labels[source]))
            source.node.set("this", exp.to_identifier(source.table.name))
            if source.table.schema:
                source.node.set("db", None)
            source.node.set("alias", alias if needs_aliases else None)
    for column, owner in columns:
        if owner and owner.table:
            if stored := owner.table.column(column.name):
                column.set("this", exp.to_identifier(stored.name))
            qualify = needs_aliases or len(scopes.sources(owner.select)) > 1
            column.set("table", exp.to_identifier(labels[owner]) if qualify else None)
            column.set("db", None)


def _drop_needless_schemas(tree: exp.Expr, catalog: Catalog) -> None:
    for node in tree.find_all(exp.Table, exp.Column):
        part = "this" if isinstance(node, exp.Table) else "table"
        if (name := catalog.short_name(node.text(part))) != node.text(part):
            node.set(part, exp.to_identifier(name))
