"""Strings questions together, and keeps those whose queries run and find something."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from random import Random
from typing import TypeVar

from sqlparley.database.engine import Engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import UsageError
from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.analyses import ANALYSES
from sqlparley.training.data.generation.filters import draw_filter
from sqlparley.training.data.generation.follow_ups import FOLLOW_UPS
from sqlparley.training.data.generation.house_terms import Invented, invent
from sqlparley.training.data.generation.lists import LISTS, extremes, listing
from sqlparley.training.data.generation.query import Query, Step
from sqlparley.training.data.generation.scene import Scene
from sqlparley.training.data.generation.things import Thing
from sqlparley.training.data.generation.totals import TOTALS, breakdown, overall, ranking, winner
from sqlparley.training.data.generation.trials import NoFitError
from sqlparley.training.data.generation.world import World
from sqlparley.training.data.naming import many
from sqlparley.training.data.sources import GoldTurn, Source, Talk

T = TypeVar("T")
TRIES = 40
FRUITLESS_TALKS = 30  # in a row; then the database has no more to give
TERMS = 10
WITH_A_TERM = 0.06
LENGTHS = (1, 2, 2, 3, 3, 3, 4, 4, 5)
FILTERS = (0, 0, 0, 1, 1, 1, 1, 2)
BEFORE = ("ok ", "quick one: ", "hey, ", "hmm ")
AFTER = (" please", " pls", ", thanks")


def generate(name: str, engine: Engine, turns: int, seed: int = 0) -> Source:
    """At least `turns` turns, unless the database is too small to have so many."""
    author = _Author(World(Snapshot(engine)), Random(f"{seed} {name}"))
    talks: list[Talk] = []
    fruitless = 0
    while turns > 0 and fruitless < FRUITLESS_TALKS:
        talk = author.talk()
        talks += [talk] if talk else []
        turns, fruitless = turns - len(talk), 0 if talk else fruitless + 1
    if not talks:
        raise UsageError(f"No question could be generated about {name}. Does it have any rows?")
    return Source(name, "generated", engine, talks, [each.term for each in author.terms])


class _Author:
    def __init__(self, world: World, random: Random) -> None:
        self._world, self._random = world, random
        self._subjects = {thing.table: self._interest(thing) for thing in world.things.values()}
        self._asked: set[tuple[str, str]] = set()
        # A term's SQL is never translated, and ours is SQLite's.
        count = TERMS if world.catalog.dialect == "sqlite" else 0
        invented = filter(None, (_attempt(lambda: invent(self._scene())) for _ in range(count)))
        self.terms: list[Invented] = list({each.term.name: each for each in invented}.values())

    def talk(self) -> Talk:
        term = None
        if self.terms and self._random.random() < WITH_A_TERM:
            term = self._random.choice(self.terms)
        if not (opened := _attempt(partial(self._opening, term))):
            return ()
        scene, query, turn = opened
        turns = [turn]
        for _ in range(0 if query.source else self._random.choice(LENGTHS) - 1):
            if not (step := _attempt(partial(self._follow_up, scene, query, turns))):
                break
            query, turn = step
            if query.subject:
                scene, query = scene.about(query.subject), replace(query, subject=None)
            turns.append(turn)
        return tuple(turns)

    def _interest(self, thing: Thing) -> float:
        world = self._world
        if world.is_link(thing):
            return 0
        if any(thing is lines for lines in world.lines.values()):
            return 0.3
        facts = min(len(thing.having("number", "date")), 3) + min(len(thing.having("category")), 3)
        weight = 1 + facts + len(world.ancestors(thing.table)) + len(world.children(thing)) / 2
        return weight * (4 if thing.table in world.lines else 1)

    def _scene(self, subject: Thing | None = None) -> Scene:
        if not any(self._subjects.values()):
            raise NoFitError
        [table] = self._random.choices(list(self._subjects), list(self._subjects.values()))
        return Scene(self._world, subject or self._world.things[table], self._random)

    def _opening(self, term: Invented | None) -> tuple[Scene, Query, GoldTurn]:
        scene = self._scene(term.subject if term else None)
        shapes = TOTALS | ANALYSES | LISTS
        if term:
            shapes = {overall: 3, breakdown: 3, ranking: 2, winner: 1}
            shapes |= {} if term.query.measures else {listing: 2, extremes: 1}
            scene.row, scene.rows = scene.subject.nouns[0], many(scene.subject.nouns[0])
        shape, count = scene.weighted(shapes), scene.pick(FILTERS[:5] if term else FILTERS)

        def draw() -> tuple[Query, GoldTurn]:
            query = term.query if term else Query()
            for _ in range(count):
                query = query.where(draw_filter(scene, query))
            return self._checked(scene, shape(scene, query), "", term.term.name if term else "")

        # The shape is kept for a few draws, or else the easy ones would crowd out the rest.
        if not (drawn := _attempt(draw, tries=8)):
            raise NoFitError
        return scene, *drawn

    def _follow_up(
        self, scene: Scene, query: Query, turns: list[GoldTurn]
    ) -> tuple[Query, GoldTurn]:
        change = scene.weighted(FOLLOW_UPS)

        def draw() -> tuple[Query, GoldTurn]:
            return self._checked(scene, change(scene, query), turns[-1].question, turns[0].term)

        drawn = _attempt(draw, tries=4)
        if not drawn or any(drawn[1].sql == turn.sql for turn in turns):
            raise NoFitError
        return drawn

    def _checked(self, scene: Scene, step: Step, before: str, term: str) -> tuple[Query, GoldTurn]:
        query, text = step
        if (before, text) in self._asked:
            raise NoFitError
        trial = self._world.trials.run(
            query.sql(scene.about(query.subject) if query.subject else scene)
        )
        may_be_empty = any(test.may_find_nothing for test in query.filters)
        is_idle = query.groups and not query.limit and not query.frame and len(trial.rows) < 2
        if (trial.is_blank or is_idle) and not (may_be_empty and scene.chance(0.3)):
            raise NoFitError
        self._asked.add((before, text))
        written = trial.written if trial.written != trial.sql else None
        return query, GoldTurn(_hurried(scene, text), trial.sql, term=term, written=written)


def _attempt(draw: Callable[[], T], tries: int = TRIES) -> T | None:
    for _ in range(tries):
        with suppress(NoFitError):
            return draw()
    return None


def _hurried(scene: Scene, text: str) -> str:
    for word, short in lexicon.HURRIED.items():
        if scene.chance(0.12):
            text = re.sub(rf"(?<![\w']){word}(?![\w'])", scene.pick(short), text)
    if scene.chance(0.03):
        return scene.pick(BEFORE) + text
    return text + scene.pick(AFTER) if scene.chance(0.03) and text[-1] != "?" else text
