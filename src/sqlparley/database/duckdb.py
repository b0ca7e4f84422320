"""DuckDB, in this process: a file attached read-only, with everything else out of reach."""

import tempfile
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import duckdb
from duckdb import DuckDBPyConnection as Connection

from sqlparley.database.duckdb_catalog import read_catalog
from sqlparley.database.duckdb_sizes import TOO_LARGE, limit_sizes
from sqlparley.database.engine import (
    CATALOG_SECONDS,
    Limits,
    Result,
    collect,
    file_stamp,
    read_only,
    too_large,
)
from sqlparley.database.structure import definitions
from sqlparley.database.worker import within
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

    def __init__(self, path: Path) -> None:
        self._path = Path(path).resolve()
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
        return self._read(lambda connection: _query(connection, sql, limits), limits.seconds)

    def close(self) -> None:
        """No connection stays open, so there is nothing to release."""

    def _read(self, action: Callable[[Connection], T], seconds: float) -> T:
        # What does not fit in memory would otherwise be written beside the user's file.
        with (
            tempfile.TemporaryDirectory(prefix="sqlparley-") as spill,
            closing(duckdb.connect(config=SELF_CONTAINED | {"temp_directory": spill})) as session,
        ):
            self._attach(session)
            _lock_down(session)
            try:
                return within(seconds, partial(action, session), partial(_stop, session))
            except duckdb.Error as error:
                raise _translate(error) from None
            except (MemoryError, OverflowError) as error:
                raise QueryError(f"A value is too large to be read: {error}") from None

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
            elif isinstance(error, duckdb.ResourceInUseException):
                problem = "is open for writing in this program; close that connection first."
            else:
                problem = f"cannot be opened as a DuckDB database: {_message(error)}"
            raise DatabaseError(f"{self._path} {problem}") from None


def _lock_down(connection: Connection) -> None:
    """From here on no other file, address or extension is reached, and no setting changes."""
    connection.execute("set enable_progress_bar = false")
    connection.execute("set enable_external_access = false; set lock_configuration = true")


def _query(connection: Connection, sql: str, limits: Limits) -> Result:
    """DuckDB's own parser must find one SELECT: read-only mode allows COPY and temporary tables."""
    statements = connection.extract_statements(sql)
    if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
        raise read_only()
    limit_sizes(connection, sql)
    connection.execute(statements[0])
    columns = [column[0] for column in connection.description]
    return collect(columns, iter(connection.fetchone, None), limits)


def _stop(connection: Connection, work: Future[Any]) -> None:
    """Again and again, since each new statement clears the signal."""
    while not work.done():
        connection.interrupt()
        wait([work], INTERRUPT_EVERY_SECONDS)


def _translate(error: duckdb.Error) -> QueryError:
    if isinstance(error, duckdb.PermissionException):
        return UnsafeQueryError("A query may read the database only, and no other file or address.")
    if TOO_LARGE in str(error):
        return too_large()
    return read_only() if "read-only mode" in str(error) else QueryError(_message(error))


def _message(error: duckdb.Error) -> str:
    return clip(one_line(str(error).partition("\n\nLINE ")[0]), 300)
