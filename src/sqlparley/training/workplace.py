"""Reads a text file that holds one schema without rows, and conversations about it.

    customer(id int pk, name text ['Acme Ltd',..], tier text ['gold','silver'])
    purchase(id int pk, customer_id int -> customer.id, total real)

    sales by tier => select customer.tier, sum(purchase.total) from purchase group by customer.tier

    TERM big ticket | a purchase of more than 500 | purchase.total > 500
    big tickets => select count(*) from purchase where purchase.total > 500

A list that ends in `..` is a sample. Queries may leave out the joins that the keys imply.
The turns after a TERM line use that term, unless they start with `!`.
"""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from sqlparley.errors import UsageError
from sqlparley.evaluation.datasets import Dialogue, Turn
from sqlparley.sql.spelling import always_quote

TABLE = re.compile(r"(\w+)\((.*)\)")
COLUMN = re.compile(
    r"(\w+) (int|real|text|date|bool)( pk)?(?: -> (\w+)\.(\w+))?(?: \[(.*?)\])?(?:, |$)"
)
TEXT = r"'((?:[^']|'')*)'"
FILTER = re.compile(rf"(\w+)\.(\w+) (?:!?=|in|not in) \(?((?:{TEXT}(?:, )?)+)")


@dataclass(frozen=True)
class Field:
    name: str
    definition: str
    is_key: bool
    texts: list[str]
    complete: bool


@dataclass(frozen=True)
class HouseTerm:
    name: str
    means: str
    sql: str


def read_workplace(path: Path, database: Path) -> list[Dialogue]:
    """Also creates `database`, whose rows are the texts that the file lists or filters on."""
    lines = _lines(path)
    tables = {
        found[1]: _fields(found[2], f"{path}, line {number}")
        for number, line in enumerate(lines, 1)
        if (found := TABLE.fullmatch(line))
    }
    dialogues = _dialogues(lines, path)
    if not tables or not dialogues:
        raise UsageError(f"{path} needs a line for each table, and `question => query` lines.")
    try:
        _create(database, tables, dialogues)
    except sqlite3.Error as error:
        raise UsageError(f"{path}: the tables cannot be created: {error}.") from error
    return dialogues


def read_terms(path: Path) -> list[HouseTerm]:
    defined = (line.removeprefix("TERM ") for line in _lines(path) if line.startswith("TERM "))
    return [HouseTerm(*[*line.split(" | ", 2), "", ""][:3]) for line in defined]


def _lines(path: Path) -> list[str]:
    try:
        return [line.strip() for line in path.read_text(encoding="utf-8").splitlines()]
    except (OSError, UnicodeDecodeError) as error:
        raise UsageError(f"Cannot read {path} as UTF-8 text: {error}") from error


def _fields(text: str, place: str) -> list[Field]:
    if rest := COLUMN.sub("", text):
        raise UsageError(f"{place}: cannot read {rest!r} as columns.")
    fields = []
    for name, kind, is_key, parent, key, listed in COLUMN.findall(text):
        target = f" references {always_quote(parent)}({always_quote(key)})" if parent else ""
        definition, complete = f"{always_quote(name)} {kind}{target}", not listed.endswith("..")
        cells = ["0", "1"] if kind == "bool" and listed[:1].isdigit() else _texts(listed)
        fields.append(Field(name, definition, bool(is_key), cells, complete))
    return fields


def _dialogues(lines: list[str], path: Path) -> list[Dialogue]:
    dialogues, turns, meanings = [], list[Turn](), [""]
    for number, line in enumerate([*lines, ""], 1):
        if not line:
            dialogues += [Dialogue(path.stem, tuple(turns))] if turns else []
            turns = []
        elif line.startswith("TERM "):
            term, *ways = line.removeprefix("TERM ").split(" | ", 2)
            meanings = [f"{term}: {way}" for way in ways] or [term]
        elif " => " in line:
            question, sql = line.split(" => ", 1)
            # A term reaches the linker as its meaning or as its SQL, so it must learn both.
            evidence = "" if line.startswith("!") else meanings[number % len(meanings)]
            turns.append(Turn(question.lstrip("! ").strip(), sql, evidence))
        elif not TABLE.fullmatch(line):
            raise UsageError(f"{path}, line {number}: expected a table, a TERM or a turn.")
    return dialogues


def _create(database: Path, tables: dict[str, list[Field]], dialogues: list[Dialogue]) -> None:
    filtered: dict[tuple[str, str], list[str]] = defaultdict(list)
    for turn in (turn for dialogue in dialogues for turn in dialogue.turns):
        for table, column, listed, _ in FILTER.findall(turn.sql):
            filtered[table, column] += _texts(listed)
    with closing(sqlite3.connect(database)) as file, file:
        file.execute("pragma synchronous = off")
        for table, fields in tables.items():
            parts = [field.definition for field in fields]
            if keys := [always_quote(field.name) for field in fields if field.is_key]:
                parts.append(f"primary key ({', '.join(keys)})")
            file.execute(f"create table {always_quote(table)} ({', '.join(parts)})")
            # A category shows as one by values that recur.
            cells = [
                [*dict.fromkeys(f.texts + filtered[table, f.name])] * (1 + (f.complete > f.is_key))
                for f in fields
            ]
            marks = ", ".join("?" * len(fields))
            insert = f"insert into {always_quote(table)} values ({marks})"
            file.executemany(insert, zip_longest(*cells))


def _texts(listed: str) -> list[str]:
    return [text.replace("''", "'") for text in re.findall(TEXT, listed)]
