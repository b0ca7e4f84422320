"""The part of a schema that goes into a prompt."""

from dataclasses import dataclass

from sqlparley.linking.ranker import Links
from sqlparley.linking.values import ValueMatch
from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.sql.names import Proposal
from sqlparley.sql.paths import connect

MOST_TABLES = 12
MOST_OTHER_TABLES = 20


@dataclass(frozen=True)
class View:
    tables: tuple[Table, ...]
    """With only the columns to show. In the catalog's order, so that prompts share a prefix."""
    other_tables: tuple[str, ...] = ()
    values: tuple[ValueMatch, ...] = ()


def choose_view(catalog: Catalog, links: Links, budget: int, pinned: Proposal) -> View:
    """All of the schema if it has at most `budget` columns; else the pinned tables, then the
    likeliest ones with the tables that join them, for as long as they fit."""
    if sum(len(table.columns) for table in catalog.tables) <= budget:
        return View(catalog.tables, values=links.values)
    by_name = {table.name: table for table in catalog.tables}
    width = max(budget // 3, 1)
    chosen = list(pinned)
    for table in links.tables[:MOST_TABLES]:
        path = [hop.table for hop in connect(catalog, chosen, [table.name]).hops]
        wider = list(dict.fromkeys([*chosen, *path, table.name]))
        if not chosen or sum(min(len(by_name[name].columns), width) for name in wider) <= budget:
            chosen = wider
    width = max(width, budget // len(chosen))
    others = [table.name for table in links.tables if table.name not in chosen]
    return View(
        tuple(
            Table(table.name, _columns(table, catalog, links, chosen, pinned, width))
            for table in catalog.tables
            if table.name in chosen
        ),
        tuple(sorted(others[: min(MOST_OTHER_TABLES, budget)])),
        tuple(match for match in links.values if match.table in chosen),
    )


def _columns(
    table: Table, catalog: Catalog, links: Links, chosen: list[str], pinned: Proposal, width: int
) -> tuple[Column, ...]:
    needed = {*pinned.get(table.name, ()), *(c.name for c in table.columns if c.primary_key)}
    for key in catalog.keys_of(table.name):
        if key.child in chosen and key.parent in chosen:
            needed.update(key.child_columns if key.child == table.name else key.parent_columns)
    optional = [column.name for column in table.columns if column.name not in needed]
    optional.sort(key=lambda name: -links.column_scores.get((table.name, name), 0))
    kept = needed | set(optional[: max(width - len(needed), 1)])
    return tuple(column for column in table.columns if column.name in kept)
