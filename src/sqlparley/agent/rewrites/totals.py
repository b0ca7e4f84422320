"""Totals and counts of something other than what the question asks about."""

import re

from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.database.snapshot import declared_kind
from sqlparley.sql.parts import has_only
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import quote
from sqlparley.text import words
from sqlparley.vocabulary import singular, stems

FLOW = re.compile(
    r"how much (\w+ ){1,5}?(bill(ed)?|earn(ed)?|paid|pay|receiv(ed|e)|refund(ed)?|spen[dt])\b"
)
APART = frozenset({"each", "every", "individually", "per", "respectively"})


def add_it_up(select: exp.Select, turn: Turn) -> str | None:
    """Whoever asks how much was paid wants one figure, not a list of payments."""
    item, *others = select.expressions
    is_plain = has_only(select, "expressions", "from_", "where")
    if others or not (is_plain and isinstance(item, exp.Column)):
        return None
    if not FLOW.match(" ".join(words(turn.question))) or APART & {*words(turn.question)}:
        return None
    stored = Scopes(select, turn.catalog).stored(item)
    if not stored or declared_kind(stored[1]) not in ("int", "real"):
        return None
    # A price or a rate is no amount that flows.
    if {"amount", "total"}.isdisjoint(stems(item.name)):
        return None
    item.replace(exp.Sum(this=item.copy()))
    return "The amounts are added up."


def count_each_once(select: exp.Select, turn: Turn) -> str | None:
    """For "how many owners", count(pets.owner_id) counts an owner once for each pet."""
    count = select.expressions[0].unalias()
    if not (isinstance(count, exp.Count) and isinstance(count.this, exp.Column)):
        return None
    stored = Scopes(select, turn.catalog).stored(count.this)
    target = stored and turn.catalog.referenced(stored[0].name, stored[1].name)
    if not (stored and target) or len(select.expressions) > 1:
        return None
    asked, said = ["how", "many", *stems(target[0])], [*map(singular, words(turn.question))]
    if said[: len(asked)] != asked or {*stems(stored[0].name)} & {*said[len(asked) :][:1]}:
        return None
    count.set("this", exp.Distinct(expressions=[count.this]))
    return f"Each row of {quote(target[0])} counts once."
