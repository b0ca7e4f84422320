"""How a database's things hang together."""

import re
from dataclasses import dataclass, replace
from functools import cache

from sqlparley.database.snapshot import Snapshot
from sqlparley.sql.paths import connect
from sqlparley.sql.spelling import quote
from sqlparley.training.data.generation import lexicon
from sqlparley.training.data.generation.things import Thing, read_thing
from sqlparley.training.data.generation.trials import Trials
from sqlparley.training.data.naming import spoken

FARTHEST = 4


@dataclass(frozen=True)
class Reached:
    """A thing, as seen from the one that a question is about."""

    thing: Thing
    nouns: tuple[str, ...]
    depth: int = 0
    pointer: str = ""
    """The column that leads to it, unless the way is through a link table."""
    by_line: bool = False
    """It is reached through the subject's line items, as a product is from an order."""


class World:
    def __init__(self, snapshot: Snapshot) -> None:
        self.catalog, self.trials = snapshot.catalog, Trials(snapshot)
        self.things = {table.name: read_thing(table, snapshot) for table in self.catalog.tables}
        self.ancestors = cache(self._ancestors)
        self.lines: dict[str, Thing] = {
            header.table: thing for thing in self.things.values() if (header := self._header(thing))
        }
        """By the table that they belong to."""

    def reach(self, subject: Thing) -> list[Reached]:
        """What can filter or group the subject's rows, the nearest first."""
        found = [Reached(subject, subject.nouns), *self.ancestors(subject.table)]
        for link in filter(self.is_link, self.children(subject)):
            found += [Reached(other, other.nouns, 2) for other in self._parents(link)]
        if lines := self.lines.get(subject.table):
            found += [
                replace(place, depth=place.depth + 1, by_line=True)
                for place in self.ancestors(lines.table)
            ]
        first: dict[str, Reached] = {}
        for place in found:
            first.setdefault(place.thing.table, place)
        return sorted(first.values(), key=lambda place: (place.by_line, place.depth))

    def children(self, thing: Thing) -> list[Thing]:
        keys = self.catalog.keys_of(thing.table)
        return [self.things[key.child] for key in keys if key.child != thing.table]

    def descendants(self, thing: Thing) -> list[tuple[Thing, Reached]]:
        """The things that belong to this one, each with its way here."""
        return [
            (other, place)
            for other in self._connected(thing.table)
            for place in self.ancestors(other.table)
            if place.thing is thing
        ]

    def is_link(self, thing: Thing) -> bool:
        return len(self._parents(thing)) == 2 and len(thing.having("key")) == len(thing.fields)

    def _parents(self, thing: Thing) -> list[Thing]:
        return [place.thing for place in self.ancestors(thing.table) if place.depth == 1]

    def _connected(self, table: str, *, upwards: bool = False) -> list[Thing]:
        names = [table]
        for _ in range(FARTHEST):
            keys = [key for name in names for key in self.catalog.keys_of(name)]
            names = list(dict.fromkeys([*names, *(k.parent if upwards else k.child for k in keys)]))
        return [self.things[name] for name in names[1:]]

    def _ancestors(self, table: str) -> list[Reached]:
        """Only those with one way to them, which short SQL will then take."""
        found = []
        for thing in self._connected(table, upwards=True):
            route = connect(self.catalog, [table], [thing.table])
            goes_up = all(hop.table == hop.key.parent for hop in route.hops)
            if route.complete and goes_up and not route.tied:
                key = route.hops[-1].key
                nouns = _nouns(thing, key.child_columns[0])
                pointer = f"{quote(key.child)}.{quote(key.child_columns[0])}"
                if len(key.child_columns) == 1:
                    found.append(Reached(thing, nouns, len(route.hops), pointer))
        return found

    def _header(self, thing: Thing) -> Thing | None:
        if not (thing.number(lexicon.PRICE) and thing.number(lexicon.QUANTITY)):
            return None
        parents = self._parents(thing)
        dated = [p for p in parents if p.having("date") and not p.label]
        return next(iter([p for p in parents if p.number(lexicon.TOTAL)] + dated), None)


def _nouns(thing: Thing, pointer: str) -> tuple[str, ...]:
    """An employee to whom `account_manager_id` points is an account manager, or a manager."""
    role = re.sub(r" ?(id|key|code|no|sk)$", "", spoken(pointer))
    if (
        thing.is_person
        and len(role) > 4
        and not role.endswith(" by")
        and thing.nouns[0] not in role
    ):
        return role, role.split()[-1], thing.nouns[0]
    return thing.nouns
