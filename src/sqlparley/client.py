"""The Python API, and the one place where the stages are wired together."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from typing import Self

from sqlparley.agent.answering import answer_turn, result_message
from sqlparley.agent.intent import asks_for_a_change
from sqlparley.agent.turn import Progress, Record, Turn
from sqlparley.answer import Answer, Outcome, Usage
from sqlparley.database.engine import Engine, Limits
from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import (
    DatabaseError,
    ModelError,
    QueryError,
    UnreadableQueryError,
    UnsafeQueryError,
    UsageError,
)
from sqlparley.linking.ranker import Ranker
from sqlparley.models.choice import choose_model
from sqlparley.models.protocol import Model
from sqlparley.settings import (
    DEFAULT_DEADLINE,
    DEFAULT_MAX_ROWS,
    DEFAULT_TIMEOUT,
    MAX_EVIDENCE_LENGTH,
    MAX_QUESTION_LENGTH,
    Settings,
)
from sqlparley.sql import guard
from sqlparley.text import one_line

EARLIER_KEPT = 10
EARLIER_LINKED = 3
LOADING = "Loading the model"
ONLY_READS = "sqlparley only reads. It cannot add, change or delete anything in the database."


def connect(
    database: str | os.PathLike[str],
    *,
    user: str | None = None,
    model: str | Model | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    adapter: str | os.PathLike[str] | None = None,
    context_tokens: int | None = None,
    deadline: float = DEFAULT_DEADLINE,
    without: Iterable[str] = (),
    votes: int = 1,
    max_turns: int | None = None,
    prefill: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    max_rows: int = DEFAULT_MAX_ROWS,
) -> "Database":
    """Open a database for reading. docs/python.md describes each argument."""
    stages = frozenset([without] if isinstance(without, str) else without)
    settings = Settings(stages, votes, max_turns, prefill, timeout, max_rows)
    make_model = partial(
        choose_model,
        model,
        base_url,
        api_key=api_key,
        adapter=adapter,
        context_tokens=context_tokens,
        deadline=deadline,
    )
    return Database(open_engine(database), make_model, settings, user)


class Database:
    """An open database. Make one with `connect`."""

    def __init__(
        self, engine: Engine, make_model: Callable[[], Model], settings: Settings, user: str | None
    ) -> None:
        self.user = user
        self._engine, self._make_model, self._settings = engine, make_model, settings
        self._snapshot = Snapshot(engine)
        self._ranker: Ranker | None = None
        self._loaded = False

    @cached_property
    def _model(self) -> Model:
        return self._make_model()

    def conversation(self) -> "Conversation":
        return Conversation(self)

    def ask(self, question: str, *, evidence: str = "", votes: int | None = None) -> Answer:
        """One question, with no history."""
        return self.conversation().ask(question, evidence=evidence, votes=votes)

    def run(self, sql: str, *, timeout: float | None = None, max_rows: int | None = None) -> Answer:
        """Run SQL of your own, under the same guard and limits. No model is involved."""
        started = time.perf_counter()
        settings = self._with(timeout=timeout, max_rows=max_rows)
        try:
            guard.check(sql, self._engine.dialect)
            result = self._engine.execute(sql, Limits(settings.timeout, settings.max_rows))
        except QueryError as error:
            is_refusal = isinstance(error, UnsafeQueryError | UnreadableQueryError)
            outcome: Outcome = "refused" if is_refusal else "failed"
            return Answer(outcome=outcome, sql=sql, message=str(error))
        return Answer(
            outcome="answered",
            sql=sql,
            columns=result.columns,
            rows=[list(row) for row in result.rows],
            truncated=result.truncated,
            confirmed=True,
            message=result_message(result),
            usage=Usage(seconds=time.perf_counter() - started),
        )

    def tables(self) -> dict[str, list[str]]:
        """Each table and view, with the names of its columns."""
        tables = self._current().catalog.tables
        return {table.name: [column.name for column in table.columns] for table in tables}

    def load_model(self) -> None:
        """Fetch, build and load the model now, rather than at the first question."""
        if load := getattr(self._model, "load", None):
            load()
        self._loaded = True

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _with(self, **changes: float | None) -> Settings:
        given = {name: value for name, value in changes.items() if value is not None}
        return replace(self._settings, **given)  # type: ignore[arg-type]

    def _current(self) -> Snapshot:
        if self._snapshot.version != self._engine.version():
            self._snapshot, self._ranker = Snapshot(self._engine), None
        return self._snapshot

    def _answer(
        self,
        question: str,
        evidence: str,
        earlier: tuple[str, ...],
        base_sql: str | None,
        votes: int | None,
        record: Record,
    ) -> Answer:
        settings = self._with(votes=votes)
        if asks_for_a_change(question, is_follow_up=bool(earlier)):
            return Answer(outcome="refused", message=ONLY_READS)
        record.progress("Exploring the database")
        snapshot = self._current()
        if not snapshot.catalog.tables:
            raise DatabaseError("The database has no tables, so there is nothing to ask about.")
        ranker = self._ranker = self._ranker or Ranker(snapshot)
        links = ranker.link(
            question,
            (*earlier[-EARLIER_LINKED:], evidence),
            names=settings.uses("linking"),
            values=settings.uses("values"),
        )
        turn = Turn(question, evidence, earlier, base_sql, snapshot, links, settings)
        try:
            if not self._loaded:
                record.progress(LOADING)
                self.load_model()
            return answer_turn(turn, self._model, record)
        except ModelError as error:
            return Answer(
                outcome="failed", message=str(error), trace=record.steps, usage=record.usage
            )


class Conversation:
    """Questions that may lean on the ones before. Make one with `Database.conversation`."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._earlier: tuple[str, ...] = ()
        self._base_sql: str | None = None

    def ask(
        self,
        question: str,
        *,
        evidence: str = "",
        votes: int | None = None,
        progress: Progress | None = None,
    ) -> Answer:
        """A turn that fails or is interrupted leaves the last good query in place."""
        started = time.perf_counter()
        question = one_line(_checked("question", question, MAX_QUESTION_LENGTH))
        evidence = _checked("evidence", evidence, MAX_EVIDENCE_LENGTH)
        if not question:
            raise UsageError("The question is empty.")
        record = Record(progress or (lambda _: None))
        answer = self._database._answer(
            question, evidence, self._earlier, self._base_sql, votes, record
        )
        if answer.outcome != "refused":
            said = f"{question} | {answer.message}" if answer.outcome == "clarify" else question
            self._earlier = (*self._earlier, one_line(said))[-EARLIER_KEPT:]
        if answer.outcome == "answered":
            self._base_sql = answer.sql
        answer.usage.seconds = time.perf_counter() - started
        return answer


def _checked(what: str, text: str, limit: int) -> str:
    if len(text) > limit:
        raise UsageError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    return text.encode(errors="replace").decode().strip()
