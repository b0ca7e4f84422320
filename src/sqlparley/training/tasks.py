"""Labelled questions on real databases, made ready for the loop as a user's question would be."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlparley.agent.turn import Turn
from sqlparley.answer import Answer
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.index import TrajectoryIndex
from sqlparley.errors import UsageError
from sqlparley.evaluation import datasets
from sqlparley.evaluation.execution_match import MatchKind
from sqlparley.evaluation.scoring import Marker
from sqlparley.finder import Finder
from sqlparley.hints.recall import Recall
from sqlparley.models.protocol import Model
from sqlparley.pipeline import Pipeline, Question
from sqlparley.settings import Settings
from sqlparley.sql import guard
from sqlparley.text import one_line

OPEN_DATABASES = 64


@dataclass(frozen=True)
class Task:
    database: str
    path: Path
    gold: datasets.Turn
    earlier: tuple[datasets.Turn, ...]
    """The conversation so far, as if each turn had been answered rightly."""


def read_tasks(files: Sequence[Path], databases: Path) -> list[Task]:
    """Every turn that has its database."""
    dialogues = [dialogue for file in files for dialogue in datasets.read_dialogues(file)]
    paths = {name: datasets.find_database(databases, name) for name in {d.db_id for d in dialogues}}
    tasks = [
        Task(dialogue.db_id, path, turn, dialogue.turns[:place])
        for dialogue in dialogues
        if (path := paths[dialogue.db_id])
        for place, turn in enumerate(dialogue.turns)
    ]
    if not tasks:
        name = dialogues[0].db_id
        raise UsageError(
            f"None of the databases is inside {databases}; "
            f"{name} should be at {name}/{name}.sqlite or {name}.sqlite there."
        )
    return tasks


class Arena:
    """Keeps the databases open. No stored hint reaches a prompt, and nothing is stored."""

    def __init__(self, model: Model, settings: Settings, match: MatchKind) -> None:
        if model.traits.format == "general":  # or it would write the databases' comment files
            settings = settings.dropping(["comments"])
        self._model, self._settings, self._match = model, settings, match
        self._opened = lru_cache(OPEN_DATABASES)(self._open)

    def turn(self, task: Task) -> Turn:
        history = [
            PastTurn(one_line(turn.question), turn.sql, anchor=place - 1 if place else None)
            for place, turn in enumerate(task.earlier)
        ]
        question = Question(one_line(task.gold.question), Recall({}), task.gold.evidence, history)
        return self._opened(task.path)[0].turn(question)

    def is_right(self, task: Task, sql: str) -> bool:
        marker = self._opened(task.path)[1]
        return bool(marker.mark(task.gold, Answer(outcome="answered", sql=sql)).execution)

    def is_sound(self, task: Task) -> bool:
        """Whether its gold query runs, so that an episode can be right."""
        return bool(guard.parsed(task.gold.sql, "sqlite")) and self.is_right(task, task.gold.sql)

    def _open(self, path: Path) -> tuple[Pipeline, Marker]:
        finder = Finder(SqliteEngine(path), self._settings)
        index = TrajectoryIndex(exclude_databases=frozenset([path.stem]))
        return Pipeline(finder, self._model, index), Marker(path, self._match)
