"""Rewrites each expression after its parts, so that their types are known."""

from collections.abc import Iterator

from sqlglot import exp

from sqlparley.sql.catalog import Column
from sqlparley.sql.origins import Field, arms
from sqlparley.sql.translation import arithmetic, comparisons, dates, first_rows, texts
from sqlparley.sql.translation.conversions import as_condition, convert, unify
from sqlparley.sql.translation.kinds import Kind, kind_of, kind_of_type, typed
from sqlparley.sql.translation.target import Rule, Target, put, untranslatable

SOURCES_FIRST = {"with_": 0, "from_": 1, "joins": 2}
COUNTERS = (exp.Count, exp.RowNumber, exp.Rank, exp.DenseRank, exp.Ntile)


def rewrite_expressions(tree: exp.Expr, target: Target) -> None:
    for node in list(_parts_first(tree)):
        if rule := RULES.get(type(node)):
            put(node, rule(node, target))


def _parts_first(tree: exp.Expr) -> Iterator[exp.Expr]:
    order, pending = [], [tree]
    while pending:
        order.append(node := pending.pop())
        pending += sorted(
            node.iter_expressions(), key=lambda n: SOURCES_FIRST.get(n.arg_key or "", 3)
        )
    return reversed(order)


def _column(node: exp.Column, target: Target) -> exp.Expr:
    origin = target.origins.origin(node)
    return typed(node, _kind_of_field(origin[1])) if origin else node


def _kind_of_field(field: Field) -> Kind:
    if isinstance(field.definition, Column):
        return kind_of_type(field.definition.type)
    if field.definition is None:
        return Kind.UNKNOWN
    select, place = field.definition
    item = select.expressions[place]
    shared: Kind | None = item.meta.get("kind_of_column")
    return shared or kind_of(item)


def _subquery(node: exp.Subquery, target: Target) -> exp.Expr:
    fields = target.origins.outputs(node.this)
    return typed(node, _kind_of_field(fields[0])) if len(fields) == 1 else node


def _compound(node: exp.SetOperation, target: Target) -> exp.Expr:
    selects = arms(node)
    if not isinstance(node.parent, exp.SetOperation) and not any(s.is_star for s in selects):
        for place, items in enumerate(zip(*(s.expressions for s in selects), strict=False)):
            kind = unify([item.unalias() for item in items], target)
            selects[0].expressions[place].meta["kind_of_column"] = kind
    return node


def _case(node: exp.Case, target: Target) -> exp.Expr:
    branches = node.args["ifs"]
    if node.this:
        comparisons.match_cases(node, target)
    else:
        convert((branch.this for branch in branches), as_condition, target)
    results = [*(branch.args["true"] for branch in branches), node.args.get("default")]
    return typed(node, unify(results, target))


def _iif(node: exp.If, target: Target) -> exp.Expr:
    if isinstance(node.parent, exp.Case) and node.arg_key == "ifs":
        return node
    convert([node.this], as_condition, target)
    return typed(node, unify([node.args.get("true"), node.args.get("false")], target))


def _condition(node: exp.Expr, target: Target) -> exp.Expr:
    if isinstance(node, exp.Join):
        convert([node.args.get("on")], as_condition, target)
    else:
        convert(node.iter_expressions(), as_condition, target)
    return node


def _is(node: exp.Is, target: Target) -> exp.Expr:
    if isinstance(node.expression, exp.Boolean):
        convert([node.this], as_condition, target)
    return node


def _coalesce(node: exp.Coalesce, target: Target) -> exp.Expr:
    return typed(node, unify([node.this, *node.expressions], target))


def _neighbour(node: exp.Lag | exp.Lead, target: Target) -> exp.Expr:
    return typed(node, unify([node.this, node.args.get("default")], target))


def _named_function(node: exp.Anonymous, target: Target) -> exp.Expr:
    """One that is not SQLite's is left to the engine."""
    name = node.name.lower()
    if name in dates.FUNCTIONS:
        return dates.date_function(name, node.expressions, target)
    return texts.printf(node.expressions, target) if name == "printf" else node


def _refuse(node: exp.Expr, target: Target) -> exp.Expr:
    raise untranslatable(node.key, target)


RULES: dict[type[exp.Expr], Rule] = {
    **dict.fromkeys((exp.Where, exp.Having, exp.Join, exp.And, exp.Or, exp.Not), _condition),
    **dict.fromkeys((exp.Union, exp.Intersect, exp.Except), _compound),
    **dict.fromkeys(COUNTERS, lambda node, _: typed(node, Kind.INTEGER)),
    **dict.fromkeys(
        (exp.Window, exp.Filter, exp.FirstValue, exp.LastValue, exp.NthValue),
        lambda node, _: typed(node, kind_of(node.this)),
    ),
    **dict.fromkeys((exp.Lag, exp.Lead), _neighbour),
    **dict.fromkeys((exp.Typeof, exp.Match), _refuse),
    exp.Column: _column,
    exp.Subquery: _subquery,
    exp.Case: _case,
    exp.If: _iif,
    exp.Is: _is,
    exp.Coalesce: _coalesce,
    exp.Anonymous: _named_function,
    first_rows.FirstRow: first_rows.first_row,
    **arithmetic.RULES,
    **comparisons.RULES,
    **dates.RULES,
    **texts.RULES,
}
