"""Comparisons of unlike types. To SQLite a date is a text, and a boolean is 0 or 1."""

import re
from datetime import datetime

from sqlglot import exp

from sqlparley.sql.origins import arms
from sqlparley.sql.translation.conversions import (
    NUMBER,
    as_number,
    as_number_or_null,
    as_text,
    constant,
    number,
)
from sqlparley.sql.translation.kinds import MOMENTS, NUMBERS, TEXTS, Kind, kind_of, typed
from sqlparley.sql.translation.target import Rule, Target, put

TRUTHS = dict.fromkeys(("1", "t", "true", "y", "yes"), True)
TRUTHS |= dict.fromkeys(("0", "f", "false", "n", "no"), False)
EARLIEST = "0001-01-01 00:00:00"
START_OF_TIMESTAMP = re.compile(r"\d{4}(-\d\d(-\d\d( \d\d(:\d\d(:\d\d(\.\d+)?)?)?)?)?)?", re.ASCII)
DATE_LENGTH = 10
# As text, '2024-03-01 00:00:00' comes after '2024-03-01' and '2024-03', and never equals them.
AGAINST_SHORTER: dict[type[exp.Expr], type[exp.Binary]] = {
    **{exp.GT: exp.GTE, exp.GTE: exp.GTE},
    **{exp.LT: exp.LT, exp.LTE: exp.LT},
}
AGAINST_LONGER: dict[type[exp.Expr], type[exp.Binary]] = {
    **{exp.LT: exp.LTE, exp.LTE: exp.LTE},
    **{exp.GT: exp.GT, exp.GTE: exp.GT},
}


def comparison(node: exp.Binary, target: Target) -> exp.Expr:
    left, right = node.this, node.expression
    if type(node) in AGAINST_SHORTER:
        if start := _start_of_shorter(right, left):
            return AGAINST_SHORTER[type(node)](this=left.copy(), expression=start)
        if start := _start_of_shorter(left, right):
            return AGAINST_LONGER[type(node)](this=start, expression=right.copy())
    _align(left, [right], target)
    return node


def between(node: exp.Between, target: Target) -> exp.Expr:
    value, low, high = node.this, node.args["low"], node.args["high"]
    pairs = ((low, value), (high, value), (value, low), (value, high))
    if value.is_string or any(_start_of_shorter(*pair) for pair in pairs):
        tests = (
            exp.GTE(this=value.copy(), expression=low.copy()),
            exp.LTE(this=value.copy(), expression=high.copy()),
        )
        return exp.And(this=comparison(tests[0], target), expression=comparison(tests[1], target))
    _align(value, [low, high], target)
    return node


def membership(node: exp.In, target: Target) -> exp.Expr:
    if query := node.args.get("query"):
        items = [arm.expressions[0].unalias() for arm in arms(query) if len(arm.expressions) == 1]
        _align(node.this, items, target)
    elif node.expressions:
        _align(node.this, node.expressions, target)
    elif not node.args.get("field"):
        return exp.false()
    return node


def null_if(node: exp.Nullif, target: Target) -> exp.Expr:
    kind = kind_of(node.this)
    is_never_equal = _adapted(node.this, node.expression, target) is not node.this
    if kind not in TEXTS and node.expression.is_string and is_never_equal:
        return node.this.copy()  # type: ignore[no-any-return]
    _align(node.this, [node.expression], target)
    return typed(node, kind_of(node.this))


def match_cases(node: exp.Case, target: Target) -> None:
    _align(node.this, [branch.this for branch in node.args["ifs"]], target)


def _align(subject: exp.Expr, others: list[exp.Expr], target: Target) -> None:
    others = list(others)
    if any(side.meta.get("nocase") for side in (subject, *others)):
        for side in (side for side in (subject, *others) if not side.meta.get("nocase")):
            put(side, target.phrase(Kind.TEXT, "lower({0})", as_text(side, target)))
        return
    changes = (_adapted(subject, other, target) for other in others)
    subject = put(subject, next((new for new in changes if new is not subject), subject))
    for other in others:
        put(other, _adapted(other, subject, target))


def _adapted(node: exp.Expr, other: exp.Expr, target: Target) -> exp.Expr:
    """What `node` must become to be compared with `other`. A constant gives way first."""
    if constant(node) is not None:
        return _as_constant_for(node, other, target)
    other = _as_constant_for(other, node, target)
    kind, theirs, text = kind_of(node), kind_of(other), constant(other)
    if kind in MOMENTS and (theirs in TEXTS or theirs in MOMENTS):
        is_alike = theirs in MOMENTS and (theirs is Kind.DATE) == (kind is Kind.DATE)
        return node if is_alike or _is_whole(text, kind) else as_text(node, target)
    if theirs in NUMBERS or (theirs is Kind.BOOL and kind in TEXTS):
        if kind is Kind.TEXT:
            return as_number_or_null(node, target)
        return node if kind is theirs else as_number(node, target)
    is_number = kind in NUMBERS or kind is Kind.BOOL
    if theirs is Kind.TEXT and (kind is Kind.OTHER or (is_number and text is not None)):
        return as_text(node, target)
    if theirs in TEXTS and kind is Kind.SCALAR and text is None:
        return as_text(node, target)
    return as_number(node, target) if kind is Kind.BOOL and theirs in TEXTS else node


def _as_constant_for(node: exp.Expr, other: exp.Expr, target: Target) -> exp.Expr:
    text, theirs = constant(node), kind_of(other)
    if text is None:
        return node
    if theirs is Kind.BOOL and text.lower() in TRUTHS:
        return exp.Boolean(this=TRUTHS[text.lower()])
    if theirs is Kind.TEXT or theirs in MOMENTS:
        return as_text(node, target)
    if theirs in NUMBERS and re.fullmatch(f" *{NUMBER} *", text):
        value = number(text) if kind_of(node) is Kind.TEXT else node
        if theirs is Kind.SINGLE and "." in text:
            return target.phrase(theirs, "cast({0} as real)", value, mysql="cast({0} as float)")
        return value
    return node


def _start_of_shorter(node: exp.Expr, other: exp.Expr) -> exp.Expr | None:
    """The first moment of a year, month or day, if `other` is a moment that is more exact."""
    theirs, text = kind_of(other), constant(node)
    if kind_of(node) is Kind.DATE and theirs in (Kind.TIMESTAMP, Kind.ZONED):
        return node.copy()
    length = DATE_LENGTH if theirs is Kind.DATE else len(EARLIEST)
    if theirs not in MOMENTS or not text or len(text) >= length or not _is_start_of_moment(text):
        return None
    end = DATE_LENGTH if len(text) <= DATE_LENGTH else len(EARLIEST)
    return exp.Literal.string(text + EARLIEST[len(text) : end])


def _is_whole(text: str | None, kind: Kind) -> bool:
    if not text or not _is_start_of_moment(text):
        return False
    return len(text) == DATE_LENGTH if kind is Kind.DATE else len(text) >= len(EARLIEST)


def _is_start_of_moment(text: str) -> bool:
    try:
        datetime.fromisoformat(text + EARLIEST[len(text) :])
    except ValueError:
        return False
    return bool(START_OF_TIMESTAMP.fullmatch(text))


RULES: dict[type[exp.Expr], Rule] = {
    **dict.fromkeys((exp.EQ, exp.NEQ, exp.NullSafeEQ, exp.NullSafeNEQ), comparison),
    **dict.fromkeys(AGAINST_SHORTER, comparison),
    exp.Between: between,
    exp.In: membership,
    exp.Nullif: null_if,
}
