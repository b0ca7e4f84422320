"""An engine's own query in SQLite's dialect, as near as it goes, for the embedded model to read."""

from functools import reduce

from sqlglot import exp

from sqlparley.sql.catalog import Catalog
from sqlparley.sql.scopes import Scopes

PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M", "dow": "%w"}
PERIODS = {"year": "%Y", "month": "%Y-%m", "week": "%Y-%W", "day": "%Y-%m-%d"}
TRUNCATIONS = (exp.TimestampTrunc, exp.DateTrunc)
UNITS = {"week": (7, "day"), "quarter": (3, "month")}


def rewrite_for_sqlite(tree: exp.Expr, catalog: Catalog) -> None:
    scopes = Scopes(tree, catalog)
    owners = [(column, scopes.source(column)) for column in tree.find_all(exp.Column)]
    for column, source in owners:
        if column.table and source and source.table and not source.node.alias:
            column.set("table", exp.to_identifier(catalog.short_name(source.table.name)))
            column.set("db", None)
    for node in list(tree.find_all(exp.Table)):
        if table := scopes.table(node):
            node.set("this", exp.to_identifier(catalog.short_name(table.name)))
            node.set("db", None)
            node.set("catalog", None)
    for part in reversed(list(tree.walk())):
        if new := _in_sqlite(part):
            part.replace(new)


def _in_sqlite(node: exp.Expr) -> exp.Expr | None:
    if isinstance(node, exp.Ordered):
        node.set("nulls_first", not node.args.get("desc"))
    elif isinstance(node, exp.ILike):
        return exp.Like(**node.args)
    elif isinstance(node, exp.Boolean) and isinstance(node.parent, exp.EQ | exp.NEQ):
        return exp.Literal.number(int(node.this))
    elif isinstance(node, exp.IntDiv):
        return exp.Div(this=node.this, expression=node.expression, typed=True, safe=True)
    elif isinstance(node, exp.Concat):
        parts: list[exp.Expr] = node.expressions
        return reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts)
    elif isinstance(node, exp.Cast | exp.TsOrDsToDate):
        return _uncast(node)
    elif isinstance(node, exp.Extract) and node.name.lower() in PARTS:
        return _part(node.name.lower(), node.expression)
    elif isinstance(node, exp.Year | exp.Month | exp.Day):
        is_wrapped = isinstance(node.this, exp.Anonymous) and len(node.this.expressions) == 1
        return _part(node.key, node.this.expressions[0] if is_wrapped else node.this)
    elif isinstance(node, TRUNCATIONS) and (unit := node.text("unit").lower()) in PERIODS:
        if isinstance(node.parent, exp.Predicate | exp.Add | exp.Sub) and unit != "week":
            return _call("date", node.this, f"start of {unit}")
        return _call("strftime", PERIODS[unit], node.this)
    elif isinstance(node, exp.Add | exp.Sub | exp.DateAdd | exp.DateSub):
        return _shifted(node)
    elif isinstance(node, exp.Localtimestamp):
        return exp.CurrentTimestamp()
    return None


def _uncast(node: exp.Cast | exp.TsOrDsToDate) -> exp.Expr | None:
    value: exp.Expr = node.this
    if isinstance(node, exp.TsOrDsToDate) or node.to.is_type("date"):
        return value if value.is_string else _call("date", value)
    return value if node.to.is_type(*exp.DataType.TEMPORAL_TYPES) else None


def _shifted(node: exp.Expr) -> exp.Expr | None:
    step = node.expression if isinstance(node.expression, exp.Interval) else node
    amount = step.this if isinstance(step, exp.Interval) else node.expression
    unit = step.text("unit").lower().removesuffix("s")
    if not unit or not isinstance(amount, exp.Literal) or not amount.name.isdecimal():
        return None
    factor, unit = UNITS.get(unit, (1, unit))
    sign = "-" if isinstance(node, exp.Sub | exp.DateSub) else "+"
    is_now = isinstance(node.this, exp.CurrentDate | exp.CurrentTimestamp)
    name = "date" if unit in ("day", "month", "year") else "datetime"
    return _call(name, "now" if is_now else node.this, f"{sign}{int(amount.name) * factor} {unit}s")


def _part(name: str, moment: exp.Expr) -> exp.Expr:
    return exp.cast(_call("strftime", PARTS[name], moment), "int")


def _call(name: str, *arguments: exp.Expr | str) -> exp.Expr:
    nodes = [exp.Literal.string(one) if isinstance(one, str) else one for one in arguments]
    return exp.Anonymous(this=name, expressions=nodes)
