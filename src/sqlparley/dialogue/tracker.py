"""Chooses the earlier turns that a question leans on, and the query to build on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from sqlparley.dialogue import cues, gda, rewriting, sace, threads
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.vectors import Vectors
from sqlparley.errors import ModelError
from sqlparley.models.protocol import Model

EARLIER_KEPT = 10
REWRITES_KEPT = 64
GDA_LATEST = 2
GDA_SIMILAR = 2
RECENCY_BONUS = 0.3
NEW_TOPIC_BELOW = 0.7


@dataclass(frozen=True)
class Context:
    earlier: tuple[str, ...]
    """Oldest first."""
    base_sql: str | None
    anchor: int | None
    """The place in the history of the main anchor; None for a new topic."""
    standalone: str
    notes: tuple[str, ...] = ()
    """For the trace."""


@dataclass(frozen=True)
class _Asked:
    question: str
    probabilities: sace.Probabilities
    history: Sequence[PastTurn]
    schema: Callable[[], str]
    notes: list[str]

    @property
    def latest(self) -> int:
        return len(self.history) - 1


class Tracker:
    """Holds only caches, so one can serve any number of conversations."""

    def __init__(self, model: Model, *, sace: bool, gda: bool) -> None:
        self._model, self._sace, self._gda = model, sace, gda
        self._vectors = Vectors(model.embed)
        self._rewritten = lru_cache(REWRITES_KEPT)(partial(rewriting.rewritten, model))

    def track(
        self,
        question: str,
        probabilities: sace.Probabilities,
        history: Sequence[PastTurn],
        schema: Callable[[], str],
    ) -> Context:
        if not history:
            return Context((), None, None, question)
        if not (self._sace or self._gda):
            return _plain(question, history)
        asked = _Asked(question, probabilities, history, cache(schema), [])
        try:
            anchors = self._anchors(asked)
        except ModelError as error:
            asked.notes.append(f"The turns cannot be compared, so the latest is used. {error}")
            anchors = [asked.latest]
        if not anchors:
            return Context((), None, None, question, (*asked.notes, "A new topic."))

        anchor = anchors[0]
        asked.notes.append(f"Follows turn {anchor + 1}.")
        thread = threads.thread(history, anchor)
        base_sql = _base_sql(asked, thread)
        standalone = self._standalone(asked, thread)
        # The embedded model takes the last earlier question for the one that the base SQL answers.
        shown = sorted({*thread, *anchors}) if self._is_general else thread
        earlier = tuple(history[place].question for place in shown[-EARLIER_KEPT:])
        return Context(earlier, base_sql, anchor, standalone, tuple(asked.notes))

    @property
    def _is_general(self) -> bool:
        return self._model.traits.format == "general"

    def _anchors(self, asked: _Asked) -> list[int]:
        """The main one first. Wording that settles the matter costs no call to the model."""
        if cues.announces_new_topic(asked.question):
            return []
        if asked.latest > 0 and (topic := cues.topic_returned_to(asked.question)):
            scores = self._likeness(asked, topic)
            del scores[asked.latest]
            return [threads.end_of_topic(asked.history, _best(scores))]
        if cues.leans_on_earlier(asked.question):
            return [asked.latest]

        scores = self._likeness(asked, asked.question)
        gains, are_measured = self._gains(asked, scores) if self._gda else ({}, False)
        if not self._sace:
            return gda.anchors(gains)
        if are_measured:  # the fallback is a cosine, which the scores already hold
            scores = {place: score + gains.get(place, 0.0) for place, score in scores.items()}
        if max(scores.values()) < NEW_TOPIC_BELOW:
            return []
        scores[asked.latest] += RECENCY_BONUS
        ran = {place: s for place, s in scores.items() if asked.history[place].sql is not None}
        main = _best(scores)
        if main != asked.latest and ran:
            main = _best(ran)
        return [main, *gda.anchors(gains)]

    def _likeness(self, asked: _Asked, text: str) -> dict[int, float]:
        """SACE's score of each candidate; with SACE off, only the wording counts."""
        probabilities = asked.probabilities if self._sace else {}
        places = threads.candidates(asked.history, text, probabilities)
        turns = [asked.history[place] for place in places]
        cosines = self._vectors.cosines(text, [turn.question for turn in turns])
        return {
            place: sace.score(cosine, probabilities, turn.probabilities)
            for place, turn, cosine in zip(places, turns, cosines, strict=True)
        }

    def _gains(self, asked: _Asked, likeness: dict[int, float]) -> tuple[dict[int, float], bool]:
        """The GDS of a few turns, and whether it comes from the model's perplexities."""
        places = sorted(likeness)
        similar = sorted(places[:-GDA_LATEST], key=likeness.__getitem__)[-GDA_SIMILAR:]
        texts = {n: asked.history[n].self_contained for n in (*similar, *places[-GDA_LATEST:])}
        try:
            measured = gda.strengths(self._model, asked.schema(), asked.question, texts)
        except ModelError as error:
            asked.notes.append(str(error))
            measured = None
        strengths = measured
        if strengths is None:
            asked.notes.append("The model cannot score text, so GDA used embedding similarity.")
            cosines = self._vectors.cosines(asked.question, list(texts.values()))
            strengths = dict(zip(texts, cosines, strict=True))
        gains = gda.dependency_scores(strengths, len(asked.history))
        listed = ", ".join(f"turn {place + 1} {gains[place]:.2f}" for place in sorted(gains))
        asked.notes.append(f"GDS: {listed}.")
        return gains, measured is not None

    def _standalone(self, asked: _Asked, thread: list[int]) -> str:
        if self._gda and self._is_general:
            previous = asked.history[thread[-1]].self_contained
            try:
                if text := self._rewritten(asked.schema(), previous, asked.question):
                    asked.notes.append(f"Read as: {text}")
                    return text
                asked.notes.append("The model's rewrite of the question was unusable.")
            except ModelError as error:
                asked.notes.append(f"The question was not rewritten. {error}")
        return rewriting.joined([asked.history[n].question for n in thread], asked.question)


def _plain(question: str, history: Sequence[PastTurn]) -> Context:
    earlier = tuple(turn.question for turn in history[-EARLIER_KEPT:])
    base_sql = next((turn.sql for turn in reversed(history) if turn.sql is not None), None)
    return Context(earlier, base_sql, len(history) - 1, rewriting.joined(earlier, question))


def _base_sql(asked: _Asked, thread: list[int]) -> str | None:
    for place in reversed(thread):
        turn = asked.history[place]
        if turn.is_sound:
            asked.notes.append(f"The base query is that of turn {place + 1}.")
            return turn.sql
        if turn.sql is not None:
            asked.notes.append(f"The query of turn {place + 1} is doubtful, so it is no base.")
    return None


def _best(scores: dict[int, float]) -> int:
    return max(scores, key=lambda place: (scores[place], place))
