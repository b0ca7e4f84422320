"""The runs of words in a question, and how each was typed."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from sqlparley.text import WORD, words

LONGEST_PHRASE = 10
OPENING_QUOTE = re.compile(r"""(?<!\w)['"`\u2018\u201c\u00ab]\s?$""")
CLOSING_QUOTE = re.compile(r"""[.,!?)+#\s-]{0,2}['"`\u2019\u201d\u00bb](?!\w)""")
SENTENCE_END = re.compile(r"[.!?|]\W*$")
NEARBY = 3


@dataclass(frozen=True)
class Phrase:
    text: str
    """As it was typed."""
    span: range
    words: tuple[str, ...]
    before: tuple[str, ...]
    after: tuple[str, ...]
    quoted: bool
    capitalised: bool
    """It has a capital that neither the start of a sentence nor Caps Lock explains."""


def phrases(question: str) -> Iterator[Phrase]:
    """The longest first."""
    question = unicodedata.normalize("NFC", question)
    tokens = list(WORD.finditer(question))
    folded = tuple("".join(words(token[0])) for token in tokens)
    gaps = [question[max(token.start() - 4, 0) : token.start()] for token in tokens]
    case_tells = len(tokens) <= 2 or any(token[0].islower() for token in tokens)
    capitals = [
        case_tells and _has_telling_capital(token[0], not place or bool(SENTENCE_END.search(gap)))
        for place, (token, gap) in enumerate(zip(tokens, gaps, strict=True))
    ]
    for size in range(min(LONGEST_PHRASE, len(tokens)), 0, -1):
        for first in range(len(tokens) - size + 1):
            stop = first + size
            start, end = tokens[first].start(), tokens[stop - 1].end()
            yield Phrase(
                text=question[start:end],
                span=range(first, stop),
                words=folded[first:stop],
                before=folded[max(first - NEARBY, 0) : first],
                after=folded[stop : stop + NEARBY],
                quoted=bool(
                    OPENING_QUOTE.search(gaps[first]) and CLOSING_QUOTE.match(question, end)
                ),
                capitalised=any(capitals[first:stop]),
            )


def _has_telling_capital(word: str, starts_sentence: bool) -> bool:
    return word != "I" and any(map(str.isupper, word[1:] if starts_sentence else word))
