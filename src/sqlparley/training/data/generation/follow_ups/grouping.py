"""Follow-ups that change the groups, their order or their number."""

from dataclasses import replace

from sqlparley.training.data.generation import analyses, measures
from sqlparley.training.data.generation.openings import SIZES
from sqlparley.training.data.generation.query import FollowUp, Query, Step
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.trials import need
from sqlparley.training.data.naming import many


def split(scene: Scene, query: Query) -> Step:
    need(query.is_plain and not query.groups)
    group = measures.draw_dimension(scene, query)
    by = group.name
    return replace(query, groups=(group,)), scene.say(
        *(f"break that down by {by}", f"by {by}", f"by {by}", f"per {by}", f"split it by {by}"),
        *(f"and for each {by}", f"can I see that by {by}", f"now by {by}"),
        f"{by}ly" if by in ("year", "month", "quarter") else "",
    )


def regroup(scene: Scene, query: Query) -> Step:
    need(query.is_plain and len(query.groups) == 1 and not query.having and not query.columns)
    [old], new = query.groups, measures.draw_dimension(scene, replace(query, groups=()))
    by = new.name
    need(new.key != old.key)
    if not query.limit and new.spot != old.spot and scene.chance(0.25):
        text = scene.say(
            f"split that by {by} too", f"and by {by} as well", f"add {by} to the split"
        )
        return replace(query, groups=(old, new)), text
    return replace(query, groups=(new,)), scene.say(
        *(f"by {by} instead", f"same by {by}", f"now by {by}", f"what about by {by}"),
        f"by {by} rather than {old.name}",
        *[f"{scene.say('same for', 'and', 'what about')} {many(by)}" if query.limit > 1 else ""]
        * 3,
        *[f"and which {by}" if query.limit == 1 else ""] * 3,
    )


def ungroup(scene: Scene, query: Query) -> Step:
    need(query.is_plain and query.groups and not query.limit and not query.having)
    text = scene.say("and overall", "just the overall figure", "all together", "no breakdown")
    return Query(measures=query.measures, filters=query.filters), text


def rank(scene: Scene, query: Query) -> Step:
    need(query.is_plain and query.groups and not query.limit)
    size, name = scene.pick(SIZES), query.groups[0].name
    order, limit, text = scene.weighted(
        {
            (
                "@ desc",
                size,
                scene.say(f"just the top {size}", f"top {size} only", f"top {size}"),
            ): 5,
            ("@", size, scene.say(f"bottom {size}", f"the {size} lowest")): 1,
            (
                "@ desc",
                1,
                scene.say("which one is highest", f"which {name} was best", "the top one"),
            ): 2,
            ("@", 1, scene.say("which one is lowest", f"worst {name}")): 1,
            ("@ desc", 0, scene.say("sort it high to low", "biggest first", "sort descending")): 2,
            ("@", 0, scene.say("lowest first", "sort ascending")): 0.5,
        }
    )
    return replace(query, order=order, limit=limit), text


def resize(scene: Scene, query: Query) -> Step:
    need(query.limit)
    size = scene.pick(SIZES)
    top = f"top {size}" if query.order.endswith(" desc") else ""
    text = scene.say(f"make it {size}", f"show {size} instead", f"give me {size}", top, top)
    return replace(query, limit=size), text


def flip(scene: Scene, query: Query) -> Step:
    need(query.limit and query.order.endswith(" desc"))
    order = query.order.removesuffix(" desc")
    least = next((s.field.scale.least for s in scene.own("number") if s.field.sql == order), "")
    need(least or order == "@")
    word = least or (f"bottom {query.limit}" if query.limit > 1 else scene.say("least", "lowest"))
    return replace(query, order=order), f"{scene.say('and', 'now', 'what about')} the {word}"


def bound(scene: Scene, query: Query) -> Step:
    need(query.is_plain and query.groups and not query.limit and len(query.measures) == 1)
    had, (query, said) = query.having, analyses.threshold(scene, replace(query, having=""))
    if had:
        return query, scene.say(f"make it {said}", f"{said} instead", f"what about {said}")
    return query, scene.say(f"only those with {said}", f"keep the ones {said}", f"just {said}")


GROUPING: dict[FollowUp, float] = {
    **{split: 10, regroup: 4, ungroup: 0.6},
    **{rank: 6, resize: 3, flip: 2, bound: 2},
}
