"""From what the user typed to an engine. A URL may hold a password, so none is ever echoed."""

import os
import re
from pathlib import Path

from sqlparley.database.engine import Engine
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import DatabaseError

# Looser than a valid URL, so that a mistyped one is not echoed as a file name either.
CONNECTION_STRING = re.compile(r":/{2}|^\w{2,}(\+\w+)?:/|:.*@|(password|pwd)\s*=", re.IGNORECASE)
ONLY_SQLITE = "sqlparley reads SQLite: give the path of a database file, or sqlite:///PATH."


def open_engine(location: str | os.PathLike[str]) -> Engine:
    text = os.fspath(location)
    if not text.strip():
        raise DatabaseError(f"No database was named. {ONLY_SQLITE}")
    if CONNECTION_STRING.search(text) and not os.path.isfile(text):  # noqa: PTH113
        text = _path_in_url(text)
    # Unlike pathlib, os.path answers False for a name that is too long or out of reach.
    path = os.path.expanduser(text)  # noqa: PTH111
    if os.path.isdir(path):  # noqa: PTH112
        raise DatabaseError(f"{path} is a folder. {ONLY_SQLITE}")
    if not os.path.isfile(path):  # noqa: PTH113
        raise DatabaseError(f"There is no database file at {path}.")
    return SqliteEngine(Path(path))


def _path_in_url(text: str) -> str:
    from sqlalchemy import exc, make_url  # slow to import, and a plain path does not need it

    try:
        url = make_url(text)
    except (exc.ArgumentError, ValueError):
        raise DatabaseError(f"The database URL is malformed. {ONLY_SQLITE}") from None
    if url.get_backend_name() != "sqlite":
        raise DatabaseError(f"{url.get_backend_name()} is not supported. {ONLY_SQLITE}")
    if url.host or url.password or url.database in (None, "", ":memory:"):
        raise DatabaseError(f"The URL names no file; it needs three slashes. {ONLY_SQLITE}")
    return str(url.database).removeprefix("file:")
