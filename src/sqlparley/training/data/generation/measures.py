"""Draws what is counted or added up, and what it is grouped by."""

from dataclasses import replace

from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.query import Dimension, Measure, Query
from sqlparley.training.data.generation.scene import Scene, Spot
from sqlparley.training.data.generation.trials import NoFitError
from sqlparley.training.data.naming import many

STATISTICS = {
    **{("avg", "average"): 5, ("avg", "mean"): 0.5, ("sum", "total"): 4},
    **{("max", "highest"): 0.7, ("max", "max"): 0.7, ("min", "lowest"): 0.5, ("min", "min"): 0.3},
}
QUARTER = "strftime('%Y', @) || '-Q' || ((strftime('%m', @) + 2) / 3)"
TIME_UNITS = {
    **{("year", "strftime('%Y', @)"): 6, ("month", "strftime('%Y-%m', @)"): 5},
    **{("quarter", QUARTER): 1, ("day", "date(@)"): 0.4, ("weekday", "strftime('%w', @)"): 0.4},
}


def draw_measure(scene: Scene) -> Measure:
    kinds = {count: 4, revenue: 9, units: 2.5, statistic: 3, distinct_count: 0.8, time_span: 0.5}
    return scene.weighted(kinds)(scene)


def count(scene: Scene) -> Measure:
    name = scene.say(*[f"number of {scene.rows}"] * 2, f"{scene.row} count")
    key = scene.subject.key
    return Measure("count(*)", "count", name, f"count(distinct {key.sql})" if key else "")


def revenue(scene: Scene) -> Measure:
    lines, total = scene.lines or scene.subject, scene.subject.number(lexicon.TOTAL)
    price, quantity = lines.number(lexicon.PRICE), lines.number(lexicon.QUANTITY)
    by_line = f"sum({price.sql} * {quantity.sql})" if price and quantity else ""
    is_sale = by_line or any(lexicon.BUYER.search(place.nouns[0]) for place in scene.reach[1:])
    if not (is_sale and (total or by_line)):
        raise NoFitError
    sql = f"sum({total.sql})" if total else "" if scene.lines else by_line
    name = scene.say("revenue", "revenue", "sales", "sales", "total revenue", "total sales")
    return Measure(sql, "revenue", name, by_line)


def units(scene: Scene) -> Measure:
    lines = scene.lines or scene.subject
    if not (lines.number(lexicon.PRICE) and (quantity := lines.number(lexicon.QUANTITY))):
        raise NoFitError
    goods = [p for p in scene.reach if p.by_line and p.depth == 2]
    sold = f"{many(scene.noun(goods[0]))} sold" if goods else ""
    name, sql = (
        scene.say("units sold", "units", "quantity sold", sold, sold),
        f"sum({quantity.sql})",
    )
    return Measure("" if scene.lines else sql, "units", name, sql)


def statistic(scene: Scene, spot: Spot | None = None) -> Measure:
    spot = spot or scene.pick(scene.own("number"))
    (function, word), name = scene.weighted(STATISTICS), scene.name(spot)
    is_total = lexicon.TOTAL.search(spot.field.words)
    if function == "sum" and (lexicon.NOT_ADDED_UP.search(spot.field.words) or name == "total"):
        raise NoFitError
    if is_total and function != "sum":
        name = f"{scene.row} {scene.say(name, 'value', 'size', 'amount')}"
    sql = f"{function}({spot.field.sql})"
    measure = Measure(sql, "sum" if function == "sum" else "statistic", f"{word} {name}", spot=spot)
    if spot.field.scale.units and scene.chance(0.75):
        measure = in_units(scene, measure)
        return replace(measure, name=f"{measure.name} in {measure.unit}")
    return measure


def in_units(scene: Scene, measure: Measure) -> Measure:
    if not measure.spot or measure.unit:
        raise NoFitError
    unit, size = scene.pick(measure.spot.field.scale.units)
    return replace(measure.mapped(f"@ / {size}.0"), unit=unit)


def distinct_count(scene: Scene) -> Measure:
    places = [place for place in scene.reach if place.pointer]
    if places and scene.chance(0.6):
        place = scene.pick(places, lambda place: 0.6**place.depth)
        sql, name = place.pointer, scene.noun(place)
        spot = Spot((place.thing.label or place.thing.fields)[0], place)
    else:
        spot = scene.spot("category")
        sql, name, place = spot.field.sql, scene.name(spot), spot.place
    sql, word = f"count(distinct {sql})", scene.say("different", "distinct", "unique")
    name = f"number of {word} {many(name)}"
    return Measure("" if place.by_line else sql, "statistic", name, sql, about=spot)


def time_span(scene: Scene) -> Measure:
    """An age, or the days between two dates."""
    dates = scene.own("date")
    start = scene.pick(dates)
    if lexicon.BIRTH.search(start.field.words):
        years = f"(julianday('now') - julianday({start.field.sql})) / 365.25"
        return Measure(f"avg({years})", "statistic", "average age")
    end = scene.pick(dates[dates.index(start) + 1 :])
    days = f"julianday({end.field.sql}) - julianday({start.field.sql})"
    name = f"average days from {scene.name(start)} to {scene.name(end)}"
    return Measure(f"avg({days})", "statistic", name)


def draw_dimension(scene: Scene, query: Query) -> Dimension:
    dimension = scene.weighted({in_time: 3, by_thing: 5, by_category: 3})(scene)
    fixed = [t.spot for t in query.filters if t.kind == "value" or t.spot is None]
    fixed += [*query.taken, *(group.spot for group in query.groups)]
    if any(spot and spot.field is dimension.spot.field for spot in fixed):
        raise NoFitError
    is_one_year = any(test.kind == "period" and test.alone[-4:].isdigit() for test in query.filters)
    if dimension.name == "year" and is_one_year:
        raise NoFitError
    return dimension


def in_time(scene: Scene) -> Dimension:
    spot, (unit, template) = scene.pick(scene.dates()), scene.weighted(TIME_UNITS)
    sql = template.replace("@", spot.field.sql)
    if len(scene.dates()) > 1:
        unit = f"{spot.field.words.split()[0]} {unit}"
    return Dimension((sql,), sql, "time", unit, spot)


def by_thing(scene: Scene) -> Dimension:
    places = [place for place in scene.reach[1:] if place.thing.label]
    place = scene.pick(places, lambda place: 0.9**place.depth)
    return grouped_by(scene, Spot(place.thing.label[0], place))


def by_category(scene: Scene) -> Dimension:
    return grouped_by(scene, scene.spot("category"))


def grouped_by(scene: Scene, spot: Spot) -> Dimension:
    if spot.field.role != "label":
        return Dimension((spot.field.sql,), spot.field.sql, "category", scene.name(spot), spot)
    thing = spot.place.thing
    shown = tuple(field.sql for field in thing.label)
    key = thing.key.sql if thing.key else ", ".join(shown)
    return Dimension(shown, key, "thing", scene.name(spot), spot)
