"""Majority voting over result sets."""

from collections import Counter
from collections.abc import Hashable, Sequence

from sqlparley.agent.episode import Ending
from sqlparley.agent.runner import Success
from sqlparley.database.engine import Result


def vote(endings: Sequence[Ending]) -> tuple[Ending, int]:
    """The first ending of the largest group with equal results, and the size of that group.

    Queries that failed have no vote, and those with a concern, such as a Role-State that they do
    not keep to, have half of one. A tie goes to the group that came first.
    """
    groups: dict[Hashable, list[Ending]] = {}
    for ending in endings:
        if isinstance(ending.attempt, Success):
            groups.setdefault(result_key(ending.attempt.result), []).append(ending)
    if not groups:
        return endings[0], 0
    largest = max(groups.values(), key=lambda group: sum(map(_weight, group)))
    return max(largest, key=_weight), len(largest)


def result_key(result: Result) -> Hashable:
    """Equal for the same rows in any order, with their columns in any order."""
    rows = (frozenset(Counter(map(_comparable, row)).items()) for row in result.rows)
    return frozenset(Counter(rows).items())


def _weight(ending: Ending) -> float:
    return 0.5 if ending.verdict and ending.verdict.concerns else 1.0


def _comparable(value: object) -> object:
    """The same sum in another order differs in its last digits."""
    if isinstance(value, list | tuple | dict):
        return str(value)
    return float(f"{value:.12g}") if isinstance(value, float) else value
