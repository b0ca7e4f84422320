"""SQLite, through the standard driver: its authorizer and progress handler are the safeguards."""

import sqlite3
import time
from collections.abc import Callable, Hashable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

from sqlglot.tokenizer_core import TokenType

from sqlparley.database.engine import (
    CATALOG_SECONDS,
    LOCK_WAIT_SECONDS,
    MAX_VALUE_BYTES,
    Limits,
    Result,
    collect,
    file_stamp,
    read_only,
    timed_out,
    too_large,
)
from sqlparley.database.sqlite_catalog import read_catalog, read_definitions
from sqlparley.errors import DatabaseError, QueryError
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parsing import tokenize
from sqlparley.text import clip

T = TypeVar("T")

STEPS_BETWEEN_CLOCK_CHECKS = 200
READ_ACTIONS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
# Virtual tables prepare such statements when they are opened. The read-only handle stops any
# from running.
ROW_WRITES = {sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE}
METADATA_PRAGMAS = {
    *("data_version", "foreign_key_list", "index_info", "index_list", "index_xinfo"),
    *("table_info", "table_list", "table_xinfo"),
}
DENIED_FUNCTIONS = {"fts3_tokenizer", "load_extension"}
UNUSABLE = {
    sqlite3.SQLITE_NOTADB: "is not a SQLite database, or is encrypted",
    sqlite3.SQLITE_CORRUPT: "is damaged",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened; check that it exists and that you may read it",
    sqlite3.SQLITE_BUSY: "is locked by another program; try again when that has finished",
    sqlite3.SQLITE_IOERR: "cannot be read from the disk",
}


class SqliteEngine:
    """Connects anew for each read, so no lock or transaction outlives a query."""

    dialect = "sqlite"

    def __init__(self, path: Path, *, quoted_strings: bool = False) -> None:
        """`quoted_strings` lets "text" be a string, as benchmarks' gold queries need."""
        self._path = Path(path).resolve()
        self.identity = str(self._path)
        self._log = self._path.with_name(self._path.name + "-wal")
        self._quoted_strings = quoted_strings

    def is_sqlite(self) -> bool:
        """False only if the file can be read, and is something else."""
        try:
            with closing(self._connect("&immutable=1")) as connection:
                connection.execute("pragma schema_version")
        except sqlite3.DatabaseError as error:
            return error.sqlite_errorcode != sqlite3.SQLITE_NOTADB
        return True

    def check(self) -> None:
        self.definitions()

    def version(self) -> Hashable:
        return file_stamp(self._path), file_stamp(self._log)

    def catalog(self) -> Catalog:
        return self._read(read_catalog, CATALOG_SECONDS)

    def definitions(self) -> list[str]:
        return self._read(read_definitions, CATALOG_SECONDS)

    def execute(self, sql: str, limits: Limits) -> Result:
        def run(connection: sqlite3.Connection) -> Result:
            if '"' in sql and not self._quoted_strings:
                connection.execute("explain " + _with_backticks(sql)).close()
            cursor = connection.execute(sql)
            return collect([column[0] for column in cursor.description or ()], cursor, limits)

        return self._read(run, limits.seconds)

    def close(self) -> None:
        """No connection stays open, so there is nothing to release."""

    def _read(self, action: Callable[[sqlite3.Connection], T], seconds: float) -> T:
        deadline = time.monotonic() + seconds
        try:
            # Even a read-only connection leaves -wal and -shm files beside an idle WAL database.
            # Reading it as immutable does not, and is sound if no writer touched it meanwhile.
            before = file_stamp(self._path)
            if self._is_idle_wal():
                try:
                    result = self._attempt(action, "&immutable=1", deadline)
                    if file_stamp(self._path) == before:
                        return result
                except sqlite3.DatabaseError:
                    if file_stamp(self._path) == before:
                        raise
            return self._attempt(action, "", deadline)
        except sqlite3.Error as error:
            raise self._translate(error, seconds, deadline) from None
        except MemoryError:
            raise QueryError("The query ran out of memory.") from None

    def _attempt(self, action: Callable[[sqlite3.Connection], T], flags: str, deadline: float) -> T:
        with closing(self._connect(flags)) as connection:
            connection.execute("pragma query_only = on")
            connection.text_factory = lambda raw: raw.decode(errors="replace")
            connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
            connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
            connection.set_authorizer(_authorize)
            connection.set_progress_handler(
                lambda: time.monotonic() > deadline, STEPS_BETWEEN_CLOCK_CHECKS
            )
            return action(connection)

    def _connect(self, flags: str) -> sqlite3.Connection:
        address = f"{self._path.as_uri()}?mode=ro{flags}"
        return sqlite3.connect(address, uri=True, timeout=LOCK_WAIT_SECONDS, isolation_level=None)

    def _is_idle_wal(self) -> bool:
        if self._log.exists():
            return False
        # Only a WAL database cannot be read without locks. Reading the header ourselves is no
        # option: closing the file would drop the locks of this process's other connections.
        with closing(self._connect("&nolock=1")) as connection:
            try:
                connection.execute("pragma schema_version")
            except sqlite3.DatabaseError as error:
                return error.sqlite_errorcode == sqlite3.SQLITE_CANTOPEN
        return False

    def _translate(self, error: sqlite3.Error, seconds: float, deadline: float) -> BaseException:
        full_code = getattr(error, "sqlite_errorcode", 0)
        code = full_code & 0xFF
        if code == sqlite3.SQLITE_INTERRUPT:
            # The driver swallows a Ctrl-C that arrives inside the progress handler.
            if time.monotonic() <= deadline:
                return KeyboardInterrupt()
            return timed_out(seconds)
        if code in UNUSABLE:
            return DatabaseError(f"{self._path} {UNUSABLE[code]}.")
        if full_code == sqlite3.SQLITE_READONLY_ROLLBACK:
            return DatabaseError(
                f"{self._path} holds an unfinished write. Open it once with the program that "
                "owns it, which will roll that back."
            )
        if code in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY):
            return read_only()
        if code == sqlite3.SQLITE_TOOBIG:
            return too_large()
        return QueryError(clip(str(error), 300))


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_FUNCTION:
        allowed = second not in DENIED_FUNCTIONS
    elif action == sqlite3.SQLITE_PRAGMA:
        # Full-text tables ask for the page size; only setting it would be a change.
        allowed = str(first).lower() in METADATA_PRAGMAS or (first, second) == ("page_size", None)
    else:
        allowed = action in READ_ACTIONS or action in ROW_WRITES
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _with_backticks(sql: str) -> str:
    """SQLite takes a misspelt "column" for a string, but a misspelt `column` is an error."""
    pieces, end = [], 0
    for token in tokenize(sql, "sqlite"):
        if token.token_type is TokenType.IDENTIFIER:
            pieces += [sql[end : token.start], "`" + token.text.replace("`", "``") + "`"]
            end = token.end + 1
    return "".join([*pieces, sql[end:]])
