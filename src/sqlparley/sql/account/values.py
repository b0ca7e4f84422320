"""Columns, constants and what is worked out from them, as noun phrases."""

from sqlglot import exp

from sqlparley.sql.account.dates import date_value
from sqlparley.sql.account.english import bare, column_name, in_quotes, listed, plural
from sqlparley.sql.account.measures import aggregate, window
from sqlparley.sql.account.teller import Teller
from sqlparley.sql.parts import has_only
from sqlparley.sql.scopes import own_select

ARITHMETIC = {
    **{"add": "plus", "sub": "minus", "mul": "times", "div": "divided by", "mod": "modulo"},
    "dpipe": "followed by",
}
FUNCTIONS = {
    **{"lower": "{} in lower case", "upper": "{} in capitals", "trim": "{} trimmed"},
    **{"length": "the length of {}", "abs": "{} without its sign", "round": "{} rounded"},
    **{"floor": "{} rounded down", "ceil": "{} rounded up", "neg": "minus {}"},
}
FRACTIONS = ("float", "double")


def value(node: exp.Expr, teller: Teller) -> str | None:
    if words := date_value(node, teller):
        return words
    if (text := teller.text(node)) is not None:
        return in_quotes(text)
    if isinstance(node, exp.Neg) and node.this.is_number:
        return f"-{teller.value(node.this)}"
    match node:
        case exp.Literal():
            return node.name
        case exp.Null():
            return "no value"
        case exp.Boolean():
            return "true" if node.this else "false"
        case exp.Column():
            return _column(node, teller)
        case exp.Query():
            return f"({teller.query(node)})"
        case exp.Predicate() | exp.Connector() | exp.Not():
            return f"whether ({teller.condition(node)})"
        case exp.Case() | exp.If():
            return _choice(node, teller)
        case exp.Window():
            return window(node, teller)
        case exp.AggFunc() | exp.Filter():
            return aggregate(node, teller)
    return _calculation(node, teller)


def _column(column: exp.Column, teller: Teller) -> str:
    source, select = teller.source(column), own_select(column)
    if column.is_star:
        return f"everything about the {teller.noun(source)}" if source else "everything"
    name = column_name(column.name)
    if not (source and select):
        return f"the {name}"
    noun, company = teller.noun(source), teller.company(select)
    others = [each for each in company if each is not source]
    if not source.table:
        return f"the {name} in {noun.removesuffix(' row')}" if others else f"the {name}"
    is_shared = any(not each.table or each.table.column(column.name) for each in others)
    is_measured = isinstance(column.parent, exp.AggFunc)
    is_vague = " " not in name and (others or is_measured)
    says_whose = f"{name} ".startswith((f"{noun} ", f"{plural(noun)} "))
    if says_whose or not (is_shared or is_vague):
        return f"the {name}"
    return f"the {noun}'s {name}" if " " in name else f"the {noun} {name}"


def _choice(node: exp.Case | exp.If, teller: Teller) -> str:
    def test(branch: exp.Expr) -> str:
        if isinstance(node, exp.Case) and node.this:
            return f"{teller.value(node.this)} is {teller.value(branch.this)}"
        return teller.condition(branch.this)

    branches = node.args.get("ifs") or [node]
    parts = [f"{teller.value(branch.args['true'])} if {test(branch)}" for branch in branches]
    other = node.args.get("default") or node.args.get("false")
    return f"({', else '.join([*parts, teller.value(other) if other else 'no value'])})"


def _calculation(node: exp.Expr, teller: Teller) -> str | None:
    def operand(part: exp.Expr) -> str:
        inner = teller.meant(part)
        is_chain = part is node.this and type(inner) is type(node)
        words = teller.value(part)
        return f"({words})" if inner.key in ARITHMETIC and not is_chain else words

    if node.key in ARITHMETIC:
        words = f"{operand(node.this)} {ARITHMETIC[node.key]} {operand(node.expression)}"
        return f"{words} (dropping the remainder)" if _drops_remainder(node, teller) else words
    if node.key in FUNCTIONS and has_only(node, "this", "negative_decimals_are_zero"):
        return FUNCTIONS[node.key].format(operand(node.this))
    match node:
        case exp.Round() if node.text("decimals").isdigit() and not node.args.get("truncate"):
            return f"{operand(node.this)} (to {teller.value(node.args['decimals'])} decimals)"
        case exp.Cast() if node.to.is_type(*FRACTIONS):
            return operand(node.this)
        case exp.Cast() if node.to.is_type(*exp.DataType.INTEGER_TYPES):
            return f"{operand(node.this)} as a whole number"
        case exp.Coalesce() if node.expressions:
            others = ", or else ".join(map(teller.value, node.expressions))
            return f"{operand(node.this)} (or {others} if missing)"
        case exp.Nullif():
            return f"{operand(node.this)} (unless it is {teller.value(node.expression)})"
        case exp.Concat():
            return " followed by ".join(map(operand, node.expressions))
        case exp.Greatest() | exp.Least():
            among = listed(bare(operand(part)) for part in (node.this, *node.expressions))
            return f"the {node.key} of ({among})"
    return None


def _drops_remainder(node: exp.Expr, teller: Teller) -> bool:
    def is_whole(part: exp.Expr) -> bool:
        part = teller.meant(part)
        if isinstance(part, exp.Add | exp.Sub | exp.Mul):
            return is_whole(part.this) and is_whole(part.expression)
        if isinstance(part, exp.Sum):
            return isinstance(part.this, exp.Predicate) or is_whole(part.this)
        if isinstance(part, exp.Case):
            results = [branch.args["true"] for branch in part.args["ifs"]]
            return all(map(is_whole, filter(None, [*results, part.args.get("default")])))
        return part.is_int or isinstance(part, exp.Count) or "int" in teller.column_type(part)

    is_typed = isinstance(node, exp.Div) and node.args.get("typed")
    return bool(is_typed and is_whole(node.this) and is_whole(node.expression))
