"""Reads the examples that `train sft` learns from: JSON Lines, one transcript a line."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlparley.errors import UsageError
from sqlparley.models.protocol import Message

CHOICES = {"format": ("compact", "general"), "sql_form": ("full", "short")}


@dataclass(frozen=True)
class Transcript:
    messages: tuple[Message, ...]
    learned: tuple[int, ...]
    """The places of the replies that have a loss."""
    database: str
    format: str
    sql_form: str


def read_transcripts(files: Sequence[Path]) -> list[Transcript]:
    transcripts = [transcript for path in files for transcript in _read(path)]
    if not transcripts:
        raise UsageError(f"There are no examples in {', '.join(map(str, files))}.")
    for key in CHOICES:
        if len({getattr(transcript, key) for transcript in transcripts}) > 1:
            raise UsageError(f'An adapter has one "{key}", but these examples differ in it.')
    return transcripts


def _read(path: Path) -> Iterator[Transcript]:
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                try:
                    if line.strip():
                        yield _transcript(json.loads(line))
                except (ValueError, RecursionError) as error:
                    raise UsageError(
                        f"{path}, line {number}: {error}. `sqlparley train data` makes examples."
                    ) from None
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None


def _transcript(record: Any) -> Transcript:
    if not isinstance(record, dict) or not isinstance(record.get("messages"), list):
        raise ValueError('expected an object with a list of "messages"')
    messages, learned = [], []
    for place, entry in enumerate(record["messages"]):
        match entry:
            case {"role": "system" | "user" | "assistant" as role, "content": str(content)}:
                messages.append(Message(role, content))
            case _:
                raise ValueError(f'message {place + 1} needs a "role" and a text as its "content"')
        if place and role == "assistant" and entry.get("train", True):
            learned.append(place)
    if not learned:
        raise ValueError("there is no reply of the assistant's to learn from")
    for key, allowed in CHOICES.items():
        if record.get(key) not in allowed:
            raise ValueError(f'"{key}" must be {" or ".join(allowed)}')
    if not isinstance(database := record.get("database"), str):
        raise ValueError('"database" must be a name')
    return Transcript(
        tuple(messages), tuple(learned), database, record["format"], record["sql_form"]
    )
