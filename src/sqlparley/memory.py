"""What is kept for one user of one database: conversations and hints."""

from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from sqlparley.agent.turn import Record
from sqlparley.core import Core
from sqlparley.dialogue.history import PastTurn
from sqlparley.errors import SqlparleyError
from sqlparley.hints.bank import Example, Scope
from sqlparley.hints.explained import Said
from sqlparley.hints.recall import Recall
from sqlparley.store.location import store_may_exist

if TYPE_CHECKING:
    from sqlparley.store.conversations import Conversations
    from sqlparley.store.hints import HintStore
    from sqlparley.teacher import Taught, Teacher

NO_HINTS = Recall({})


class Memory:
    """The store's modules are imported late, since SQLAlchemy is slow to load."""

    def __init__(self, core: Core, user: str | None) -> None:
        self._core, self._user = core, user
        self._recall = NO_HINTS

    @cached_property
    def conversations(self) -> "Conversations":
        from sqlparley.store.conversations import Conversations

        return Conversations(self._core.engine.identity, self._user)

    @cached_property
    def hints(self) -> "HintStore":
        from sqlparley.store.hints import HintStore

        return HintStore(self._core.engine.identity, self._user)

    def recall(self) -> Recall:
        if not (self._core.settings.uses("hints") and store_may_exist()):
            return NO_HINTS
        if (visible := self.hints.visible()) is not self._recall.hints:
            self._recall = Recall(visible)
        return self._recall

    def accepted(self) -> list[list[PastTurn]]:
        if self._core.held_out or not store_may_exist():
            return []
        return self.conversations.with_accepted_turns()

    def teacher(self, scope: Scope | None = None) -> "Teacher":
        from sqlparley.teacher import Teacher

        return Teacher(self.hints, self._core.catalog(), scope)

    def said(self, question: str) -> Said:
        return Said(question, self._core.stored_values(question))

    def learn(
        self, example: Example, verb: str, scope: Scope | None, *, counts: bool = False
    ) -> "Taught":
        from sqlparley.teacher import Lesson, Taught

        if verb != "taught" and not self._core.settings.uses("learning"):
            return Taught("")
        lesson = Lesson(example, self.said(example.question), was_used=counts)
        return self.teacher(scope).learn(lesson, verb)

    def learn_from_repairs(self, record: Record) -> None:
        """Nobody waits for this, and nobody was promised it: a failure costs only the hint."""

        def learn() -> None:
            with suppress(SqlparleyError):
                if rules := [rule for repair in record.repairs if (rule := repair.rule())]:
                    self.teacher().learn_rules(rules)

        if record.repairs and self._core.settings.uses("learning") and not self._core.held_out:
            self._core.background.submit(learn)
