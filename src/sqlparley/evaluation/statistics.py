"""Scores summed up, with their uncertainty."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb, fsum, sqrt

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Share:
    """`percent` and the ends of its 95% interval, `low` and `high`, run from 0 to 100."""

    count: float
    total: int
    percent: float
    low: float
    high: float


def pass_at_k(samples: int, passing: int, k: int) -> float:
    """The chance that k of the samples, drawn without replacement, hold a passing one."""
    if not (0 <= passing <= samples and 1 <= k <= samples):
        raise ValueError(f"pass@{k} is undefined for {passing} passing of {samples} samples")
    return 1 - comb(samples - passing, k) / comb(samples, k)


def share(groups: Sequence[Sequence[float]]) -> Share:
    """The mean of scores from 0 to 1, where those of one group (a conversation) are correlated.

    The interval is Wilson's, on the number of independent scores that the groups are worth.
    """
    groups = [group for group in groups if group]
    if not groups:
        return Share(count=0, total=0, percent=0, low=0, high=100)
    total = sum(map(len, groups))
    count = fsum(map(fsum, groups))
    mean = count / total
    low, high = _wilson(mean, total / _design_effect(groups, mean, total))
    return Share(count, total, 100 * mean, 100 * low, 100 * high)


def _design_effect(groups: Sequence[Sequence[float]], mean: float, total: int) -> float:
    """How many times the variance of the mean exceeds that of independent scores."""
    fully_correlated = sum(len(group) ** 2 for group in groups) / total
    if mean in (0, 1):
        # Equal scores say nothing about correlation, so assume the worst.
        return fully_correlated
    spread = fsum((fsum(group) - mean * len(group)) ** 2 for group in groups)
    measured = spread / (total * mean * (1 - mean))
    # Measuring from the sample's own mean hides one group's spread; assume the worst of it too.
    return min(max(measured + fully_correlated / len(groups), 1), fully_correlated)


def _wilson(mean: float, size: float) -> tuple[float, float]:
    pull = Z_95**2 / size
    centre = (mean + pull / 2) / (1 + pull)
    reach = sqrt(pull * mean * (1 - mean) + pull**2 / 4) / (1 + pull)
    # Rounding must not push an end past 0, past 1 or past the mean.
    return min(max(centre - reach, 0), mean), max(min(centre + reach, 1), mean)
