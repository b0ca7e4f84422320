"""Units, shares and running totals."""

import re

from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.sql.parts import conjuncts, has_aggregate, is_aggregate, remove
from sqlparley.sql.scopes import own_select
from sqlparley.vocabulary import stems

UNITS: tuple[dict[str, int], ...] = (
    {"ms": 1, "millisecond": 1, "sec": 1000, "second": 1000}
    | {"min": 60_000, "minute": 60_000, "hr": 3_600_000, "hour": 3_600_000},
    {"byte": 1, "kb": 2**10, "kilobyte": 2**10, "mb": 2**20, "megabyte": 2**20}
    | {"gb": 2**30, "gigabyte": 2**30},
    {"cent": 1, "dollar": 100, "euro": 100, "buck": 100},
    {"gram": 1, "kg": 1000, "kilo": 1000, "kilogram": 1000, "tonne": 10**6},
    {"ml": 1, "litre": 1000, "liter": 1000},
    {"metre": 1, "meter": 1, "km": 1000, "kilometre": 1000, "kilometer": 1000},
)
WANTED = re.compile(r"\b(?:in|many|total|average|avg|number of) (?=([a-z]+))")
AMOUNT = re.compile(r"(\d+(?:\.\d+)?)[ -]?([a-z]+)")
RUNNING = re.compile(r"\b(cumulative|running (total|sum|count))\b")


def convert_units(select: exp.Select, turn: Turn) -> str | None:
    """A column whose name ends in its unit, when the question speaks in another."""
    text, changed = turn.question.lower(), None
    for column in list(select.find_all(exp.Column)):
        unit = "".join(stems(column.name)[-1:])
        if not (sizes := next((sizes for sizes in UNITS if unit in sizes), None)):
            continue
        outer = column.parent if column.parent and is_aggregate(column.parent) else column
        place = outer.parent
        if isinstance(outer, exp.Count):
            continue
        if isinstance(place, exp.Predicate):
            said = {float(n): sizes.get(_unit(word)) for n, word in AMOUNT.findall(text)}
            for bound in [
                n for n in place.iter_expressions() if n.is_number and n.key == "literal"
            ]:
                if (size := said.get(float(bound.name))) and size != sizes[unit]:
                    bound.set("this", f"{float(bound.name) * size / sizes[unit]:.12g}")
                    changed = column.name
        elif place is select or isinstance(place, exp.Alias | exp.Round):
            wanted = next(filter(None, (sizes.get(_unit(w)) for w in WANTED.findall(text))), None)
            if wanted and wanted != sizes[unit] and own_select(column) is select:
                outer.replace(_scaled(outer.copy(), sizes[unit], wanted))
                changed = column.name
    return changed and f"{changed} is converted to the unit that you asked for."


def _unit(word: str) -> str:
    return word if word == "ms" else word.removesuffix("s")


def _scaled(value: exp.Expr, have: int, want: int) -> exp.Expr:
    if have > want:
        return exp.Mul(this=value, expression=exp.Literal.number(have // want))
    divisor = exp.Literal.number(f"{want // have}.0")
    return exp.Div(this=value, expression=divisor, typed=True, safe=True)


def share_of_the_whole(select: exp.Select, turn: Turn) -> str | None:
    """A total divided by itself is always 100%. What was meant is the total of all the rows."""
    for share in [node for item in select.expressions for node in item.find_all(exp.Div)]:
        part = next((node for node in share.left.walk() if is_aggregate(node)), None)
        whole = share.right.unnest()
        if not isinstance(part, exp.Sum | exp.Count) or own_select(share) is not select:
            continue
        where = select.args.get("where")
        is_same_query = isinstance(whole, exp.Select) and whole.args.get("where") == where
        if whole == part and select.args.get("group"):
            share.set("expression", exp.Window(this=exp.Sum(this=part.copy()), over="OVER"))
        elif where and not select.args.get("group") and (whole == part or is_same_query):
            if is_same_query and whole.expressions != [part]:
                continue
            everything = select.select(part.copy(), append=False)
            for clause in ("where", "order", "limit"):
                everything.set(clause, None)
            share.set("expression", everything.subquery())
        else:
            continue
        if not any("." in node.name for node in share.left.find_all(exp.Literal)):
            part.replace(exp.Mul(this=exp.Literal.number("1.0"), expression=part.copy()))
        return "The share is of the total of all rows."
    return None


def share_of_all_rows(select: exp.Select, turn: Turn) -> str | None:
    """If WHERE repeats the test that the share counts, every row passes it."""
    for share in [node for item in select.expressions for node in item.find_all(exp.Div)]:
        counted = [case.this for case in share.left.find_all(exp.If)]
        if not (is_aggregate(share.right) and own_select(share) is select and len(counted) == 1):
            continue
        for test in conjuncts(select.args.get("where")):
            if test == counted[0] and not share.right.find(exp.If):
                remove(test)
                return "The share is of the rows that fail its test too."
    return None


def accumulate(select: exp.Select, turn: Turn) -> str | None:
    group, total = select.args.get("group"), select.expressions[-1].unalias()
    if group and isinstance(total, exp.Window) and isinstance(total.this, exp.Sum):
        summed = total.this.this  # over groups, it has to be each group's sum
        if not has_aggregate(summed) and summed not in group.expressions:
            total.this.set("this", exp.Sum(this=summed))
            return "The total is a running one."
    if not (group and RUNNING.search(turn.question.lower())) or select.find(exp.Window):
        return None
    if not isinstance(total, exp.Sum | exp.Count) or any(key.is_int for key in group.expressions):
        return None
    keys = [exp.Ordered(this=key.copy(), nulls_first=True) for key in group.expressions]
    order = exp.Order(expressions=keys)
    total.replace(exp.Window(this=exp.Sum(this=total.copy()), order=order, over="OVER"))
    select.set("order", order.copy())
    return "The total is a running one."
