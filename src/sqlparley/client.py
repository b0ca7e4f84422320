"""The Python API."""

import os
from collections.abc import Iterable, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sqlparley.answer import Answer, ConversationSummary
from sqlparley.conversation import Conversation, checked_question
from sqlparley.core import Core
from sqlparley.database.opening import open_engine
from sqlparley.errors import UsageError
from sqlparley.hints.bank import Example, Scope
from sqlparley.memory import Memory
from sqlparley.models.choice import choose_model
from sqlparley.models.protocol import Model
from sqlparley.settings import (
    DEFAULT_DEADLINE,
    DEFAULT_MAX_ROWS,
    DEFAULT_TIMEOUT,
    MAX_NAME_LENGTH,
    Settings,
    checked,
)
from sqlparley.sql.catalog import Catalog
from sqlparley.text import one_line

if TYPE_CHECKING:
    from sqlparley.hint_book import HintBook
    from sqlparley.phases import Phases
    from sqlparley.teacher import Taught

__all__ = ["Conversation", "Database", "connect"]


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
    password: str | None = None,
    file_options: Mapping[str, str] | None = None,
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
    password = password or os.environ.get("SQLPARLEY_PASSWORD")
    engine = open_engine(database, file_options=file_options or {}, password=password)
    opened = Database(Core(engine, make_model, settings, _names(held_out)), user)
    engine.check()
    return opened


class Database:
    """An open database, as one user sees it. Make one with `connect`.

    Any thread may use it. Questions are answered one at a time.
    """

    def __init__(self, core: Core, user: str | None) -> None:
        self.user = None if user is None else checked("user's name", user, MAX_NAME_LENGTH)
        self._core, self._memory = core, Memory(core, self.user)

    @property
    def name(self) -> str:
        """A short label, free of secrets."""
        return self._core.engine.identity.replace("\\", "/").partition("?")[0].rpartition("/")[2]

    @property
    def dialect(self) -> str:
        return self._core.engine.dialect

    def for_user(self, user: str | None) -> "Database":
        """The same connection and model, with another user's conversations and hints."""
        return Database(self._core, user)

    def conversation(self, name: str | None = None) -> Conversation:
        """With a name, it is kept after each turn, and goes on from where it was left."""
        name = None if name is None else _conversation_name(name)
        return Conversation(self._core, self._memory, name)

    def conversations(self) -> list[ConversationSummary]:
        """This user's named conversations on this database, the latest first."""
        return self._memory.conversations.summaries()

    def delete_conversation(self, name: str) -> bool:
        """False if there is none of that name."""
        return self._memory.conversations.delete(_conversation_name(name))

    def ask(self, question: str, *, evidence: str = "", votes: int | None = None) -> Answer:
        """One question, with no history."""
        return self.conversation().ask(question, evidence=evidence, votes=votes)

    def run(self, sql: str, *, timeout: float | None = None, max_rows: int | None = None) -> Answer:
        """Run SQL of your own, under the same guard and limits. No model is involved."""
        return self._core.run(sql, timeout, max_rows)

    def teach(
        self,
        *,
        term: str | None = None,
        means: str | None = None,
        question: str | None = None,
        sql: str | None = None,
        scope: Scope | None = None,
        use_model: bool = True,
    ) -> "Taught":
        """Teach a term by its meaning, its SQL or both; or a question by its query.

        The embedded model is asked for the SQL of a term that has none, if `use_model`.
        """
        from sqlparley.definitions import define

        if term is not None and question is None:
            return define(self._core, self._memory, term, means or "", sql or "", scope, use_model)
        if question is None or not sql or term is not None or means is not None:
            raise UsageError("Teach a term with its meaning, or a question with its SQL.")
        example = Example(checked_question(question), sql.strip())
        if (answer := self.run(sql, max_rows=1)).outcome != "answered":
            raise UsageError(f"That SQL was not stored. {answer.message}")
        return self._memory.learn(example, "taught", scope)

    @cached_property
    def hints(self) -> "HintBook":
        from sqlparley.hint_book import HintBook

        return HintBook(self._memory.hints, self.catalog)

    @cached_property
    def phases(self) -> "Phases":
        """The steps of a turn, for a caller with a model of its own."""
        from sqlparley.phases import Phases

        return Phases(self._core, self._memory)

    def catalog(self) -> Catalog:
        """The tables with their types, keys and comments."""
        return self._core.catalog()

    def tables(self) -> dict[str, list[str]]:
        """Each table and view, with the names of its columns."""
        tables = self._core.engine.catalog().tables
        return {table.name: [column.name for column in table.columns] for table in tables}

    def load_model(self) -> None:
        """Fetch, build and load the model now, rather than at the first question."""
        with self._core.lock:
            self._core.pipeline.load()

    def close(self) -> None:
        """For all its users."""
        self._core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _names(names: Iterable[str]) -> frozenset[str]:
    return frozenset([names] if isinstance(names, str) else names)


def _conversation_name(name: str) -> str:
    if not (name := one_line(checked("conversation's name", name, MAX_NAME_LENGTH))):
        raise UsageError("The conversation's name is empty.")
    return name
