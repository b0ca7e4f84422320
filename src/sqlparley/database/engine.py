"""What the pipeline needs from a database engine, and the limits that every engine keeps."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from sqlparley.sql.catalog import Catalog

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
    """The second safety layer: whatever SQL it is given, an engine changes nothing."""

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
            if isinstance(value, str | bytes):
                size += min(len(value), limits.cell)
                if len(value) > limits.cell:
                    cells[place] = _clipped(value, limits.cell)
        kept.append(tuple(cells))
    return Result(columns, kept, truncated=False)


def _clipped(value: str | bytes, length: int) -> str:
    if isinstance(value, bytes):
        return f"0x{value[: length // 2].hex()}… [clipped from {len(value):,} bytes]"
    return f"{value[:length]}… [clipped from {len(value):,} characters]"
