"""Conditions that name a stored value."""

import re
from dataclasses import replace
from typing import Any

from sqlparley.database.short_forms import other_forms
from sqlparley.sql.spelling import literal
from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.query import Filter
from sqlparley.training.data.generation.scene import MANY_VALUES, Scene, Spot
from sqlparley.training.data.generation.trials import NoFitError

TYPEABLE = re.compile(r"(?=.*[^\W\d]{2})\w[\w &/.'-]{0,34}\w")
DEMONYM = re.compile(r"(?!south)\w+(an|ese|ish|ch)")
COMMONEST = 150
FEW_ROWS = 40


def value(scene: Scene, spot: Spot | None = None) -> Filter:
    spot = spot or _spot(scene)
    if spot.field.role == "label" and len(spot.place.thing.label) == 2:
        return _person(scene, spot)
    [stored] = _draw(scene, spot)
    test = _worded(scene, spot, f"{spot.field.sql} = {literal(stored)}", str(stored), stored)
    is_country = spot.field.words.endswith("country") and test.alone == stored
    return _by_another_name(scene, test) if is_country else test


def _by_another_name(scene: Scene, test: Filter) -> Filter:
    """ "In the US", and "German orders"."""
    names = [form.key for form in other_forms(test.alone) if form.family == "country"]
    if (short := {"us", "uk"}.intersection(names)) and scene.chance(0.6):
        code = short.pop().upper()
        return replace(test, phrase=f"in the {code}", alone=f"the {code}", adjective=code)
    return (
        replace(test, adjective=names[-1].title())
        if names and DEMONYM.fullmatch(names[-1])
        else test
    )


def either(scene: Scene, joint: str = "") -> Filter:
    spot = _single(scene)
    stored = list(dict.fromkeys(_draw(scene, spot)[0] for _ in range(scene.pick((2, 2, 2, 3)))))
    if len(stored) < 2:
        raise NoFitError
    said = f"{', '.join(map(str, stored[:-1]))} {joint or scene.say('or', 'and')} {stored[-1]}"
    sql = f"{spot.field.sql} in ({', '.join(map(literal, stored))})"
    return _worded(scene, spot, sql, said, stored[0])


def other_than(scene: Scene, spot: Spot | None = None) -> Filter:
    spot = spot or _single(scene)
    stored, *surname = _draw(scene, spot)
    if surname or not _speaks_for_itself(scene, spot, stored):
        raise NoFitError
    outside = "outside" if lexicon.PLACE.search(spot.field.words) else ""
    word = scene.say("excluding", "except", "not counting", "other than", outside, outside)
    sql = f"{spot.field.sql} != {literal(stored)}"
    return Filter(sql, "other", f"{word} {stored}", spot, str(stored))


def _spot(scene: Scene) -> Spot:
    def interest(spot: Spot) -> float:
        if spot.field.role != "label":
            return scene.interest(spot)
        weight = 0.4 if len(spot.field.sample.values) > MANY_VALUES else 1.5
        return bool(spot.place.depth) * weight * 0.9**spot.place.depth / len(spot.place.thing.label)

    return scene.pick(scene.spots("category", "label"), interest)


def _single(scene: Scene) -> Spot:
    spot = _spot(scene)
    if spot.field.role == "label" and len(spot.place.thing.label) > 1:
        raise NoFitError
    return spot


def _draw(scene: Scene, spot: Spot) -> tuple[Any, ...]:
    """A value that the subject's rows have, and rather a common one."""
    fields = spot.place.thing.label if spot.field.role == "label" else [spot.field]
    columns = ", ".join(field.sql for field in fields)
    table = scene.lines if spot.place.by_line and scene.lines else scene.subject
    rows = scene.rows_of(
        f"select {columns}, count(*) from {table.sql} group by {columns} "
        f"order by count(*) desc, {columns} limit {COMMONEST}"
    )
    usable = [row for row in rows if all(map(_is_typeable, row))]
    return scene.pick(usable, lambda row: row[-1] ** 0.6)[:-1]


def _is_typeable(cell: object) -> bool:
    return isinstance(cell, int) or (isinstance(cell, str) and bool(TYPEABLE.fullmatch(cell)))


def _speaks_for_itself(scene: Scene, spot: Spot, stored: object) -> bool:
    """Whether the value alone says which column is meant."""
    if lexicon.PLACE.search(spot.field.words) or spot.field.words.endswith("year"):
        return scene.is_nearest(spot)
    holders = [s for s in scene.spots("category", "label") if stored in s.field.sample.values]
    # A thing is named after what it belongs to, and not the other way round.
    holders.sort(key=lambda s: (s.field.role != "label", -s.place.depth))
    return len(str(stored)) > 2 and all(holder.field is spot.field for holder in holders[:1])


def _worded(scene: Scene, spot: Spot, sql: str, said: str, stored: object) -> Filter:
    name, is_label = scene.name(spot), spot.field.role == "label"
    phrases = [f"for {name} {said}", f"where {name} is {said}"]
    phrases.append(f"in the {said} {name}" if is_label else f"with {name} {said}")
    if not _speaks_for_itself(scene, spot, stored):
        return Filter(sql, "value", scene.pick(phrases), spot, f"{name} {said}")
    is_kind = len(spot.field.sample.values) <= FEW_ROWS or is_label
    if lexicon.PLACE.search(spot.field.words):
        phrases = [*[f"in {said}", f"in {said}", f"from {said}"] * 3, f"for {said}", phrases[0]]
        is_kind = scene.chance(0.4)
    elif is_label:
        is_few = len(spot.field.sample.values) <= FEW_ROWS
        words = ("for", "for", "in", "in", "from") if is_few else ("for", "by", "by", "from", "on")
        phrases += [f"{word} {said}" for word in words]
    else:
        phrases.append(f"for {said}")
    test = Filter(sql, "value", scene.pick(phrases), spot, said)
    return replace(test, adjective=said) if is_kind else test


def _person(scene: Scene, spot: Spot) -> Filter:
    """By the whole name, or by a part of it that nobody else has."""
    thing = spot.place.thing
    parts = list(zip(thing.label, _draw(scene, spot), strict=True))
    field, part = scene.pick(parts)
    namesakes = f"select count(*) from {thing.sql} where {field.sql} = {literal(part)}"
    holders = [s for s in scene.spots("label") if part in s.field.sample.values]
    if scene.chance(0.3) and len(holders) == 1 and scene.rows_of(namesakes) == [(1,)]:
        parts = [(field, part)]
    said = " ".join(str(part) for _, part in parts)
    sql = " and ".join(f"{field.sql} = {literal(part)}" for field, part in parts)
    noun = scene.noun(spot.place)
    phrase = scene.say(f"for {said}", f"of {said}", f"by {said}", f"for {noun} {said}")
    return Filter(sql, "value", phrase, Spot(thing.label[0], spot.place), said, f"{said}'s")
