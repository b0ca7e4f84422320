"""What the pipeline needs from a database engine, and the limits that every engine keeps."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from sqlparley.errors import QueryError, QueryTimeoutError, UnsafeQueryError
from sqlparley.sql.catalog import Catalog

CATALOG_SECONDS = 60.0
LOCK_WAIT_SECONDS = 5
MAX_VALUE_BYTES = 50_000_000
MAX_RESULT_SIZE = 100_000_000
"""Characters and bytes in one result. Rows past it count as truncated."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    rows: int
    cell: int = 100_000
    """Characters or bytes kept of one value."""


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[tuple[Any, ...]]
    truncated: bool


class Engine(Protocol):
    """The second safety layer: whatever SQL it is given, an engine changes nothing.

    Any method may be called from several threads at once."""

    dialect: str
    identity: str
    """The same for one database however it was named, and free of secrets."""

    def check(self) -> None:
        """Raises DatabaseError unless the database can be read."""

    def version(self) -> Hashable:
        """Cheap, and different whenever what was read before may be out of date."""

    def catalog(self) -> Catalog: ...

    def definitions(self) -> list[str]:
        """The CREATE statement of each table and view."""

    def execute(self, sql: str, limits: Limits) -> Result:
        """Raises QueryError if the query fails, and DatabaseError if the database does."""

    def close(self) -> None: ...


def collect(columns: list[str], rows: Iterable[Sequence[Any]], limits: Limits) -> Result:
    """Read rows one at a time, and stop at the first one that is not wanted."""
    kept: list[tuple[Any, ...]] = []
    size = 0
    for row in rows:
        if len(kept) == limits.rows or size > MAX_RESULT_SIZE:
            return Result(columns, kept, truncated=True)
        cells = list(row)
        for place, value in enumerate(row):
            whole = str(value) if isinstance(value, list | tuple | dict) else value
            if isinstance(whole, str | bytes):
                size += min(len(whole), limits.cell)
                if len(whole) > limits.cell:
                    cells[place] = _clipped(whole, limits.cell)
        kept.append(tuple(cells))
    return Result(columns, kept, truncated=False)


def timed_out(seconds: float) -> QueryTimeoutError:
    return QueryTimeoutError(f"The query was stopped at the time limit of {seconds:g} s.")


def read_only() -> UnsafeQueryError:
    return UnsafeQueryError("The database is open for reading only, and refused this.")


def too_large() -> QueryError:
    return QueryError(f"A value is larger than the limit of {MAX_VALUE_BYTES:,} bytes.")


def file_stamp(path: Path) -> tuple[int, int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


def _clipped(value: str | bytes, length: int) -> str:
    if len(value) > MAX_VALUE_BYTES:
        raise too_large()
    if isinstance(value, bytes):
        return f"0x{value[: length // 2].hex()}… [clipped from {len(value):,} bytes]"
    return f"{value[:length]}… [clipped from {len(value):,} characters]"
