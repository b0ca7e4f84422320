"""Picks the few dozen tables of a big schema that are worth the network's time."""

from collections import defaultdict

import numpy as np

from sqlparley.linking.sese.features import Request
from sqlparley.linking.sese.schema import phrases
from sqlparley.linking.sese.wording import same_word, stem
from sqlparley.models.embedder import Vectors
from sqlparley.models.vector_cache import VectorCache
from sqlparley.sql.catalog import Catalog, Table

MOST_TABLES = 48
MOST_COLUMNS = 1500
SEEDS = 4
SEED_NEIGHBOURS = 5
SEGMENT_WEIGHTS = (1.0, 0.6, 0.4)
COLUMN_WEIGHT = 0.6
NEIGHBOUR_WEIGHT = 0.7
UNRELATED = 0.35
"""The cosine up to which two words count as having nothing in common."""


def needs_shortlist(catalog: Catalog) -> bool:
    return len(catalog.tables) > MOST_TABLES or catalog.column_count > MOST_COLUMNS


class Shortlist:
    def __init__(self, catalog: Catalog, cache: VectorCache) -> None:
        self._tables, self._cache = catalog.tables, cache
        self._numbers = {table.name: number for number, table in enumerate(catalog.tables)}
        weights = [_word_weights(table) for table in catalog.tables]
        self._words = sorted({word for table in weights for word in table})
        cache.store(self._words)
        self._vectors = cache.vectors(self._words)
        rows = {word: row for row, word in enumerate(self._words)}
        self._rows = np.array([rows[word] for table in weights for word in table])
        self._weights = np.array([w for table in weights for w in table.values()], np.float32)
        self._starts = np.cumsum([0, *map(len, weights[:-1])])
        self._neighbours = [
            sorted({number, *(self._numbers[e] for k in keys for e in (k.child, k.parent))})
            for number, keys in enumerate(map(catalog.keys_of, self._numbers))
        ]
        self._around = np.concatenate(self._neighbours)
        self._around_starts = np.cumsum([0, *map(len, self._neighbours[:-1])])

    def choose(self, request: Request) -> tuple[list[Table], list[Table]]:
        """The tables to score, and all the others. Both have the likeliest first."""
        scores = self._scores(request)
        ranked = np.argsort(-scores, kind="stable").tolist()
        previous = [self._numbers[name] for name in request.previous if name in self._numbers]
        seeds = [*previous, *ranked[:SEEDS]]
        partners = [
            neighbour
            for seed in seeds
            for neighbour in sorted(self._neighbours[seed], key=lambda n: -scores[n])[
                : SEED_NEIGHBOURS + 1
            ]
        ]
        tables = [self._tables[n] for n in dict.fromkeys([*seeds, *partners, *ranked])]
        widths = np.cumsum([len(table.columns) for table in tables[:MOST_TABLES]])
        count = max(1, int((widths <= MOST_COLUMNS).sum()))
        return tables[:count], tables[count:]

    def _scores(self, request: Request) -> Vectors:
        """A rare word counts most, and a table gains from words that its neighbours explain."""
        said = {
            word: weight
            for weight, segment in zip(SEGMENT_WEIGHTS[::-1], request.segments()[::-1], strict=True)
            for word in segment
            if stem(word) and not word.isdigit()
        }
        if not said:
            return np.zeros(len(self._tables), np.float32)
        cosines = self._cache.vectors([*said]) @ self._vectors.T
        likeness = ((cosines - UNRELATED) / (1 - UNRELATED)).clip(min=0)
        likeness = np.maximum(likeness, same_word([*said], self._words))
        own = np.maximum.reduceat(likeness[:, self._rows] * self._weights, self._starts, axis=1)
        around = np.maximum.reduceat(own[:, self._around], self._around_starts, axis=1)
        rarity = np.log(len(self._tables) / (1 + (own * own).sum(axis=1)) + 1)
        explained = own + np.maximum(own, NEIGHBOUR_WEIGHT * around)
        scores: Vectors = (rarity * [*said.values()]) @ explained
        return scores


def _word_weights(table: Table) -> dict[str, float]:
    """A word says more about a table in its name than in a column's, and more in a short name."""
    weights: dict[str, float] = defaultdict(float)
    own, _, *columns = phrases(table)
    for weight, pair in [(1.0, own), *((COLUMN_WEIGHT, pair) for pair in columns)]:
        for phrase in pair:
            for word in phrase:
                weights[word] = max(weights[word], weight * len(phrase) ** -0.25)
    return weights
