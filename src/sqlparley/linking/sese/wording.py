"""Names and questions as lists of words, and how alike two words are spelt."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import fuzz, process

from sqlparley.models.embedder import Vectors
from sqlparley.text import words
from sqlparley.vocabulary import stems

WORD_BREAK = re.compile(
    r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\D)(?=\d)|(?<=\d)(?=\D)"
)
YEAR = re.compile(r"(19|20)\d\d")
NAME_WORDS = 12
SHARED_PREFIX = 4
SHORTEST_PART = 3
TYPO_RATIO = 80


def question_words(text: str) -> list[str]:
    """All years read alike, and so do all other numbers."""
    return [
        word if not word.isdigit() else "2020" if YEAR.fullmatch(word) else "5"
        for word in words(WORD_BREAK.sub(" ", text))
    ]


@lru_cache(maxsize=65_536)
def name_words(name: str) -> tuple[str, ...]:
    found = [word for word in question_words(name) if not word.isdigit()]
    return tuple(found[:NAME_WORDS]) or ("5",)


@lru_cache(maxsize=65_536)
def stem(word: str) -> str:
    """Empty for a word that is only grammar."""
    return "".join(stems(word))


def same_word(said: Sequence[str], named: Sequence[str]) -> Vectors:
    left, right = (np.array([stem(word) or word for word in side]) for side in (said, named))
    return np.asarray(left[:, None] == right, np.float32)


def alike_in_spelling(said: Sequence[str], named: Sequence[str]) -> Vectors:
    """From 0 to 1: typos, shared beginnings, and parts of names that are run together."""
    left, right = ([stem(word) or word for word in side] for side in (said, named))
    ratio = process.cdist(left, right, scorer=fuzz.ratio, score_cutoff=TYPO_RATIO) / 100
    ours, theirs = np.array(left)[:, None], np.array(right)[None, :]
    shorter = np.minimum(np.strings.str_len(ours), np.strings.str_len(theirs))
    inside = (np.strings.find(theirs, ours) >= 0) | np.strings.startswith(ours, theirs)
    begins_alike = ours.astype(f"U{SHARED_PREFIX}") == theirs.astype(f"U{SHARED_PREFIX}")
    partly = np.maximum(0.7 * inside, 0.5 * begins_alike) * (shorter >= SHORTEST_PART)
    alike: Vectors = np.maximum(ratio, partly).astype(np.float32)
    return alike
