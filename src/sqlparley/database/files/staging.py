"""A table on its way in: every cell still text, in a scratch database on disk."""

import glob
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

from duckdb import DuckDBPyConnection

from sqlparley.database.files.options import Options
from sqlparley.errors import DatabaseError
from sqlparley.text import clip, one_line

CELLS = "scratch.cells"
"""Holds `n`, which counts records from 1, and the columns `c0`, `c1` and so on."""
EXACT = "\ufdd0"
"""Goes before a fraction that its file stores as a number, so that its point is beyond doubt."""
MAX_COLUMNS = 2_000
MAX_RECORD_BYTES = 32_000_000
PADDING = " \t\r\n\xa0\u3000\u200b\ufeff"


class UnreadableFileError(DatabaseError):
    """The fault is in one file or sheet; others may still be read."""


@dataclass
class Source:
    """One file or sheet, and what its user should know about how it was read."""

    label: str
    scope: str
    """What an option's name starts with, to apply to this source alone."""
    options: Options
    notes: list[str] = field(default_factory=list)

    def note(self, text: str) -> None:
        self.notes.append(f"{self.label}: {text}")

    def error(self, text: str) -> UnreadableFileError:
        return UnreadableFileError(f"{self.label}: {text}")

    def option(self, *choices: str) -> str:
        return "the file option " + " or ".join(self.scope + choice for choice in choices)

    @contextmanager
    def open_text(self, path: Path) -> Iterator[TextIO]:
        try:
            with path.open(encoding=self.options.encoding) as text:
                yield text
        except UnicodeError:
            raise self.wrong_encoding() from None

    def wrong_encoding(self) -> UnreadableFileError:
        return self.error(
            f"It is not {self.options.encoding.removesuffix('-sig')} text. Name its encoding with "
            f"{self.option('encoding=NAME')}, such as cp1252, utf-16 or gbk."
        )

    def too_long(self, record: str) -> UnreadableFileError:
        return self.error(f"{record} is past the limit of {MAX_RECORD_BYTES:,} bytes.")

    def check_width(self, columns: int) -> None:
        if columns > MAX_COLUMNS:
            raise self.error(f"It has {columns:,} columns or more; the limit is {MAX_COLUMNS:,}.")


@dataclass
class Staged:
    connection: DuckDBPyConnection
    source: Source
    names: dict[str, str]
    """From each column of CELLS to its header, which may be blank or repeated."""
    place: Callable[[int], str]
    """Where a user finds record `n`, such as "line 7"."""
    is_comma_separated: bool = False

    def first(self, what: str, where: str) -> tuple[Any, ...] | None:
        """Stops at the first match, so only a condition that never holds costs a whole pass."""
        query = f"select {what} from {CELLS} where {where} limit 1"
        return self.connection.execute(query).fetchone()

    def total(self, aggregate: str, where: str = "true") -> Any:
        query = f"select {aggregate} from {CELLS} where {where}"
        return self.connection.execute(query).fetchall()[0][0]

    def delete(self, where: str) -> int:
        return int(self.connection.execute(f"delete from {CELLS} where {where}").fetchall()[0][0])


def literal(text: str) -> str:
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def matches(value: str, pattern: str) -> str:
    return f"regexp_full_match({value}, {literal(pattern)})"


def rewritten(value: str, *rules: tuple[str, str]) -> str:
    for pattern, replacement in rules:
        value = f"regexp_replace({value}, {literal(pattern)}, {literal(replacement)}, 'g')"
    return value


def tidied(value: str) -> str:
    """Without what nobody sees: padding, and accents stored apart from their letters."""
    tidy = f"trim(nfc_normalize({value}), {literal(PADDING)} || chr(0))"
    is_plain = f"strlen({value}) = length({value}) and ascii({value}) > 32"
    return f"case when {is_plain} and ascii({value}[-1]) > 32 then {value} else {tidy} end"


def shown(cells: Iterable[str | None]) -> str:
    text = ", ".join(cell for cell in cells if cell).replace(EXACT, "")
    return f'"{clip(one_line(text[:500]), 60)}"'


def pattern_of(path: Path) -> str:
    """DuckDB takes every path for a pattern, so `sales[1].csv` would name `sales1.csv`."""
    return glob.escape(str(path))


def first_line(error: Exception) -> str:
    return clip(str(error).partition("\n")[0].rpartition(" Error: ")[2].strip(), 300)
