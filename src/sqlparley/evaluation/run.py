"""Plays labelled conversations through the product, each on its own predicted history."""

import json
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, TextIO

from sqlparley.client import Database, connect
from sqlparley.errors import UsageError
from sqlparley.evaluation import report
from sqlparley.evaluation.datasets import Dialogue, find_database, read_dialogues
from sqlparley.evaluation.execution_match import MatchKind
from sqlparley.evaluation.reply_cache import CachedModel
from sqlparley.evaluation.report import MarkedDialogue, Report
from sqlparley.evaluation.scoring import Marker
from sqlparley.folders import cache_folder
from sqlparley.models.protocol import Model
from sqlparley.settings import MAX_EVIDENCE_LENGTH, MAX_QUESTION_LENGTH
from sqlparley.text import clip, counted

OPEN_DATABASES = 24


def evaluate(
    file: Path,
    databases: Path,
    model: Model,
    *,
    match: MatchKind = "spider",
    every: int = 1,
    only: Collection[str] = (),
    fresh: bool = False,
    predictions: Path | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Any,
) -> Report:
    """`options` go to `connect`. `progress` is told the turns done and the turns in all."""
    dialogues, missing = playable(file, databases, every, only)
    paths = {dialogue.db_id: path for dialogue, path in dialogues}
    cached = CachedModel(model, cache_folder() / "replies.sqlite", fresh=fresh)

    @lru_cache(OPEN_DATABASES)
    def opened(path: Path) -> tuple[Database, Marker]:
        return connect(path, model=cached, held_out=paths, **options), Marker(path, match)

    total, done, marked = sum(len(dialogue.turns) for dialogue, _ in dialogues), 0, []
    with _writing(predictions, [file, *(path for _, path in dialogues)]) as out:
        for dialogue, path in dialogues:
            marked.append(_play(dialogue, *opened(path), cached))
            print(json.dumps(asdict(marked[-1])), file=out, flush=True)
            progress(done := done + len(dialogue.turns), total)
    votes = 1 if "voting" in options.get("without", ()) else options.get("votes", 1)
    return Report(
        model=model.traits.name,
        match=match,
        conversations=len(marked),
        turns=total,
        turns_without_database=missing,
        turns_with_broken_gold=sum(m.execution is None for d in marked for m in d.turns),
        replayed_replies=cached.replayed,
        scores=report.scores(marked, votes),
        per_turn=report.per_turn(marked),
        by_database=report.by_database(marked),
        warnings=_warnings(model, paths, marked),
    )


def playable(
    file: Path, databases: Path, every: int = 1, only: Collection[str] = ()
) -> tuple[list[tuple[Dialogue, Path]], int]:
    """The conversations that have a database, and the number of turns that have none."""
    chosen = _choose(file, every, only)
    paths = {name: find_database(databases, name) for name in {d.db_id for d in chosen}}
    found = [(dialogue, path) for dialogue in chosen if (path := paths[dialogue.db_id])]
    if not found:
        name = chosen[0].db_id
        raise UsageError(
            f"None of the databases is inside {databases}; "
            f"{name} should be at {name}/{name}.sqlite or {name}.sqlite there."
        )
    return found, sum(len(dialogue.turns) for dialogue in chosen if not paths[dialogue.db_id])


def _choose(file: Path, every: int, only: Collection[str]) -> list[Dialogue]:
    if every < 1:
        raise UsageError("--every must be at least 1.")
    dialogues = read_dialogues(file)
    if unknown := set(only) - {dialogue.db_id for dialogue in dialogues}:
        raise UsageError(f"{file} has no questions on a database called {min(unknown)}.")
    for number, dialogue in enumerate(dialogues, 1):
        for turn in dialogue.turns:
            if len(turn.question) > MAX_QUESTION_LENGTH or len(turn.evidence) > MAX_EVIDENCE_LENGTH:
                raise UsageError(
                    f"{file}, conversation {number}: a question may have {MAX_QUESTION_LENGTH:,} "
                    f"characters, and its evidence {MAX_EVIDENCE_LENGTH:,}."
                )
    return [dialogue for dialogue in dialogues if not only or dialogue.db_id in only][::every]


def _warnings(model: Model, names: Collection[str], marked: list[MarkedDialogue]) -> list[str]:
    """Reasons why the scores may say too much."""
    trained_on = {name.lower() for name in getattr(model, "databases", ())}
    warnings = []
    if seen := sorted(name for name in names if name.lower() in trained_on):
        warnings.append(f"The adapter was trained on {clip(', '.join(seen), 200)}.")
    marks = [mark for dialogue in marked for mark in dialogue.turns]
    if taught := sum(bool(mark.candidates) and not mark.usage.replies for mark in marks):
        warnings.append(f"The Hint Bank held the very query for {counted(taught, 'turn')}.")
    return warnings


def _play(
    dialogue: Dialogue, database: Database, marker: Marker, model: CachedModel
) -> MarkedDialogue:
    talk, marks = (
        (database.for_user(dialogue.user) if dialogue.user else database).conversation(),
        [],
    )
    for turn in dialogue.turns:
        before = model.replayed_seconds
        answer = talk.ask(turn.question, evidence=turn.evidence)
        answer.usage.seconds += model.replayed_seconds - before  # as long as it first took
        marks.append(marker.mark(turn, answer))
    return MarkedDialogue(dialogue.db_id, marks)


@contextmanager
def _writing(path: Path | None, inputs: list[Path]) -> Iterator[TextIO]:
    try:
        if path and path.is_file():
            is_database = path.suffix in (".db", ".sqlite", ".sqlite3")
            if is_database or any(map(path.samefile, set(inputs))):
                raise UsageError(f"The predictions would overwrite {path}. Choose another file.")
        file = Path(path or os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
    with file:
        yield file
