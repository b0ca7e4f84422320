"""The chance that each reading of a question is right.

It is a logistic model of the likelihood of the replies that gave its rows, and of its signs.
benchmarks/calibration.py fits the weights.
"""

import json
import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sqlparley.agent.review import Verdict
from sqlparley.agent.signs import signs
from sqlparley.agent.turn import Turn
from sqlparley.agent.voting import result_key

WEIGHTS = Path(__file__).with_name("confidence.json")
CONFIDENT = 0.8
LEAST_MASS = 1e-4


@dataclass(frozen=True)
class Reading:
    """The queries that gave the same rows."""

    verdict: Verdict
    """That of the best of them."""
    evidence: dict[str, float]

    @property
    def chance(self) -> float:
        return chance(self.evidence, _weights())


def chance(evidence: Mapping[str, float], weights: Mapping[str, float]) -> float:
    logit = sum(weights.get(name, 0) * value for name, value in evidence.items())
    return 1 / (1 + math.exp(-logit))


def readings(verdicts: Sequence[Verdict], turn: Turn) -> list[Reading]:
    """In the order of their first queries."""
    groups: dict[Hashable, list[Verdict]] = {}
    for verdict in verdicts:
        groups.setdefault(result_key(verdict.success.result), []).append(verdict)
    masses = [min(sum(math.exp(v.likelihood) for v in group), 1) for group in groups.values()]
    found = []
    for place, (group, mass) in enumerate(zip(groups.values(), masses, strict=True)):
        best = min(group, key=lambda verdict: len(verdict.doubts))
        evidence = {
            "constant": 1,
            "mass": mass,
            "log_mass": math.log(max(mass, LEAST_MASS)),
            "log_rest": math.log(max(1 - mass, 100 * LEAST_MASS)),
            "rival_mass": max(masses[:place] + masses[place + 1 :], default=0),
        }
        found.append(Reading(best, evidence | signs(best, turn)))
    return found


@cache
def _weights() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_text("utf-8")))
