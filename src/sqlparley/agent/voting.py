"""Majority voting over result sets."""

from collections import Counter
from collections.abc import Hashable, Sequence

from sqlparley.agent.episode import Ending
from sqlparley.agent.runner import Success


def vote(endings: Sequence[Ending]) -> tuple[Ending, int]:
    """The first ending of the largest group with equal results, and the size of that group.

    Queries that failed have no vote, and those with a concern, such as a Role-State that they do
    not keep to, have half of one. A tie goes to the group that came first.
    """
    groups: dict[Hashable, list[Ending]] = {}
    for ending in endings:
        if isinstance(ending.attempt, Success):
            rows = Counter(tuple(map(_comparable, row)) for row in ending.attempt.result.rows)
            groups.setdefault(frozenset(rows.items()), []).append(ending)
    if not groups:
        return endings[0], 0
    largest = max(groups.values(), key=lambda group: sum(map(_weight, group)))
    return max(largest, key=_weight), len(largest)


def _weight(ending: Ending) -> float:
    return 0.5 if ending.concerns else 1.0


def _comparable(value: object) -> object:
    """The same sum in another order differs in its last digits."""
    return float(f"{value:.12g}") if isinstance(value, float) else value
