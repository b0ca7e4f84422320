"""Joins that the foreign keys imply: adding them, leaving them out, and rebuilding wrong ones.

In short SQL every column is `table.column`, and implied joins are not written:

    select artist.name, count(*) from track group by artist.id

Each function changes the tree that it is given.
"""

from collections.abc import Iterable

from sqlglot import exp

from sqlparley.sql.catalog import Catalog, ForeignKey
from sqlparley.sql.paths import Hop, Route, connect
from sqlparley.sql.scopes import Scopes, own_columns, source_nodes
from sqlparley.sql.stored_names import use_stored_names

Labels = dict[str, str]
"""The stored tables of one SELECT, and what the query calls each."""


def expand(tree: exp.Expr, catalog: Catalog, *, commas: bool = True) -> None:
    """Short SQL to full. `from a, b` asks for the join between the two.

    The tree does not tell a comma from a CROSS JOIN: clear `commas` if the text has the latter.
    """
    scopes = Scopes(tree, catalog)
    for select in list(tree.find_all(exp.Select)):
        joins = select.args.get("joins") or []
        listed = [scopes.table(join.this) for join in joins if _is_bare_listing(join)]
        wanted = [table.name for table in listed if table]
        have = _labels(select, scopes)
        if commas and wanted and len(wanted) == len(joins):
            first = dict(list(have.items())[:1])
            if connect(catalog, first, wanted).complete:
                select.set("joins", None)
                have = first
        aliases = {node.alias_or_name.lower() for node in source_nodes(select)}
        named = (
            scopes.named(c) for c in own_columns(select) if c.db or c.table.lower() not in aliases
        )
        wanted += [table.name for table in named if table]
        _add_joins(select, connect(catalog, have, wanted).hops, have)
    use_stored_names(tree, catalog)


def join_in(select: exp.Select, tables: Iterable[str], catalog: Catalog) -> None:
    """Joins those tables to one SELECT, unless it has them. Its subqueries are left alone."""
    have = _labels(select, Scopes(select.root(), catalog))
    _add_joins(select, connect(catalog, have, tables).hops, have)


def shorten(tree: exp.Expr, catalog: Catalog) -> None:
    """Canonical full SQL to short. Only joins that `expand` restores exactly are dropped."""
    scopes = Scopes(tree, catalog)
    for select in list(tree.find_all(exp.Select)):
        labels = _labels(select, scopes)
        if len(labels) != len(source_nodes(select)) or any(n.alias for n in source_nodes(select)):
            continue
        joins = select.args.get("joins") or []
        for column in own_columns(select):
            if not joins and (stored := scopes.stored(column)):
                column.set("table", exp.to_identifier(stored[0].name))
        keys = [
            key for join in joins if _is_inner(join) and (key := written_key(join, scopes, catalog))
        ]
        if joins and len(keys) == len(joins):
            _drop_implied_joins(select, list(labels), keys, catalog)


def rebuild(tree: exp.Expr, catalog: Catalog) -> None:
    """Join what a query names by the foreign keys, in place of joins that follow no key."""
    for select in list(tree.find_all(exp.Select)):
        scopes = Scopes(tree, catalog)
        labels, joins = _labels(select, scopes), select.args.get("joins") or []
        missing = [
            table.name
            for column in own_columns(select)
            if not column.find_ancestor(exp.Join)
            and not scopes.source(column)
            and (table := scopes.named(column))
        ]
        keys = [written_key(join, scopes, catalog) for join in joins]
        stored = all(source.table for source in scopes.sources(select))
        aliases = [source.alias for source in scopes.sources(select)]
        is_sound = all(keys) and len(aliases) == len(set(aliases))
        if stored and not is_sound and all(map(_is_inner, joins)):
            _rejoin(select, labels, missing, scopes, catalog)
        else:
            _add_joins(select, connect(catalog, labels, missing).hops, labels)
    use_stored_names(tree, catalog)


def contradicts_keys(tree: exp.Expr, catalog: Catalog) -> bool:
    """Whether some join equates the ids of two different things. Such a query runs, wrongly."""
    scopes = Scopes(tree, catalog)
    for test in (test for join in tree.find_all(exp.Join) for test in _tests(join)):
        ends = filter(None, map(scopes.stored, _column_pair(test) or ()))
        identities = [catalog.identity(table.name, column.name) for table, column in ends]
        if len(identities) == 2 and all(identities) and identities[0] != identities[1]:
            return True
    return False


def _rejoin(
    select: exp.Select, labels: Labels, missing: list[str], scopes: Scopes, catalog: Catalog
) -> None:
    joins = select.args["joins"]
    used = {
        source.alias
        for column in select.find_all(exp.Column)
        if not (join := column.find_ancestor(exp.Join)) or join.parent is not select
        if (source := scopes.source(column)) and source.select is select
    }
    aliases = {source.alias for source in scopes.sources(select)}
    filters = [test for join in joins for test in _tests(join) if not _column_pair(test)]
    if len(aliases) > len(labels) or filters:  # a self join, or an ON that does more than join
        return
    first = next(iter(labels))
    wanted = [table for table, label in labels.items() if label.lower() in used]
    # A table that is joined but never read may be the one whose rows are counted.
    if any(isinstance(count.this, exp.Star) for count in select.find_all(exp.Count)):
        wanted += [table for table in labels if _descends_from(table, [first], catalog)]
    route = connect(catalog, [first], [*wanted, *missing])
    if route.complete:
        select.set("joins", None)
        _add_joins(select, route.hops, labels)


def _descends_from(table: str, ancestors: list[str], catalog: Catalog) -> bool:
    route = connect(catalog, [table], ancestors)
    return route.complete and all(hop.table == hop.key.parent for hop in route.hops)


def _drop_implied_joins(
    select: exp.Select, tables: list[str], keys: list[ForeignKey], catalog: Catalog
) -> None:
    written = [column for column in own_columns(select) if not column.find_ancestor(exp.Join)]
    named = [column.table for column in written if column.table in tables]
    first, *rest = sorted(tables, key=lambda table: any(key.parent == table for key in keys))

    def restores(route: Route, *kept: ForeignKey) -> bool:
        return (
            route.complete and not route.tied and {*kept, *(h.key for h in route.hops)} == {*keys}
        )

    def start_from(table: str) -> None:
        select.set("from_", exp.From(this=_table_node(table, table)))
        select.set("joins", None)

    for listed in ([], *([table] for table in rest)):
        if restores(connect(catalog, [first], [*listed, *named])):
            start_from(first)
            select.set("joins", [exp.Join(this=_table_node(table, table)) for table in listed])
            return
    for key in keys:
        if restores(connect(catalog, [key.child, key.parent], named), key):
            start_from(key.child)
            _add_joins(select, (Hop(key.parent, key),), {})
            return


def _labels(select: exp.Select, scopes: Scopes) -> Labels:
    labels: Labels = {}
    for source in scopes.sources(select):
        if source.table:
            labels.setdefault(source.table.name, source.node.alias or source.table.name)
    return labels


def _add_joins(select: exp.Select, hops: tuple[Hop, ...], labels: Labels) -> None:
    for hop in hops:
        child, parent = (labels.get(name, name) for name in (hop.key.child, hop.key.parent))
        tests = [exp.column(a, child).eq(exp.column(b, parent)) for a, b in hop.key.pairs]
        table = _table_node(hop.table, labels.get(hop.table, hop.table))
        select.append("joins", exp.Join(this=table, on=exp.and_(*tests)))


def _table_node(table: str, label: str) -> exp.Table:
    return exp.table_(table, alias=None if label == table else label)


def _is_inner(join: exp.Join) -> bool:
    return not (join.side or join.method or join.args.get("using")) and join.kind in ("", "INNER")


def _is_bare_listing(join: exp.Join) -> bool:
    return join.kind == "CROSS" and not join.args.get("on") and not join.this.alias


def _tests(join: exp.Join) -> list[exp.Expr]:
    on = join.args.get("on")
    if on is None or on == exp.true():
        return []
    return list(on.flatten()) if isinstance(on, exp.And) else [on.unnest()]


def _column_pair(test: exp.Expr) -> tuple[exp.Column, exp.Column] | None:
    left, right = test.this, test.expression
    if isinstance(test, exp.EQ) and isinstance(left, exp.Column) and isinstance(right, exp.Column):
        return left, right
    return None


def written_key(join: exp.Join, scopes: Scopes, catalog: Catalog) -> ForeignKey | None:
    """The foreign key that a join's condition spells out, if it is one of the joined table."""
    written = set()
    for test in _tests(join):
        ends = [scopes.stored(column) for column in _column_pair(test) or ()]
        written.add(frozenset((table.name, column.name) for table, column in filter(None, ends)))
    table = scopes.table(join.this)
    for key in catalog.keys_of(table.name) if table else []:
        if written == {frozenset([(key.child, a), (key.parent, b)]) for a, b in key.pairs}:
            return key
    return None
