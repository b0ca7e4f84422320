"""Liberties that SQLite allows in a query's clauses. Each function changes one SELECT."""

from collections import Counter

from sqlglot import exp

from sqlparley.sql.origins import arms, exact
from sqlparley.sql.scopes import output_aliases, own_columns, own_select
from sqlparley.sql.stored_names import label
from sqlparley.sql.translation.grouping import (
    aggregates,
    group_keys,
    is_grouped,
    listed,
    plain_order,
    signature,
)
from sqlparley.sql.translation.target import Target, put


def expand_stars(select: exp.Select, target: Target) -> None:
    """Where columns must be told apart. MySQL lets no subquery repeat a name."""
    origins = target.origins
    names = Counter(field.identifier.name.lower() for field in origins.outputs(select))
    del names[""]
    is_source = isinstance(select.parent, exp.CTE) or _is_derived(select.parent)
    has_repeats = is_source and max(names.values(), default=0) > 1
    if not (has_repeats or is_grouped(select) or _has_hidden_order(select, target)):
        return
    items: list[exp.Expr] = []
    for item in select.expressions:
        fields = origins.starred(item, select) if item.is_star else []
        is_alone = not select.args.get("joins")
        items += [
            exp.Column(this=field.identifier.copy(), table=None if is_alone else label(source))
            for source, field in fields
        ] or [item]
    seen: Counter[str] = Counter()
    for place, item in enumerate(items if has_repeats else []):
        seen[name := item.output_name.lower()] += 1
        if name and seen[name] > 1:
            items[place] = exp.Alias(this=item.unalias(), alias=exact(f"{name}_{seen[name]}"))
    select.set("expressions", items)


def inline_aliases(select: exp.Select, target: Target) -> None:
    """Elsewhere an alias may only be a whole key of ORDER BY."""
    aliases = output_aliases(select)
    in_list = {id(column) for item in select.expressions for column in item.find_all(exp.Column)}
    for column in own_columns(select):
        alias = None if column.table else aliases.get(column.name.lower())
        origin = target.origins.origin(column)
        if not alias or id(column) in in_list or _is_sort_key(column, select):
            continue
        if origin and origin[0].select is select:
            if target.dialect != "postgres":  # in HAVING they would take it for the alias
                column.set("table", label(origin[0]))
        elif isinstance(column.parent, exp.Group) and not select.is_star:
            column.replace(exp.Literal.number((alias.index or 0) + 1))
        else:
            put(column, alias.this.copy())


def move_early_conditions(select: exp.Select, target: Target) -> None:
    """An ON may name a table that is joined only later."""
    joins, sources = select.args.get("joins") or [], target.origins.sources(select)
    for place, join in enumerate(joins):
        on = join.args.get("on")
        if on and join.kind == "CROSS":
            join.set("kind", None)
        origins = filter(None, map(target.origins.origin, on.find_all(exp.Column) if on else ()))
        is_early = any(source in sources[place + 2 :] for source, _ in origins)
        if is_early and not any(other.side for other in joins):
            join.set("on", exp.true())
            select.where(on, copy=False)


def sort_distinct_rows(select: exp.Select, target: Target) -> None:
    """DISTINCT, ordered by what is not selected: each row goes where it would first appear."""
    if not _has_hidden_order(select, target):
        return
    shown = {signature(item.unalias(), target.origins) for item in select.expressions}
    hidden = _hidden_keys(select, target)
    keys = group_keys(select)
    select.set("distinct", None)
    if keys and all(signature(key, target.origins) in shown for key in keys):
        return
    if is_grouped(select) or any(item.find(exp.Window) for item in select.expressions):
        _become_outer_query(select, target)
        hidden = _hidden_keys(select, target)
    places = range(1, len(select.expressions) + 1)
    select.set("group", exp.Group(expressions=[*map(exp.Literal.number, places)]))
    for key in hidden:
        first = exp.Max if key.args.get("desc") else exp.Min
        key.set("this", first(this=key.this))


def number_compound_order(select: exp.Select, target: Target) -> None:
    """The ORDER BY of a UNION may repeat an expression of any of its SELECTs."""
    compound = select.parent
    while isinstance(compound, exp.SetOperation) and isinstance(compound.parent, exp.SetOperation):
        compound = compound.parent
    order = compound.args.get("order") if isinstance(compound, exp.SetOperation) else None
    for key in order.expressions if order else []:
        for place, item in enumerate([] if select.is_star else select.expressions, 1):
            name = key.this.name.lower() if isinstance(key.this, exp.Column) else None
            names = (item.output_name.lower(), item.unalias().output_name.lower())
            if not key.this.is_int and (name in names or _text(key.this) == _text(item.unalias())):
                key.set("this", exp.Literal.number(place))


def limit_scalar_subquery(select: exp.Select, target: Target) -> None:
    """Of several rows, SQLite takes the first."""
    query: exp.Expr = select
    while isinstance(query.parent, exp.SetOperation):
        query = query.parent
    holder = query.parent
    while isinstance(holder, exp.Subquery) and isinstance(holder.parent, exp.Subquery):
        holder = holder.parent
    if not isinstance(holder, exp.Subquery) or _is_derived(holder) or holder.arg_key == "query":
        return
    is_one_row = query is select and aggregates(select) and not select.args.get("group")
    is_value = holder.parent and not isinstance(holder.parent, exp.Query | exp.CTE | exp.Exists)
    if (
        (is_value or holder.arg_key == "expressions")
        and not is_one_row
        and arms(query)[0] is select
    ):
        limit = query.args.get("limit")
        if select.args.get("from_") and not (limit and limit.expression.name in ("0", "1")):
            query.set("limit", exp.Limit(expression=exp.Literal.number(1)))


def drop_needless_null_order(select: exp.Select, target: Target) -> None:
    """Only for the reader's sake, and an index's: counts and primary keys are never NULL."""
    is_inner = not any(join.side for join in select.args.get("joins") or [])
    aliases = output_aliases(select)
    for key in [key for key in select.find_all(exp.Ordered) if own_select(key) is select]:
        value = listed(key.this, select)
        if isinstance(value, exp.Column) and not value.table and value.name.lower() in aliases:
            value = aliases[value.name.lower()].this
        stored = target.origins.stored(value) if isinstance(value, exp.Column) else None
        if isinstance(value, exp.Count | exp.Rand) or (
            is_inner and stored and stored[1].primary_key
        ):
            key.replace(plain_order(key.this, target.dialect, desc=bool(key.args.get("desc"))))


def _is_derived(node: exp.Expr | None) -> bool:
    is_subquery = isinstance(node, exp.Subquery) and node.arg_key == "this"
    return bool(node) and is_subquery and isinstance(node.parent, exp.From | exp.Join)


def _is_sort_key(column: exp.Column, select: exp.Select) -> bool:
    return isinstance(column.parent, exp.Ordered) and column.parent.parent is select.args.get(
        "order"
    )


def _has_hidden_order(select: exp.Select, target: Target) -> bool:
    return bool(select.args.get("distinct") and _hidden_keys(select, target))


def _hidden_keys(select: exp.Select, target: Target) -> list[exp.Ordered]:
    shown = {signature(item.unalias(), target.origins) for item in select.expressions}
    order, aliases = select.args.get("order"), output_aliases(select)
    return [
        key
        for key in (order.expressions if order else [])
        if not key.this.is_int and signature(key.this, target.origins) not in shown
        if not (
            isinstance(key.this, exp.Column) and not key.this.table and key.name.lower() in aliases
        )
    ]


def _become_outer_query(select: exp.Select, target: Target) -> None:
    """What it selects and sorts by is computed in a subquery."""
    hidden, inner = _hidden_keys(select, target), exp.Select()
    items = [item.unalias().copy() for item in select.expressions]
    shown = [signature(item.unalias(), target.origins) for item in select.expressions]
    for key in select.args["order"].expressions:
        if any(key is other for other in hidden):
            items.append(key.this)
            key.set("this", exp.column(f"value{len(items)}"))
        elif (own := signature(key.this, target.origins)) in shown:
            key.set("this", exp.Literal.number(shown.index(own) + 1))
    inner.set("expressions", [item.as_(f"value{n}") for n, item in enumerate(items, 1)])
    for clause in ("from_", "joins", "where", "group", "having", "windows"):
        inner.set(clause, select.args.get(clause))
        select.set(clause, None)
    outer = [
        exp.column(f"value{n}").as_(exact(item.output_name or f"value{n}"))
        for n, item in enumerate(select.expressions, 1)
    ]
    select.set("expressions", outer)
    select.set("from_", exp.From(this=inner.subquery("unsorted", copy=False)))


def _text(node: exp.Expr) -> str:
    return node.sql("sqlite", identify=True).lower()
