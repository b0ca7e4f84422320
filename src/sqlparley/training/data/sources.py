"""Where questions and their right queries come from."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from sqlparley.database.engine import Engine
from sqlparley.database.opening import open_engine
from sqlparley.dialogue import threads
from sqlparley.errors import UsageError
from sqlparley.evaluation.datasets import find_database, read_dialogues
from sqlparley.hints.bank import Hint
from sqlparley.store.location import store_may_exist
from sqlparley.training.workplace import HouseTerm, read_terms, read_workplace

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
    talks: dict[str, list[Talk]] = defaultdict(list)
    for number, path in enumerate(list_files(paths)):
        if path.suffix == ".txt":
            yield _workplace(path, scratch / f"{number}.sqlite")
        elif databases is None:
            raise UsageError(f"{path} needs --databases, the folder that holds its databases.")
        else:
            for dialogue in read_dialogues(path):
                turns = (GoldTurn(t.question, t.sql, t.evidence) for t in dialogue.turns)
                talks[dialogue.db_id].append(tuple(turns))
    found = {name: databases and find_database(databases, name) for name in talks}
    if found and not any(found.values()):
        raise UsageError(f"{databases} has none of the databases, such as {next(iter(found))!r}.")
    for name, file in found.items():
        if file:
            yield Source(name, "dialogues", open_engine(file), talks[name])


def list_files(paths: Sequence[Path]) -> Iterator[Path]:
    for path in paths:
        files = sorted(path.glob("*.txt")) if path.is_dir() else [path]
        if not files:
            raise UsageError(f"The folder {path} holds no .txt file.")
        yield from files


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
        for best in hint.ranked()[:1]:
            if hint.kind == "question":
                yield GoldTurn(hint.trigger, best.sql)
            elif hint.kind == "term":
                yield from (GoldTurn(example.question, example.sql) for example in best.examples)


def _workplace(path: Path, database: Path) -> Source:
    talks = [
        tuple(GoldTurn(t.question, t.sql, term=t.evidence.partition(": ")[0]) for t in d.turns)
        for d in read_workplace(path, database)
    ]
    return Source(path.stem, "workplace", open_engine(database), talks, read_terms(path))
