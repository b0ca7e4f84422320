"""The files that `train data` writes."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory

from sqlparley.errors import UsageError
from sqlparley.training.data.sources import Source


def check_writable(path: Path, inputs: Iterable[Path]) -> None:
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise UsageError(f"Cannot write {path}: name a file in a folder that exists and is yours.")
    if path.suffix != ".jsonl":
        raise UsageError(f"{path} is to hold JSON Lines, so its name must end in .jsonl.")
    if any(path.resolve().is_relative_to(other.resolve()) for other in inputs):
        raise UsageError(f"{path} is also read, or named twice. Write to another file.")


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """All of them, or else the file stays as it was."""
    try:
        with TemporaryDirectory(dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            draft.replace(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def dialogue_lines(sources: Sequence[Source]) -> Iterator[str]:
    """As `eval` reads them. That format has no place for house terms, or for a workplace file's
    schema, so the conversations that need either are left out."""
    for source in (source for source in sources if source.kind != "workplace"):
        for talk in source.talks:
            turns = [
                {"question": turn.question, "sql": turn.sql}
                | ({"evidence": turn.evidence} if turn.evidence else {})
                for turn in takewhile(lambda turn: turn.is_vouched_for and not turn.term, talk)
            ]
            if turns:
                yield json.dumps({"db_id": source.name, "turns": turns})
