"""Filters, as clauses: "the total is more than 10"."""

import re

from sqlglot import exp

from sqlparley.sql.account.dates import date_part, is_date, period, whole_period
from sqlparley.sql.account.english import in_quotes, listed, one
from sqlparley.sql.account.sources import followed_key
from sqlparley.sql.account.teller import Teller
from sqlparley.sql.parts import conjuncts, has_only

COMPARISONS = {
    **{"eq": "is", "neq": "is not", "gt": "is more than", "gte": "is at least"},
    **{"lt": "is less than", "lte": "is at most"},
}
OF_DATES = {
    **{"gt": "is after", "gte": "is no earlier than"},
    **{"lt": "is before", "lte": "is no later than"},
}
OPPOSITES = {"eq": "neq", "neq": "eq", "gt": "lte", "lte": "gt", "lt": "gte", "gte": "lt"}
PATTERN = re.compile(r"(%?)([^%_\\]+)(%?)")
MATCHES = {
    ("%", "%"): ("contains", "does not contain"),
    ("", "%"): ("starts with", "does not start with"),
    ("%", ""): ("ends with", "does not end with"),
}


def condition(node: exp.Expr, teller: Teller) -> str | None:
    node, is_denied = teller.meant(node), False
    while isinstance(node, exp.Not):
        node, is_denied = teller.meant(node.this), not is_denied
    if words := _test(node, is_denied != bool(node.args.get("negate")), teller):
        return words
    if is_denied and isinstance(node, exp.Coalesce) and node.expressions == [exp.false()]:
        words = teller.condition(node.this)  # what is unknown "is not so" either
    elif isinstance(node, exp.And):
        words = all_of(conjuncts(node), teller)
    elif isinstance(node, exp.Or):
        options = [teller.meant(option) for option in node.flatten()]
        words = " or ".join(_grouped(option, exp.And, teller) for option in options)
    return f"it is not so that ({words})" if words and is_denied else words


def all_of(tests: list[exp.Expr], teller: Teller) -> str:
    if len(tests) == 1:
        return teller.condition(tests[0])
    clauses, left = [], tests[::-1]
    while left:
        test = left.pop()
        if left and (span := whole_period(test, left[-1], teller)):
            clauses.append(span)
            left.pop()
        else:
            clauses.append(_grouped(test, exp.Or, teller))
    return " and ".join(clauses)


def _grouped(test: exp.Expr, looser: type[exp.Expr], teller: Teller) -> str:
    words = teller.condition(test)
    while isinstance(test := teller.meant(test), exp.Not) and test.this.unnest().key == "not":
        test = test.this.unnest().this
    return f"({words})" if isinstance(test, looser) else words


def _test(node: exp.Expr, is_denied: bool, teller: Teller) -> str | None:
    verb = "is not" if is_denied else "is"
    if node.key in COMPARISONS:
        return _comparison(node, OPPOSITES[node.key] if is_denied else node.key, teller)
    match node:
        case exp.Is() if isinstance(node.expression, exp.Null):
            return f"{teller.value(node.this)} {verb} missing"
        case exp.Is() if isinstance(node.expression, exp.Boolean):
            return f"{teller.value(node.this)} {verb} {teller.value(node.expression)}"
        case exp.Column():
            return f"{teller.value(node)} is {'false' if is_denied else 'true'}"
        case exp.Between() if has_only(node, "this", "low", "high"):
            low, high = node.args["low"], node.args["high"]
            if not _is_mistyped(node.this, [low, high], teller):
                ends = f"from {teller.value(low)} to {teller.value(high)}"
                return f"{teller.value(node.this)} {verb} {ends}"
        case exp.In() if has_only(node, "this", "query", "negate") and node.args.get("query"):
            return f"{teller.value(node.this)} {verb} among {teller.value(node.args['query'])}"
        case exp.In() if node.expressions and not _is_mistyped(node.this, node.expressions, teller):
            options = listed(map(teller.value, node.expressions), "or")
            among = " one of" if len(node.expressions) > 1 else ""
            return f"{teller.value(node.this)} {verb}{among} {options}"
        case exp.Like() | exp.ILike():
            return _likeness(node, is_denied, teller)
        case exp.Exists():
            return _existence(node.this, is_denied, teller)
    return None


def _comparison(node: exp.Expr, relation: str, teller: Teller) -> str | None:
    left, right = node.this, node.expression
    if isinstance(teller.meant(right), exp.Null) or _is_mistyped(left, [right], teller):
        return None
    if relation == "eq" and (link := followed_key([node], teller)):
        return f"the {teller.noun(link.child)} belongs to the {teller.noun(link.parent)}"
    part = date_part(left, teller)
    if part and relation in ("eq", "neq"):
        written = right.name if isinstance(right, exp.Literal) else teller.text(right)
        if span := period(part[0], written or ""):
            return f"{teller.value(part[1])} {COMPARISONS[relation]} in {span}"
    is_time = is_date(left, teller) or is_date(right, teller)
    verb = (is_time and OF_DATES.get(relation)) or COMPARISONS[relation]
    if isinstance(right, exp.All | exp.Any) and isinstance(right.this, exp.Query):
        if relation == "neq":
            verb = "differs from"
        is_every = isinstance(right, exp.All) == (relation == node.key)
        among = "every one" if is_every else "one or more"
        return f"{teller.value(left)} {verb} {among} of {teller.value(right.this)}"
    if isinstance(right, exp.All | exp.Any):
        return None
    return f"{teller.value(left)} {verb} {teller.value(right)}"


def _is_mistyped(left: exp.Expr, others: list[exp.Expr], teller: Teller) -> bool:
    """In SQLite, strftime('%Y', day) = 2024 reads well and is never true."""
    is_text = isinstance(teller.meant(left), exp.TimeToStr | exp.Substring)
    return is_text and teller.catalog.dialect == "sqlite" and any(o.is_number for o in others)


def _likeness(node: exp.Expr, is_denied: bool, teller: Teller) -> str | None:
    if (pattern := teller.text(node.expression)) is None:
        return None
    found = PATTERN.fullmatch(pattern)
    if found and (verbs := MATCHES.get((found[1], found[3]))):
        words = f"{verbs[is_denied]} {in_quotes(found[2])}"
    else:
        words = f"{'does not fit' if is_denied else 'fits'} the pattern {in_quotes(pattern)}"
    case = " in any letter case" if isinstance(node, exp.ILike) else ""
    return f"{teller.value(node.this)} {words}{case}"


def _existence(query: exp.Expr, is_denied: bool, teller: Teller) -> str:
    is_plain = isinstance(query, exp.Select) and has_only(query, "expressions", "from_", "where")
    if isinstance(query, exp.Select) and is_plain and not query.find(exp.AggFunc):
        sources = teller.scopes.sources(query)
        if sources and sources[0].table and has_only(sources[0].node, "this", "db", "alias"):
            noun, where = teller.noun(sources[0]), query.args.get("where")
            tests = f" (where {teller.condition(where.this)})" if where else ""
            return f"there is {f'no {noun}' if is_denied else one(noun)}{tests}"
    return f"there is {'nothing' if is_denied else 'something'} in ({teller.query(query)})"
