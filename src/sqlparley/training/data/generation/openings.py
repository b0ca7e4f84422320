"""What opening questions share."""

from collections.abc import Callable
from dataclasses import replace

from sqlparley.training.data.generation import lexicon, measures
from sqlparley.training.data.generation.query import Dimension, Filter, Measure, Query, Step
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.trials import NoFitError

Opening = Callable[[Scene, Query], Step]
"""Given a query that has only its filters, and perhaps its measure."""

SIZES = (3, 3, 5, 5, 5, 5, 10, 10, 10, 4, 7, 15, 20)


class Wording:
    """The words for a query's rows and filters: "shipped orders", " in 2024"."""

    def __init__(self, scene: Scene, query: Query) -> None:
        self._scene, tests = scene, list(query.filters)
        first = next((test for test in tests if test.adjective), None)
        self._before = ""
        if first and (scene.chance(0.5) or not first.phrase):
            self._before = f"{first.adjective} "
            tests.remove(first)
        after = "".join(f" {test.phrase}" for test in tests if test.needs_its_noun)
        self.row, self.rows = (f"{self._before}{noun}{after}" for noun in (scene.row, scene.rows))
        self.where = "".join(f" {test.phrase}" for test in tests if not test.needs_its_noun)
        self._needs_rows = bool(after or (self._before and first and first.needs_its_noun))

    def of(self, measure: Measure) -> str:
        scene, is_bare = self._scene, self.rows == self._scene.rows
        if measure.kind == "count":
            return measure.name if is_bare else f"number of {self.rows}"
        if measure.kind in ("revenue", "units") and self._needs_rows:
            return f"{measure.name} from {self.rows}"
        if measure.kind in ("revenue", "units"):
            return measure.name if is_bare else self._before + measure.name.removeprefix("total ")
        if is_bare and (scene.row in measure.name or (measure.spot and scene.chance(0.3))):
            return measure.name
        name, sign, unit = measure.name.partition(" in ")
        return f"{name} {scene.say('of', 'for')} {self.rows}{sign}{unit}"


def measured(scene: Scene, query: Query) -> tuple[Query, Measure, Wording]:
    measure = query.measures[0] if query.measures else measures.draw_measure(scene)
    return replace(query, measures=(measure,)), measure, Wording(scene, query)


def grouped(scene: Scene, query: Query) -> tuple[Query, Dimension]:
    group = measures.draw_dimension(scene, query)
    return replace(query, groups=(*query.groups, group)), group


def lead_in(scene: Scene) -> str:
    leads = ("show ", "show me ", "give me ", "what's the ", "what's our ", "I need the ")
    return scene.pick(leads) if scene.chance(0.4) else ""


def superlative(scene: Scene, measure: Measure, words: Wording, is_top: bool, verb: str) -> str:
    if measure.sql.startswith(("max(", "min(")):
        raise NoFitError  # nobody asks for the highest lowest price
    if measure.kind == "count":
        return f"{verb} the {'most' if is_top else scene.say('fewest', 'least')} {words.rows}"
    most = scene.say("highest", "most" if measure.adds_up else "") if is_top else "lowest"
    return f"{verb} the {most} {words.of(measure)}"


def is_buyer(part: Filter | Dimension) -> bool:
    spot = part.spot
    return bool(spot and spot.field.role == "label" and lexicon.BUYER.search(spot.place.nouns[0]))
