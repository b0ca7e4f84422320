"""Rose-SQL's Gain Dependency Analysis: which earlier turns make a question less surprising."""

import math
from collections.abc import Mapping
from statistics import fmean

from sqlparley.models.protocol import Message, Model
from sqlparley.text import clip

ANCHOR_THRESHOLD = 0.05
LONGEST_QUESTION = 300
LABEL = "Question:"


def strengths(
    model: Model, schema: str, question: str, earlier: Mapping[int, str]
) -> dict[int, float] | None:
    """The share by which each earlier question lowers the perplexity; None if it is not known.

    Both questions go in the scored text, as a list. A tuned model expects its own reply format
    straight after the prompt, and would find any question there equally surprising.
    """
    prompt = [Message("user", schema)]
    label = model.score(prompt, LABEL)
    if label is None:
        return None
    alone = (model.score(prompt, _line(question)) or [])[len(label) :]
    if not alone:
        return None
    found = {}
    for place, text in earlier.items():
        given = model.score(prompt, f"{_line(text)}\n{_line(question)}")
        if not given:
            return None
        gain = fmean(given[-len(alone) :]) - fmean(alone)
        found[place] = 1 - math.exp(-max(gain, 0.0))
    return found


def dependency_scores(strength: Mapping[int, float], current: int) -> dict[int, float]:
    """The GDS of each earlier turn. `current` is the place of the turn being asked."""
    return {place: max(s, 0.0) * (1 + 1 / (current - place)) / 2 for place, s in strength.items()}


def anchors(scores: Mapping[int, float]) -> list[int]:
    """The main one first."""
    ranked = sorted(scores, key=lambda place: (scores[place], place), reverse=True)
    return [place for place in ranked if scores[place] > ANCHOR_THRESHOLD]


def _line(question: str) -> str:
    return f"{LABEL} {clip(question, LONGEST_QUESTION)}"
