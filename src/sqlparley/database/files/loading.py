"""From one file to its tables in an open DuckDB database."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import duckdb

from sqlparley.database.files.conversion import convert, unique
from sqlparley.database.files.delimited import stage_delimited
from sqlparley.database.files.json_records import stage_json
from sqlparley.database.files.listing import JSON_RECORDS, OTHER_WORKBOOKS, printable
from sqlparley.database.files.options import Choices
from sqlparley.database.files.staging import (
    Source,
    Staged,
    UnreadableFileError,
    first_line,
    identifier,
    pattern_of,
)


@dataclass
class Loaded:
    tables: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Why the file, or one of its sheets, gave no table."""


@dataclass
class Loader:
    connection: duckdb.DuckDBPyConnection
    """Has a database `scratch` attached, which is thrown away afterwards."""
    scratch: Path
    choices: Choices
    is_folder: bool
    taken: set[str]
    """The names of the tables so far, in lower case."""

    def load(self, path: Path, table: str) -> Loaded:
        name, loaded = printable(path.name), Loaded()
        source = Source(name, f"{name}:" if self.is_folder else "", self.choices.of(name))
        self._attempt(source, loaded, lambda: self._read(path, table, source, loaded))
        return loaded

    def _attempt(self, source: Source, loaded: Loaded, read: Callable[[], None]) -> None:
        try:
            read()
            loaded.notes += source.notes
        except UnreadableFileError as error:
            loaded.problems.append(str(error))

    def _read(self, path: Path, table: str, source: Source, loaded: Loaded) -> None:
        _check_readable(path, source)
        suffix = path.suffix.lower()
        if suffix in OTHER_WORKBOOKS:
            raise source.error(f"The format {suffix} is not read. Save it as xlsx or CSV.")
        if suffix in (".xlsx", ".xlsm"):
            self._read_workbook(path, table, source, loaded)
        elif suffix == ".parquet":
            self._read_parquet(path, table, source, loaded)
        else:
            stage = stage_json if suffix in JSON_RECORDS else stage_delimited
            self._keep(stage(self.connection, path, source, self.scratch), table, loaded)

    def _keep(self, staged: Staged, table: str, loaded: Loaded) -> None:
        table = unique(table, self.taken)
        convert(staged, table)
        loaded.tables.append(table)

    def _read_parquet(self, path: Path, table: str, source: Source, loaded: Loaded) -> None:
        table = unique(table, self.taken)
        query = (
            f"create table {identifier(table)} as from read_parquet(?, hive_partitioning = false)"
        )
        try:
            self.connection.execute(query, [pattern_of(path)])
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            raise source.error(f"It cannot be read as Parquet: {first_line(error)}") from None
        loaded.tables.append(table)

    def _read_workbook(self, path: Path, table: str, book: Source, loaded: Loaded) -> None:
        from sqlparley.database.files.workbook import Sheet, write_sheets  # slow to import

        def read(sheet: Sheet, source: Source, name: str) -> None:
            staged = stage_delimited(self.connection, sheet.path, source, self.scratch, sheet.width)
            self._keep(staged, name, loaded)

        sheets = write_sheets(path, book, self.scratch)
        if not sheets:
            raise UnreadableFileError(" ".join(book.notes) or f"{book.label}: It holds no data.")
        titles = {sheet.title.casefold() for sheet in sheets}
        for unknown in sorted(self.choices.sheets_of(book.label) - titles):
            book.note(f"A file option is for the sheet {unknown}, but no such sheet was read.")
        # A sheet of notes beside the data does not take the file's name away from it.
        main = [sheet for sheet in sheets if sheet.width > 1] or sheets
        for sheet in sheets:
            options = self.choices.of(book.label, sheet.title)
            source = Source(
                f"{book.label}, sheet {sheet.title}",
                f"{book.label}:{sheet.title}:" if len(sheets) > 1 else book.scope,
                replace(options, encoding="utf-8", separator=",", quotes="double"),
            )
            name = table if main == [sheet] else f"{table}_{sheet.title}"
            self._attempt(source, loaded, partial(read, sheet, source, name))


def _check_readable(path: Path, source: Source) -> None:
    try:
        if path.exists() and not path.is_file():
            raise source.error("It is not a regular file.")
        with path.open("rb") as file:
            if not file.read(1):
                raise source.error("It is empty.")
    except OSError as error:
        raise source.error(f"It cannot be opened: {error.strerror}.") from None
