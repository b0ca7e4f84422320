"""The Confirm phase's judgement: whether a query that ran deserves another try, and which won."""

import math
from dataclasses import dataclass

from sqlparley.agent.actions import Confirm, Generate
from sqlparley.agent.doubts import form_doubts, left_out, question_doubts, sum_doubts
from sqlparley.agent.runner import Success, found_nothing
from sqlparley.agent.turn import Turn
from sqlparley.sql import guard
from sqlparley.sql.filters import text_filters
from sqlparley.sql.roles import RoleState, compact_roles, role_state
from sqlparley.text import fold

SECOND_OPINIONS = 2
# A steered reply does not pay for the words that it was given, so it has to be clearly likelier.
MARGIN = math.log(2)
FOUND_NOTHING = "It found nothing. Check its filters and joins; if they are right, confirm."


@dataclass(frozen=True)
class Verdict:
    success: Success
    likelihood: float
    doubts: tuple[str, ...]
    """For the user as well as the model."""
    disagreement: str = ""
    """How the query departs from the Role-State that the model declared for it."""
    left_out: tuple[str, ...] = ()

    @property
    def concerns(self) -> tuple[str, ...]:
        omission = f"The query leaves out {'.'.join(self.left_out)}." if self.left_out else ""
        return tuple(filter(None, (*self.doubts, self.disagreement, omission)))


class Review:
    """A model that reads results is told of a concern once, and then has the last word. One that
    cannot is asked afresh, and code keeps the query with the fewest concerns."""

    def __init__(self, turn: Turn, *, reads_results: bool) -> None:
        self._turn, self._reads_results = turn, reads_results
        self._objections = 0
        self.best: Verdict | None = None

    def objections(
        self, success: Success, action: Generate | Confirm, log_probability: float | None
    ) -> list[str]:
        """Judges a query. An empty list means that the episode may end with `best`."""
        verdict = self.verdict(success, action, log_probability)
        if self.best is None or self._reads_results or self._is_better(verdict, self.best):
            self.best = verdict
        concerns = list(self.best.concerns)
        if self._reads_results and found_nothing(success.result.rows):
            concerns.append(FOUND_NOTHING)
        allowed = SECOND_OPINIONS if self.best.doubts and not self._reads_results else 1
        if self._objections >= allowed or not self._turn.settings.uses("repair"):
            return []
        self._objections += bool(concerns)
        return concerns

    def verdict(
        self, success: Success, action: Generate | Confirm, log_probability: float | None
    ) -> Verdict:
        doubts = [*success.doubts, *sum_doubts(success.finished.tree, self._turn)]
        doubts += [*success.finished.doubts, *form_doubts(success.tree, self._turn)]
        if not self._reads_results:
            doubts += question_doubts(success.tree, self._turn)
        likelihood = -math.inf if log_probability is None else log_probability
        trusted = self._reads_results or likelihood + MARGIN > 0
        missing = () if trusted else left_out(success.tree, self._turn)
        disagreement = self._disagreement(action.sql, action.roles)
        return Verdict(success, likelihood, tuple(doubts), disagreement, missing)

    def _disagreement(self, written: str, declared: RoleState | None) -> str:
        if declared is None or not self._turn.settings.uses("roles"):
            return ""
        tree = guard.check(written, self._turn.catalog.dialect)
        actual = role_state(tree) if self._reads_results else compact_roles(tree)
        changes = ", ".join(declared.changes_to(actual))
        return changes and f"The query's roles differ from those declared: {changes}."

    def _is_better(self, new: Verdict, old: Verdict) -> bool:
        # The linker is often wrong too, so its word alone does not overrule the model's.
        is_credible = len(new.doubts) < len(old.doubts) or new.likelihood >= old.likelihood + MARGIN
        is_cleaner = len(new.concerns) < len(old.concerns)
        return is_credible and is_cleaner and keeps_filters(new, old, self._turn)


def keeps_filters(new: Verdict, old: Verdict, turn: Turn) -> bool:
    """If nobody lives in Atlantis, "no rows" is right, and dropping that filter is no cure."""
    said = f" {fold(' '.join([*turn.earlier, turn.question]))} "
    had, has = (text_filters(verdict.success.tree, turn.catalog) for verdict in (old, new))
    asked_for = {fold(test.text) for test in had if f" {fold(test.text)} " in said}
    return asked_for <= {fold(test.text) for test in has}
