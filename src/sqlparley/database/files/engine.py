"""The engine for files: DuckDB's, on a private copy that follows the files as they change."""

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from sqlparley.database.duckdb import DuckDbEngine
from sqlparley.database.engine import Limits, Result
from sqlparley.database.files.copies import Copies
from sqlparley.database.files.listing import list_files, printable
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
        return self._read(lambda engine, lines: replace(engine.catalog(), warnings=lines))

    def warnings(self) -> tuple[str, ...]:
        """What was left out or assumed, without the cost of reading the catalog."""
        return self._read(lambda _, lines: lines)

    def definitions(self) -> list[str]:
        return self._read(lambda engine, _: engine.definitions())

    def execute(self, sql: str, limits: Limits) -> Result:
        return self._read(lambda engine, _: engine.execute(sql, limits))

    def close(self) -> None:
        """No connection stays open, and the copy is kept for the next time."""

    def _read(self, action: Callable[[DuckDbEngine, tuple[str, ...]], T]) -> T:
        is_retry = False
        while True:
            path, files = self._copies.current()
            problems = [visible(line) for file in files for line in file.problems]
            if not any(file.tables for file in files):
                raise DatabaseError("\n".join(problems))
            notes = [visible(line) for file in files for line in file.notes]
            warnings = (*(f"Left out {line}" for line in problems), *notes)
            try:
                return action(DuckDbEngine(path), warnings)
            except DatabaseError:
                # Another process has just replaced the copy, or it is damaged.
                if is_retry and path.exists():
                    raise
                is_retry = True
                with suppress(OSError):
                    path.unlink()
