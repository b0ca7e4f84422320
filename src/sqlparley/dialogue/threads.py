"""The anchors make a history into threads, one for each topic."""

from collections.abc import Sequence

from sqlparley.dialogue import cues, sace
from sqlparley.dialogue.history import PastTurn
from sqlparley.text import words

LATEST_CANDIDATES = 24
OLDER_CANDIDATES = 24
SAME_TOPIC_OVERLAP = 0.7
FRAGMENT_OVERLAP = 0.4
STEM_LENGTH = 5
SHORTEST_TELLING_WORD = 4


def thread(history: Sequence[PastTurn], last: int | None) -> list[int]:
    """A turn and all that it leans on, oldest first."""
    places = []
    while last is not None and last >= 0:
        places.append(last)
        turn = history[last]
        if turn.anchor is not None and turn.anchor < last:
            last = turn.anchor
        else:  # a topic that never got an answer does not cut off the one before it
            last = last - 1 if turn.sql is None else None
    return places[::-1]


def end_of_topic(history: Sequence[PastTurn], start: int) -> int:
    """The last follow-up of a turn, short of the latest turn, which is the one being left.

    An anchor alone does not show that the topic went on, since in doubt one is always kept.
    """
    end = start
    for place in range(start + 1, len(history) - 1):
        turn = history[place]
        if turn.anchor == end and _goes_on(history[end], turn):
            end = place
    return end


def candidates(
    history: Sequence[PastTurn], question: str, probabilities: sace.Probabilities
) -> list[int]:
    """The latest turns, and the older ones that share most words and names with the question."""
    asked = _stems(question)

    def shared(place: int) -> tuple[float, int]:
        turn = history[place]
        names = sace.overlap(probabilities, turn.probabilities) or 0.0
        return len(asked & _stems(turn.question)) + names, place

    first_latest = max(len(history) - LATEST_CANDIDATES, 0)
    older = sorted(range(first_latest), key=shared)[-OLDER_CANDIDATES:]
    return [*sorted(older), *range(first_latest, len(history))]


def _goes_on(before: PastTurn, turn: PastTurn) -> bool:
    shared = sace.overlap(before.probabilities, turn.probabilities)
    if cues.leans_on_earlier(turn.question):
        return shared is None or shared > FRAGMENT_OVERLAP
    return shared is not None and shared > SAME_TOPIC_OVERLAP


def _stems(text: str) -> set[str]:
    return {word[:STEM_LENGTH] for word in words(text) if len(word) >= SHORTEST_TELLING_WORD}
