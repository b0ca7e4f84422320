"""One table's stored texts, under each of the ways in which people type them."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sqlparley.database.short_forms import initials, spelling_key
from sqlparley.database.snapshot import Sample, Snapshot
from sqlparley.sql.catalog import Table
from sqlparley.text import words
from sqlparley.vocabulary import stems

MOST_CATEGORIES = 60
LONGEST_SHORT_LIST = 500
TITLES_SHARING_A_WORD = 4
SHORTEST_CHANGED_LETTER = 9
SHORTEST_TWO_SLIPS = 12
SOUND_ALIKE = str.maketrans("zky", "sci")


class Field:
    """A text column, and what its values are like."""

    def __init__(self, table: Table, column: str, sample: Sample) -> None:
        self.table, self.column, self.sample = table.name, column, sample
        self.stems = frozenset(stems(column))
        self.table_stems = frozenset(stems(table.stored_name))
        self.labels = self.stems - self.table_stems - {"name"}
        # A short list, or one whose values recur, rather than titles or names.
        self.is_category = sample.repeats or len(sample.values) <= MOST_CATEGORIES
        self.is_short_list = len(sample.values) <= LONGEST_SHORT_LIST

    def is_stock_word(self, word: str) -> bool:
        """Many titles have it, as they have 'love', so one that is nothing else proves little."""
        return self._word_counts[word] >= TITLES_SHARING_A_WORD

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(word for value in self.sample.values for word in set(words(str(value))))


@dataclass(frozen=True)
class Stored:
    field: Field
    value: str


class ValueIndex:
    def __init__(self, snapshot: Snapshot, table: Table) -> None:
        self._snapshot, self._table = snapshot, table
        samples = snapshot.samples(table).items()
        self._fields = [Field(table, name, s) for name, s in samples if s.kind == "text"]
        self._by_key: dict[str, list[Stored]] = defaultdict(list)
        # A slip seldom hits the first letter, and it keeps each search small.
        self._by_first_letter: dict[str, list[str]] = defaultdict(list)
        self._searched: dict[str, set[str]] = defaultdict(set)
        for field in self._fields:
            for value in field.sample.values:
                if isinstance(value, str):
                    self._add(Stored(field, value))

    def spelt(self, key: str) -> list[Stored]:
        return self._by_key.get(key, [])

    def with_initials(self, letters: str) -> list[Stored]:
        return self._by_initials.get(letters, [])

    def near(self, key: str) -> list[Stored]:
        """The values that a slip of the hand, or two in a long text, would turn into `key`."""
        slips = 2 if len(key) >= SHORTEST_TWO_SLIPS else 1
        keys = self._by_first_letter.get(key[0], [])
        near = process.extract(key, keys, scorer=OSA.distance, score_cutoff=slips)
        return [
            stored
            for other, distance, _ in near
            if 0 < distance == near[0][1] and _could_be_slip(key, other)
            for stored in self._by_key[other]
        ]

    def search_unread_rows(self, texts: Collection[str], deadline: float) -> None:
        """Add those of `texts` that lie beyond the sample. No text is searched for twice."""
        unread = [field for field in self._fields if field.sample.partial and field.sample.values]
        unread.sort(key=lambda field: (field.sample.repeats, "name" not in field.stems))
        for field in unread:
            searched = self._searched[field.column]
            new = [text for text in texts if text.lower() not in searched]
            if new and (column := self._table.column(field.column)):
                found = self._snapshot.search(self._table, column, new, deadline)
                if found is not None:
                    searched.update(text.lower() for text in new)
                for value in found or ():
                    self._add(Stored(field, value))

    def _add(self, stored: Stored) -> None:
        keys = [spelling_key(stored.value)]
        article, _, rest = stored.value.lower().partition(" ")
        # 'The Beatles' is still a name without its article; 'The Wall' is a mere word.
        if article == "the" and (" " in rest or rest.endswith("s") or stored.field.is_category):
            keys.append(spelling_key(rest))
        for key in keys:
            if key and not key.isdigit():
                if key not in self._by_key:
                    self._by_first_letter[key[0]].append(key)
                self._by_key[key].append(stored)

    @cached_property
    def _by_initials(self) -> dict[str, list[Stored]]:
        """Among thousands of titles, any three letters are the initials of one."""
        found: dict[str, list[Stored]] = defaultdict(list)
        for field in self._fields:
            for value in field.sample.values if field.is_short_list else ():
                found[initials(str(value))].append(Stored(field, str(value)))
        return found


def _could_be_slip(typed: str, stored: str) -> bool:
    """Another ending or, in a short word, one changed letter is too often another word."""
    if sorted(typed) == sorted(stored):
        return True
    if typed[-1] != stored[-1]:
        return False
    if len(typed) != len(stored) or len(typed) >= SHORTEST_CHANGED_LETTER:
        return True
    return typed.translate(SOUND_ALIKE) == stored.translate(SOUND_ALIKE)
