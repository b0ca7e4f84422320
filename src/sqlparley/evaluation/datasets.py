"""Questions with their gold SQL, from our JSON Lines or a benchmark's own JSON file.

Spider, Spider-Syn, SParC, CoSQL and BIRD are told apart by their keys, in any letter case.
"""

import io
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sqlparley.errors import UsageError

MAX_FILE_MEGABYTES = 200
DATABASE_SUFFIXES = (".sqlite", ".db", ".sqlite3")

_QUOTED_OR_SPLIT_OPERATOR = re.compile(r"""('[^']*'|"[^"]*"|`[^`]*`)|[<>!]\s+=|<\s+>""")
_SURROGATE = re.compile(r"[\ud800-\udfff]")


@dataclass(frozen=True)
class Turn:
    question: str
    sql: str
    evidence: str = ""


@dataclass(frozen=True)
class Dialogue:
    db_id: str
    turns: tuple[Turn, ...]
    user: str | None = None
    """Whose hints apply."""


def read_dialogues(path: Path) -> list[Dialogue]:
    """A lone question is a dialogue of one turn. Dialogues with no turns are left out."""
    dialogues = [_dialogue(record) for record in _records(_read_text(path), path)]
    dialogues = [dialogue for dialogue in dialogues if dialogue.turns]
    if not dialogues:
        raise UsageError(f"{path} holds no questions.")
    return dialogues


def find_database(folder: Path, db_id: str) -> Path | None:
    """FOLDER/ID/ID.sqlite or FOLDER/ID.sqlite, unless the id or a link leads out of the folder."""
    if Path(db_id).name != db_id:
        return None
    try:
        for parent in (folder / db_id, folder):
            for suffix in DATABASE_SUFFIXES:
                path = parent / (db_id + suffix)
                if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
                    return path
    except OSError as error:
        raise UsageError(f"Cannot look for {db_id!r} in {folder}: {error.strerror}.") from error
    return None


class _Record:
    """A JSON object that knows its place in the file, so that every complaint can name it."""

    def __init__(self, value: object, place: str) -> None:
        if not isinstance(value, dict):
            raise UsageError(f"{place}: expected a JSON object, in braces.")
        self.fields = {key.strip().lower(): field for key, field in value.items()}
        self.place = place

    def key(self, *names: str) -> str | None:
        """The first of the names that has a value."""
        return next((name for name in names if self.fields.get(name.lower()) is not None), None)

    def text(self, name: str, *, required: bool = True) -> str:
        value = self.fields.get(name.lower())
        if value is None:
            value = ""
        if not isinstance(value, str):
            raise UsageError(f'{self.place}: "{name}" must be text, in quotes.')
        if _SURROGATE.search(value):
            raise UsageError(f'{self.place}: "{name}" holds half of a Unicode surrogate pair.')
        if required and not value.strip():
            raise UsageError(f'{self.place}: "{name}" is missing or empty.')
        return value.strip()

    def turns(self, name: str) -> list["_Record"]:
        value = self.fields[name]
        if not isinstance(value, list):
            raise UsageError(f'{self.place}: "{name}" must be a list, in square brackets.')
        return [_Record(turn, f"{self.place}, turn {n}") for n, turn in enumerate(value, 1)]


def _read_text(path: Path) -> str:
    limit = MAX_FILE_MEGABYTES * 1_000_000
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > limit:
        raise UsageError(f"{path} is over the limit of {MAX_FILE_MEGABYTES} MB. Split it.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UsageError(
            f"{path}, line {line}: not valid {error.encoding.upper()}. Save the file as UTF-8."
        ) from error


def _records(text: str, path: Path) -> Iterator[_Record]:
    if text.lstrip().startswith("["):
        items = _parse(text, path, first_line=1)
        assert isinstance(items, list)
        for number, item in enumerate(items, 1):
            yield _Record(item, f"{path}, item {number}")
        return
    # Not splitlines(), which also splits at separators that JSON allows inside a string.
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.strip():
            yield _Record(_parse(line.rstrip(), path, number), f"{path}, line {number}")


def _parse(text: str, path: Path, first_line: int) -> object:
    try:
        # No number is used, and int() refuses very long ones.
        return json.loads(text, parse_int=float)
    except json.JSONDecodeError as error:
        raise UsageError(
            f"{path}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg}). The file must hold one JSON object a line, or one list of objects."
        ) from error
    except RecursionError as error:
        raise UsageError(f"{path}, line {first_line}: the JSON is nested too deeply.") from error


def _dialogue(record: _Record) -> Dialogue:
    db_id = record.text(record.key("db_id", "database_id") or "db_id")
    turns_key = record.key("turns", "interaction")
    turns = tuple(map(_turn, record.turns(turns_key) if turns_key else [record]))
    return Dialogue(db_id, turns, record.text("user", required=False) or None)


def _turn(record: _Record) -> Turn:
    question = record.text(record.key("SpiderSynQuestion", "utterance") or "question")
    # Where there is a "query", Spider's "sql" is its parse tree.
    sql = record.text(record.key("query") or "sql")
    return Turn(question, _close_up_operators(sql), record.text("evidence", required=False))


def _close_up_operators(sql: str) -> str:
    """SParC and CoSQL write `> =` for `>=`, which no database reads."""
    return _QUOTED_OR_SPLIT_OPERATOR.sub(lambda found: found[1] or "".join(found[0].split()), sql)
