"""The words of a question, each with its place and how ordinary it is."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from sqlparley.text import words
from sqlparley.vocabulary import ASKING_WORDS, COMMON_WORDS, FILLERS, singular

# "FY24" is two words, and an accent typed as a mark of its own stays with its letter.
TOKEN = re.compile(r"(?:[^\W\d_]|[\u0300-\u036f])+|\d+")
COMMON = 4


@dataclass(frozen=True)
class Word:
    text: str
    stem: str
    start: int
    end: int


def split(text: str) -> list[Word]:
    found = TOKEN.finditer(text)
    return [Word(m[0], singular("".join(words(m[0]))), m.start(), m.end()) for m in found]


def commonness(stem: str) -> int:
    """In about how many of 118 workplaces people use the word though their schema does not."""
    is_listed = stem in FILLERS or stem in ASKING_WORDS or stem in COMMON_WORDS
    return max(_ordinary().get(stem, 0), COMMON * is_listed)


@cache
def _ordinary() -> dict[str, int]:
    """benchmarks/ordinary_words.py writes the file."""
    lines = files(__package__).joinpath("ordinary_words.txt").read_text("utf-8").splitlines()
    return {word: int(level) for level, *listed in map(str.split, lines) for word in listed}
