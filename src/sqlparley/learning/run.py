"""`sqlparley learn`: a file of labelled examples into the Hint Bank."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from sqlparley.client import Database, connect
from sqlparley.evaluation.execution_match import MatchKind
from sqlparley.evaluation.reply_cache import CachedModel
from sqlparley.evaluation.run import playable
from sqlparley.evaluation.scoring import Marker
from sqlparley.folders import cache_folder
from sqlparley.learning.attribution import attribute
from sqlparley.learning.study import study
from sqlparley.learning.trials import SAMPLES, Exercise, exercises
from sqlparley.models.protocol import Model


@dataclass
class Learned:
    examples: int = 0
    skipped: int = 0
    """Turns whose database is missing, or whose own query does not run."""
    candidates: int = 0
    passing_before: int = 0
    passing_after: int = 0
    """On the examples themselves, which says little about new questions."""
    lessons: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    strategies_attributed: int = 0


def learn(
    file: Path,
    databases: Path,
    model: Model,
    *,
    match: MatchKind = "lenient",
    learning: bool = True,
    attribution: bool = True,
    user: str | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Any,
) -> Learned:
    """`options` go to `connect`. Each lesson is stored as soon as it has proved itself."""
    dialogues, missing = playable(file, databases)
    cached = CachedModel(model, cache_folder() / "replies.sqlite", fresh=False)
    names = {dialogue.db_id for dialogue, _ in dialogues}
    with ExitStack() as stack:

        @cache
        def opened(path: Path) -> tuple[Database, Marker]:
            database = stack.enter_context(connect(path, model=cached, held_out=names, **options))
            return database, Marker(path, match)

        users = cache(lambda path, name: opened(path)[0].for_user(name))
        every = [
            exercise
            for dialogue, path in dialogues
            for exercise in exercises(dialogue, users(path, dialogue.user or user), opened(path)[1])
        ]
        usable = [each for each in every if each.marker.matches(each.turn, each.turn.sql)]
        report = Learned(len(usable), missing + len(every) - len(usable))
        total, done = len(usable) * (learning + attribution), 0

        def counted() -> Iterator[Exercise]:
            nonlocal done
            for exercise in usable:
                yield exercise
                progress(done := done + 1, total)

        for studied in map(study, counted() if learning else ()):
            report.candidates += SAMPLES
            report.passing_before += studied.before
            report.passing_after += studied.after
            report.lessons += [taught.message for taught in studied.taught if taught.version]
            report.conflicts += [line for taught in studied.taught for line in taught.conflicts]
        if attribution:
            report.strategies_attributed = attribute(counted())
    report.lessons = list(dict.fromkeys(report.lessons))
    return report
