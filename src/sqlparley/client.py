"""The Python API, and the one place where the stages are wired together."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from secrets import token_hex
from typing import TYPE_CHECKING, Self

from sqlparley.agent.answering import result_message
from sqlparley.agent.turn import Progress, Record
from sqlparley.answer import Answer, ConversationSummary, Outcome, Usage
from sqlparley.database.engine import Engine, Limits
from sqlparley.database.opening import open_engine
from sqlparley.dialogue.history import PastTurn
from sqlparley.errors import QueryError, UnreadableQueryError, UnsafeQueryError, UsageError
from sqlparley.folders import store_path
from sqlparley.models.choice import choose_model
from sqlparley.models.protocol import Model
from sqlparley.settings import (
    DEFAULT_DEADLINE,
    DEFAULT_MAX_ROWS,
    DEFAULT_TIMEOUT,
    MAX_EVIDENCE_LENGTH,
    MAX_NAME_LENGTH,
    MAX_QUESTION_LENGTH,
    Settings,
)
from sqlparley.sql import guard
from sqlparley.text import one_line

if TYPE_CHECKING:
    from sqlparley.pipeline import Pipeline
    from sqlparley.store.conversations import Conversations


def connect(
    database: str | os.PathLike[str],
    *,
    user: str | None = None,
    model: str | Model | None = None,
    base_url: str | None = None,
    api_key: str | None = None,
    adapter: str | os.PathLike[str] | None = None,
    linker: str | os.PathLike[str] | None = None,
    context_tokens: int | None = None,
    deadline: float = DEFAULT_DEADLINE,
    without: Iterable[str] = (),
    enable: Iterable[str] = (),
    votes: int = 1,
    max_turns: int | None = None,
    prefill: bool = False,
    timeout: float = DEFAULT_TIMEOUT,
    max_rows: int = DEFAULT_MAX_ROWS,
    held_out: Iterable[str] = (),
) -> "Database":
    """Open a database for reading. docs/python.md describes each argument."""
    weights = Path(linker) if linker else None
    settings = Settings(
        _names(without), _names(enable), votes, max_turns, prefill, timeout, max_rows, weights
    )
    make_model = partial(
        choose_model,
        model,
        base_url,
        api_key=api_key,
        adapter=adapter,
        context_tokens=context_tokens,
        deadline=deadline,
    )
    return Database(open_engine(database), make_model, settings, user, _names(held_out))


class Database:
    """An open database. Make one with `connect`."""

    def __init__(
        self,
        engine: Engine,
        make_model: Callable[[], Model],
        settings: Settings,
        user: str | None,
        held_out: frozenset[str],
    ) -> None:
        self.user = None if user is None else _checked("user's name", user, MAX_NAME_LENGTH)
        self._engine, self._make_model, self._settings = engine, make_model, settings
        self._held_out = held_out
        engine.check()

    def conversation(self, name: str | None = None) -> "Conversation":
        """With a name, it is kept after each turn, and goes on from where it was left."""
        return Conversation(self, None if name is None else _conversation_name(name))

    def conversations(self) -> list[ConversationSummary]:
        """This user's named conversations on this database, the latest first."""
        return self._stored.summaries()

    def delete_conversation(self, name: str) -> bool:
        """False if there is none of that name."""
        return self._stored.delete(_conversation_name(name))

    def ask(self, question: str, *, evidence: str = "", votes: int | None = None) -> Answer:
        """One question, with no history."""
        return self.conversation().ask(question, evidence=evidence, votes=votes)

    def run(self, sql: str, *, timeout: float | None = None, max_rows: int | None = None) -> Answer:
        """Run SQL of your own, under the same guard and limits. No model is involved."""
        started = time.perf_counter()
        settings = self._settings
        if timeout is not None:
            settings = replace(settings, timeout=timeout)
        if max_rows is not None:
            settings = replace(settings, max_rows=max_rows)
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
        tables = self._engine.catalog().tables
        return {table.name: [column.name for column in table.columns] for table in tables}

    def load_model(self) -> None:
        """Fetch, build and load the model now, rather than at the first question."""
        self._pipeline.load()

    def close(self) -> None:
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # These two import what they need late: running SQL of one's own needs neither.
    @cached_property
    def _pipeline(self) -> "Pipeline":
        from sqlparley.dialogue.index import TrajectoryIndex
        from sqlparley.pipeline import Pipeline

        index = TrajectoryIndex(exclude_databases=self._held_out)
        return Pipeline(self._engine, self._make_model(), self._settings, index, self._accepted)

    @cached_property
    def _stored(self) -> "Conversations":
        from sqlparley.store.conversations import Conversations

        return Conversations(self._engine.identity, self.user)

    def _accepted(self) -> list[list[PastTurn]]:
        if self._held_out or not os.path.exists(store_path()):  # noqa: PTH110
            return []
        return self._stored.with_accepted_turns()


class Conversation:
    """Questions that may lean on the ones before. Make one with `Database.conversation`."""

    def __init__(self, database: Database, name: str | None) -> None:
        self.name = name
        self._database = database
        self._unsaved: list[PastTurn] = []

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
        pipeline = self._database._pipeline
        answer, past = pipeline.answer(question, evidence, self._history(), votes, record)
        if answer.outcome != "refused" and self.name:
            self._database._stored.append(self.name, [past])
        elif answer.outcome != "refused":
            self._unsaved.append(past)
        answer.usage.seconds = time.perf_counter() - started
        return answer

    def accept(self) -> None:
        """Mark the last answer as right: a sound base for follow-ups, and an example for later.

        That has to be kept, so a conversation with no name is given one.
        """
        history, stored = self._history(), self._database._stored
        if not history or history[-1].sql is None:
            raise UsageError("There is no answer to accept.")
        if not self.name:
            name = f"accepted-{token_hex(4)}"
            stored.append(name, history)
            self.name = name
        stored.accept(self.name, len(history) - 1)

    def turns(self) -> list[tuple[str, str | None]]:
        """Each question so far, with its query if one ran."""
        return [(turn.question, turn.sql) for turn in self._history()]

    def _history(self) -> list[PastTurn]:
        return self._database._stored.load(self.name) if self.name else self._unsaved


def _names(names: Iterable[str]) -> frozenset[str]:
    return frozenset([names] if isinstance(names, str) else names)


def _conversation_name(name: str) -> str:
    if not (name := one_line(_checked("conversation's name", name, MAX_NAME_LENGTH))):
        raise UsageError("The conversation's name is empty.")
    return name


def _checked(what: str, text: str, limit: int) -> str:
    if len(text) > limit:
        raise UsageError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    return text.encode(errors="replace").decode().strip()
