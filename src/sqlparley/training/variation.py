"""Batches for the linker, with the mess of real use: wrong history, decoys and crowded schemas."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from sqlparley.linking.sese.features import Candidate, Request
from sqlparley.linking.sese.wording import name_words, stem
from sqlparley.linking.values import ValueMatch
from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.sql.names import Proposal
from sqlparley.text import fold, words
from sqlparley.training.corpus import Domain, Example, Gold

BATCH = 16
# So that one database with a thousand questions does not teach its own names.
MOST_TURNS = 300
EVERYDAY_COPIES = 2
CROWDED_COLUMNS = 220
LOOK_ALIKES = 12
LABEL = re.compile("name|title|subject", re.IGNORECASE)

Turn = tuple[Sequence[Example], Example]
"""The turns before, and the one to link."""


@dataclass(frozen=True)
class Batch:
    catalog: Catalog
    requests: list[Request]
    golds: list[Gold]
    wording: Sequence[Table] = ()
    """The same tables and columns under other names, for the network to read."""


def plain_batches(domain: Domain) -> Iterator[Batch]:
    turns = _turns(domain)
    for start in range(0, len(turns), BATCH):
        part = turns[start : start + BATCH]
        requests = [_request(*turn) for turn in part]
        yield Batch(domain.catalog, requests, [e.gold for _, e in part])


class Variation:
    def __init__(self, domains: Sequence[Domain], seed: int) -> None:
        self._domains, self._random = domains, Random(seed)
        topics = {
            d.name: {stem(w) for t in d.catalog.tables for w in name_words(t.name)} for d in domains
        }

        def most_alike(domain: Domain) -> list[Domain]:
            own = topics[domain.name]
            others = [other for other in domains if other is not domain]
            others.sort(key=lambda d: -len(own & topics[d.name]) / len(own | topics[d.name]))
            return others[:LOOK_ALIKES]

        self._look_alikes = {domain.name: most_alike(domain) for domain in domains}

    def epoch(self) -> list[tuple[Domain, list[Turn]]]:
        plan = []
        for domain in self._domains:
            for _ in range(EVERYDAY_COPIES if domain.everyday else 1):
                turns = _turns(domain)
                turns = self._random.sample(turns, min(len(turns), MOST_TURNS))
                count = -(-len(turns) // BATCH)
                plan += [(domain, turns[part::count]) for part in range(count)]
        self._random.shuffle(plan)
        return plan

    def batch(self, domain: Domain, turns: list[Turn]) -> Batch:
        catalog = domain.catalog
        if self._chance(0.05):
            catalog = replace(catalog, foreign_keys=())
        owners = dict.fromkeys((table.name for table in catalog.tables), domain.name)
        if crowded := self._chance(0.2):
            catalog = self._crowded(domain, catalog, owners)
        wording = catalog.tables
        if crowded and self._chance(0.3):
            # Every table named after its database too, as in a warehouse.
            wording = tuple(replace(t, name=f"{owners[t.name]}_{t.name}") for t in wording)
        elif self._chance(0.08):
            wording = tuple(map(self._cryptic, wording))
        requests = [self._varied(domain, catalog, *turn) for turn in turns]
        return Batch(catalog, requests, [example.gold for _, example in turns], wording)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _crowded(self, domain: Domain, catalog: Catalog, owners: dict[str, str]) -> Catalog:
        """With other databases beside it, some of them much alike."""
        alike = self._look_alikes[domain.name]
        guests = self._random.sample(alike, min(3, len(alike)))
        tables, keys = list(catalog.tables), list(catalog.foreign_keys)
        room = CROWDED_COLUMNS - sum(len(table.columns) for table in tables)
        for number, guest in enumerate(guests, 2):
            names = {}
            for table in self._random.sample(guest.catalog.tables, len(guest.catalog.tables)):
                if len(table.columns) <= room:
                    room -= len(table.columns)
                    names[table.name] = f"{table.name}#{number}"
                    tables.append(replace(table, name=names[table.name]))
            owners |= dict.fromkeys(names.values(), guest.name)
            keys += [
                replace(key, child=names[key.child], parent=names[key.parent])
                for key in guest.catalog.foreign_keys
                if key.child in names and key.parent in names
            ]
        return Catalog(tuple(tables), tuple(keys))

    def _cryptic(self, table: Table) -> Table:
        """Columns that only their comments explain."""

        def cryptic(column: Column) -> Column:
            parts = name_words(column.name)
            short = "_".join(word[0] + re.sub("[aeiou]", "", word[1:])[:2] for word in parts)
            about = [*name_words(table.name), *parts] if self._chance(0.5) else parts
            return replace(column, name=short, comment=" ".join(about))

        def is_plain(column: Column) -> bool:
            return not column.primary_key and name_words(column.name)[-1] != "id"

        columns = (cryptic(c) if is_plain(c) and self._chance(0.6) else c for c in table.columns)
        return replace(table, columns=tuple(columns))

    def _varied(
        self, domain: Domain, catalog: Catalog, before: Sequence[Example], example: Example
    ) -> Request:
        if self._chance(0.1 if before else 0.25):  # another topic came first
            before = [*self._random.choice(domain.dialogues)[:2], *before]
        request = _request(before, example)
        candidates = [*request.candidates, *self._decoys(catalog, example)]
        return replace(
            request,
            previous=self._misremembered(domain, catalog, request.previous),
            candidates=[]
            if self._chance(0.08)
            else list({c.match: c for c in candidates}.values()),
        )

    def _misremembered(self, domain: Domain, catalog: Catalog, previous: Proposal) -> Proposal:
        """In use the marks come from the system's own last query, which may be wrong."""
        if not previous or self._chance(0.55):
            return previous
        if self._chance(0.3):
            return {}
        if self._chance(0.15):
            return self._random.choice(domain.dialogues)[0].gold.used
        marks = {
            table: [column for column in columns if self._chance(0.75)]
            for table, columns in previous.items()
            if self._chance(0.75)
        }
        for table in self._random.choices(catalog.tables, k=self._random.randint(0, 2)):
            marks.setdefault(table.name, []).append(self._random.choice(table.columns).name)
        return marks

    def _decoys(self, catalog: Catalog, example: Example) -> Iterator[Candidate]:
        """Real databases hold a title that spells an idle phrase, and one name in many columns."""
        places = [(table.name, column.name) for table in catalog.tables for column in table.columns]
        labels = [place for place in places if LABEL.search(place[1])]
        said = words(example.question)
        if labels and said and self._chance(0.3):
            start = self._random.randrange(len(said))
            phrase = said[start : start + self._random.randint(1, 2)]
            meant = set(words(" ".join(example.gold.texts)))
            if meant.isdisjoint(phrase) and any(stem(word).isalpha() for word in phrase):
                match = ValueMatch(*self._random.choice(labels), " ".join(phrase).title())
                yield Candidate(match, repeats=self._chance(0.1))
        for candidate in example.candidates:
            match = candidate.match
            if labels and self._chance(0.25):
                yield Candidate(ValueMatch(*self._random.choice(labels), match.value), False)
            for table, column in places:
                if "#" in table and fold(column) == fold(match.column) and self._chance(0.15):
                    yield replace(candidate, match=ValueMatch(table, column, match.value))


def _turns(domain: Domain) -> list[Turn]:
    return [(turns[:n], turn) for turns in domain.dialogues for n, turn in enumerate(turns)]


def _request(before: Sequence[Example], example: Example) -> Request:
    earlier, previous = [turn.question for turn in before], before[-1].gold.used if before else {}
    return Request(example.question, earlier, previous, example.evidence, example.candidates)
