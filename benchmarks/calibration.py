"""Fits the weights of the confidence, on the tuning sets alone.

usage: python benchmarks/calibration.py play DATA FOLDER [SET ...] [--every K]
       python benchmarks/calibration.py fit FOLDER [--write]

`play` records every reading of every turn, and whether it is right. `fit` reports on databases
that each fit has left out, and with `--write` replaces the weights in the package.
"""

import argparse
import json
from pathlib import Path
from unittest import mock

import numpy as np
from question_sets import QuestionSet, question_sets

from sqlparley.agent import confidence
from sqlparley.evaluation.run import evaluate
from sqlparley.evaluation.scoring import Marker
from sqlparley.models.embedded import EmbeddedModel

SETS = ("chinook_chat", "everyday_tuning", "spider", "sparc", "cosql")
EVERYDAY_WEIGHT = 2.0  # they are few, and they are what people type
RIDGE = 2.0
NEWTON_STEPS = 25


def play(questions: QuestionSet, databases: Path, folder: Path, every: int) -> None:
    read, mark, latest, turns = confidence.readings, Marker.mark, [], []

    def reading(*arguments):
        latest[:] = found = read(*arguments)
        return found

    def marking(marker, turn, answer):
        right = [marker.matches(turn, one.verdict.success.finished.sql) for one in latest]
        evidence = [{name: float(v) for name, v in one.evidence.items()} for one in latest]
        turns.append({"evidence": evidence, "right": right})
        latest.clear()
        return mark(marker, turn, answer)

    marks = folder / f"{questions.name}.jsonl"
    with (
        mock.patch.object(confidence, "readings", reading),
        mock.patch.object(Marker, "mark", marking),
    ):
        only = questions.databases(tuning=True)
        options = {"match": questions.match, "only": only, "every": every, "predictions": marks}
        evaluate(questions.file, databases, EmbeddedModel(), **options)
    played = [(d["db_id"], t) for d in map(json.loads, marks.open()) for t in d["turns"]]
    kept = [
        {"set": questions.name, "database": database, **turn}
        for (database, marked), turn in zip(played, turns, strict=True)
        if marked["execution"] is not None
    ]
    marks.with_suffix(".json").write_text(json.dumps(kept))


def fit(turns: list[dict]) -> dict[str, float]:
    """Logistic regression with a ridge, by Newton's method."""
    rows = [
        (t["set"], *pair) for t in turns for pair in zip(t["evidence"], t["right"], strict=True)
    ]
    names = sorted({name for _, evidence, _ in rows for name in evidence})
    x = np.array([[evidence.get(name, 0) for name in names] for _, evidence, _ in rows])
    y = np.array([right for *_, right in rows])
    counts = np.array([EVERYDAY_WEIGHT if name in SETS[:2] else 1 for name, *_ in rows])
    weights = np.zeros(len(names))
    for _ in range(NEWTON_STEPS):
        p = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * counts * p * (1 - p)) @ x + RIDGE * np.eye(len(names))
        weights += np.linalg.solve(curvature, x.T @ (counts * (y - p)) - RIDGE * weights)
    return dict(zip(names, weights.round(3).tolist(), strict=True))


def cross_validated(turns: list[dict]) -> list[str]:
    outcomes = {}
    for database in {turn["database"] for turn in turns}:
        weights = fit([turn for turn in turns if turn["database"] != database])
        for turn in (turn for turn in turns if turn["database"] == database):
            chances = [confidence.chance(evidence, weights) for evidence in turn["evidence"]]
            right = turn["right"] or [False]
            best = int(np.argmax(chances or [0]))
            row = (right[0], right[best], any(right), max(chances, default=0))
            outcomes.setdefault(turn["set"], []).append(row)
    lines = ["| Set | Turns | First | Chosen | Any | Mean chance | Confident | Of those, right |"]
    for name, rows in sorted(outcomes.items()):
        table = np.array(rows, float)
        sure = table[:, 3] >= confidence.CONFIDENT
        shares = (*table.mean(axis=0), sure.mean(), table[sure, 1].sum() / max(sure.sum(), 1))
        lines.append(f"| {name} | {len(rows)} | {' | '.join(f'{100 * s:.1f}' for s in shares)} |")
    return lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    playing, fitting = commands.add_parser("play"), commands.add_parser("fit")
    playing.add_argument("data", type=Path)
    playing.add_argument("folder", type=Path)
    playing.add_argument("sets", nargs="*", default=SETS)
    playing.add_argument("--every", type=int, default=1)
    fitting.add_argument("folder", type=Path)
    fitting.add_argument("--write", action="store_true")
    options = parser.parse_args()
    if options.command == "play":
        options.folder.mkdir(parents=True, exist_ok=True)
        for name in options.sets:
            questions = question_sets(options.data)[name]
            play(questions, options.data / "databases", options.folder, options.every)
        return
    turns = [t for path in options.folder.glob("*.json") for t in json.loads(path.read_text())]
    print("\n".join(cross_validated(turns)))
    if options.write:
        confidence.WEIGHTS.write_text(json.dumps(fit(turns), indent=1) + "\n")


if __name__ == "__main__":
    main()
