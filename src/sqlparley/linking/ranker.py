"""Ranks tables and columns by their names, their values and the keys between them."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeVar

from sqlparley.database.snapshot import Snapshot
from sqlparley.linking.links import Links, keep
from sqlparley.linking.values import ValueFinder
from sqlparley.sql.catalog import Table
from sqlparley.vocabulary import stems

TABLE_NAME_WEIGHT = 3.0
EARLIER_WEIGHT = 0.4
VALUE_SCORE = 4.0
NEIGHBOUR_SHARE = 0.25
TABLES_SEARCHED_FOR_VALUES = 40
TABLE_THRESHOLD = 0.2

Key = TypeVar("Key")


class Ranker:
    def __init__(self, snapshot: Snapshot) -> None:
        self._catalog = snapshot.catalog
        # For each word, the (table, column or None, share of that name) in which it occurs.
        self._names: dict[str, list[tuple[str, str | None, float]]] = defaultdict(list)
        for table in self._catalog.tables:
            for column in (None, *(column.name for column in table.columns)):
                parts = set(stems(column or self._catalog.short_name(table.name)))
                for word in parts:
                    self._names[word].append((table.name, column, 1 / len(parts)))
        self._values = ValueFinder(snapshot, self._names.keys())

    def link(
        self, question: str, earlier: Sequence[str] = (), *, names: bool = True, values: bool = True
    ) -> Links:
        weights = {word: EARLIER_WEIGHT for text in earlier for word in stems(text)}
        weights |= dict.fromkeys(stems(question), 1.0)
        tables, columns = self._score_names(weights if names else {})
        matches = []
        if values:
            likeliest = self._ranked(self._with_neighbours(tables))[:TABLES_SEARCHED_FOR_VALUES]
            matches = self._values.find(question, likeliest)
        if not names:
            return Links(self._catalog.tables, values=tuple(matches))
        for match in matches:
            tables[match.table] += VALUE_SCORE
            columns[match.table, match.column] += VALUE_SCORE
        tables, columns = _relative(self._with_neighbours(tables)), _relative(columns)
        kept = keep(self._catalog, tables, columns, TABLE_THRESHOLD, 0)
        return Links(self._ranked(tables), columns, tuple(matches), tables, kept)

    def _score_names(
        self, weights: dict[str, float]
    ) -> tuple[dict[str, float], dict[tuple[str, str], float]]:
        tables: dict[str, float] = defaultdict(float)
        columns: dict[tuple[str, str], float] = defaultdict(float)
        for word, weight in weights.items():
            places = self._names.get(word, [])
            holders = Counter(table for table, _, _ in places)
            best: dict[str, float] = defaultdict(float)
            for table, column, share in places:
                score = weight * share * math.log(1 + len(self._catalog.tables) / len(holders))
                if column:
                    columns[table, column] += score
                best[table] = max(best[table], score if column else score * TABLE_NAME_WEIGHT)
            for table, score in best.items():
                tables[table] += score
        return tables, columns

    def _with_neighbours(self, scores: dict[str, float]) -> dict[str, float]:
        """A table gains from its best neighbour: join partners often go unnamed."""

        def score(table: Table) -> float:
            ends = (end for k in self._catalog.keys_of(table.name) for end in (k.child, k.parent))
            neighbour = max((scores.get(end, 0) for end in ends if end != table.name), default=0)
            return scores.get(table.name, 0) + NEIGHBOUR_SHARE * neighbour

        return {table.name: score(table) for table in self._catalog.tables}

    def _ranked(self, scores: dict[str, float]) -> tuple[Table, ...]:
        return tuple(sorted(self._catalog.tables, key=lambda table: -scores.get(table.name, 0)))


def _relative(scores: Mapping[Key, float]) -> dict[Key, float]:
    """As shares of the best. They are not probabilities, but have the same range."""
    best = max(scores.values(), default=0)
    return {key: score / best for key, score in scores.items() if score}
