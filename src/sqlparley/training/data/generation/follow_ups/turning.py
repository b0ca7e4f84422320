"""Follow-ups that ask something new about what was found: "list them", "their orders"."""

from dataclasses import replace
from typing import get_args

from sqlparley.training.data.generation import lexicon, measures
from sqlparley.training.data.generation.lists import identity
from sqlparley.training.data.generation.query import Filter, FollowUp, Query, Step
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.things import Role
from sqlparley.training.data.generation.trials import need

ROLES = get_args(Role)


def list_them(scene: Scene, query: Query) -> Step:
    if query.frame == "count":
        return replace(query, frame=""), scene.say("which ones", "list them", "show them")
    need([m.kind for m in query.measures] == ["count"] and not query.groups)
    who = "who are they" if scene.subject.is_person else "what are they"
    text = scene.say("list them", "which ones", "show me those", "show them", who, who)
    return Query(identity(scene), filters=query.filters), text


def count_them(scene: Scene, query: Query) -> Step:
    need(query.is_list or (query.having and not query.limit and not query.frame))
    text = scene.say("how many is that", "count them", "how many are there", "just the count")
    if query.having:
        return replace(query, frame="count"), text
    return Query(measures=(measures.count(scene),), filters=query.filters), text


def sum_them(scene: Scene, query: Query) -> Step:
    need(query.filters and query.is_list)
    measure = scene.pick((measures.statistic, measures.revenue))(scene)
    text = scene.say(f"{measure.name} for those", f"what's their {measure.name}")
    return Query(measures=(measure,), filters=query.filters), text


def drill(scene: Scene, query: Query) -> Step:
    """Into the group that won."""
    need(query.is_plain and query.limit == 1 and len(query.groups) == 1)
    [top] = query.groups
    sql = f"{top.key} = ({replace(query, frame='winner').sql(scene)})"
    filters = (*query.filters, Filter(sql, "other", "", top.spot))
    if scene.chance(0.4):
        whose = "their" if top.kind == "thing" else f"that {top.name}'s"
        return Query(
            identity(scene), filters=filters
        ), f"{scene.say('list', 'show')} {whose} {scene.rows}"
    group = measures.draw_dimension(scene, query)
    text = scene.say(
        f"break that {top.name} down by {group.name}", f"for that one, by {group.name}"
    )
    return Query(measures=query.measures[:1], groups=(group,), filters=filters), text


def turn_to_children(scene: Scene, query: Query) -> Step:
    """From some customers to their orders."""
    is_count = [measure.kind for measure in query.measures] == ["count"] and not query.groups
    need(query.filters and not query.limit and (is_count or not query.measures))
    world, label = scene.world, scene.subject.label
    child, _ = scene.pick(world.descendants(scene.subject), lambda pair: 0.5 ** pair[1].depth)
    need(not world.is_link(child) and not any(test.by_line for test in query.filters))
    header = next((world.things[t] for t, lines in world.lines.items() if lines is child), None)
    need(header is not scene.subject)
    inner = scene.about(header or child)
    spots = {spot.field.sql: spot for spot in inner.spots(*ROLES)}
    need(all(test.spot and test.spot.field.sql in spots for test in query.filters))
    filters = tuple(replace(t, spot=t.spot and spots[t.spot.field.sql]) for t in query.filters)
    query = Query(filters=filters, subject=inner.subject)
    if scene.chance(0.25):
        return replace(
            query, columns=identity(inner)
        ), f"{scene.say('list', 'show')} their {inner.rows}"
    measure = scene.weighted({measures.count: 1, measures.revenue: 3})(inner)
    text = f"how many {inner.rows} do they have"
    if measure.kind == "revenue":
        is_buyer = lexicon.BUYER.search(scene.row)
        text = "how much did they spend" if is_buyer else f"what {measure.name} did they bring in"
    if label and scene.chance(0.4):
        each = measures.grouped_by(
            inner, scene.pick([s for s in spots.values() if s.field is label[0]])
        )
        query, text = replace(query, groups=(each,)), text.replace("they", "they each")
    return replace(query, measures=(measure,)), text


TURNING: dict[FollowUp, float] = {
    **{list_them: 6, count_them: 3, sum_them: 2},
    **{drill: 2.5, turn_to_children: 6},
}
