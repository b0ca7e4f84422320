"""Opening questions that count or add up, in all or by group."""

from dataclasses import replace

from sqlparley.training.data.generation import measures
from sqlparley.training.data.generation.openings import (
    SIZES,
    Opening,
    grouped,
    is_buyer,
    lead_in,
    measured,
    superlative,
)
from sqlparley.training.data.generation.query import Query, Step
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.naming import many


def overall(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    rows, where, what = words.rows, words.where, words.of(measure)
    wordings = [f"{lead_in(scene)}{what}{where}"] * 2
    if measure.kind == "count":
        wordings += [
            f"how many {rows}{tail}{where}" for tail in ("", "", " are there", " do we have")
        ]
    elif measure.kind == "revenue" and what == measure.name:
        wordings += [f"how much {did}{where}" for did in ("did we make", "money came in")]
        wordings += [f"{what} {scene.say('all time', 'overall', 'to date')}"] * (not where)
    elif measure.kind == "units" and what.endswith(" sold"):
        goods = what.removesuffix(" sold").replace("quantity", "units")
        wordings += [f"how many {goods} did we sell{where}"] * 2
    elif what.startswith("number of"):
        wordings.append(f"how many {what.removeprefix('number of ')}{where}")
    return query, scene.pick(wordings)


def spent(scene: Scene, query: Query) -> Step:
    """What one buyer, who is named, spent or bought."""
    buyer = scene.pick([t for t in query.filters if t.kind == "value" and is_buyer(t)])
    where = "".join(f" {test.phrase}" for test in query.filters if test is not buyer)
    if scene.chance(0.3):
        text = f"how many {scene.rows} {scene.say('does', 'did')} {buyer.alone} have{where}"
        return replace(query, measures=(measures.count(scene),)), text
    text = scene.say(f"how much has {buyer.alone} spent", f"how much did {buyer.alone} spend")
    return replace(query, measures=(measures.revenue(scene),)), text + where


def breakdown(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    query, group = grouped(scene, query)
    what, where, by = words.of(measure), words.where, group.name
    if scene.chance(0.08):
        query, second = grouped(scene, query)
        by = f"{by} and {second.name}"
    if scene.chance(0.12) and (other := measures.draw_measure(scene)).kind != measure.kind:
        query, what = replace(query, measures=(measure, other)), f"{what} and {other.name}"
    per = scene.say("by", "by", "per", "per", "for each")
    wordings = [
        f"{lead_in(scene)}{what} {per} {by}{where}",
        f"{lead_in(scene)}{what}{where} {per} {by}",
    ]
    wordings.append(f"{what}{where}, {scene.say('by', 'broken down by', 'split by')} {by}")
    if measure.kind == "count" and len(query.measures) == 1:
        wordings += [f"how many {words.rows}{where} {scene.say('per', 'in each')} {by}"]
        wordings += [
            f"{words.rows}{where} per {by}",
            f"how many {words.rows}{where} does each {by} have",
        ]
    if group.kind == "thing" and len(query.groups) == 1:
        wordings.append(f"{scene.say('list', 'show')} {many(by)} with their {what}{where}")
        if measure.kind == "revenue" and is_buyer(group) and what == measure.name:
            wordings += [f"how much has each {by} spent{where}"] * 2
    if by in ("year", "month", "quarter"):
        wordings += [f"{by}ly {what}{where}"] * 2 + [f"{what}{where} {by} by {by}"]
    text = scene.pick(wordings)
    if group.kind != "time" and scene.chance(0.2):
        tail = scene.say("highest first", "biggest first", "ranked", "high to low")
        return replace(query, order="@ desc"), f"{text}, {tail}"
    return query, text


def ranking(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    query, group = grouped(scene, query)
    what, where, things, size = words.of(measure), words.where, many(group.name), scene.pick(SIZES)
    is_bare, is_top = what == measure.name, scene.chance(0.85)
    lead = scene.pick(("", "", "", "show the ", "what are the ", "list our ", "give me the "))
    wordings = [f"{lead}{'top' if is_top else 'bottom'} {size} {things} by {what}{where}"] * 3
    for start, verb in (("which", "have"), ("the", "with")):
        most = superlative(scene, measure, words, is_top, verb)
        wordings.append(f"{start} {size} {things} {most}{where}")
    if is_top and is_bare and measure.kind == "units":
        wordings += [f"{scene.say('top ', 'our ', 'the ')}{size} best selling {things}{where}"] * 3
    if is_top and is_bare and measure.kind == "revenue":
        wordings += [f"{lead}top {size} {things}{where}", f"our {size} biggest {things}{where}"]
        if is_buyer(group):
            wordings += [f"top {size} spenders{where}", f"top {size} {things} by spend{where}"]
            wordings.append(f"who are our {size} best {things}{where}")
    return replace(query, order="@ desc" if is_top else "@", limit=size), scene.pick(wordings)


def winner(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    query, group = grouped(scene, query)
    is_top, thing = scene.chance(0.85), group.name
    wordings = [
        f"which {thing} {superlative(scene, measure, words, is_top, v)}" for v in ("has", "had")
    ]
    wordings.append(f"{thing} {superlative(scene, measure, words, is_top, 'with')}")
    if is_top and words.of(measure) == measure.name:
        if measure.kind == "revenue" and is_buyer(group):
            wordings += ["who spent the most", f"who's our best {thing}", "biggest spender"]
        elif measure.kind == "revenue":
            earns = scene.say("makes the most money", "brings in the most", "earned us the most")
            wordings += [f"which {thing} {earns}"] * 2 + [f"best {thing} by {measure.name}"]
        elif measure.kind == "units":
            wordings += [f"best selling {thing}", f"which {thing} sold the most units"]
            wordings.append(f"most popular {thing}")
    query = replace(query, order="@ desc" if is_top else "@", limit=1)
    return query, scene.pick(wordings) + words.where


TOTALS: dict[Opening, float] = {overall: 9, spent: 6, breakdown: 10, ranking: 8, winner: 6}
