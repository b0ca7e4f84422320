"""Which end of a ranking is wanted, which place in it, and whether its measure is shown."""

import re

from sqlglot import exp

from sqlparley.agent.rewrites.dates import dates_in
from sqlparley.agent.turn import Turn
from sqlparley.sql.parts import has_aggregate
from sqlparley.text import words

PLACES = {"second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "fifth": 5, "5th": 5}
PLACE = re.compile(rf"\b(?:runner.?up|({'|'.join(PLACES)})[ -](?:\w+est|most|least|worst|place))\b")
DOWNWARDS = re.compile(r"\b(descending|reversed? alphabetical\w*|z to a|z-a)\b")
UPWARDS = re.compile(r"\b(ascending|a to z|a-z)\b")
EARLY = re.compile(r"\b(earliest|(his|her|their|its|our|very) first(?! (and|or|\w*names?)\b))\b")
LATE = re.compile(r"\b(latest|newest|most recent\w*|last(?! names?\b))\b")
WITH_AMOUNTS = re.compile(r"\b(with|w/) ?(the |their )?(amounts|counts|figures|totals|values)\W*$")


def keep_the_direction(select: exp.Select, turn: Turn) -> str | None:
    """A follow-up such as "and his first order?" tends to keep the order of the query before."""
    order, text = select.args.get("order"), turn.question.lower()
    if not order or len(order.expressions) != 1 or select.find(exp.Subquery):
        return None
    key = order.expressions[0]
    up, down = UPWARDS.search(text), DOWNWARDS.search(text)
    if not (up or down) and select.args.get("limit") and key.this in dates_in(key, turn):
        up = None if LATE.search(text) else EARLY.search(text)
    if bool(up) == bool(down) or bool(down) == bool(key.args.get("desc")):
        return None
    key.replace(exp.Ordered(this=key.this, desc=bool(down) or None, nulls_first=not down))
    return f"The order is {'de' if down else 'a'}scending."


def take_that_place(select: exp.Select, turn: Turn) -> str | None:
    """The second biggest is one row, and not the first."""
    places = PLACE.findall(turn.question.lower())
    if len(places) != 1 or not select.args.get("order") or select.args.get("offset"):
        return None
    if select.find(exp.Subquery, exp.Window) or {"first", "top"} & {*words(turn.question)}:
        return None
    place = PLACES.get(places[0], 2)
    select.limit(1, copy=False).offset(place - 1, copy=False)
    return f"Only place {place} is shown."


def show_the_measure(select: exp.Select, turn: Turn) -> str | None:
    order = select.args.get("order")
    if not order or not WITH_AMOUNTS.search(turn.question.lower()):
        return None
    measure = order.expressions[0].this
    if not has_aggregate(measure) or any(map(has_aggregate, select.expressions)):
        return None
    select.select(measure.copy(), copy=False)
    return "What they are ranked by is shown too."
