"""Opening questions that ask for rows."""

from dataclasses import replace

from sqlparley.sql.spelling import quote
from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.openings import SIZES, Opening, Wording
from sqlparley.training.data.generation.query import Filter, Measure, Query, Step
from sqlparley.training.data.generation.scene import Scene, Spot
from sqlparley.training.data.generation.trials import NoFitError
from sqlparley.training.data.generation.values import value
from sqlparley.training.data.naming import many, spoken

LONG_LIST = 50


def identity(scene: Scene) -> tuple[str, ...]:
    """The columns that say which row is meant."""
    thing = scene.subject
    total = thing.number(lexicon.TOTAL) or next(iter(thing.having("category")), None)
    telling = filter(None, [thing.key, *thing.having("date")[:1], total])
    if not (columns := tuple(field.sql for field in thing.label or telling)):
        raise NoFitError
    return columns


def fact(scene: Scene, shown: tuple[str, ...]) -> tuple[tuple[str, ...], str]:
    """Columns that are not yet shown, and their name."""

    def interest(spot: Spot) -> float:
        if (
            spot.place.by_line
            or spot.field.sql in shown
            or (spot.place.depth and not spot.place.pointer)
        ):
            return 0
        if spot.field.role == "label":
            return 2 * 0.8**spot.place.depth * bool(spot.place.depth) / len(spot.place.thing.label)
        return scene.interest(spot) * (3 if "mail" in spot.field.words else 1)

    spot = scene.pick(scene.spots("label", "category", "number", "date", "detail"), interest)
    if spot.field.role == "label":
        return tuple(field.sql for field in spot.place.thing.label), scene.name(spot)
    if spot.field.role == "number" and spot.field.scale.units and scene.chance(0.6):
        unit, size = scene.pick(spot.field.scale.units)
        return (f"{spot.field.sql} / {size}.0",), f"{scene.name(spot)} in {unit}"
    return (spot.field.sql,), scene.name(spot)


def listing(scene: Scene, query: Query) -> Step:
    words, columns = Wording(scene, query), identity(scene)
    rows, where = words.rows, words.where
    if not query.filters and len(scene.rows_of(f"select 1 from {scene.subject.sql}")) > LONG_LIST:
        raise NoFitError
    text = scene.say(
        *(f"list {rows}{where}", f"list all {rows}{where}", f"show me the {rows}{where}"),
        *(f"{rows}{where}" if query.filters else "", f"which {rows} do we have{where}"),
        f"which {rows} are{where}" if where.startswith((" in ", " from ", " on ", " by ")) else "",
        f"who are our {rows}{where}"
        if scene.subject.is_person
        else f"what {rows} are there{where}",
        f"any {rows}{where}" if query.filters else "",
    )
    if scene.chance(0.35):
        more, name = fact(scene, columns)
        if scene.chance(0.3):
            second, other = fact(scene, columns + more)
            more, name = more + second, f"{name} and {other}"
        columns += more
        text = scene.say(f"{text}, with {name}", f"{text} and their {name}")
    return replace(query, columns=columns), text


def extremes(scene: Scene, query: Query) -> Step:
    spot, words = scene.pick(scene.own("number", "date")), Wording(scene, query)
    field, name, is_top = spot.field, scene.name(spot), scene.chance(0.75)
    size, plain = scene.pick((1, scene.pick(SIZES))), "highest" if is_top else "lowest"
    adjective = field.scale.most if is_top else field.scale.least
    if field.role == "date":
        plain = "latest" if is_top else "earliest"
        if lexicon.BIRTH.search(field.words):
            adjective = "youngest" if is_top else "oldest"
        elif sum(not lexicon.BIRTH.search(s.field.words) for s in scene.own("date")) == 1:
            adjective = scene.say("latest", "most recent", "newest") if is_top else "first"
    rows, where = (words.row if size == 1 else words.rows), words.where
    count = "" if size == 1 else f"{size} "
    text = scene.say(
        f"the {count}{rows}{where} with the {plain} {name}",
        f"which {rows}{where} has the {plain} {name}" if size == 1 else "",
        f"top {count}{rows}{where} by {name}" if is_top and size > 1 else "",
        *[adjective and f"{scene.pick(('', 'the ', 'show the '))}{count}{adjective} {rows}{where}"]
        * 4,
        adjective and f"what's the {adjective} {rows}{where}" if size == 1 else "",
    )
    columns = tuple(dict.fromkeys((*identity(scene), field.sql)))
    return replace(query, columns=columns, order=field.sql + " desc" * is_top, limit=size), text


def _named(scene: Scene) -> Filter:
    thing = scene.subject
    if thing.label:
        return value(scene, Spot(thing.label[0], scene.reach[0]))
    if not thing.key or thing.key.sample.kind != "int":
        raise NoFitError
    (number,) = scene.pick(scene.rows_of(f"select {thing.key.sql} from {thing.sql} order by 1"))
    said = f"{scene.row} {number}"
    return Filter(f"{thing.key.sql} = {number}", "other", f"of {said}", None, said)


def lookup(scene: Scene, query: Query) -> Step:
    test, (columns, name) = _named(scene), fact(scene, ())
    who = test.alone
    if test.spot and not scene.subject.is_person:
        who = scene.pick(("", f"the {scene.row} ")) + who.removeprefix(f"{test.spot.field.words} ")
    text = scene.say(
        *(f"what's the {name} of {who}", f"{name} for {who}"),
        *[f"what's {who}'s {name}" if scene.subject.is_person else f"what {name} is {who}"] * 2,
    )
    return Query(columns, filters=(test,), is_one_row=True), text


def kinds_of(scene: Scene, query: Query) -> Step:
    spot, words = (
        scene.pick(scene.spots("category", "label"), scene.interest),
        Wording(scene, query),
    )
    is_label = spot.field.role == "label"
    if (is_label and not (spot.place.depth and query.filters)) or any(
        test.spot == spot for test in query.filters
    ):
        raise NoFitError
    fields, names = spot.place.thing.label if is_label else [spot.field], many(scene.name(spot))
    sql = f"distinct {', '.join(field.sql for field in fields)}"
    text = scene.say(
        f"which {names} do we have {words.rows}{words.where} {scene.say('in', 'for')}",
        f"list the {scene.say('different', 'distinct')} {names} of {words.rows}{words.where}",
        f"what {names} appear in {words.rows}{words.where}",
    )
    measure = Measure("" if spot.place.by_line else sql, "derived", names, sql)
    return replace(query, measures=(measure,)), text


def first_or_last(scene: Scene, query: Query) -> Step:
    spot, words = scene.pick(scene.dates()), Wording(scene, query)
    function, word = scene.pick((("max", "last"), ("max", "most recent"), ("min", "first")))
    text = f"{scene.say('when was', 'date of')} the {word} {words.row}{words.where}"
    if len(scene.dates()) > 1 or scene.subject.is_person:
        word = "latest" if function == "max" else "earliest"
        text = f"{word} {scene.name(spot)} of {words.rows}{words.where}"
    sql = f"{function}({spot.field.sql})"
    return replace(query, measures=(Measure(sql, "statistic", f"{word} date", sql),)), text


def hierarchy(scene: Scene, query: Query) -> Step:
    """A table that points to itself."""
    thing = scene.subject
    key = scene.pick([k for k in scene.world.catalog.keys_of(thing.table) if k.child == k.parent])
    up, own = quote(key.child_columns[0]), quote(key.parent_columns[0])
    role = spoken(key.child_columns[0]).removesuffix(" id")
    is_manager = bool(lexicon.MANAGER.search(role))
    role, test = scene.say("manager", "boss") if is_manager else role, _named(scene)
    if scene.chance(0.25):
        names = [f"{t}.{quote(field.column)}" for t in ("t1", "t2") for field in thing.label]
        join = f"{thing.sql} as t1 left join {thing.sql} as t2 on t1.{up} = t2.{own}"
        text = scene.say(f"each {scene.row} and their {role}", "who reports to whom" * is_manager)
        return Query(tuple(names), source=join), text
    if scene.chance(0.5):
        mine, theirs = up, own
        phrase = f"who report to {test.alone}" if is_manager else f"whose {role} is {test.alone}"
        text = scene.say(f"{scene.rows} {phrase}", f"who reports to {test.alone}" * is_manager)
    else:
        mine, theirs = own, up
        text = scene.say(
            f"who is {test.alone}'s {role}", f"who does {test.alone} report to" * is_manager
        )
    table = thing.sql
    sql = f"{table}.{mine} in (select {table}.{theirs} from {table} where {test.sql})"
    return Query(
        identity(scene), filters=(Filter(sql, "other", text),), is_one_row=mine == own
    ), text


LISTS: dict[Opening, float] = {
    **{listing: 7, extremes: 4.5, lookup: 2.5, kinds_of: 1.5, first_or_last: 1, hierarchy: 3},
}
