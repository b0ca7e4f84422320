"""Questions that may lean on the ones before, and the user's verdicts on their answers."""

import time
from dataclasses import replace
from secrets import token_hex
from typing import TYPE_CHECKING

from sqlparley.agent.turn import Progress, Record
from sqlparley.answer import Answer
from sqlparley.core import Core
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.threads import thread
from sqlparley.errors import UsageError
from sqlparley.hints.bank import Example, Scope
from sqlparley.memory import Memory
from sqlparley.settings import MAX_EVIDENCE_LENGTH, MAX_QUESTION_LENGTH, checked
from sqlparley.sql import guard
from sqlparley.text import one_line

if TYPE_CHECKING:
    from sqlparley.teacher import Taught


class Conversation:
    """Make one with `Database.conversation`."""

    def __init__(self, core: Core, memory: Memory, name: str | None) -> None:
        self.name = name
        self._core, self._memory = core, memory
        self._unsaved: list[PastTurn] = []
        self._declined: PastTurn | None = None
        """The last question, if it was refused: no part of the history, but open to correction."""

    def ask(
        self,
        question: str,
        *,
        evidence: str = "",
        votes: int | None = None,
        progress: Progress | None = None,
    ) -> Answer:
        """A turn that fails or is interrupted leaves the last good query in place."""
        from sqlparley.pipeline import Question

        started, memory = time.perf_counter(), self._memory
        question = checked_question(question)
        evidence = checked("evidence", evidence, MAX_EVIDENCE_LENGTH)
        record = Record(progress or (lambda _: None))
        with self._core.lock:
            history = self.history()
            asked = Question(question, memory.recall(), evidence, history, votes, memory.accepted)
            answer, past = self._core.pipeline.answer(asked, record)
            self._declined = past if answer.outcome == "refused" else None
            if not self._declined:
                record.progress("Finishing")  # a caller's last chance to abandon the turn
                answer = replace(answer, turn=len(history))
                self._append(past)
        memory.learn_from_repairs(record)
        answer.usage.seconds = time.perf_counter() - started
        return answer

    def accept(self, *, turn: int = -1, scope: Scope | None = None) -> "Taught":
        """Mark an answer as right: a sound base for follow-ups, and a lesson for the Hint Bank.

        That has to be kept, so a conversation with no name is given one.
        """
        history = self.history()
        place = _place(turn, history, "There is no answer to accept.")
        if not (sql := history[place].sql) or (self._declined and turn == -1):
            raise UsageError("There is no answer to accept.")
        example = Example(self._whole(history, place, sql), sql)
        taught = self._memory.learn(example, "accepted", scope, counts=not history[place].accepted)
        if not self.name:
            name = f"accepted-{token_hex(4)}"
            self._memory.conversations.append(name, history)
            self.name = name
        self._memory.conversations.accept(self.name, place)
        return taught

    def correct(
        self, sql: str, *, turn: int = -1, scope: Scope | None = None, learn: bool = True
    ) -> Answer:
        """Run the right query for the last question, go on from it, and learn from it.

        The message says what was learned, and the warnings what that contradicts. If the query
        does not run, nothing changes. Take an answer's rival without `learn`: choosing between
        two guesses does not say what a word means.
        """
        declined = self._declined if turn == -1 else None
        history = self.history() + ([declined] if declined else [])
        place = _place(turn, history, "There is no question to correct.")
        answer = self._core.run(sql)
        if answer.outcome != "answered":
            return answer
        sql = sql.strip()
        if learn:
            wrong = history[place].sql if history[place].sql != sql else None
            example = Example(self._whole(history, place, sql), sql, wrong or "")
            taught = self._memory.learn(example, "corrected", scope, counts=bool(wrong))
            answer = replace(
                answer,
                message=" ".join(filter(None, (answer.message, taught.message))),
                warnings=[*taught.conflicts, *answer.warnings],
            )
        if declined:
            self._append(declined)
            self._declined = None
        if self.name:
            self._memory.conversations.accept(self.name, place, sql)
        else:
            self._unsaved[place] = replace(history[place], sql=sql, written=None, accepted=True)
        return replace(answer, turn=place)

    def turns(self) -> list[tuple[str, str | None]]:
        """Each question so far, with its query if one ran."""
        return [(turn.question, turn.sql) for turn in self.history()]

    def history(self) -> list[PastTurn]:
        return self._memory.conversations.load(self.name) if self.name else list(self._unsaved)

    def _append(self, turn: PastTurn) -> None:
        if self.name:
            self._memory.conversations.append(self.name, [turn])
        else:
            self._unsaved.append(turn)

    def _whole(self, history: list[PastTurn], place: int, sql: str) -> str:
        """The question as it would have to be asked out of the blue.

        One that looks complete may still have inherited a filter, which only its query shows.
        """
        tree = guard.check(sql, self._core.engine.dialect)
        alone = history[place].self_contained
        joined = "; ".join(history[each].question for each in thread(history, place))
        unsaid = [len(self._memory.said(text).unsaid(tree)) for text in (alone, joined)]
        return joined if unsaid[1] < unsaid[0] else alone


def checked_question(question: str) -> str:
    if not (question := one_line(checked("question", question, MAX_QUESTION_LENGTH))):
        raise UsageError("The question is empty.")
    return question


def _place(turn: int, history: list[PastTurn], problem: str) -> int:
    if not -len(history) <= turn < len(history):
        raise UsageError(problem)
    return turn % len(history)
