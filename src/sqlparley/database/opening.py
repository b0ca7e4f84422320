"""From what the user typed to an engine. A URL may hold a password, so none is ever echoed.

Drivers are slow to import, so each is imported only once it is needed.
"""

import os
import re
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from sqlparley.database.engine import Engine
from sqlparley.database.files import is_data_file, open_files
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import DatabaseError, UsageError

if TYPE_CHECKING:
    from sqlparley.database.address import Address

# Looser than a valid URL, so that a mistyped one is not echoed as a file name either.
CONNECTION_STRING = re.compile(r":/{2}|^\w{2,}(\+\w+)?:/|:.*@|(password|pwd)\s*=", re.IGNORECASE)
DUCKDB_SUFFIXES = (".duckdb", ".ddb")
DUCKDB_MARK = slice(8, 12), b"DUCK"


def open_engine(
    location: str | os.PathLike[str],
    *,
    file_options: Mapping[str, str] = {},
    password: str | None = None,
) -> Engine:
    text = os.fspath(location)
    if not text.strip():
        raise DatabaseError("No database was named. Give a file, a folder or a URL.")
    # Unlike pathlib, os.path answers False for a name that is too long or out of reach.
    if CONNECTION_STRING.search(text) and not os.path.exists(text):  # noqa: PTH110
        _refuse(file_options)
        return _open_url(text, password)
    path = _existing(text)
    if path.is_dir() or is_data_file(path):
        return open_files(path, file_options)
    _refuse(file_options)
    return _open_file(path, is_duckdb=_is_duckdb(path))


def _open_url(text: str, password: str | None) -> Engine:
    from sqlparley.database.address import FILE_BACKENDS, parse_address

    address = parse_address(text, password)
    if address.backend not in FILE_BACKENDS:
        return _open_server(address)
    url = address.url
    if url.host or url.password or url.database in (None, "", ":memory:"):
        form = f"{address.backend}:///PATH"
        raise DatabaseError(f"The URL names no file; it needs three slashes: {form}.")
    path = _existing(str(url.database).removeprefix("file:"))
    return _open_file(path, is_duckdb=address.backend == "duckdb")


def _open_server(address: "Address") -> Engine:
    """Whichever driver a URL names for PostgreSQL or MySQL, ours is used, for its safeguards."""
    if address.backend in ("postgresql", "postgres"):
        _require("psycopg", "PostgreSQL", extra="postgresql")
        from sqlparley.database.postgres import PostgresEngine

        return PostgresEngine(address)
    if address.backend in ("mysql", "mariadb"):
        _require("pymysql", "MySQL", extra="mysql")
        from sqlparley.database.mysql import MysqlEngine

        return MysqlEngine(address)
    from sqlparley.database.generic import GenericEngine

    return GenericEngine(address)


def _open_file(path: Path, *, is_duckdb: bool) -> Engine:
    if not is_duckdb:
        return SqliteEngine(path)
    from sqlparley.database.duckdb import DuckDbEngine

    return DuckDbEngine(path)


def _existing(text: str) -> Path:
    path = os.path.expanduser(text)  # noqa: PTH111
    if not (os.path.isfile(path) or os.path.isdir(path)):  # noqa: PTH112, PTH113
        raise DatabaseError(f"There is no database file at {path}.")
    return Path(path)


def _is_duckdb(path: Path) -> bool:
    """SQLite is asked before the file is read: opening and closing one of its files ourselves
    would drop the locks of this process's other connections to it."""
    if path.suffix.lower() in DUCKDB_SUFFIXES:
        return True
    if SqliteEngine(path).is_sqlite():
        return False
    place, mark = DUCKDB_MARK
    with path.open("rb") as file:
        return file.read(place.stop)[place] == mark


def _require(module: str, engine: str, extra: str) -> None:
    if not find_spec(module):
        raise DatabaseError(
            f"{engine} needs the {extra} extra. "
            f"In sqlparley's folder, run: pip install '.[{extra}]'"
        )


def _refuse(file_options: Mapping[str, str]) -> None:
    if file_options:
        raise UsageError("File options are for CSV and other data files, not for a database.")
