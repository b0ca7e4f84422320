"""Liberties that SQLite allows in a query's clauses. Each function changes one SELECT."""

from collections import Counter

from sqlglot import exp

from sqlparley.sql.origins import arms, exact
from sqlparley.sql.scopes import output_aliases, own_columns
from sqlparley.sql.stored_names import label
from sqlparley.sql.translation.grouping import aggregates, is_grouped
from sqlparley.sql.translation.kinds import Kind
from sqlparley.sql.translation.sorting import has_hidden_order, is_sort_key
from sqlparley.sql.translation.target import Target, put


def expand_stars(select: exp.Select, target: Target) -> None:
    """Where columns must be told apart. MySQL lets no subquery repeat a name."""
    origins = target.origins
    names = Counter(field.identifier.name.lower() for field in origins.outputs(select))
    del names[""]
    is_source = isinstance(select.parent, exp.CTE) or _is_derived(select.parent)
    has_repeats = is_source and max(names.values(), default=0) > 1
    if not (has_repeats or is_grouped(select) or has_hidden_order(select, target)):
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


def qualify_late_stars(select: exp.Select, target: Target) -> None:
    """In MySQL a bare `*` must come first."""
    items = select.expressions[:1]
    for item in select.expressions[1:]:
        if target.dialect == "mysql" and isinstance(item, exp.Star):
            fields = target.origins.starred(item, select)
            sources = target.origins.sources(select)
            if len(fields) < sum(len(target.origins.fields(source)) for source in sources):
                items += [exp.Column(this=f.identifier.copy(), table=label(s)) for s, f in fields]
            else:
                items += [exp.Column(this=exp.Star(), table=label(source)) for source in sources]
        else:
            items.append(item)
    select.set("expressions", items)


def inline_aliases(select: exp.Select, target: Target) -> None:
    """Elsewhere an alias may only be a whole key of ORDER BY."""
    aliases = output_aliases(select)
    in_list = {id(column) for item in select.expressions for column in item.find_all(exp.Column)}
    for column in own_columns(select):
        alias = None if column.table else aliases.get(column.name.lower())
        origin = target.origins.origin(column)
        if not alias or id(column) in in_list or is_sort_key(column, select):
            continue
        if origin and origin[0].select is select:
            if target.dialect != "postgres":  # in HAVING they would take it for the alias
                column.set("table", label(origin[0]))
        elif isinstance(column.parent, exp.Group) and not select.is_star:
            column.replace(exp.Literal.number((alias.index or 0) + 1))
        else:
            put(column, alias.this.copy())


def wrap_constant_keys(select: exp.Select, target: Target) -> None:
    """A bare text is no key to PostgreSQL and DuckDB, but a cast one is."""
    group, order = select.args.get("group"), select.args.get("order")
    keys = [*(group.expressions if group else ())]
    keys += [key.this for key in order.expressions] if order else []
    for key in [key for key in keys if key.is_string and target.dialect != "mysql"]:
        put(key, target.phrase(Kind.TEXT, "cast({0} as text)", key))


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


def _is_derived(node: exp.Expr | None) -> bool:
    return isinstance(node, exp.Subquery) and isinstance(node.parent, exp.From | exp.Join)
