"""Stored values that a question spells out, or nearly does."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sqlparley.database.snapshot import Snapshot
from sqlparley.linking.vocabulary import ASKING_WORDS, GRAMMAR_WORDS, singular
from sqlparley.sql.catalog import Table
from sqlparley.text import WORD, fold, words

LONGEST_PHRASE = 8
SHORTEST_TYPO = 6
MOST_PER_PHRASE = 4
MOST = 6


@dataclass(frozen=True)
class ValueMatch:
    table: str
    column: str
    value: str


class TableValues:
    """One table's sampled texts, by their folded spelling."""

    def __init__(self, snapshot: Snapshot, table: Table) -> None:
        self.exact: dict[str, list[ValueMatch]] = {}
        for column, sample in snapshot.samples(table).items():
            for value in sample.values if sample.kind == "text" else ():
                key = fold(value) if isinstance(value, str) else ""
                if len(key) > 1 and not key.isdigit():
                    self.exact.setdefault(key, []).append(ValueMatch(table.name, column, value))
        # A slip seldom hits the first letter, and it keeps each search small.
        self._by_initial: dict[str, list[str]] = {}
        for key in self.exact:
            self._by_initial.setdefault(key[0], []).append(key)

    def one_slip_from(self, phrase: str) -> list[ValueMatch]:
        """A letter dropped, added or swapped. A changed letter is too often another word."""
        keys = self._by_initial.get(phrase[0], [])
        near = process.extract(phrase, keys, scorer=OSA.distance, score_cutoff=1)
        return [
            match
            for key, _, _ in near
            if len(key) != len(phrase) or sorted(key) == sorted(phrase)
            for match in self.exact[key]
        ]


class ValueFinder:
    def __init__(self, snapshot: Snapshot, name_words: Collection[str]) -> None:
        self._snapshot, self._name_words = snapshot, name_words
        self._tables: dict[str, TableValues] = {}

    def find(self, question: str, tables: Sequence[Table]) -> list[ValueMatch]:
        """Longest phrases first; a phrase inside one that matched is not looked up again."""
        indexes = [self._index(table) for table in tables]
        tokens, found, taken = words(question), list[ValueMatch](), set[int]()
        for span in _spans(len(tokens)):
            if taken.issuperset(span):
                continue
            phrase = tokens[span.start : span.stop]
            matches = self._look_up(phrase, indexes, typos=taken.isdisjoint(span))
            matches = [match for match in matches if self._is_meant(match, phrase, question)]
            if matches:
                taken.update(span)
                found += matches[:MOST_PER_PHRASE]
        return list(dict.fromkeys(found))[:MOST]

    def _index(self, table: Table) -> TableValues:
        if table.name not in self._tables:
            self._tables[table.name] = TableValues(self._snapshot, table)
        return self._tables[table.name]

    def _look_up(
        self, phrase: list[str], indexes: list[TableValues], *, typos: bool
    ) -> list[ValueMatch]:
        text = " ".join(phrase)
        for key in (text, " ".join([*phrase[:-1], singular(phrase[-1])])):
            if matches := [match for index in indexes for match in index.exact.get(key, [])]:
                return matches
        could_be_typo = len(phrase) <= 3 and len(text) >= SHORTEST_TYPO
        if typos and could_be_typo and not any(map(str.isdigit, text)):
            return [match for index in indexes for match in index.one_slip_from(text)]
        return []

    def _is_meant(self, match: ValueMatch, phrase: list[str], question: str) -> bool:
        """A small model obeys every value that it is shown, so chance matches must stay out."""
        if not all(map(self._is_ordinary, phrase)) or _is_set_apart(match.value, question):
            return True
        table = self._snapshot.catalog.table(match.table)
        is_category = bool(table and self._snapshot.samples(table)[match.column].repeats)
        return is_category and not GRAMMAR_WORDS.issuperset(phrase)

    def _is_ordinary(self, word: str) -> bool:
        stem = singular(word)
        return word in GRAMMAR_WORDS or stem in ASKING_WORDS or stem in self._name_words


def _spans(length: int) -> Iterator[range]:
    for size in range(min(LONGEST_PHRASE, length), 0, -1):
        for start in range(length - size + 1):
            yield range(start, start + size)


def _is_set_apart(value: str, question: str) -> bool:
    """In quotes, or with the stored value's capitals where a sentence would have none."""
    value, lower = value.strip(), question.lower()
    if any(f"{left}{value.lower()}{right}" in lower for left, right in ("''", '""', "“”")):
        return True
    typed, stored = (" ".join(WORD.findall(text)) for text in (question, value))
    return not stored.islower() and f" {stored} " in f"{typed} "
