"""Opening questions that compare groups with a bound, with the whole, or with each other."""

from dataclasses import replace

from sqlparley.training.data.generation import measures
from sqlparley.training.data.generation.filters import COMPARISONS, draw_filter, round_number
from sqlparley.training.data.generation.openings import (
    Opening,
    grouped,
    is_buyer,
    measured,
    superlative,
)
from sqlparley.training.data.generation.periods import years
from sqlparley.training.data.generation.query import Dimension, Filter, Measure, Query, Step
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.totals import breakdown
from sqlparley.training.data.generation.trials import NoFitError
from sqlparley.training.data.generation.values import either
from sqlparley.training.data.naming import many


def threshold(scene: Scene, query: Query) -> tuple[Query, str]:
    """The query with a bound on its groups, and the bound in words."""
    place = sum(len(group.shown) for group in query.groups)
    number = round_number(scene, [row[place] for row in scene.rows_of(query.sql(scene))])
    sign, word = scene.pick(COMPARISONS[:6])
    said = scene.say(f"at least {number}", f"{number}+", f"{number} or more")
    return replace(query, having=f"@ {sign} {number}"), said if sign == ">=" else f"{word} {number}"


def over_a_threshold(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    query, group = grouped(scene, query)
    query, bound = threshold(scene, query)
    what = f"{bound} {words.rows}" if measure.kind == "count" else f"{words.of(measure)} {bound}"
    things = many(group.name)
    if scene.chance(0.2):
        return replace(query, frame="count"), f"how many {things} have {what}{words.where}"
    wordings = [f"which {things} have {what}", f"{things} with {what}"]
    if measure.kind == "revenue" and is_buyer(group) and words.of(measure) == measure.name:
        wordings += [f"{things} who spent {bound}", f"who has spent {bound} in total"]
    return query, scene.pick(wordings) + words.where


def share(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    query, part = as_share(scene, query)
    word = scene.say("percent", "percentage", "share", "%")
    if measure.kind == "count":
        return (
            query,
            f"what {word} of {words.rows}{words.where} are {part.adjective or part.phrase}",
        )
    comes = (
        f"{scene.say('comes from', 'is')} {part.alone}"
        if part.kind == "value"
        else f"is from {scene.rows} {part.phrase}"
    )
    return query, f"what {word} of {words.of(measure)}{words.where} {comes}"


def as_share(scene: Scene, query: Query, part: Filter | None = None) -> tuple[Query, Filter]:
    """The share of the first measure that meets a condition, in percent."""
    part, measure = part or draw_filter(scene, query), query.measures[0]

    def percent(whole: str) -> str:
        if whole != "count(*)" and not whole.startswith("sum("):
            return ""
        each = "1" if whole == "count(*)" else whole[4:-1]
        return f"100.0 * sum(case when {part.sql} then {each} else 0 end) / {whole}"

    sql, by_line = "" if part.by_line else percent(measure.sql), percent(measure.by_line)
    is_linked = part.spot and part.spot.place.depth and not part.spot.place.pointer
    if not measure.adds_up or measure.unit or is_linked or not (sql or by_line):
        raise NoFitError
    return replace(
        query, measures=(Measure(sql, "statistic", "share", by_line, about=part.spot),)
    ), part


def comparing(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    joint = scene.say("vs", "vs", "versus", "and")
    if scene.chance(0.4):
        spot = scene.pick(scene.dates())
        year, key = scene.pick(years(spot)[:-1]), f"strftime('%Y', {spot.field.sql})"
        said, group = f"{year} {joint} {year + 1}", Dimension((key,), key, "time", "year", spot)
        test = Filter(f"{key} in ('{year}', '{year + 1}')", "other", said, spot)
    else:
        test = either(scene, joint)
        assert test.spot
        said, group = test.alone, measures.grouped_by(scene, test.spot)
    if any(other.spot == test.spot for other in query.filters):
        raise NoFitError
    what = words.of(measure) + words.where
    text = scene.say(f"compare {what} for {said}", f"{what}, {said}" if joint != "and" else "")
    return replace(query.where(replace(test, kind="other")), groups=(group,)), text


def average_per_group(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    query, group = grouped(scene, query)
    # "Average sales per category" is read as a breakdown.
    if not measure.adds_up or not (
        measure.kind == "count" or group.kind == "time" or is_buyer(group)
    ):
        raise NoFitError
    text = f"average {words.of(measure).removeprefix('total ')} per {group.name}{words.where}"
    if measure.kind == "count" and scene.chance(0.5):
        text = f"how many {words.rows}{words.where} does a {group.name} have on average"
    elif measure.kind == "revenue" and is_buyer(group) and words.rows == scene.rows:
        text = f"how much does the average {group.name} spend{words.where}"
    return replace(query, frame="average"), text


def best_of_each(scene: Scene, query: Query) -> Step:
    query, measure, words = measured(scene, query)
    query, outer = grouped(scene, query)
    query, inner = grouped(scene, query)
    each = f"{scene.say('in each', 'for each', 'per')} {outer.name}"
    best = scene.say(
        f"top {inner.name} by {words.of(measure)}",
        f"{inner.name} {superlative(scene, measure, words, True, 'with')}",
    )
    return replace(query, frame="best of each"), f"{best} {each}{words.where}"


def with_a_window(scene: Scene, query: Query) -> tuple[Query, str]:
    """The query with one more column that looks at the other groups, and the words for it."""
    if len(query.groups) != 1 or not query.is_plain or query.limit or query.having:
        raise NoFitError
    measure, [group] = query.measures[0], query.groups
    share = scene.say("share of the total", "percentage of total", "% of total")
    windows = {("100.0 * @ / sum(@) over ()", share): 1.0 if measure.adds_up else 0}
    if group.kind == "time":
        in_order, unit = f"over (order by {group.key})", group.name.split()[-1]
        change = scene.say(f"change from the previous {unit}", f"{unit} over {unit} change")
        windows |= {
            (f"sum(@) {in_order}", scene.say("running total", "cumulative total")): 2
            * measure.adds_up,
            (f"@ - lag(@) {in_order}", change): 2,
            (
                f"100.0 * (@ - lag(@) {in_order}) / lag(@) {in_order}",
                f"{unit} on {unit} growth in %",
            ): 1,
        }
    template, name = scene.weighted(windows)
    derived = replace(measure.mapped(template), kind="derived", name=name)
    return replace(query, measures=(*query.measures, derived)), name


def windowed(scene: Scene, query: Query) -> Step:
    query, text = breakdown(scene, query)
    query, name = with_a_window(scene, query)
    return query, f"{text} with {scene.pick(('', 'the '))}{name}"


ANALYSES: dict[Opening, float] = {
    **{over_a_threshold: 2.5, share: 3, comparing: 1.5},
    **{average_per_group: 1.2, best_of_each: 1.2, windowed: 2},
}
