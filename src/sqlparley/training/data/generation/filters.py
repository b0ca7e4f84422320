"""Draws a condition of any kind."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal

from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.periods import period
from sqlparley.training.data.generation.query import Filter, Query
from sqlparley.training.data.generation.scene import Scene, Spot
from sqlparley.training.data.generation.trials import NoFitError, need
from sqlparley.training.data.generation.values import either, other_than, value

COMPARISONS = (
    *((">", "over"), (">", "over"), (">", "above"), (">", "more than"), (">=", "at least")),
    *(("<", "under"), ("<", "below"), ("<", "less than"), ("<=", "at most")),
)


def draw_filter(scene: Scene, query: Query) -> Filter:
    """On a column that the query does not yet filter or group by."""
    test = scene.weighted(KINDS)(scene)
    taken = [*query.taken, *(other.spot for other in query.filters)]
    taken += [group.spot for group in query.groups if group.kind != "time"]
    if any(test.spot and spot and _overlap(test.spot, spot) for spot in taken):
        raise NoFitError
    if test.kind == "period" and any(group.name == "year" for group in query.groups):
        raise NoFitError
    return test


def _overlap(one: Spot, other: Spot) -> bool:
    both_places = all(lexicon.PLACE.search(spot.field.words) for spot in (one, other))
    return one.field is other.field or both_places


def round_number(scene: Scene, cells: Sequence[object], size: int = 1) -> int | float:
    """One that a person would say, and that lies among the cells."""
    number = float(scene.pick([c for c in cells if isinstance(c, int | float | Decimal)])) / size
    rounded = float(f"{number:.{scene.pick((1, 1, 2))}g}")
    if not 0.5 <= rounded < 1e9:
        raise NoFitError
    return int(rounded) if rounded.is_integer() or rounded > 2 else rounded


def comparison(scene: Scene, spot: Spot | None = None) -> Filter:
    spot = spot or scene.pick(scene.own("number"))
    field, scale, name = spot.field, spot.field.scale, scene.name(spot)
    unit, size = scene.pick(scale.units) if scale.units else ("", 1)
    rows = scene.rows_of(f"select distinct {field.sql} from {spot.place.thing.sql}")
    cells = [cell for (cell,) in rows]
    number, (sign, word) = round_number(scene, cells, size), scene.pick(COMPARISONS)
    is_money = lexicon.PRICE.search(field.words) or lexicon.TOTAL.search(field.words)
    said = f"{number // 1000}k" if number % 1000 == 0 and scene.chance(0.4) else str(number)
    said = f"{said} {unit}" if unit else f"${said}" if is_money and scene.chance(0.4) else said
    sql, alone = f"{field.sql} {sign} {round(number * size, 2):.12g}", f"{word} {said}"
    if scene.chance(0.1) and (high := round_number(scene, cells, size)) > number:
        sql = f"{field.sql} between {number * size:.12g} and {high * size:.12g}"
        sign, alone = "", f"between {number} and {high} {unit}".strip()
    adjective = {">": scale.more, "<": scale.less}.get(sign, "")
    is_clear = unit or len(scene.own("number")) == 1 or (is_money and "$" in alone)
    phrase = scene.say(
        f"with {name} {alone}",
        f"where {name} is {alone}",
        *[alone if is_clear else "", adjective and f"{adjective} than {said}"] * 2,
    )
    return Filter(sql, "number", phrase, spot, alone)


def against_the_average(scene: Scene) -> Filter:
    spot = scene.pick(scene.own("number"))
    sign, side, adjective = scene.pick(
        ((">", "above", spot.field.scale.more), ("<", "below", spot.field.scale.less))
    )
    sql = f"{spot.field.sql} {sign} (select avg({spot.field.sql}) from {scene.subject.sql})"
    phrase = scene.say(
        f"with {side} average {scene.name(spot)}", adjective and f"{adjective} than average"
    )
    return Filter(sql, "other", phrase, spot)


def emptiness(scene: Scene) -> Filter:
    spot = scene.pick(scene.own("category", "detail", "date"))
    sql, name = spot.field.sql, scene.name(spot)
    if not scene.rows_of(f"select 1 from {scene.subject.sql} where {sql} is null limit 1"):
        raise NoFitError
    if scene.chance(0.35):
        phrase = scene.say(f"that have a {name}", f"with a {name} on file", f"with a {name}")
        return Filter(f"{sql} is not null", "other", phrase, spot)
    phrase = scene.say(f"with no {name}", f"without a {name}", f"missing a {name}")
    return Filter(f"{sql} is null", "other", phrase + scene.pick(("", "", " listed")), spot)


def flag(scene: Scene) -> Filter:
    spot, is_set = scene.pick(scene.own("flag")), scene.chance(0.7)
    verb = "have" if spot.field.words.startswith("has ") else "are"
    name = re.sub("^(is|has) ", "", spot.field.words)
    phrase = (
        f"that {verb} {name}"
        if is_set
        else f"that {verb} {'no' if verb == 'have' else 'not'} {name}"
    )
    adjective = name if is_set and verb == "are" else ""
    return Filter(f"{spot.field.sql} = {int(is_set)}", "other", phrase, spot, adjective=adjective)


def containing(scene: Scene) -> Filter:
    spot = scene.pick(scene.own("label", "label", "category", "detail"), _searched)
    text, name = str(scene.pick(spot.field.sample.values)), scene.name(spot)
    if domain := re.search(r"@([a-z]{3,})\.", text):
        pattern, phrase = f"%{domain[1]}%", f"with a {domain[1]} {scene.say('address', name)}"
    elif scene.chance(0.3) and text[0].isalpha():
        pattern, phrase = f"{text[0]}%", f"whose {name} starts with {text[0]}"
    else:
        word = scene.pick(re.findall(r"\b[A-Za-z]{4,}\b", text)).lower()
        pattern = f"%{word}%"
        phrase = scene.say(f"with {word} in the {name}", f"whose {name} contains '{word}'")
    return Filter(f"{spot.field.sql} like '{pattern}'", "other", phrase, spot)


def _searched(spot: Spot) -> float:
    return 5 if spot.field.role == "label" or "mail" in spot.field.words else 0.5


def related(scene: Scene) -> Filter:
    """Things that have, or lack, rows of some kind in another table."""
    world, key = scene.world, scene.subject.key
    child, way = scene.pick(world.descendants(scene.subject), lambda pair: 0.5 ** pair[1].depth)
    if not key:
        raise NoFitError
    inner, has = scene.about(child), scene.chance(0.45)
    test, conditions = None, []
    if has or scene.chance(0.3):
        test = inner.weighted({value: 3, period: 2, comparison: 1})(inner)
        # What the subject reaches by itself is better said without a subquery.
        near = {place.thing.table for place in scene.reach if not place.by_line}
        need(test.spot and test.spot.field.table not in near and not world.is_link(child))
        conditions.append(test.sql)
    if not has and scene.rows_of(f"select 1 from {child.sql} where {way.pointer} is null limit 1"):
        conditions.append(f"{way.pointer} is not null")
    where = f" where {' and '.join(conditions)}" if conditions else ""
    sql = f"{key.sql} {'in' if has else 'not in'} (select {way.pointer} from {child.sql}{where})"
    return Filter(sql, "other", _relation(scene, inner, test, has), Spot(key, scene.reach[0]))


def _relation(scene: Scene, inner: Scene, test: Filter | None, has: bool) -> str:
    what = f" {test.phrase}" if test else ""
    is_line = inner.subject in scene.world.lines.values()
    if scene.world.is_link(inner.subject):
        others = [p for p in inner.reach if p.depth == 1 and p.thing is not scene.subject]
        return f"not in any {scene.noun(scene.pick(others))}"
    if (is_line or inner.lines) and lexicon.BUYER.search(scene.row) and scene.chance(0.8):
        verb = "bought" if has else scene.say("never bought", "haven't bought", "didn't buy")
        return f"who {verb} {test.alone if test and test.by_line else f'anything{what}'}"
    if is_line and not scene.lines and not scene.subject.is_person:
        return f"that {'sold' if has else scene.say('never sold', 'have not sold')}{what}"
    if is_line and has and test and test.adjective:
        return f"{scene.say('that include', 'containing')} {test.adjective}"
    return f"{'with' if has else scene.say('with no', 'without any')} {inner.rows}{what}"


KINDS: dict[Callable[[Scene], Filter], float] = {
    **{value: 10, period: 7, comparison: 3, either: 1, other_than: 1, related: 2},
    **{against_the_average: 0.4, emptiness: 1.2, flag: 2, containing: 0.6},
}
