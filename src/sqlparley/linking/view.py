"""The part of a schema that goes into a prompt."""

from dataclasses import dataclass

from sqlparley.linking.links import Links, join_columns, joined
from sqlparley.linking.values import ValueMatch
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.names import Proposal

MOST_OTHER_TABLES = 20
FEWEST_COLUMNS = 4
"""A table is worth showing only if there is room for this many, or for all that are needed."""


@dataclass(frozen=True)
class View:
    tables: tuple[Table, ...]
    """With only the columns to show. In the catalog's order, so that prompts share a prefix."""
    other_tables: tuple[str, ...] = ()
    values: tuple[ValueMatch, ...] = ()


def choose_view(
    catalog: Catalog, links: Links, budget: int, pinned: Proposal, *, prune: bool = False
) -> View:
    """All of the schema if it has at most `budget` columns. If it has more, or with `prune`, the
    pinned tables and the kept ones. Links that kept nothing give tables for as long as they fit."""
    fits = catalog.column_count <= budget
    if fits and not (prune and links.kept):
        return View(catalog.tables, values=links.values)
    pinned = {table.name: pinned[name] for name in pinned if (table := catalog.table(name))}
    chosen = _tables(catalog, links, budget, pinned)
    shown = _columns(catalog, links, budget, pinned, chosen)
    others = [table.name for table in links.tables if table.name not in shown]
    return View(
        tuple(
            Table(
                table.name,
                tuple(c for c in table.columns if c.name in names),
                comment=table.comment,
            )
            for table in catalog.tables
            if (names := shown.get(table.name))
        ),
        tuple(sorted(others[: min(MOST_OTHER_TABLES, budget)])),
        tuple(match for match in links.values if match.table in shown),
    )


def _tables(catalog: Catalog, links: Links, budget: int, pinned: Proposal) -> list[str]:
    def least_width(table: Table) -> int:
        if not links.kept:
            return min(len(table.columns), max(budget // 3, 1))
        wanted = {*pinned.get(table.name, ()), *links.kept.get(table.name, ())}
        return min(len(table.columns), max(len(wanted), FEWEST_COLUMNS))

    chosen = list(pinned)
    likeliest = [table.name for table in links.tables if table.name in links.kept or not links.kept]
    for name in likeliest[:budget]:
        wider = joined(catalog, [name], chosen)
        if not chosen or sum(map(least_width, filter(None, map(catalog.table, wider)))) <= budget:
            chosen = wider
    return chosen


def _columns(
    catalog: Catalog, links: Links, budget: int, pinned: Proposal, chosen: list[str]
) -> dict[str, set[str]]:
    """Keys, pinned columns and those of values, whatever the budget; then the likeliest."""
    shown, optional = dict[str, set[str]](), []
    for table in filter(None, map(catalog.table, chosen)):
        names = {column.name for column in table.columns}
        needed = {
            *names.intersection(pinned.get(table.name, ())),
            *table.key_names,
            *join_columns(catalog, table.name, chosen),
            *(match.column for match in links.values if match.table == table.name),
        }
        scored = [(links.column_scores.get((table.name, c.name), 0), c.name) for c in table.columns]
        rest = sorted((pair for pair in scored if pair[1] not in needed), key=lambda p: -p[0])
        shown[table.name] = needed | {name for _, name in rest[:1]}
        optional += [(-score, n, table.name, name) for n, (score, name) in enumerate(rest[1:])]
    room = max(budget - sum(map(len, shown.values())), 0)
    for *_, owner, name in sorted(optional)[:room]:
        shown[owner].add(name)
    return shown
