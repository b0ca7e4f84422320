"""Join paths along foreign keys."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count

from sqlparley.sql.catalog import Catalog, ForeignKey

# Going to a parent keeps the rows. Going to a parent and then down to another of its children
# multiplies them, and is seldom what is meant. The short SQL form is defined by these costs.
TO_PARENT, TO_CHILD, TO_SIBLING = 10, 11, 26
LONGEST_PATH = 5


@dataclass(frozen=True)
class Hop:
    table: str
    key: ForeignKey


@dataclass(frozen=True)
class Route:
    hops: tuple[Hop, ...]
    complete: bool
    """Whether every wanted table is reached."""
    tied: bool
    """Whether another path was as good."""


def connect(catalog: Catalog, have: Iterable[str], want: Iterable[str]) -> Route:
    """Add the nearest wanted table, again and again, until none is left or none is in reach."""
    joined, wanted = list(have), set(want)
    hops: list[Hop] = []
    tied = False
    while missing := wanted - set(joined):
        paths = _cheapest_paths(catalog, joined, missing)
        if not paths:
            return Route(tuple(hops), complete=False, tied=tied)
        tied |= any(other[-1].table == paths[0][-1].table for other in paths[1:])
        hops += paths[0]
        joined += [hop.table for hop in paths[0]]
    return Route(tuple(hops), complete=True, tied=tied)


def _cheapest_paths(catalog: Catalog, joined: list[str], goals: set[str]) -> list[tuple[Hop, ...]]:
    order = count()  # of equal paths, the one whose keys were declared first wins
    queue: list[tuple[int, int, str, bool, tuple[Hop, ...]]]
    queue = [(0, next(order), table, False, ()) for table in joined]
    visits: dict[tuple[str, bool], int] = {}
    found, best = list[tuple[Hop, ...]](), 0
    while queue and (not found or queue[0][0] == best):
        cost, _, table, went_up, path = heapq.heappop(queue)
        # Two visits are enough to see a tie, and keep a dense graph from exploding.
        visits[table, went_up] = visits.get((table, went_up), 0) + 1
        if table in goals:
            found.append(path)
            best = cost
        elif len(path) < LONGEST_PATH and visits[table, went_up] <= 2:
            for key in catalog.keys_of(table):
                up = key.child == table
                to = key.parent if up else key.child
                if to not in joined and all(hop.table != to for hop in path):
                    step = TO_PARENT if up else TO_SIBLING if went_up else TO_CHILD
                    heapq.heappush(queue, (cost + step, next(order), to, up, (*path, Hop(to, key))))
    return found
