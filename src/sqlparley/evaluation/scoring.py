"""Marks one answer against its gold query."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlparley.answer import Answer, Candidate, Usage
from sqlparley.database.engine import Limits
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import QueryError
from sqlparley.evaluation.datasets import Turn
from sqlparley.evaluation.exact_match import exact_match
from sqlparley.evaluation.execution_match import MatchKind, Rows, execution_match
from sqlparley.evaluation.spider_grammar import read_query

SECONDS = {"spider": 60, "bird": 30, "lenient": 30}
MOST_ROWS = 2_000_000


@dataclass(frozen=True)
class Mark:
    question: str
    gold: str
    sql: str | None
    outcome: str
    execution: bool | None
    """None if the gold query does not run, which is an error in the data."""
    exact: bool | None
    """None if the gold query is outside the grammar that exact set match is defined on."""
    candidates: list[Candidate]
    passing: int
    usage: Usage
    confidence: float | None = None
    confident: bool | None = None
    rival_is_right: bool | None = None
    """None if none was offered."""


class Marker:
    def __init__(self, database: Path, kind: MatchKind) -> None:
        self._engine = SqliteEngine(database, quoted_strings=True)
        self._catalog, self._kind = self._engine.catalog(), kind
        self._rows = lru_cache(maxsize=4)(self._execute)

    def mark(self, turn: Turn, answer: Answer) -> Mark:
        sql = answer.sql if answer.outcome == "answered" else None
        exact = None
        if read_query(turn.sql, self._catalog):
            exact = bool(sql and exact_match(turn.sql, sql, self._catalog))
        try:
            self._rows(turn.sql)
            execution: bool | None = self.matches(turn, sql)
            passing = sum(self.matches(turn, c.sql) for c in answer.candidates if c.ran)
        except QueryError:
            execution, passing = False if self._kind == "bird" else None, 0
        return Mark(
            *(turn.question, turn.sql, answer.sql, answer.outcome, execution, exact),
            *(answer.candidates, passing, answer.usage, answer.confidence, answer.confident),
            rival_is_right=self.matches(turn, answer.rival.sql) if answer.rival else None,
        )

    def matches(self, turn: Turn, sql: str | None) -> bool:
        """False too if the gold query does not run."""
        try:
            return sql is not None and execution_match(turn.sql, sql, self._kind, self._rows)
        except QueryError:
            return False

    def _execute(self, sql: str) -> Rows:
        result = self._engine.execute(sql, Limits(SECONDS[self._kind], MOST_ROWS))
        if result.truncated:
            raise QueryError("The result is too large to compare.")
        return result.rows
