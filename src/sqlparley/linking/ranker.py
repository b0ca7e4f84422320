"""Ranks tables and columns by their names, their values and the keys between them."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlparley.database.snapshot import Snapshot
from sqlparley.linking.values import ValueFinder, ValueMatch
from sqlparley.linking.vocabulary import stems
from sqlparley.sql.catalog import Table

TABLE_NAME_WEIGHT = 3.0
EARLIER_WEIGHT = 0.4
VALUE_SCORE = 4.0
NEIGHBOUR_SHARE = 0.25
TABLES_SEARCHED_FOR_VALUES = 40


@dataclass(frozen=True)
class Links:
    tables: tuple[Table, ...]
    """All of them, the likeliest first."""
    column_scores: Mapping[tuple[str, str], float] = field(default_factory=dict)
    values: tuple[ValueMatch, ...] = ()


class Ranker:
    def __init__(self, snapshot: Snapshot) -> None:
        self._catalog = snapshot.catalog
        # For each word, the (table, column or None, share of that name) in which it occurs.
        self._names: dict[str, list[tuple[str, str | None, float]]] = defaultdict(list)
        for table in self._catalog.tables:
            for column in (None, *(column.name for column in table.columns)):
                parts = set(stems(column or table.name))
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
            searched = {t.name for t in self._ranked(tables)[:TABLES_SEARCHED_FOR_VALUES]}
            matches = self._values.find(
                question, [table for table in self._catalog.tables if table.name in searched]
            )
        for match in matches if names else ():
            tables[match.table] += VALUE_SCORE
            columns[match.table, match.column] += VALUE_SCORE
        return Links(self._ranked(tables), dict(columns), tuple(matches))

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

    def _ranked(self, scores: dict[str, float]) -> tuple[Table, ...]:
        """A table gains from its best neighbour: join partners often go unnamed."""

        def score(table: Table) -> float:
            ends = (end for k in self._catalog.keys_of(table.name) for end in (k.child, k.parent))
            neighbour = max((scores.get(end, 0) for end in ends if end != table.name), default=0)
            return scores.get(table.name, 0) + NEIGHBOUR_SHARE * neighbour

        return tuple(sorted(self._catalog.tables, key=score, reverse=True))
