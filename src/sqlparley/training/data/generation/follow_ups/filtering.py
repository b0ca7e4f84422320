"""Follow-ups that add, change or drop a condition."""

from collections.abc import Callable
from dataclasses import replace

from sqlparley.training.data.generation.filters import comparison, draw_filter
from sqlparley.training.data.generation.periods import period
from sqlparley.training.data.generation.query import Filter, FollowUp, Query, Step
from sqlparley.training.data.generation.scene import Scene, Spot
from sqlparley.training.data.generation.trials import need
from sqlparley.training.data.generation.values import other_than, value
from sqlparley.training.data.naming import many

REDRAWN: dict[str, Callable[[Scene, Spot | None], Filter]] = {
    "value": value,
    "period": period,
    "number": comparison,
}


def narrow(scene: Scene, query: Query) -> Step:
    test = draw_filter(scene, query)
    need(len(query.filters) < 3 and not query.is_one_row)
    is_enough = test.kind == "value" or (test.kind == "period" and len(scene.dates()) == 1)
    said, phrase = test.alone if is_enough else f"the ones {test.phrase}", test.phrase
    wordings = [f"only {said}", f"just {said}", f"same but {phrase}", f"now only {phrase}"]
    wordings += [f"{said} only", f"just {phrase}", f"and {phrase}"] * is_enough
    wordings += [phrase] * (is_enough and not phrase.startswith("by "))
    wordings += [f"narrow it to {said}", f"what about just {said}"]
    if query.groups and test.needs_its_noun:  # "the ones" would be the groups
        wordings = [f"{start} {scene.rows} {phrase}" for start in ("only", "just", "same but for")]
    elif not query.groups and query.measures and query.measures[0].kind == "count":
        wordings += [
            f"how many of those are {test.adjective or phrase.removeprefix('that are ')}"
        ] * 3
    if " != " in test.sql:
        wordings = [phrase, f"same but {phrase}"]
    return query.where(test), scene.pick(wordings)


def leave_out(scene: Scene, query: Query) -> Step:
    spot = scene.pick([group.spot for group in query.groups if group.kind != "time"])
    test = other_than(scene, spot)
    need(all(other.spot != spot for other in query.filters))
    verb = scene.say("exclude", "without", "leave out", "take out", "ignore", "drop", "minus")
    return query.where(test), f"{verb} {test.alone}"


def swap_filter(scene: Scene, query: Query) -> Step:
    old = scene.pick([test for test in query.filters if test.kind in REDRAWN and test.spot])
    new = REDRAWN[old.kind](scene, old.spot)
    said, filters = new.alone, tuple(new if test is old else test for test in query.filters)
    return replace(query, filters=filters), scene.say(
        *(f"what about {said}", f"and {said}", f"and {said}?", f"how about {said}", f"{said}?"),
        *(f"same for {said}", f"{said} instead", f"now {said}", f"sorry, I meant {said}"),
        *(f"make that {said}", f"{said} instead of {old.alone}", f"and {new.phrase}"),
    )


def widen(scene: Scene, query: Query) -> Step:
    test = scene.pick([test for test in query.filters if test.kind in REDRAWN and test.spot])
    need(test.spot not in scene.own("label"))
    assert test.spot
    name = scene.say("date", "year") if test.kind == "period" else scene.name(test.spot)
    wordings = [f"drop the {name} filter", f"forget the {name}", f"not just {test.alone}"]
    if test.kind == "period":
        wordings += ["all time", "and across all years", "what about all time", "any year"]
    elif test.kind == "value":
        wordings += [f"all {many(name)}", f"now across all {many(name)}", f"any {name}"]
    return query.without(test), scene.pick(wordings)


FILTERING: dict[FollowUp, float] = {narrow: 9, swap_filter: 9, widen: 2.5, leave_out: 2}
