"""The side of the network's input that depends on what was asked."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sqlparley.linking.sese.schema import Schema
from sqlparley.linking.sese.wording import alike_in_spelling, question_words, same_word, stem
from sqlparley.linking.values import ValueMatch
from sqlparley.models.embedder import WIDTH, Vectors
from sqlparley.models.vector_cache import VectorCache
from sqlparley.sql.names import Proposal
from sqlparley.text import words

# Words come in segments: the question with its evidence, the question before, and older ones.
SEGMENT_WORDS = (60, 24, 24)
EARLIER_READ = 3
WORD_TRAITS = len(SEGMENT_WORDS) + 4
PAIR_TRAITS = 7
MATCH_TRAITS = 9 * len(SEGMENT_WORDS) + 6 + 5
SPELLING_TRAITS = 11
VALUE_TRAITS = SPELLING_TRAITS + 5

Inputs = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Candidate:
    """A stored value that the question may mean."""

    match: ValueMatch
    repeats: bool

    @property
    def words(self) -> list[str]:
        """As they were typed."""
        return question_words(self.match.phrase or self.match.value)


@dataclass(frozen=True)
class Request:
    question: str
    earlier: Sequence[str] = ()
    previous: Proposal = field(default_factory=dict)
    evidence: str = ""
    candidates: Sequence[Candidate] = ()

    def segments(self) -> list[list[str]]:
        before = list(reversed(self.earlier[-EARLIER_READ:]))
        texts = (f"{self.question} {self.evidence}", " ".join(before[:1]), " ".join(before[1:]))
        now, *past = (question_words(t)[:n] for t, n in zip(texts, SEGMENT_WORDS, strict=True))
        return [now or ["?"], *past]


def features(schema: Schema, requests: Sequence[Request], cache: VectorCache) -> Inputs:
    """The network's whole input, for a batch of requests on one schema."""
    segments = [request.segments() for request in requests]
    said = sorted({word for parts in segments for part in parts for word in part})
    vectors = cache.vectors(said)
    places, word_traits = _word_places(requests, segments, said)
    pairs = _pairs(schema, said, vectors)
    sentences = cache.vectors([r.question for r in requests])
    before = cache.vectors([r.earlier[-1] if r.earlier else "" for r in requests])
    matches = [
        *_word_matches(schema, said, vectors, pairs, places, word_traits),
        *_whole_names(schema, segments),
        *_sentence_matches(schema, sentences),
        *_sentence_matches(schema, before),
        *_history(schema, requests, (sentences * before).sum(axis=1)),
    ]
    return {
        **schema.arrays,
        "said": vectors,
        "places": places,
        "word_traits": word_traits,
        "pairs": pairs,
        "sentences": sentences,
        "matches": np.stack(np.broadcast_arrays(*matches), axis=-1, dtype=np.float32),
        **_values(schema, requests, cache),
    }


def _word_places(
    requests: Sequence[Request], segments: list[list[list[str]]], said: list[str]
) -> tuple[NDArray[np.int64], Vectors]:
    """Each request's words, as rows of `said`. Padding is in no segment."""
    rows = {word: row for row, word in enumerate(said)}
    length = max(sum(map(len, parts)) for parts in segments)
    places = np.zeros((len(requests), length), np.int64)
    traits = np.zeros((len(requests), length, WORD_TRAITS), np.float32)
    for number, (request, parts) in enumerate(zip(requests, segments, strict=True)):
        in_values = {word for c in request.candidates for word in c.words}
        spread = [
            (
                age == 0,
                age == 1,
                age == 2,
                bool(stem(w)),
                w in in_values,
                1 / (1 + n),
                1 / len(part),
            )
            for age, part in enumerate(parts)
            for n, w in enumerate(part)
        ]
        places[number, : len(spread)] = [rows[word] for part in parts for word in part]
        traits[number, : len(spread)] = spread
    return places, traits


def _pairs(schema: Schema, said: list[str], vectors: Vectors) -> Vectors:
    """How each word said stands to each item."""
    same, alike = same_word(said, schema.words), alike_in_spelling(said, schema.words)
    to_name = vectors @ schema.arrays["names"].T
    traits = (
        to_name,
        vectors @ schema.arrays["comments"].T,
        to_name - to_name.max(axis=1, keepdims=True),
        np.minimum(alike @ (schema.name_shares > 0), 1),
        same @ schema.name_shares,
        alike @ schema.name_shares,
        alike @ schema.comment_shares,
    )
    return np.stack(traits, axis=-1, dtype=np.float32)


def _word_matches(
    schema: Schema,
    said: list[str],
    vectors: Vectors,
    pairs: Vectors,
    places: NDArray[np.int64],
    word_traits: Vectors,
) -> list[Vectors]:
    """For each segment: how much of an item's wording it covers, and its closest word."""
    is_telling = word_traits[..., len(SEGMENT_WORDS)]
    meaning = (vectors @ schema.word_vectors.T)[places]
    spelling = alike_in_spelling(said, schema.words)[places]
    closest = [(pairs[..., trait] + (trait == 2))[places] for trait in range(4)]
    found = []
    for age in range(len(SEGMENT_WORDS)):
        counts = (word_traits[..., age] * is_telling)[..., None]
        for likeness in (meaning, spelling):
            best = (likeness * counts).max(axis=1, initial=0)
            found += [best @ schema.name_shares, best @ schema.comment_shares]
        found += [(likeness * counts).max(axis=1, initial=0) for likeness in closest]
    return found


def _whole_names(schema: Schema, segments: list[list[list[str]]]) -> Vectors:
    texts = [[f" {' '.join(stem(w) or w for w in part)} " for part in parts] for parts in segments]
    inside = np.strings.find(np.array(texts).T[..., None], np.array(schema.spellings)) >= 0
    return np.asarray(inside, np.float32)


def _sentence_matches(schema: Schema, sentences: Vectors) -> list[Vectors]:
    to_name, to_comment = (sentences @ schema.arrays[side].T for side in ("names", "comments"))
    return [2 * to_name, 2 * to_comment, 2 * (to_comment - to_comment.max(axis=1, keepdims=True))]


def _history(schema: Schema, requests: Sequence[Request], continuity: Vectors) -> list[Vectors]:
    marks = np.zeros((len(requests), len(schema.items)), np.float32)
    for number, request in enumerate(requests):
        marks[number, schema.places_of(request.previous)] = 1
    follows = np.array([[bool(request.earlier)] for request in requests], np.float32)
    table_marks = marks @ schema.arrays["heads"].T @ schema.arrays["owner"].T
    any_mark = marks.max(axis=1, keepdims=True)
    return [marks, table_marks, any_mark, follows, follows * continuity[:, None]]


def _values(schema: Schema, requests: Sequence[Request], cache: VectorCache) -> Inputs:
    """Values are rivals if the same words of the question stand for both."""
    shape = (len(requests), max(1, *(len(request.candidates) for request in requests)))
    columns = np.zeros((*shape, len(schema.items)), np.float32)
    spelling = np.zeros((*shape, SPELLING_TRAITS), np.float32)
    meanings = np.zeros((*shape, WIDTH), np.float32)
    rivals = np.zeros((*shape, shape[1]), np.float32)
    for number, request in enumerate(requests):
        typed = [set(candidate.words) for candidate in request.candidates]
        meanings[number, : len(typed)] = cache.vectors([c.match.value for c in request.candidates])
        for place, (candidate, own) in enumerate(zip(request.candidates, typed, strict=True)):
            columns[number, place, schema.places[candidate.match.table, candidate.match.column]] = 1
            spelling[number, place] = _spelling(candidate, request, schema)
            rivals[number, place, : len(typed)] = [o is not own and bool(o & own) for o in typed]
    tables, parents = columns @ schema.arrays["owner"], schema.arrays["parents"]
    is_below = (tables @ (parents + parents @ parents) @ tables.swapaxes(1, 2)).clip(max=1)
    fit = (columns @ schema.arrays["comments"] * meanings).sum(axis=-1)
    standing = [
        4 * fit,
        8 * (rivals * (fit[:, None] - fit[..., None])).max(axis=-1, initial=0),
        (rivals * is_below).max(axis=-1),
        (rivals * is_below.swapaxes(1, 2)).max(axis=-1),
        1 / (1 + rivals.sum(axis=-1)),
    ]
    return {
        "value_columns": columns,
        "value_traits": np.concatenate([spelling, np.stack(standing, axis=-1)], axis=-1),
        "value_meanings": meanings,
        "value_rivals": rivals,
    }


def _spelling(candidate: Candidate, request: Request, schema: Schema) -> list[float]:
    value, question = candidate.match.value.strip(), f"{request.question} {request.evidence}"
    own, said = words(value) or [""], words(question)
    stems = {stem(word) for word in own}
    return [
        1,
        candidate.repeats,
        f" {' '.join(own)} " in f" {' '.join(said)} ",
        not value.islower() and value in question[1:],
        any(f"{mark}{value.lower()}" in question.lower() for mark in "'\"“"),
        question[1:].islower(),
        1 / len(own),
        min(len(value), 20) / 10,
        len(own) / max(len(said), len(own)),
        sum(not stem(word) for word in own) / len(own),
        len(stems & schema.stems) / len(stems),
    ]
