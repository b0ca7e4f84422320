"""Follow-ups that change what is shown of the same rows."""

from dataclasses import replace

from sqlparley.training.data.generation import analyses, lexicon, measures
from sqlparley.training.data.generation.lists import fact
from sqlparley.training.data.generation.query import FollowUp, Query, Step
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.trials import need


def change_measure(scene: Scene, query: Query) -> Step:
    need(query.is_plain and not query.having)
    old = query.measures[0]
    new = measures.statistic(scene, old.spot) if old.spot else measures.draw_measure(scene)
    need(all((new.sql, new.by_line) != (m.sql, m.by_line) for m in query.measures))
    if len(query.measures) == 1 and scene.chance(0.55):
        by = f"by {new.name} instead" if query.order else f"what about {new.name}"
        return replace(query, measures=(new,)), scene.say(
            by, by, f"{new.name} instead", f"same for {new.name}", f"{new.name}, not {old.name}"
        )
    return replace(query, measures=(*query.measures, new)), scene.say(
        f"add {new.name}", f"with the {new.name} too", f"also show {new.name}", f"plus {new.name}"
    )


def convert(scene: Scene, query: Query) -> Step:
    need(len(query.measures) == 1 and not query.having)
    measure = measures.in_units(scene, query.measures[0])
    text = scene.say(f"in {measure.unit}", f"what's that in {measure.unit}")
    return replace(query, measures=(measure,)), text


def rounded(scene: Scene, query: Query) -> Step:
    need(query.measures and not query.frame)
    *others, last = query.measures
    need(("avg(" in last.sql or " / " in last.sql + last.by_line) and "round(" not in last.sql)
    digits = scene.pick((1, 2, 2))
    text = scene.say(f"round to {digits} decimals", f"{digits} dp", f"round it to {digits} places")
    return replace(query, measures=(*others, last.mapped(f"round(@, {digits})"))), text


def add_window(scene: Scene, query: Query) -> Step:
    query, name = analyses.with_a_window(scene, query)
    return query, scene.say(f"add {name}", f"with the {name}", f"also show the {name}")


def as_percentage(scene: Scene, query: Query) -> Step:
    need(query.is_plain and len(query.measures) == len(query.filters) == 1 and not query.groups)
    [test] = query.filters
    query, _ = analyses.as_share(scene, query.without(test), test)
    return query, scene.say(
        "what percentage of the total is that", "as a % of everything", "what share is that"
    )


def add_column(scene: Scene, query: Query) -> Step:
    need(not query.frame)
    if query.measures:
        group = scene.pick([group for group in query.groups if group.kind == "thing"])
        scene = scene.about(group.spot.place.thing)
    columns, name = fact(scene, query.columns)
    return replace(query, columns=(*query.columns, *columns)), scene.say(
        *(f"add the {name}", f"with their {name} too", f"also show {name}", f"include {name}"),
        *[
            f"and {'their' if scene.subject.is_person else 'its'} {name}"
            if query.limit == 1 or query.is_one_row
            else ""
        ]
        * 3,
    )


def sort(scene: Scene, query: Query) -> Step:
    need(query.is_list)
    spot = scene.pick(scene.own("label", "number", "date", "category"))
    field, is_down = spot.field, scene.chance(0.5)
    verb = scene.say("sort", "order them", "sorted")
    text = f"{verb} by {scene.name(spot)}{' descending' * is_down}"
    if field.role == "number" and field.scale.most:
        text = f"{field.scale.most if is_down else field.scale.least} first"
    elif field.role == "date" and len(scene.dates()) == 1 and not lexicon.BIRTH.search(field.words):
        text = "newest first" if is_down else "oldest first"
    return replace(query, order=field.sql + " desc" * is_down), text


SHOWING: dict[FollowUp, float] = {
    **{change_measure: 5, convert: 8, rounded: 1.2, add_window: 2.5},
    **{as_percentage: 3, add_column: 4, sort: 2},
}
