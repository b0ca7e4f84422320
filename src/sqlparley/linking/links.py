"""What linking gives to the stages after it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sqlparley.linking.values import ValueMatch
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.names import Proposal
from sqlparley.sql.paths import connect

STAR = "*"
MOST_KEPT_TABLES = 6
MOST_KEPT_COLUMNS = 8

ColumnScores = Mapping[tuple[str, str], float]


@dataclass(frozen=True)
class Links:
    tables: tuple[Table, ...]
    """All of them, the likeliest first."""
    column_scores: ColumnScores = field(default_factory=dict)
    """By (table, column). The column `*` stands for whole rows."""
    values: tuple[ValueMatch, ...] = ()
    table_scores: Mapping[str, float] = field(default_factory=dict)
    """Scores run from 0 to 1. What was too unlikely to be scored has none."""
    kept: Proposal = field(default_factory=dict)
    """What passes the thresholds, best first, with the tables and keys that join it."""

    def probabilities(self) -> dict[str, float]:
        """Every score, under `table` or `table.column`."""
        columns = {f"{table}.{column}": p for (table, column), p in self.column_scores.items()}
        return {**self.table_scores, **columns}


def keep(
    catalog: Catalog,
    tables: Mapping[str, float],
    columns: ColumnScores,
    table_threshold: float,
    column_threshold: float,
) -> dict[str, list[str]]:
    """The best table is always kept, and `*` does not count against a table's columns."""
    ranked = sorted(tables, key=tables.__getitem__, reverse=True)[:MOST_KEPT_TABLES]
    chosen = [name for name in ranked if tables[name] > table_threshold] or ranked[:1]
    kept: dict[str, list[str]] = {name: [] for name in joined(catalog, chosen)}
    passing = (place for place, score in columns.items() if score > column_threshold)
    for table, column in sorted(passing, key=columns.__getitem__, reverse=True):
        if table in kept and (column == STAR or len({*kept[table]} - {STAR}) < MOST_KEPT_COLUMNS):
            kept[table].append(column)
    return {
        table: list(dict.fromkeys([*names, *join_columns(catalog, table, [*kept])]))
        for table, names in kept.items()
    }


def joined(catalog: Catalog, tables: Sequence[str], have: Sequence[str] = ()) -> list[str]:
    """`have`, then the tables, each after those that join it to the ones before it."""
    found = list(have)
    for table in tables:
        path = [hop.table for hop in connect(catalog, found, [table]).hops]
        found = list(dict.fromkeys([*found, *path, table]))
    return found


def join_columns(catalog: Catalog, table: str, among: Sequence[str]) -> list[str]:
    """A table's ends of the keys that tie it to the others."""
    return [
        column
        for key in catalog.keys_of(table)
        if key.child != key.parent and key.child in among and key.parent in among
        for column in (key.child_columns if key.child == table else key.parent_columns)
    ]
