"""What everyone who uses one open database shares: its engine, its model and their caches."""

import time
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from threading import RLock
from typing import TYPE_CHECKING

from sqlglot import exp

from sqlparley.agent.answering import result_message
from sqlparley.answer import Answer, Outcome, Usage
from sqlparley.database.engine import Engine, Limits
from sqlparley.database.remarks import remarks
from sqlparley.errors import DatabaseError, QueryError, UnreadableQueryError, UnsafeQueryError
from sqlparley.models.protocol import Model
from sqlparley.settings import Settings
from sqlparley.sql import guard
from sqlparley.sql.account import account
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.inferred_keys import with_inferred_keys

if TYPE_CHECKING:
    from sqlparley.finder import Finder
    from sqlparley.pipeline import Pipeline


class Core:
    def __init__(
        self,
        engine: Engine,
        make_model: Callable[[], Model],
        settings: Settings,
        held_out: frozenset[str],
    ) -> None:
        self.engine, self.settings, self.held_out = engine, settings, held_out
        self.lock = RLock()
        """Held by whoever uses the finder or the pipeline."""
        self.background = ThreadPoolExecutor(1)
        self._make_model, self._reading = make_model, RLock()
        self._structure: tuple[Hashable, Catalog] | None = None

    def close(self) -> None:
        waiting, self.background = self.background, ThreadPoolExecutor(1)
        waiting.shutdown()
        self.engine.close()

    def run(self, sql: str, timeout: float | None = None, max_rows: int | None = None) -> Answer:
        started, settings = time.perf_counter(), self.settings
        if timeout is not None:
            settings = replace(settings, timeout=timeout)
        if max_rows is not None:
            settings = replace(settings, max_rows=max_rows)
        try:
            tree = guard.check(sql, self.engine.dialect)
            result = self.engine.execute(sql, Limits(settings.timeout, settings.max_rows))
        except QueryError as error:
            is_refusal = isinstance(error, UnsafeQueryError | UnreadableQueryError)
            outcome: Outcome = "refused" if is_refusal else "failed"
            return Answer(
                outcome=outcome, sql=sql, message=str(error), warnings=remarks(self.engine)
            )
        return Answer(
            outcome="answered",
            sql=sql,
            columns=result.columns,
            rows=[list(row) for row in result.rows],
            truncated=result.truncated,
            confirmed=True,
            account=self._account(tree),
            message=result_message(result),
            warnings=remarks(self.engine, tree),
            usage=Usage(seconds=time.perf_counter() - started),
        )

    def _account(self, tree: exp.Expr) -> str:
        """Not from `catalog`, which loads the linker and fails on a faulty comment file."""
        try:
            version, known = self.engine.version(), self._structure
            if not known or known[0] != version:
                known = self._structure = version, with_inferred_keys(self.engine.catalog())
        except (DatabaseError, QueryError):
            return ""  # the rows are still good
        return account(tree, known[1])

    def catalog(self) -> Catalog:
        """With inferred keys and the comment file. It does not wait for a turn under way."""
        with self._reading:
            return self._reader.catalog()

    def stored_values(self, question: str) -> dict[str, str]:
        with self._reading:
            return self._reader.stored_values(question)

    # These import what they need late: running SQL of one's own needs none of it.
    @cached_property
    def finder(self) -> "Finder":
        from sqlparley.finder import Finder

        return Finder(self.engine, self.settings)

    @cached_property
    def pipeline(self) -> "Pipeline":
        from sqlparley.dialogue.index import TrajectoryIndex
        from sqlparley.pipeline import Pipeline

        index = TrajectoryIndex(exclude_databases=self.held_out)
        return Pipeline(self.finder, self._make_model(), index)

    @cached_property
    def _reader(self) -> "Finder":
        from sqlparley.finder import Finder

        return Finder(self.engine, self.settings.dropping(["sese"]))
