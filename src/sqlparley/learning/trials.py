"""Labelled examples, and how the pipeline fares on one with a given bank."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlparley.agent.turn import Record
from sqlparley.answer import Candidate
from sqlparley.client import Database
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.rewriting import joined
from sqlparley.evaluation.datasets import Dialogue, Turn
from sqlparley.evaluation.scoring import Marker
from sqlparley.hints.bank import Hint
from sqlparley.hints.recall import Recall
from sqlparley.hints.syntax import Rule
from sqlparley.pipeline import Question

SAMPLES = 4


@dataclass(frozen=True)
class Trial:
    candidates: list[tuple[Candidate, bool]]
    """Each with whether it gave the right result."""
    rules: list[Rule]

    @property
    def passing(self) -> int:
        return sum(passes for _, passes in self.candidates)

    @property
    def wrong_sql(self) -> list[str]:
        return [c.sql for c, passes in self.candidates if c.ran and c.sql and not passes]


@dataclass(frozen=True)
class Exercise:
    """One turn, after the labelled turns before it."""

    database: Database
    marker: Marker
    turn: Turn
    earlier: Sequence[Turn]

    @property
    def question(self) -> str:
        """Self-contained."""
        return joined([turn.question for turn in self.earlier], self.turn.question)

    def attempt(self, hints: Mapping[str, Hint]) -> Trial:
        history = [
            PastTurn(turn.question, turn.sql, anchor=place - 1 if place else None, accepted=True)
            for place, turn in enumerate(self.earlier)
        ]
        core, record = self.database._core, Record(lambda _: None)
        asked = (self.turn.question, Recall(hints), self.turn.evidence, history)
        with core.lock:
            answer, _ = core.pipeline.answer(Question(*asked, SAMPLES, replays=False), record)
        marked = [(c, c.ran and self.marker.matches(self.turn, c.sql)) for c in answer.candidates]
        return Trial(marked, [rule for repair in record.repairs if (rule := repair.rule())])


def exercises(dialogue: Dialogue, database: Database, marker: Marker) -> Iterator[Exercise]:
    for place, turn in enumerate(dialogue.turns):
        yield Exercise(database, marker, turn, dialogue.turns[:place])
