"""What SQLite allows in ORDER BY. Each rewrite changes one SELECT."""

from sqlglot import exp

from sqlparley.sql.origins import exact
from sqlparley.sql.scopes import output_aliases, own_columns, own_select
from sqlparley.sql.stored_names import label
from sqlparley.sql.translation.grouping import (
    group_keys,
    is_grouped,
    listed,
    plain_order,
    signature,
)
from sqlparley.sql.translation.target import Target


def qualify_sort_keys(select: exp.Select, target: Target) -> None:
    """PostgreSQL calls `cast(id as text)` id, and `ORDER BY id` would then mean that text."""
    unnamed = [item for item in select.expressions if not isinstance(item, exp.Column | exp.Alias)]
    names = {node.name.lower() for item in unnamed for node in item.find_all(exp.Column)}
    names |= {item.key for item in unnamed}
    names -= output_aliases(select).keys()
    for column in own_columns(select) if target.dialect == "postgres" else ():
        origin = target.origins.origin(column)
        if origin and is_sort_key(column, select) and column.name.lower() in names:
            column.set("table", label(origin[0]))


def sort_distinct_rows(select: exp.Select, target: Target) -> None:
    """DISTINCT, ordered by what is not selected: each row goes where it would first appear."""
    if not has_hidden_order(select, target):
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


def is_sort_key(column: exp.Column, select: exp.Select) -> bool:
    key = column.parent
    return isinstance(key, exp.Ordered) and key.parent is select.args.get("order")


def has_hidden_order(select: exp.Select, target: Target) -> bool:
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
