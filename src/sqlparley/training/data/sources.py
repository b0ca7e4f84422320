"""Where questions and their right queries come from."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sqlparley.database.engine import Engine
from sqlparley.database.opening import open_engine
from sqlparley.dialogue import threads
from sqlparley.evaluation.datasets import Turn
from sqlparley.hints.bank import Hint
from sqlparley.store.location import store_may_exist
from sqlparley.training.input_files import read_inputs
from sqlparley.training.workplace import HouseTerm, read_terms

Kind = Literal["workplace", "dialogues", "generated", "accepted"]


@dataclass(frozen=True)
class GoldTurn:
    question: str
    sql: str | None
    """In the engine's dialect. None if the right reply is to decline."""
    evidence: str = ""
    term: str = ""
    """A house term without which it cannot be answered."""
    written: str | None = None
    """The query in SQLite's dialect, if `sql` is a translation."""
    is_vouched_for: bool = True
    """If not, it is only shown as what came before."""


Talk = tuple[GoldTurn, ...]


@dataclass(frozen=True)
class Source:
    """One database, and conversations about it."""

    name: str
    kind: Kind
    engine: Engine
    talks: Sequence[Talk]
    terms: Sequence[HouseTerm] = ()
    hints: Mapping[str, Hint] = field(default_factory=dict)

    def cases(self) -> list[Talk]:
        """Each turn to learn from, after the turns that led to it."""
        return [t[: n + 1] for t in self.talks for n in range(len(t)) if t[n].is_vouched_for]


def read_files(paths: Sequence[Path], databases: Path | None, scratch: Path) -> Iterator[Source]:
    """The databases of workplace files are made in `scratch`."""
    for database, dialogues, workplace in read_inputs(paths, databases, scratch):
        name, engine = dialogues[0].db_id, open_engine(database)
        if workplace:
            talks = [tuple(map(_with_its_term, dialogue.turns)) for dialogue in dialogues]
            yield Source(name, "workplace", engine, talks, read_terms(workplace))
        else:
            talks = [tuple(map(_with_its_evidence, dialogue.turns)) for dialogue in dialogues]
            yield Source(name, "dialogues", engine, talks)


def read_accepted(name: str, engine: Engine, user: str | None) -> Source:
    """The turns that a user accepted or corrected, and the questions that were taught."""
    from sqlparley.store.conversations import Conversations
    from sqlparley.store.hints import HintStore

    if not store_may_exist():
        return Source(name, "accepted", engine, ())
    talks = [
        tuple(
            GoldTurn(turn.question, turn.sql, written=turn.written, is_vouched_for=place == last)
            for place in threads.thread(history, last)
            if (turn := history[place]).is_sound
        )
        for history in Conversations(engine.identity, user).with_accepted_turns()
        for last in range(len(history))
        if history[last].accepted and history[last].sql
    ]
    hints = HintStore(engine.identity, user).visible()
    known = {talk[-1].sql for talk in talks}
    talks += [(turn,) for turn in dict.fromkeys(_taught(hints)) if turn.sql not in known]
    return Source(name, "accepted", engine, talks, hints=hints)


def _taught(hints: Mapping[str, Hint]) -> Iterator[GoldTurn]:
    for hint in hints.values():
        if best := hint.in_use():
            if hint.kind == "question" and best.sql:
                yield GoldTurn(hint.trigger, best.sql)
            elif hint.kind == "term":
                yield from (GoldTurn(example.question, example.sql) for example in best.examples)


def _with_its_term(turn: Turn) -> GoldTurn:
    """A workplace turn's evidence is its term, then the term's meaning."""
    return GoldTurn(turn.question, turn.sql, term=turn.evidence.partition(": ")[0])


def _with_its_evidence(turn: Turn) -> GoldTurn:
    return GoldTurn(turn.question, turn.sql, turn.evidence)
