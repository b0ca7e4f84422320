"""Arithmetic, aggregates and casts."""

from sqlglot import exp

from sqlparley.sql.translation.conversions import (
    as_bigint,
    as_float,
    as_integer,
    as_number,
    as_text,
    constant,
    convert,
    unify,
)
from sqlparley.sql.translation.dates import as_date, as_timestamp, days_between
from sqlparley.sql.translation.kinds import FLOATS, INTEGERS, Kind, kind_of, typed, widest
from sqlparley.sql.translation.target import Rule, Target, put


def arithmetic(node: exp.Binary, target: Target) -> exp.Expr:
    if isinstance(node, exp.Sub) and (days := days_between(node.this, node.expression, target)):
        return days
    kinds = convert([node.this, node.expression], as_number, target)
    if isinstance(node, exp.Sub):
        sides = (node.this, node.expression)
        convert((side for side in sides if kind_of(side) is Kind.UNSIGNED), as_bigint, target)
    elif isinstance(node, exp.Mul) and _may_overflow(node, kinds, target):
        convert([node.this], as_bigint, target)
    return typed(node, widest(map(kind_of, (node.this, node.expression))))


def division(node: exp.Div, target: Target) -> exp.Expr:
    """Integers give an integer, and dividing by zero gives NULL."""
    kinds = convert([node.this, node.expression], as_number, target)
    left, right = node.this, _nonzero(node.expression, target)
    if INTEGERS.issuperset(kinds):
        return target.phrase(
            widest(kinds),
            "div({0}, {1})" if Kind.WHOLE in kinds else "{0:operand} / {1:operand}",
            *(left, right),
            mysql="{0:operand} div {1:operand}",
            duckdb="{0:operand} // {1:operand}",
        )
    kind = widest(kinds)
    if target.dialect != "postgres" and kind is not Kind.UNKNOWN:
        kind = Kind.FLOAT
        # MySQL would keep only four more digits than the dividend has.
        if target.dialect == "mysql" and FLOATS.isdisjoint(kinds):
            left = as_float(left, target)
    is_chain = isinstance(left, exp.Mul)
    return target.phrase(
        kind, ("{0}" if is_chain else "{0:operand}") + " / {1:operand}", left, right
    )


def remainder(node: exp.Mod, target: Target) -> exp.Expr:
    left, right = (as_integer(side, target) for side in (node.this, node.expression))
    is_whole = INTEGERS.issuperset(kind_of(as_number(s, target)) for s in (node.this, node.right))
    value = target.phrase(Kind.WHOLE, "{0:operand} % {1:operand}", left, _nonzero(right, target))
    return value if is_whole else as_float(value, target)


def same_type(node: exp.Expr, target: Target) -> exp.Expr:
    [kind] = convert([node.this], as_number, target)
    if isinstance(node, exp.Pos):
        return node.this.copy()  # type: ignore[no-any-return]
    return typed(node, kind)


def mathematics(node: exp.Func, target: Target) -> exp.Expr:
    convert(node.iter_expressions(), as_number, target)
    return typed(node, Kind.FLOAT)


def rounding(node: exp.Round, target: Target) -> exp.Expr:
    """Halves go away from zero, and the result is never an integer."""
    value, places = as_number(node.this, target), node.args.get("decimals")
    kind = kind_of(value)
    if kind in INTEGERS:
        return as_float(value, target)
    if kind is not Kind.DECIMAL and target.dialect != "duckdb":
        exact = "cast({0} as decimal(65, 15))"
        value = target.phrase(Kind.DECIMAL, "cast({0} as numeric)", value, mysql=exact)
    kind = kind_of(value)
    if not places or (constant(places) or "").startswith("-"):
        return target.phrase(kind, "round({0})", value)
    return target.phrase(kind, "round({0}, {1})", value, as_integer(places, target))


def total(node: exp.Sum | exp.Avg, target: Target) -> exp.Expr:
    value = aggregated(node)
    # MySQL averages to only four more digits than the values have.
    is_cut = isinstance(node, exp.Avg) and target.dialect == "mysql"
    [kind] = convert([value], as_float if is_cut else as_number, target)
    if isinstance(node, exp.Sum):
        return typed(node, Kind.WHOLE if kind in INTEGERS else kind)
    is_exact = target.dialect == "postgres" and kind not in FLOATS
    return typed(node, Kind.DECIMAL if is_exact else Kind.FLOAT)


def extreme(node: exp.Min | exp.Max, target: Target) -> exp.Expr:
    value = aggregated(node)
    if kind_of(value) is Kind.BOOL:
        value = put(value, as_number(value, target))
    return typed(node, kind_of(value))


def extreme_of_several(node: exp.Greatest | exp.Least, target: Target) -> exp.Expr:
    """NULL if any of them is."""
    kind = unify([node.this, *node.expressions], target)
    values = [node.this, *node.expressions]
    places = [f"{{{place}}}" for place in range(len(values))]
    call = f"{node.key}({', '.join(places)})"
    tests = [f"{{{n}:operand}} is not null" for n, v in enumerate(values) if constant(v) is None]
    checked = f"case when {' and '.join(tests)} then {call} end" if tests else call
    return target.phrase(kind, checked, *values, mysql=call)


def cast(node: exp.Cast, target: Target) -> exp.Expr:
    """To SQLite, DATE means NUMERIC, which gives the year. Nobody who writes it means that."""
    value, to = node.this.copy(), node.to
    if to.is_type(*exp.DataType.INTEGER_TYPES):
        return as_integer(value, target)
    if to.is_type(*exp.DataType.TEXT_TYPES):
        return (
            as_text(value, target) if kind_of(value) is not Kind.UNKNOWN else typed(node, Kind.TEXT)
        )
    if to.is_type("float", "double"):
        return as_float(value, target)
    if to.is_type("decimal", "boolean"):
        return as_number(value, target)
    if to.is_type("date"):
        return as_date(value, target)
    return as_timestamp(value, target) if to.is_type("datetime", "timestamp") else node


def aggregated(node: exp.Expr) -> exp.Expr:
    """An aggregate's argument, without DISTINCT or ORDER BY."""
    value: exp.Expr = node.this
    while isinstance(value, exp.Distinct | exp.Order):
        value = value.expressions[0] if isinstance(value, exp.Distinct) else value.this
    return value


def _may_overflow(node: exp.Mul, kinds: list[Kind], target: Target) -> bool:
    if target.dialect == "mysql" or not {Kind.SMALL, Kind.UNSIGNED}.issuperset(kinds):
        return False
    factors = list(node.flatten())
    return not all(factor.is_int for factor in factors) or sum(len(f.name) for f in factors) > 9


def _nonzero(divisor: exp.Expr, target: Target) -> exp.Expr:
    text = constant(divisor)
    is_guarded = isinstance(divisor, exp.Nullif) and constant(divisor.expression) == "0"
    if target.dialect == "mysql" or is_guarded or (text and float(text)):
        return divisor
    return target.phrase(kind_of(divisor), "nullif({0}, 0)", divisor)


RULES: dict[type[exp.Expr], Rule] = {
    **dict.fromkeys((exp.Add, exp.Sub, exp.Mul), arithmetic),
    **dict.fromkeys((exp.Neg, exp.Pos, exp.Abs, exp.Floor, exp.Ceil), same_type),
    **dict.fromkeys((exp.Sqrt, exp.Pow, exp.Ln, exp.Exp), mathematics),
    **dict.fromkeys((exp.Sum, exp.Avg), total),
    **dict.fromkeys((exp.Min, exp.Max), extreme),
    **dict.fromkeys((exp.Greatest, exp.Least), extreme_of_several),
    exp.Div: division,
    exp.Mod: remainder,
    exp.Round: rounding,
    exp.Cast: cast,
    exp.Rand: lambda _, target: target.phrase(Kind.FLOAT, "random()", mysql="rand()"),
}
