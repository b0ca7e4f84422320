"""Runs generated queries, which are short SQL in SQLite's dialect, on any engine."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from sqlparley.database.engine import Limits
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import QueryError
from sqlparley.sql import guard, joins
from sqlparley.sql.spelling import spell
from sqlparley.sql.translation import translate

LIMITS = Limits(seconds=5, rows=300)
REMEMBERED = 512


class NoFitError(Exception):
    """The database cannot take the question that was drawn. Another is drawn instead."""


def need(condition: object) -> None:
    if not condition:
        raise NoFitError


@dataclass(frozen=True)
class Trial:
    written: str
    """With its joins."""
    sql: str
    """In the engine's dialect."""
    rows: list[tuple[Any, ...]]

    @property
    def is_blank(self) -> bool:
        """Nothing but zeros and NULLs, in however many rows."""
        return all(cell in (None, 0) for row in self.rows for cell in row)


class Trials:
    def __init__(self, snapshot: Snapshot) -> None:
        self._engine, self._native = snapshot.engine, snapshot.catalog
        self._catalog = replace(snapshot.catalog, dialect="sqlite")
        self._remembered = lru_cache(REMEMBERED)(self._run)

    def run(self, short_sql: str) -> Trial:
        if trial := self._remembered(short_sql):
            return trial
        raise NoFitError

    def _run(self, short_sql: str) -> Trial | None:
        try:
            tree = guard.check(short_sql, "sqlite")
            joins.expand(tree, self._catalog)
            sql = written = spell(tree, "sqlite")
            if self._native.dialect != "sqlite":
                sql = translate(tree, self._native)
                guard.check(sql, self._native.dialect)
            rows = self._engine.execute(sql, LIMITS).rows
        except QueryError:
            return None
        return Trial(written, sql, rows)
