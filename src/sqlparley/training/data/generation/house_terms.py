"""Invents the words that a team has for its own things."""

from dataclasses import dataclass

from sqlparley.training.data.generation import filters, values
from sqlparley.training.data.generation.query import Filter, Measure, Query
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.things import Thing
from sqlparley.training.workplace import HouseTerm

# Nobody is likely to mean one of these in earnest, so a tuned model learns no false meaning.
COLOURS = ("amber", "teal", "indigo", "coral", "slate", "ivory", "olive", "ruby", "cobalt", "jade")
METRICS = ("book yield", "house take", "net load", "desk score", "run value", "base index")


@dataclass(frozen=True)
class Invented:
    term: HouseTerm
    subject: Thing
    query: Query
    """Has the term as its filter or its measure."""


def invent(scene: Scene) -> Invented:
    if scene.chance(0.25):
        spot, rate = scene.pick(scene.own("number")), scene.pick((0.07, 0.3, 0.65, 0.8, 1.2))
        name, sql = scene.pick(METRICS), f"sum({spot.field.sql}) * {rate}"
        term = HouseTerm(name, f"the total {scene.name(spot)} times {rate}", sql)
        return Invented(term, scene.subject, Query(measures=(Measure(sql, "statistic", name),)))
    test = scene.pick((filters.comparison, filters.related, values.either))(scene)
    scene.pick(scene.rows_of(f"select 1 from {scene.subject.sql} where {test.sql}"))
    colour, noun = scene.pick(COLOURS), scene.subject.nouns[0]
    term = HouseTerm(f"{colour} {noun}", f"a {noun} {test.phrase}", test.sql)
    used = Filter(test.sql, "other", "", test.spot, adjective=colour)
    return Invented(term, scene.subject, Query(filters=(used,)))
