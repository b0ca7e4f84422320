"""DuckDB, in this process: a file attached read-only, with everything else out of reach."""

import tempfile
import threading
from collections.abc import Callable, Hashable, Iterable
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlparley.database.duckdb_catalog import read_catalog
from sqlparley.database.engine import (
    CATALOG_SECONDS,
    Limits,
    Result,
    collect,
    file_stamp,
    read_only,
    timed_out,
)
from sqlparley.database.structure import definitions
from sqlparley.errors import DatabaseError, QueryError, UnsafeQueryError
from sqlparley.sql.catalog import Catalog
from sqlparley.text import clip, one_line

T = TypeVar("T")

SELF_CONTAINED: dict[str, str | bool | int | float | list[str]] = {
    "allow_persistent_secrets": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
INTERRUPT_EVERY_SECONDS = 0.05


class DuckDbEngine:
    """Opens the file anew for each read, so its owner is locked out only while a query runs."""

    dialect = "duckdb"

    def __init__(self, path: Path, *, readable: Iterable[Path] = ()) -> None:
        """`readable` are the files that the database's views may read."""
        self._path, self._readable = Path(path).resolve(), tuple(readable)
        self.identity = str(self._path)

    def check(self) -> None:
        self._read(lambda _: None, CATALOG_SECONDS)

    def version(self) -> Hashable:
        return file_stamp(self._path), file_stamp(Path(f"{self._path}.wal"))

    def catalog(self) -> Catalog:
        return self._read(read_catalog, CATALOG_SECONDS)

    def definitions(self) -> list[str]:
        return definitions(self.catalog())

    def execute(self, sql: str, limits: Limits) -> Result:
        return self._read(lambda connection: query(connection, sql, limits), limits.seconds)

    def close(self) -> None:
        """No connection stays open, so there is nothing to release."""

    def _read(self, action: Callable[[Connection], T], seconds: float) -> T:
        # What does not fit in memory would otherwise be written beside the user's file.
        with (
            tempfile.TemporaryDirectory(prefix="sqlparley-") as spill,
            closing(duckdb.connect(config=SELF_CONTAINED | {"temp_directory": spill})) as session,
        ):
            self._attach(session)
            lock_down(session, self._readable)
            return within(seconds, session, action)

    def _attach(self, connection: Connection) -> None:
        path = str(self._path).replace("'", "''")
        # Under DuckDB's usual name for it, which its views may use, unless that is taken.
        name = next(filter(None, self._path.name.split(".")), "file").replace('"', '""')
        name += "_db" if name.lower() in ("main", "memory", "system", "temp") else ""
        try:
            connection.execute(f"""attach '{path}' as "{name}" (type duckdb, read_only)""")
            connection.execute(f'use "{name}".main')
        except duckdb.Error as error:
            if "lock on file" in str(error):
                problem = "is locked by another program; try again when that has finished."
            else:
                problem = f"cannot be opened as a DuckDB database: {_message(error)}"
            raise DatabaseError(f"{self._path} {problem}") from None


def lock_down(connection: Connection, readable: Iterable[Path] = ()) -> None:
    """From here on no other file, address or extension is reached, and no setting changes."""
    connection.execute("set enable_progress_bar = false")
    connection.execute("set allowed_paths = ?", [[str(path) for path in readable]])
    connection.execute("set enable_external_access = false; set lock_configuration = true")


def query(connection: Connection, sql: str, limits: Limits) -> Result:
    """DuckDB's own parser must find one SELECT: read-only mode allows COPY, and temporary tables."""
    statements = connection.extract_statements(sql)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise read_only()
    connection.execute(statements[0])
    columns = [column[0] for column in connection.description]
    return collect(columns, iter(connection.fetchone, None), limits)


def within(seconds: float, connection: Connection, action: Callable[[Connection], T]) -> T:
    """Runs an action under the time limit, and turns DuckDB's errors into ours."""
    done, late = threading.Event(), threading.Event()

    def watch() -> None:
        wait = min(seconds, threading.TIMEOUT_MAX)
        while not done.wait(wait):  # again and again, since each new statement clears the signal
            late.set()
            connection.interrupt()
            wait = INTERRUPT_EVERY_SECONDS

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        return action(connection)
    except duckdb.Error as error:
        raise (timed_out(seconds) if late.is_set() else _translate(error)) from None
    except RuntimeError as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # how the driver reports Ctrl-C
            connection.interrupt()
            raise error.__cause__ from None
        raise
    except (MemoryError, OverflowError) as error:
        raise QueryError(f"A value is too large to be read: {error}") from None
    finally:
        done.set()
        watcher.join()


def _translate(error: duckdb.Error) -> QueryError:
    if isinstance(error, duckdb.PermissionException):
        return UnsafeQueryError("A query may read the database only, and no other file or address.")
    return read_only() if "read-only mode" in str(error) else QueryError(_message(error))


def _message(error: duckdb.Error) -> str:
    return clip(one_line(str(error).partition("\n\nLINE ")[0]), 300)
