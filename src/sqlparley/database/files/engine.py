"""The engine for files: DuckDB's, on a private copy that follows the files as they change."""

from collections.abc import Callable, Collection, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from sqlparley.database.duckdb import DuckDbEngine
from sqlparley.database.engine import Limits, Result
from sqlparley.database.files.copies import Copies
from sqlparley.database.files.listing import list_files, printable
from sqlparley.database.files.loading import Loaded
from sqlparley.database.files.options import Choices
from sqlparley.errors import DatabaseError
from sqlparley.sql.catalog import Catalog
from sqlparley.text import visible

T = TypeVar("T")


class FilesEngine:
    dialect = "duckdb"

    def __init__(self, path: Path, options: Mapping[str, str]) -> None:
        # A link's own name, not its target's, is the table's name and tells the format.
        path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
        choices = Choices(options)
        choices.check_files(printable(file.name) for file in list_files(path))
        self.identity = str(path)
        self._copies = Copies(path, choices)

    def check(self) -> None:
        self._read(lambda engine, _: engine.check())

    def version(self) -> Hashable:
        return tuple(self._copies.state())

    def catalog(self) -> Catalog:
        return self._read(lambda engine, files: replace(engine.catalog(), warnings=_lines(files)))

    def warnings(self, tables: Collection[str] | None = None) -> tuple[str, ...]:
        """What was left out, and what was assumed in the files of `tables`, or else in all."""
        return self._read(lambda _, files: _lines(files, tables))

    def definitions(self) -> list[str]:
        return self._read(lambda engine, _: engine.definitions())

    def execute(self, sql: str, limits: Limits) -> Result:
        return self._read(lambda engine, _: engine.execute(sql, limits))

    def close(self) -> None:
        """No connection stays open, and the copy is kept for the next time."""

    def _read(self, action: Callable[[DuckDbEngine, list[Loaded]], T]) -> T:
        is_retry = False
        while True:
            path, files = self._copies.current()
            if not any(file.tables for file in files):
                problems = (visible(line) for file in files for line in file.problems)
                raise DatabaseError("\n".join(problems))
            try:
                return action(DuckDbEngine(path), files)
            except DatabaseError:
                # Another process has just replaced the copy, or it is damaged.
                if is_retry and path.exists():
                    raise
                is_retry = True
                with suppress(OSError):
                    path.unlink()


def _lines(files: list[Loaded], tables: Collection[str] | None = None) -> tuple[str, ...]:
    problems = [f"Left out {line}" for file in files for line in file.problems]
    if tables is not None:
        wanted = {table.lower() for table in tables}
        files = [file for file in files if wanted.intersection(map(str.lower, file.tables))]
    return tuple(map(visible, [*problems, *(line for file in files for line in file.notes)]))
