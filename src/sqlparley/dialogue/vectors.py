"""Sentence vectors, each made once."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

Vector = NDArray[np.float32]
Embed = Callable[[Sequence[str]], list[list[float]]]
VECTORS_KEPT = 2048


class Vectors:
    def __init__(self, embed: Embed) -> None:
        self.of: Callable[[str], Vector] = lru_cache(VECTORS_KEPT)(
            lambda text: np.array(embed([text])[0], np.float32)
        )

    def cosines(self, text: str, others: Sequence[str]) -> list[float]:
        return [float(self.of(text) @ self.of(other)) for other in others]
