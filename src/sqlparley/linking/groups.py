"""A big schema often holds several subjects with look-alike tables and no key between them.

Shown two of them, a small model joins one's tables to the other's. So it is shown one.
"""

from collections.abc import Collection
from dataclasses import replace

from sqlparley.linking.links import Links
from sqlparley.sql.catalog import Catalog
from sqlparley.vocabulary import stems

VALUE_WEIGHT = 0.5
COVER_WEIGHT = 2.0
LIKELY = 0.5


def focus(
    links: Links, catalog: Catalog, question: str, budget: int, have: Collection[str]
) -> Links:
    """Keeps the key-connected group that best covers the question: all of it, if it has at most
    `budget` columns. From outside stay the tables of `have`, the base query's, and likely ones
    that hold a name or a value of the question which the group lacks."""
    groups: list[set[str]] = []
    for table in links.kept:
        if not any(table in group for group in groups):
            groups.append(_connected(table, catalog))
    if all(len(group) == 1 for group in groups):  # no keys to go by
        return links
    asked = set(stems(question))

    def merit(group: set[str]) -> float:
        best = max(links.table_scores.get(table, 0) for table in group)
        values = {match.phrase for match in links.values if match.table in group}
        cover = sum(_cover(links, group, asked).values()) + VALUE_WEIGHT * len(values)
        return best + COVER_WEIGHT * cover

    group = max(groups, key=merit)
    uncovered = asked - {word for table in group for word in stems(catalog.short_name(table))}
    found = {match.phrase for match in links.values if match.table in group}
    adding = {match.table for match in links.values if match.phrase not in found}
    adding |= {t for t in links.kept if uncovered.intersection(stems(catalog.short_name(t)))}
    chosen = {*group, *have, *(t for t in adding if links.table_scores.get(t, 0) > LIKELY)}
    kept = {table: columns for table, columns in links.kept.items() if table in chosen}
    members = [table for table in catalog.tables if table.name in group]
    if sum(len(table.columns) for table in members) <= budget:
        kept |= {table.name: () for table in members if table.name not in kept}
    return replace(
        links,
        kept=kept,
        values=tuple(match for match in links.values if match.table in chosen),
        table_scores={table: p for table, p in links.table_scores.items() if table in chosen},
        column_scores={name: p for name, p in links.column_scores.items() if name[0] in chosen},
    )


def _connected(start: str, catalog: Catalog) -> set[str]:
    found, waiting = {start}, [start]
    while waiting:
        ends = {end for key in catalog.keys_of(waiting.pop()) for end in (key.child, key.parent)}
        waiting += ends - found
        found |= ends
    return found


def _cover(links: Links, group: set[str], asked: set[str]) -> dict[str, float]:
    """For each word of the question, the highest probability of a name that holds it."""
    names = [(table, table, score) for table, score in links.table_scores.items()]
    names += [(table, column, score) for (table, column), score in links.column_scores.items()]
    cover: dict[str, float] = {}
    for table, name, score in names:
        for word in asked.intersection(stems(name)) if table in group else ():
            cover[word] = max(cover.get(word, 0), score)
    return cover
