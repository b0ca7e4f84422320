"""The stored values that a question means.

A small model obeys every value that it is shown, so a chance match does more harm than a miss.
"""

import re
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from sqlparley.database.short_forms import LONGEST_CODE, initials, other_forms, spelling_key
from sqlparley.database.snapshot import Snapshot
from sqlparley.linking.phrases import Phrase, phrases
from sqlparley.linking.value_index import Stored, ValueIndex
from sqlparley.sql.catalog import Table
from sqlparley.text import final_sign
from sqlparley.vocabulary import ASKING_WORDS, COMMON_WORDS, FILLERS, NAMING_WORDS, singular

SHORTEST_TYPO = 6
LONGEST_TYPO_PHRASE = 4
MOST_PER_PHRASE = 4
MOST = 6
SEARCH_SECONDS = 2.0
LONGEST_SEARCHED_PHRASE = 4
MOST_SEARCHED_PHRASES = 24
LINKING_WORDS = frozenset({"a", "an", "are", "as", "is", "of", "the", "was"})
# Short forms that are words too. They count only in capitals.
CODES_LIKE_WORDS = frozenset(
    """al bra co col de fin hr id ie ken ma mar mi mo ms mt pa pe ph pk pt sat sun wed
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class ValueMatch:
    table: str
    column: str
    value: str
    phrase: str = field(default="", compare=False)
    """The words that were typed for it."""


class ValueFinder:
    def __init__(self, snapshot: Snapshot, name_words: Collection[str]) -> None:
        self._snapshot, self._name_words = snapshot, name_words
        self._indexes: dict[str, ValueIndex] = {}

    def find(self, question: str, tables: Sequence[Table]) -> list[ValueMatch]:
        """Give the likeliest tables first: they win ties, and are searched first."""
        indexes = [self._index(table) for table in tables]
        typed = list(phrases(question))
        self._search_unread_rows(typed, indexes)
        groups: list[list[ValueMatch]] = []
        taken: set[int] = set()
        # Longest phrases first, and a word belongs to one value only.
        for phrase in typed:
            if taken.isdisjoint(phrase.span) and (meant := self._meant(phrase, indexes, question)):
                taken.update(phrase.span)
                groups.append(
                    [ValueMatch(s.field.table, s.field.column, s.value, phrase.text) for s in meant]
                )
        # Each phrase keeps its best match before any keeps its second.
        ranked = (group[n] for n in range(MOST_PER_PHRASE) for group in groups if n < len(group))
        kept = list(dict.fromkeys(ranked))[:MOST]
        return list(dict.fromkeys(match for group in groups for match in group if match in kept))

    def _index(self, table: Table) -> ValueIndex:
        if table.name not in self._indexes:
            self._indexes[table.name] = ValueIndex(self._snapshot, table)
        return self._indexes[table.name]

    def _search_unread_rows(self, typed: list[Phrase], indexes: list[ValueIndex]) -> None:
        unknown = [
            phrase.text
            for phrase in reversed(typed)
            if self._could_be_a_name(phrase)
            and not any(index.spelt(spelling_key(phrase.text)) for index in indexes)
        ]
        deadline = time.monotonic() + SEARCH_SECONDS
        for index in indexes:
            index.search_unread_rows(unknown[:MOST_SEARCHED_PHRASES], deadline)

    def _could_be_a_name(self, phrase: Phrase) -> bool:
        if not phrase.text.isprintable() or "".join(phrase.words).isdigit():
            return False
        return phrase.quoted or (
            len(phrase.words) <= LONGEST_SEARCHED_PHRASE
            and FILLERS.isdisjoint((phrase.words[0], phrase.words[-1]))
            and (phrase.capitalised or any(map(self._is_rare, phrase.words)))
        )

    def _meant(self, phrase: Phrase, indexes: list[ValueIndex], question: str) -> list[Stored]:
        for reading in self._readings(phrase, indexes):
            if meant := [stored for stored in reading if _sign_is_typed(stored.value, question)]:
                named = [stored for stored in meant if _is_introduced(phrase, stored)]
                # One plain word is likelier a genre or an artist than one title among thousands.
                if not (named or phrase.quoted or phrase.capitalised) and len(phrase.words) == 1:
                    meant = [
                        s for s in meant if s.field.is_category or s.field.is_short_list
                    ] or meant
                return list(dict.fromkeys([*named, *meant]))
        return []

    def _readings(self, phrase: Phrase, indexes: list[ValueIndex]) -> Iterator[list[Stored]]:
        """From the most literal reading to the least."""

        def spelt(*keys: str) -> list[Stored]:
            return [stored for key in keys for index in indexes for stored in index.spelt(key)]

        key = spelling_key(phrase.text)
        if not key or key.isdigit():
            return
        yield [stored for stored in spelt(key) if self._is_no_accident(phrase, stored)]
        one = spelling_key(" ".join([*phrase.words[:-1], singular(phrase.words[-1])]))
        if len(key) > LONGEST_CODE and phrase.words[-1] not in FILLERS:
            many = [
                s for s in spelt(key + "s", key + "es", key[:-1] + "ies") if s.field.is_category
            ]
            yield [s for s in (*spelt(one), *many) if self._is_no_accident(phrase, s)]
        if self._may_be_short_form(phrase, key):
            yield [
                stored
                for form in other_forms(key) or (other_forms(one) if len(one) > 2 else [])
                for stored in spelt(form.key)
                if form.fits(f"{stored.field.table} {stored.field.column}")
                and (stored.field.is_category or form.family in stored.field.stems)
            ]
            yield self._by_initials(phrase, key, indexes)
        if self._may_be_mistyped(phrase, key):
            near = [stored for index in indexes for stored in index.near(key)]
            # Two values that are equally near leave it open which was meant.
            if len({spelling_key(stored.value) for stored in near}) == 1:
                yield [stored for stored in near if self._is_likely_slip(phrase, stored)]

    def _is_no_accident(self, phrase: Phrase, stored: Stored) -> bool:
        words, column = phrase.words, stored.field
        is_introduced = _is_introduced(phrase, stored)
        if phrase.quoted:
            return True
        if len(words) == len(words[0]) == 1:
            return phrase.capitalised and is_introduced
        # "an a" is not 'Ana', though "hip hop" is 'Hiphop'.
        if " " in phrase.text and stored.value.isalpha() and not FILLERS.isdisjoint(words):
            return False
        if FILLERS.issuperset(words) or all(len(word) == 1 for word in words):
            # "US" and "U.S." are not 'Us'.
            is_as_stored = phrase.text.replace(".", "") == stored.value.replace(".", "")
            is_answer = words in (("yes",), ("no",)) and _is_labelled(phrase, stored)
            is_spelt_out = " " not in phrase.text and len(words) > 1 and stored.value.isupper()
            return (phrase.capitalised and is_as_stored) or is_answer or is_spelt_out
        if phrase.capitalised and not all(singular(word) in self._name_words for word in words):
            return True
        if all(map(self._is_about_the_query, words)):
            was_named = bool(NAMING_WORDS.intersection(phrase.before[-1:]))
            return was_named or (column.is_category and _is_labelled(phrase, stored))
        if column.is_category or is_introduced:
            return True
        if (
            len(words) == 1
            and "title" in column.stems
            and not all(map(self._is_about_the_query, phrase.after[:1]))
        ):
            return False  # it qualifies the next word
        telling = [word for word in words if not self._is_about_the_query(word)]
        if len(telling) >= 2 and (len(words) >= 3 or any(map(self._is_rare, words))):
            return True
        return any(self._is_rare(word) and not column.is_stock_word(word) for word in words)

    def _may_be_short_form(self, phrase: Phrase, key: str) -> bool:
        if len(key) == 1 or key in self._name_words:
            return False
        is_word = key in FILLERS or key in ASKING_WORDS or key in CODES_LIKE_WORDS
        if len(phrase.words) > 1 and len(key) <= LONGEST_CODE:
            return "." in phrase.text and " " not in phrase.text
        return not is_word or phrase.quoted or (phrase.capitalised and phrase.text.isupper())

    def _by_initials(self, phrase: Phrase, key: str, indexes: list[ValueIndex]) -> list[Stored]:
        """'MIT' for a stored 'Massachusetts Institute of Technology', and the other way round."""
        if " " not in phrase.text:
            in_capitals = phrase.capitalised and phrase.text.isupper()
            has_no_vowel = len(key) >= 3 and set(key).isdisjoint("aeiouy")
            if not (in_capitals or has_no_vowel):
                return []
            found = [stored for index in indexes for stored in index.with_initials(key)]
            found = [stored for stored in found if len(key) > 2 or stored.field.is_category]
            return found if len({stored.value for stored in found}) == 1 else []
        letters = initials(phrase.text)
        inner = phrase.words[1:-1]
        if not FILLERS.isdisjoint({*phrase.words} - {"and", "of"}.intersection(inner)):
            return []
        is_name = all(w[0].isupper() for w in phrase.text.split() if w not in ("and", "of"))
        return [
            stored
            for index in indexes
            for stored in index.spelt(letters)
            if stored.value.isupper()
            and stored.field.is_short_list
            and (is_name or _is_labelled(phrase, stored))
            and (len(letters) > 2 or _is_labelled(phrase, stored))
        ]

    def _may_be_mistyped(self, phrase: Phrase, key: str) -> bool:
        return (
            len(key) >= SHORTEST_TYPO
            and len(phrase.words) <= LONGEST_TYPO_PHRASE
            and key.isalpha()
            and FILLERS.isdisjoint((phrase.words[0], phrase.words[-1]))
            and any(map(self._is_rare, phrase.words))
        )

    def _is_likely_slip(self, phrase: Phrase, stored: Stored) -> bool:
        """The value must deserve to be offered had it been typed correctly."""
        key = spelling_key(stored.value)
        if not self._is_rare(key) or len(key) < SHORTEST_TYPO - 1:
            return False
        is_one_of_many = len(phrase.words) == 1 and not stored.field.is_short_list
        return not is_one_of_many or phrase.capitalised or _is_introduced(phrase, stored)

    def _is_about_the_query(self, word: str) -> bool:
        stem = singular(word)
        return word in FILLERS or word.isdigit() or stem in ASKING_WORDS or stem in self._name_words

    def _is_rare(self, word: str) -> bool:
        roots = {word, singular(word)}
        for ending in ("ed", "er", "est", "ing", "ly"):
            if word.endswith(ending) and len(root := word.removesuffix(ending)) > 2:
                roots |= {root, root + "e"}
        return not any(root in COMMON_WORDS or self._is_about_the_query(root) for root in roots)


def _neighbours(phrase: Phrase) -> list[str]:
    before = [word for word in phrase.before if word not in LINKING_WORDS]
    return [*before[-1:], *phrase.after[:1]]


def _is_labelled(phrase: Phrase, stored: Stored) -> bool:
    """Its column is named beside it: "high priority", "status is new"."""
    labels = stored.field.labels
    names_the_column = stored.field.stems.issuperset(map(singular, phrase.words))
    return not names_the_column and not labels.isdisjoint(map(singular, _neighbours(phrase)))


def _is_introduced(phrase: Phrase, stored: Stored) -> bool:
    """As in "the album come back". A plural does not count: "which albums come back"."""
    names = stored.field.stems | stored.field.table_stems | NAMING_WORDS
    return not names.isdisjoint(_neighbours(phrase))


def _sign_is_typed(value: str, question: str) -> bool:
    value, question = value.casefold().strip(), question.casefold()
    if final_sign(value):
        return value in question
    return not re.search(rf"\b{re.escape(value)}[+#-]+(?!\w)", question)
