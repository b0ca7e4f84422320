"""Measures accuracy, confidence, the stages, speed and scale, and writes them into docs/scores.md.

usage: python benchmarks/scoreboard.py DATA FOLDER [PART ...] [--every SET=K ...] [--jobs N]

FOLDER keeps every finished run, so a repeat goes on from there; empty it after a change. With
PARTs (a set's name, stages, speed, scale) only those are measured, and nothing is written.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import scale
import score_tables
import speed
from question_sets import QuestionSet, question_sets

from sqlparley.settings import OFF_BY_DEFAULT, STAGES

PAGE = Path(__file__).parents[1] / "docs" / "scores.md"
ABLATED_ON = "chinook_chat"
# These do nothing for the embedded model with one candidate and an empty Hint Bank.
IDLE = ("comments", "hints", "explore", "voting", "learning")
SWITCHES = {
    "every stage off": [word for stage in STAGES for word in ("--without", stage)],
    **{
        f"`{flag} {stage}`": [flag, stage]
        for stage in STAGES
        if stage not in IDLE
        for flag in ["--with" if stage in OFF_BY_DEFAULT["compact"] else "--without"]
    },
}


@dataclass(frozen=True)
class Run:
    questions: QuestionSet
    databases: Path
    marks: Path
    options: tuple[str, ...]

    def play(self) -> None:
        if self.marks.exists():
            return
        draft = self.marks.with_suffix(".part")
        command = [sys.executable, "-m", "sqlparley", "eval", self.questions.file, *self.options]
        command += ["--databases", self.databases, "--match", self.questions.match]
        with tempfile.TemporaryDirectory() as home:
            variables = os.environ | {"SQLPARLEY_HOME": home, "SQLPARLEY_THREADS": "1"}
            variables.pop("SQLPARLEY_STORE", None)
            variables.pop("SQLPARLEY_MODEL", None)
            subprocess.run([*command, "--predictions", draft], env=variables, check=True)
        draft.rename(self.marks)

    def read(self) -> list[dict]:
        return [json.loads(line) for line in self.marks.read_text("utf-8").splitlines()]


def halves(questions: QuestionSet, data: Path, folder: Path, every: int) -> dict[str, Run]:
    return {
        half: Run(
            *(questions, data / "databases", folder / f"{questions.name}-{half}-{every}.jsonl"),
            options=("--only", ",".join(names), "--every", str(every)),
        )
        for half in ("tuning", "other")
        if (names := questions.databases(tuning=half == "tuning"))
    }


def ablations(questions: QuestionSet, data: Path, folder: Path) -> dict[str, Run]:
    return {
        label: Run(questions, data / "databases", folder / f"{slug}.jsonl", tuple(options))
        for label, options in SWITCHES.items()
        for slug in ["-".join(re.findall(r"\w+", label))]
    }


def kept(path: Path, measure):
    if not path.exists():
        path.write_text(json.dumps(measure(), indent=1))
    return json.loads(path.read_text())


def write(tables: dict[str, list[str]]) -> None:
    page = PAGE.read_text("utf-8")
    for name, lines in tables.items():
        before, opening, rest = page.partition(f"<!-- {name} -->\n")
        after = rest[rest.index("<!-- end -->") :]
        page = before + opening + "".join(f"{line}\n" for line in lines) + after
    PAGE.write_text(page, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--every", action="append", default=[], metavar="SET=K")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    data, folder, sets = options.data, options.folder, question_sets(options.data)
    every = {name: int(k) for name, k in (item.split("=") for item in options.every)}
    runs = {name: halves(one, data, folder, every.get(name, 1)) for name, one in sets.items()}
    runs["stages"] = ablations(sets[ABLATED_ON], data, folder)
    chat, chinook = sets[ABLATED_ON].file, data / "databases" / "chinook" / "chinook.sqlite"
    timings = {"speed": lambda: speed.measure(chat, chinook), "scale": scale.measure}
    if unknown := {*options.parts, *every} - {*runs, *timings}:
        parser.error(f"{min(unknown)} is not one of {', '.join([*runs, *timings])}")

    folder.mkdir(parents=True, exist_ok=True)
    parts = options.parts or [*runs, *timings]
    with ThreadPoolExecutor(options.jobs) as pool:
        list(pool.map(Run.play, [run for part in parts for run in runs.get(part, {}).values()]))
    timed = {
        name: kept(folder / f"{name}.json", timings[name]) for name in timings if name in parts
    }
    if not options.parts:
        played = {name: {key: run.read() for key, run in own.items()} for name, own in runs.items()}
        switched = played.pop("stages")
        tables = {
            "accuracy": score_tables.accuracy(played, every),
            "confidence": score_tables.confidence(played),
            "stages": score_tables.stages(played[ABLATED_ON]["tuning"], switched),
        }
        write(tables | {"speed": speed.rows(timed["speed"]), "scale": scale.rows(timed["scale"])})


if __name__ == "__main__":
    main()
