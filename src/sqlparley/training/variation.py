"""Batches for the linker, with the mess of real use: wrong history, decoys and crowded schemas."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from sqlparley.linking.sese.features import Candidate, Request
from sqlparley.linking.sese.wording import name_words, stem
from sqlparley.linking.values import ValueMatch
from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.sql.names import Proposal
from sqlparley.text import words
from sqlparley.training.corpus import Domain, Example, Gold

BATCH = 16
# So that one database with a thousand questions does not teach its own names.
MOST_TURNS = 300
EVERYDAY_COPIES = 2
CROWDED_COLUMNS = 220
LOOK_ALIKES = 12
CHANCE_TABLES = 14
GUEST_MARK = "#"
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
        self._domains, self.random = domains, Random(seed)
        topics = {
            d.name: {stem(w) for t in d.catalog.tables for w in name_words(t.name)} for d in domains
        }

        def most_alike(domain: Domain) -> list[Domain]:
            own = topics[domain.name]
            others = [other for other in domains if other is not domain]
            others.sort(key=lambda d: -len(own & topics[d.name]) / len(own | topics[d.name]))
            return others[:LOOK_ALIKES]

        self._look_alikes = {domain.name: most_alike(domain) for domain in domains}
        self._tables_named: dict[str, list[tuple[Domain, str]]] = defaultdict(list)
        for domain in domains:
            for table in domain.catalog.tables:
                for word in filter(None, map(stem, name_words(table.name))):
                    self._tables_named[word].append((domain, table.name))

    def epoch(self) -> list[tuple[Domain, list[Turn]]]:
        plan = []
        for domain in self._domains:
            for _ in range(EVERYDAY_COPIES if domain.everyday else 1):
                turns = _turns(domain)
                turns = self.random.sample(turns, min(len(turns), MOST_TURNS))
                count = -(-len(turns) // BATCH)
                plan += [(domain, turns[part::count]) for part in range(count)]
        self.random.shuffle(plan)
        return plan

    def batch(self, domain: Domain, turns: list[Turn]) -> Batch:
        catalog = domain.catalog
        if self._chance(0.05):
            catalog = replace(catalog, foreign_keys=())
        owners: dict[str, str] = {}
        if self._chance(0.22):
            catalog, owners = self._crowded(catalog, self._guests(domain, turns))
        wording = catalog.tables
        if owners and self._chance(0.6):
            # Where databases share a warehouse, tables get their database's name in front.
            wording = tuple(
                replace(t, name=f"{owners.get(t.name, domain.name)}_{t.name}")
                if self._chance(0.5)
                else t
                for t in wording
            )
        elif self._chance(0.08):
            wording = tuple(map(self._cryptic, wording))
        requests = [self._varied(domain, catalog, *turn) for turn in turns]
        return Batch(catalog, requests, [example.gold for _, example in turns], wording)

    def _chance(self, share: float) -> bool:
        return self.random.random() < share

    def _guests(self, domain: Domain, turns: list[Turn]) -> Iterator[tuple[Domain, str]]:
        """What a shortlist lets through: tables that the questions' words happen to name, with
        some of their neighbours, and then whole databases on the same subject."""
        said = sorted({stem(word) for _, example in turns for word in words(example.question)})
        said = [word for word in said if word in self._tables_named]
        for word in self.random.sample(said, min(len(said), CHANCE_TABLES)):
            guest, table = self.random.choice(self._tables_named[word])
            if guest is not domain:
                yield guest, table
                for key in guest.catalog.keys_of(table)[: self.random.randint(0, 1)]:
                    yield from ((guest, key.child), (guest, key.parent))
        alike = self._look_alikes[domain.name]
        for guest in self.random.sample(alike, min(len(alike), 3)):
            yield from ((guest, table.name) for table in guest.catalog.tables)

    def _crowded(
        self, catalog: Catalog, guests: Iterator[tuple[Domain, str]]
    ) -> tuple[Catalog, dict[str, str]]:
        """The catalog with as many guests as fit, and the database that each comes from."""
        tables, keys = list(catalog.tables), list(catalog.foreign_keys)
        room = CROWDED_COLUMNS - sum(len(table.columns) for table in tables)
        numbers, owners = dict[str, int](), dict[str, str]()
        for guest, name in guests:
            mark = f"{GUEST_MARK}{numbers.setdefault(guest.name, len(numbers))}"
            table = guest.catalog.table(name)
            if table and name + mark not in owners and len(table.columns) <= room:
                room -= len(table.columns)
                owners[name + mark] = guest.name
                tables.append(replace(table, name=name + mark))
                keys += [
                    replace(key, child=key.child + mark, parent=key.parent + mark)
                    for key in guest.catalog.keys_of(name)
                    if key.child + mark in owners and key.parent + mark in owners
                ]
        return Catalog(tuple(tables), tuple(keys)), owners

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
            before = [*self.random.choice(domain.dialogues)[:2], *before]
        request = _request(before, example)
        candidates = [*self._decoys(catalog, example), *request.candidates]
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
            return self.random.choice(domain.dialogues)[0].gold.used
        marks = {
            table: [column for column in columns if self._chance(0.75)]
            for table, columns in previous.items()
            if self._chance(0.75)
        }
        for table in self.random.choices(catalog.tables, k=self.random.randint(0, 2)):
            marks.setdefault(table.name, []).append(self.random.choice(table.columns).name)
        return marks

    def _decoys(self, catalog: Catalog, example: Example) -> Iterator[Candidate]:
        """Real databases hold a title that spells an idle phrase, and one name in many columns."""
        places = [(table.name, column.name) for table in catalog.tables for column in table.columns]
        labels = [place for place in places if LABEL.search(place[1])]
        said = words(example.question)
        if labels and said and self._chance(0.3):
            start = self.random.randrange(len(said))
            phrase = said[start : start + self.random.randint(1, 2)]
            meant = set(words(" ".join(example.gold.texts)))
            if meant.isdisjoint(phrase) and any(stem(word).isalpha() for word in phrase):
                match = ValueMatch(*self.random.choice(labels), " ".join(phrase).title())
                yield Candidate(match, repeats=self._chance(0.1))
        for candidate in example.candidates:
            match = candidate.match
            if not example.gold.means(match):
                continue
            # An album is often named after its artist; an artist is seldom named after an album.
            below = _children(catalog, _children(catalog, {match.table})) - {match.table}
            namesakes = [place for place in labels if place[0] in below]
            for choices, share in ((labels, 0.15), (namesakes, 0.35)):
                if choices and self._chance(share):
                    table, column = self.random.choice(choices)
                    yield Candidate(replace(match, table=table, column=column), self._chance(0.25))
            kind = name_words(match.column)[-1]
            twins = [p for p in places if name_words(p[1])[-1] == kind and p not in labels]
            for table, column in self.random.sample(twins, min(len(twins), 3)):
                if table != match.table and self._chance(0.35):
                    yield replace(candidate, match=replace(match, table=table, column=column))


def _children(catalog: Catalog, tables: set[str]) -> set[str]:
    """The tables, and those that point to them."""
    return tables | {key.child for table in tables for key in catalog.keys_of(table)}


def _turns(domain: Domain) -> list[Turn]:
    return [(turns[:n], turn) for turns in domain.dialogues for n, turn in enumerate(turns)]


def _request(before: Sequence[Example], example: Example) -> Request:
    earlier, previous = [turn.question for turn in before], before[-1].gold.used if before else {}
    return Request(example.question, earlier, previous, example.evidence, example.candidates)
