"""Track-SQL's Schema-aware Context Extractor: how alike two turns are."""

from collections.abc import Mapping

import numpy as np

SMOOTHING = 1e-10
UNKNOWN_OVERLAP = 0.45  # for a turn without probabilities: no evidence either way

Probabilities = Mapping[str, float]


def score(similarity: float, current: Probabilities, earlier: Probabilities) -> float:
    shared = overlap(current, earlier)
    return similarity + (UNKNOWN_OVERLAP if shared is None else shared)


def overlap(first: Probabilities, second: Probabilities) -> float | None:
    """One minus the Jensen-Shannon divergence in bits; None if either side is all zeros."""
    if not any(first.values()) or not any(second.values()):
        return None
    names = list({**first, **second})
    both = np.array([[side.get(name, 0.0) for name in names] for side in (first, second)], float)
    both = both / both.sum(axis=1, keepdims=True) + SMOOTHING
    both /= both.sum(axis=1, keepdims=True)
    return 1 - float((both * np.log2(both / both.mean(axis=0))).sum() / 2)
