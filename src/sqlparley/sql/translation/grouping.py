"""Columns that are selected but not grouped. SQLite takes them all from one row of the group."""

from collections.abc import Hashable, Iterator

from sqlglot import exp

from sqlparley.errors import QueryError
from sqlparley.sql.origins import Origins, exact
from sqlparley.sql.scopes import Source, own_select
from sqlparley.sql.stored_names import label
from sqlparley.sql.translation.first_rows import FirstRow
from sqlparley.sql.translation.target import Target, put

Place = tuple[Source, str]


def group_bare_columns(select: exp.Select, target: Target) -> None:
    if not is_grouped(select):
        return
    origins, keys = target.origins, group_keys(select)
    signatures = {signature(key, origins) for key in keys}
    extremes = {
        signature(a, origins): a for a in aggregates(select) if isinstance(a, exp.Min | exp.Max)
    }
    fixed, bare = _fixed_columns(select, keys, origins), []
    for node, place in list(_outside_aggregates(select, signatures, origins)):
        if place is None:
            # MySQL knows a grouped expression again only if it is a whole item of the list.
            if (
                target.dialect == "mysql"
                and not _is_item(node)
                and not isinstance(node, exp.Column)
            ):
                put(node, exp.Min(this=node.copy()))
        elif place not in fixed or not keys:
            bare.append(node)
        elif signature(node, origins) not in signatures:
            signatures.add(signature(node, origins))
            select.args["group"].append("expressions", _reference(*place))
    order = _row_order(select, list(extremes.values()), fixed, bare, target)
    for node in bare:
        first = FirstRow(this=node.copy(), expressions=[key.copy() for key in order])
        put(node, first if order else exp.Min(this=node.copy()))


def refuse_stray_aggregates(select: exp.Select, _: Target) -> None:
    """As SQLite does. An engine that ran such a query would return one arbitrary row."""
    found, having = aggregates(select), select.args.get("having")
    in_list = any(node.find_ancestor(exp.Having, exp.Order, exp.Select) is select for node in found)
    in_window = any(node.find_ancestor(exp.Window, exp.Select) is not select for node in found)
    if select.args.get("group") or in_list or in_window:
        return
    if having:
        raise QueryError("HAVING clause on a non-aggregate query")
    if found:
        raise QueryError(f"misuse of aggregate: {found[0].key}()")


def is_grouped(select: exp.Select) -> bool:
    return bool(select.args.get("group") or aggregates(select))


def aggregates(select: exp.Select) -> list[exp.Expr]:
    nodes = (node for part in _after_grouping(select) for node in part.find_all(exp.AggFunc))
    return [node for node in nodes if _is_aggregate(node) and own_select(node) is select]


def group_keys(select: exp.Select) -> list[exp.Expr]:
    group = select.args.get("group")
    return [listed(key, select) for key in group.expressions] if group else []


def listed(key: exp.Expr, select: exp.Select) -> exp.Expr:
    """The item that `GROUP BY 2` or `ORDER BY 2` means; any other key as it is."""
    if key.is_int and 0 < key.to_py() <= len(select.expressions):
        key = select.expressions[key.to_py() - 1].unalias()
    return key


def signature(node: exp.Expr, origins: Origins) -> Hashable:
    """Equal for equal expressions, whether or not their columns are qualified."""
    return tuple(
        _place(part, origins) or (part.key, part.name.lower())
        if isinstance(part, exp.Column)
        else (part.key, *(v for v in part.args.values() if v and isinstance(v, str | exp.DType)))
        for part in node.walk(bfs=False, prune=lambda part: isinstance(part, exp.Column))
        if not isinstance(part, exp.Paren)
    )


def plain_order(key: exp.Expr, dialect: str, *, desc: bool = False) -> exp.Ordered:
    """With NULLs wherever the engine puts them unasked."""
    nulls_first = {"postgres": desc, "mysql": not desc}.get(dialect, False)
    return exp.Ordered(this=key, desc=desc, nulls_first=nulls_first)


def _after_grouping(select: exp.Select) -> list[exp.Expr]:
    clauses = (select.args.get(name) for name in ("having", "order"))
    return [*select.expressions, *filter(None, clauses), *(select.args.get("windows") or [])]


def _is_item(node: exp.Expr) -> bool:
    while isinstance(node.parent, exp.Paren):
        node = node.parent
    return isinstance(node.parent, exp.Select | exp.Alias | exp.Ordered)


def _is_aggregate(node: exp.Expr) -> bool:
    whole = node.parent if isinstance(node.parent, exp.Filter) and node.arg_key == "this" else node
    is_windowed = isinstance(whole.parent, exp.Window) and whole.arg_key == "this"
    return isinstance(node, exp.AggFunc | exp.Filter) and not is_windowed


def _outside_aggregates(
    select: exp.Select, grouped: set[Hashable], origins: Origins
) -> Iterator[tuple[exp.Expr, Place | None]]:
    """Each grouped expression with None, and each other column of this SELECT with its place."""
    aliases = {item.alias.lower() for item in select.expressions}
    types = {type(key.unnest()) for key in group_keys(select)}
    pending = _after_grouping(select)[::-1]
    while pending:
        node = pending.pop()
        is_own = own_select(node) is select
        if (
            type(node) in types
            and (is_own or isinstance(node, exp.Column))
            and signature(node, origins) in grouped
        ):
            yield node, None
        elif isinstance(node, exp.Column):
            is_key = node.parent and node.parent.parent is select.args.get("order")
            is_alias = is_key and not node.table and node.name.lower() in aliases
            place = _place(node, origins)
            if place and place[0].select is select and not is_alias:
                yield node, place
        elif not (is_own and _is_aggregate(node)):
            pending += node.iter_expressions(reverse=True)


def _fixed_columns(select: exp.Select, keys: list[exp.Expr], origins: Origins) -> set[Place]:
    """Those with one value in a group: by being grouped, through `=`, or through a primary key."""
    fixed = {place for key in keys if (place := _place(key.unnest(), origins))}
    inner = [join.args.get("on") for join in select.args.get("joins") or [] if not join.side]
    where = select.args.get("where")
    pairs = [
        {_place(test.this, origins), _place(test.expression, origins)}
        for condition in filter(None, [*inner, where and where.this])
        for test in (condition.flatten() if isinstance(condition, exp.And) else [condition])
        if isinstance(test, exp.EQ)
    ]
    size = -1
    while len(fixed) > size:
        size = len(fixed)
        fixed |= {place for pair in pairs if pair & fixed for place in pair if place}
        for source in origins.sources(select):
            if (key := _primary_key(source)) and fixed.issuperset(key):
                fixed |= {(source, field.identifier.name) for field in origins.fields(source)}
    return fixed


def _row_order(
    select: exp.Select,
    extremes: list[exp.Expr],
    fixed: set[Place],
    bare: list[exp.Expr],
    target: Target,
) -> list[exp.Ordered]:
    """Beside a min or max it is that row; else, as a rule, the first by primary key.

    Empty if nothing tells the rows apart, and one column has no others to agree with.
    """
    sources = target.origins.sources(select)
    keys = [place for source in sources for place in _primary_key(source) if place not in fixed]
    places = [place for node in bare if (place := _place(node, target.origins))]
    keys += dict.fromkeys(place for place in places if not _primary_key(place[0]))
    order = [plain_order(_reference(*place), target.dialect) for place in keys]
    if extremes and not isinstance(extremes[-1].this, exp.Distinct):
        desc = isinstance(extremes[-1], exp.Max)
        return [exp.Ordered(this=extremes[-1].this.copy(), desc=desc, nulls_first=False), *order]
    return [] if len(set(places)) == 1 and keys == places[:1] else order


def _primary_key(source: Source) -> list[Place]:
    columns = source.table.columns if source.table else ()
    return [(source, column.name) for column in columns if column.primary_key]


def _place(node: exp.Expr, origins: Origins) -> Place | None:
    origin = origins.origin(node) if isinstance(node, exp.Column) else None
    return (origin[0], origin[1].identifier.name) if origin else None


def _reference(source: Source, name: str) -> exp.Column:
    is_alone = not source.select.args.get("joins")
    return exp.Column(this=exact(name), table=None if is_alone else label(source))
