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
    chosen = _choose(file, every, only)
    paths = {name: find_database(databases, name) for name in {d.db_id for d in chosen}}
    playable = [(dialogue, path) for dialogue in chosen if (path := paths[dialogue.db_id])]
    if not playable:
        name = chosen[0].db_id
        raise UsageError(
            f"None of the databases is inside {databases}; "
            f"{name} should be at {name}/{name}.sqlite or {name}.sqlite there."
        )
    cached = CachedModel(model, cache_folder() / "replies.sqlite", fresh=fresh)

    @lru_cache(OPEN_DATABASES)
    def opened(path: Path) -> tuple[Database, Marker]:
        return connect(path, model=cached, held_out=paths, **options), Marker(path, match)

    total, done, marked = sum(len(dialogue.turns) for dialogue, _ in playable), 0, []
    with _writing(predictions, [file, *(path for _, path in playable)]) as out:
        for dialogue, path in playable:
            marked.append(_play(dialogue, *opened(path), cached))
            print(json.dumps(asdict(marked[-1])), file=out, flush=True)
            progress(done := done + len(dialogue.turns), total)
    votes = 1 if "voting" in options.get("without", ()) else options.get("votes", 1)
    return Report(
        model=model.traits.name,
        match=match,
        conversations=len(marked),
        turns=total,
        turns_without_database=sum(len(dialogue.turns) for dialogue in chosen) - total,
        turns_with_broken_gold=sum(m.execution is None for d in marked for m in d.turns),
        replayed_replies=cached.replayed,
        scores=report.scores(marked, votes),
        per_turn=report.per_turn(marked),
        by_database=report.by_database(marked),
    )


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


def _play(
    dialogue: Dialogue, database: Database, marker: Marker, model: CachedModel
) -> MarkedDialogue:
    talk, marks = (database.for_user(dialogue.user) if dialogue.user else database).conversation(), []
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
