"""Numbers that reached the query, but not as they were said."""

import re

from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.sql.scopes import Scopes

AMOUNT = r"[$€£]?(?<![\d.,]){}(?![.,]?\d)"
ALONE = r"(?<!no )(?<!not )(?<!at or )(?<!on or )(?<!to or )(?<!on and )"
# By comparison: the one that differs only at the bound, and the words that ask for that one.
BOUNDS: dict[type[exp.Binary], tuple[type[exp.Binary], str]] = {
    exp.GT: (exp.GTE, r"(?:at least|no (?:less|fewer) than) {0}|{0}(?:\+| or (?:more|over|above))"),
    exp.LT: (exp.LTE, r"(?:at most|no more than) {0}|{0} or (?:less|fewer|under|below)"),
    exp.GTE: (exp.GT, ALONE + r"\b(?:more than|greater than|over|above) {0}"),
    exp.LTE: (exp.LT, ALONE + r"\b(?:less than|fewer than|under|below) {0}"),
}


def keep_to_the_bound(select: exp.Select, turn: Turn) -> str | None:
    """With "15 or more", 15 is in, and with "more than 15" it is out."""
    question = turn.question.lower()
    if select.find(exp.Not) or {"not", "no", "never", "without"} & {*question.split()}:
        return None  # the test may be turned round
    for test in select.find_all(*BOUNDS):
        bound, (other, wording) = test.expression, BOUNDS[type(test)]
        amount = AMOUNT.format(re.escape(bound.name))
        is_said_once = bound.is_number and len(re.findall(amount, question)) == 1
        if is_said_once and re.search(wording.format(amount), question):
            test.replace(other(this=test.this, expression=bound))
            return f"{bound.name} itself is {'in' if other in (exp.GTE, exp.LTE) else 'ex'}cluded."
    return None


def keep_leading_zeros(select: exp.Select, turn: Turn) -> str | None:
    """As a number, 0171 would be compared as '171'."""
    scopes = Scopes(select, turn.catalog)
    for test in select.find_all(exp.EQ, exp.NEQ):
        column, code = test.this, test.expression
        if isinstance(column, exp.Column) and code.is_number and re.fullmatch(r"0\d+", code.name):
            stored = scopes.stored(column)
            if stored and re.search("char|text", stored[1].type.lower()):
                code.replace(exp.Literal.string(code.name))
                return f"{code.name} is compared as text, which keeps its leading zero."
    return None
