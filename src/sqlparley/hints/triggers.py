"""Finds the terms that a question uses. To share a word with one is not enough."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from rapidfuzz import process
from rapidfuzz.distance import OSA

from sqlparley.hints.bank import HintKind
from sqlparley.hints.wording import Word, commonness, split
from sqlparley.text import words
from sqlparley.vocabulary import FILLERS, NAMING_WORDS

LONGEST_TERM = 8
SHORTEST_TYPO = 6
WIDEST_GAP = 2
DEMONYMS = ("ian", "can", "man", "ish", "ese", "french")
VOWEL = re.compile("[aeiou]")
LINKING_VERBS = frozenset(
    {"is", "are", "was", "were", "has", "have", "isn", "isnt", "aren", "arent", "not", "t"}
)
LINK = re.compile(r"\s*(?:,|,?\s*\b(and|or|nor))\s+(?:(?:an?|the|our)\s+)?", re.IGNORECASE)
ADVERBS = frozenset({"also", "already", "currently", "now", "still"})
NEGATION = re.compile(
    r"(\b(non|not|never|excl\w*|except|outside|without|besides|minus|other than|apart from"
    r"|(?:leave|leaving|take|drop)\s+out|ignor\w+|no)|n['\u2019]t|\b(is|are|was|were)nt)"
    r"[\s-]+((a|an|the|our|any|of|in|from|during|for|counting|one)\s+){0,3}$",
    re.IGNORECASE,
)
# Signs change what a question asks, though `words` drops them.
SIGNS = re.compile(r"[<>=!]=?(?=\s*[\w$-])|(?<!\w)-(?=\d)|(?<=\w)[+#-](?!\w)|(?<=\d)\.(?=\d)|%")


def trigger_key(kind: HintKind, trigger: str) -> str:
    """The same for all spellings of one trigger."""
    if kind == "term":
        return "".join(_stems_of(trigger))
    return trigger if kind == "syntax" else " ".join([*words(trigger), *SIGNS.findall(trigger)])


def _stems_of(term: str) -> list[str]:
    return [word.stem for word in split(term)]


@dataclass(frozen=True)
class Mention:
    key: str
    start: int
    end: int
    between: str = ""
    """What was said inside the term, as jazz is in "long jazz tracks"."""
    negated: bool = False
    year: int | None = None
    year_end: int = 0
    after: str = ""
    """The word that joins it to the term before it: and, or, or nor."""


class Triggers:
    """The work for a question does not grow with their number, but for a misspelt word."""

    def __init__(self, terms: Iterable[str], periods: Iterable[str] = ()) -> None:
        self._stems = {"".join(stems): stems for stems in map(_stems_of, terms)}
        self._periods = {trigger_key("term", term) for term in periods}
        self._ends: dict[tuple[str, str], str] = {}
        self._short: dict[str, str] = {}
        self._outlines: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for key, stems in self._stems.items():
            if len(stems) == 2:
                self._ends[stems[0], stems[1]] = key
            for place in range(len(stems)) if len(stems) > 1 else ():
                self._outlines[_outline(stems, place)].append(key)
            if len(stems) > 2 or (key in self._periods and len(stems) == 2):
                self._short["".join(stem[:1] for stem in stems)] = key
            if key in self._periods and stems[-1] == "year":
                self._short[stems[0]] = key

    def find(self, question: str) -> list[Mention]:
        """A word belongs to one term only, and the longest and most exact reading takes it."""
        if not self._stems:
            return []
        said, found, taken = split(question), [], set[int]()
        for finder in (
            self._spelt,
            self._initialled,
            self._parted,
            self._shortened,
            self._misspelt,
        ):
            for key, first, last in finder(said):
                span = range(first, last + 1)
                is_a_name = first > 0 and said[first - 1].stem in NAMING_WORDS
                if taken.isdisjoint(span) and not is_a_name:
                    taken.update(span)
                    inner = said[first + 1 : last] if finder == self._parted else []
                    found.append(_mention(key, question, said, span, inner))
        found.sort(key=lambda mention: mention.start)
        for place in range(1, len(found)):
            before, this = found[place - 1], found[place]
            if link := LINK.fullmatch(question, before.end, this.start):
                negated = this.negated or before.negated  # "excluding A and B"
                found[place] = replace(this, after=(link[1] or "and").lower(), negated=negated)
        return found

    def _spelt(self, said: list[Word]) -> Iterator[tuple[str, int, int]]:
        for key, first, last in _runs(said):
            # A term such as IT or US must be typed in capitals.
            is_filler = first == last and key in FILLERS and not said[first].text.isupper()
            if key in self._stems and not is_filler:
                yield key, first, last

    def _initialled(self, said: list[Word]) -> Iterator[tuple[str, int, int]]:
        for place, word in enumerate(said):
            key = self._short.get(word.text.lower())
            if key in self._periods:
                is_meant = _year(said[place + 1 : place + 2]) or word.text.isupper()
            else:
                is_meant = not commonness(word.stem)
            if key and is_meant:
                yield key, place, place

    def _parted(self, said: list[Word]) -> Iterator[tuple[str, int, int]]:
        """ "Long jazz tracks", and "which tracks are long"."""
        for place, word in enumerate(said):
            if place and said[place - 1].stem == "how":
                continue
            for last in range(place + 2, min(place + 2 + WIDEST_GAP, len(said))):
                inner = said[place + 1 : last]
                are_names = all(_is_a_name(w) or w.stem.endswith(DEMONYMS) for w in inner)
                if are_names and (key := self._ends.get((word.stem, said[last].stem))):
                    yield key, place, last
            following = said[place + 1].stem if place + 1 < len(said) else "and"
            before = [w.stem for w in said[max(place - 3, 0) : place] if w.stem not in ADVERBS]
            before = before[:1] if before[-1:] in (["and"], ["or"]) else before[-1:]
            if following in ("in", "and", "or", "by") and LINKING_VERBS.intersection(before):
                keys = (
                    self._ends.get((word.stem, noun.stem))
                    for noun in said[max(place - LONGEST_TERM, 0) : place]
                )
                yield from ((key, place, place) for key in keys if key)

    def _shortened(self, said: list[Word]) -> Iterator[tuple[str, int, int]]:
        """ "Key accts": one word is cut down to a few of its letters."""
        for _, first, last in _runs(said):
            stems = [word.stem for word in said[first : last + 1]]
            for place, stem in enumerate(stems):
                keys = self._outlines.get(_outline(stems, place), ())
                yield from (
                    (k, first, last) for k in keys if _is_short(stem, self._stems[k][place])
                )

    def _misspelt(self, said: list[Word]) -> Iterator[tuple[str, int, int]]:
        for text, first, last in _runs(said):
            run = said[first : last + 1]
            odd = [
                w for w in run if len(w.stem) > 2 and w.stem.isalpha() and not commonness(w.stem)
            ]
            if len(text) < SHORTEST_TYPO or len(run) > 3 or not odd:
                continue
            for size in (len(text) - 1, len(text), len(text) + 1):
                keys = self._by_length.get(size, ())
                near = process.extractOne(text, keys, scorer=OSA.distance, score_cutoff=1)
                if near and all(w in odd or w.stem in self._stems[near[0]] for w in run):  # noqa: SIM102
                    if len(run) == len(self._stems[near[0]]) and near[0][0] == text[0]:
                        yield near[0], first, last

    @cached_property
    def _by_length(self) -> dict[int, list[str]]:
        keys = defaultdict(list)
        for key in self._stems:
            keys[len(key)].append(key)
        return keys


def _runs(said: list[Word]) -> Iterator[tuple[str, int, int]]:
    for size in range(min(LONGEST_TERM, len(said)), 0, -1):
        for first in range(len(said) - size + 1):
            yield "".join(w.stem for w in said[first : first + size]), first, first + size - 1


def _outline(stems: list[str], place: int) -> tuple[str, ...]:
    return (*stems[:place], f"{stems[place][:1]}*", *stems[place + 1 :])


def _is_short(typed: str, word: str) -> bool:
    if len(typed) < 2 or not typed.isalpha() or typed in FILLERS:
        return False
    if commonness(typed) and VOWEL.search(typed, 1):
        return len(typed) == 3 and word.startswith(typed) and len(word) > 5
    letters = iter(word)
    return all(letter in letters for letter in typed)


def _is_a_name(word: Word) -> bool:
    if not word.stem.isalpha() or (word.stem in FILLERS and not word.text.isupper()):
        return False
    return not commonness(word.stem) or (len(word.text) > 1 and word.text[0].isupper())


def _year(next_word: list[Word]) -> int | None:
    digits = next_word[0].stem if next_word else ""
    if re.fullmatch(r"(19|20)?[0-9]{2}", digits):
        return int(digits) if len(digits) == 4 else 2000 + int(digits)
    return None


def _mention(key: str, question: str, said: list[Word], span: range, inner: list[Word]) -> Mention:
    start, after = said[span[0]].start, said[span.stop : span.stop + 1]
    year = _year(after)
    return Mention(
        *(key, start, said[span[-1]].end),
        between=question[inner[0].start : inner[-1].end] if inner else "",
        negated=bool(NEGATION.search(question[max(start - 60, 0) : start])),
        year=year,
        year_end=after[0].end if year else 0,
    )
