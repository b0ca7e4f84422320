"""The file of indexed dialogues. docs/dialogue.md describes its format."""

import base64
import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from sqlparley.dialogue.trajectories import KnownDialogue, Step, Trajectory
from sqlparley.dialogue.vectors import Vector
from sqlparley.errors import UsageError
from sqlparley.sql.roles import RoleState

VERSION = 1
STORED_FLOAT = "<f2"
REMEDY = "Run `sqlparley trajectories clear`, then add the dialogues again."

Stored = dict[KnownDialogue, Vector]
"""Each dialogue, with one row for each of its trajectories."""


def read(path: Path) -> Stored:
    try:
        content = json.loads(path.read_bytes())
        if content["version"] != VERSION:
            raise UsageError(f"{path} was written by another version of sqlparley. {REMEDY}")
        return dict(map(_read_dialogue, content["dialogues"]))
    except FileNotFoundError:
        return {}
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except (KeyError, TypeError, ValueError, RecursionError) as error:
        raise damaged(path) from error


def update(path: Path, change: Callable[[Stored], Stored]) -> None:
    """Readers see the old file or the new one, and writers take turns."""
    with _writing(path):
        dialogues = [_dialogue_record(*item) for item in change(read(path)).items()]
        draft = path.with_suffix(".draft")
        draft.write_text(json.dumps({"version": VERSION, "dialogues": dialogues}), "utf-8")
        draft.replace(path)


def remove(path: Path) -> None:
    with _writing(path):
        path.unlink(missing_ok=True)


def damaged(path: Path) -> UsageError:
    return UsageError(f"The trajectory index {path} is damaged. {REMEDY}")


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            yield
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def _dialogue_record(dialogue: KnownDialogue, vectors: Vector) -> dict[str, object]:
    return {
        "db_id": dialogue.db_id,
        "table_count": dialogue.table_count,
        "trajectories": [
            {
                "anchor": _step_record(one.anchor) if one.anchor else None,
                "turn": _step_record(one.turn),
                "standalone": one.standalone,
            }
            for one in dialogue.trajectories
        ],
        "vectors": base64.b64encode(vectors.astype(STORED_FLOAT).tobytes()).decode(),
    }


def _step_record(step: Step) -> dict[str, str]:
    return {"question": step.question, "sql": step.sql, "state": step.state.bits}


def _read_dialogue(record: Mapping[str, Any]) -> tuple[KnownDialogue, Vector]:
    trajectories = tuple(
        Trajectory(
            None if one["anchor"] is None else _read_step(one["anchor"]),
            _read_step(one["turn"]),
            _text(one["standalone"]),
        )
        for one in record["trajectories"]
    )
    if not isinstance(record["table_count"], int | None):
        raise TypeError("The table count is not a whole number.")
    numbers = np.frombuffer(base64.b64decode(record["vectors"], validate=True), STORED_FLOAT)
    vectors = numbers.astype(np.float32).reshape(len(trajectories), -1)
    return KnownDialogue(_text(record["db_id"]), record["table_count"], trajectories), vectors


def _read_step(record: Mapping[str, Any]) -> Step:
    if not re.fullmatch("[01]{10}", record["state"]):
        raise ValueError("The state is not ten bits.")
    return Step(_text(record["question"]), _text(record["sql"]), RoleState(record["state"]))


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError("Text was expected.")
    return value
