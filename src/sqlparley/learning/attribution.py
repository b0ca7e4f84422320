"""Tells useful strategies from merely learned ones, by running a frozen bank on the examples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from sqlparley.client import Database
from sqlparley.hints.bank import Hint, Statistics
from sqlparley.hints.expansion import spells_out
from sqlparley.hints.merging import Draft
from sqlparley.hints.recall import Recall
from sqlparley.hints.terms import as_terms
from sqlparley.learning.trials import Exercise
from sqlparley.sql.guard import parsed

MOST_RIVALS = 3

Counts = dict[tuple[str, str], Counter[str]]


def attribute(exercises: Iterable[Exercise]) -> int:
    """Replaces the counts of the strategies that the examples call up, and says how many."""
    counts: Counts = defaultdict(Counter)
    banks: dict[Database, Mapping[str, Hint]] = {}
    for exercise in exercises:
        if exercise.database not in banks:
            banks[exercise.database] = exercise.database._memory.hints.visible()
        _count(exercise, banks[exercise.database], counts)

    def recount(draft: Draft) -> None:
        for (hint, strategy), found in counts.items():
            draft.count(hint, strategy, Statistics(**found), afresh=True)

    for database in banks:
        database._memory.teacher().commit("attribution", recount)
    return len(counts)


def _count(exercise: Exercise, bank: Mapping[str, Hint], counts: Counts) -> None:
    """Only one strategy of a term reaches a query, so each of the latest rivals gets a run."""

    @cache
    def passes_unaided() -> bool:
        return exercise.attempt({k: h for k, h in bank.items() if h.kind == "syntax"}).passing > 0

    recall, catalog = Recall(bank), exercise.database.catalog()
    right = parsed(exercise.turn.sql, catalog.dialect)
    mentions = recall.triggers.find(exercise.turn.question)
    for hint in {h.id: h for m in mentions for h in recall.rivals(m.key)[:1]}.values():
        for strategy in hint.strategies[-MOST_RIVALS:]:
            alone = replace(hint, strategies=(replace(strategy, statistics=Statistics()),))
            if not (uses := Recall({hint.id: alone}).plan(exercise.turn.question, catalog).uses):
                continue
            # If the right query spells the strategy out, a failure has some other cause.
            terms = as_terms(uses, catalog)
            is_right = right and any(spells_out(right, term, catalog) for term in terms)
            for candidate, passes in exercise.attempt({**bank, hint.id: alone}).candidates:
                is_cited = strategy.id in candidate.strategies
                is_harm = is_cited and not (passes or is_right) and passes_unaided()
                outcome = "harm" if is_harm else "success" if is_cited and passes else "inert"
                counts[hint.id, strategy.id][outcome] += 1
