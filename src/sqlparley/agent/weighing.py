"""Which of the embedded model's readings is the answer, how sure it is, and what else it may be."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sqlparley.agent import confidence
from sqlparley.agent.episode import Ending, answered
from sqlparley.agent.review import Verdict, keeps_filters
from sqlparley.agent.turn import Turn

# A reply to another prompt, or one that was steered, has not paid for the first having failed.
RETRIED = math.log(0.25)
LEAST_OFFERED = 0.2  # on the tuning sets, a less likely rival is right one time in nine


@dataclass(frozen=True)
class Weighed:
    ending: Ending
    chance: float | None = None
    rival: Verdict | None = None


def weigh(ending: Ending, others: Sequence[Verdict], turn: Turn, *, is_settled: bool) -> Weighed:
    """`others` are the further queries that ran. None of them can overturn a settled ending."""
    own = ending.verdict
    if own and ending.first and own.likelihood != ending.first.reply.log_probability:
        own = replace(own, likelihood=own.likelihood + RETRIED)
    verdicts = [verdict for verdict in (own, *others) if verdict and verdict.likelihood > -math.inf]
    if not (readings := confidence.readings(verdicts, turn)):
        return Weighed(ending)
    allowed = readings
    if own:
        fair = (r for r in readings[1:] if keeps_filters(r.verdict, own, turn) and not is_settled)
        allowed = [readings[0], *fair]
    best = max(allowed, key=lambda reading: reading.chance)
    if best.verdict is not own:
        ending = replace(answered(best.verdict, turn), failures=ending.failures)
    rest = [
        r for r in readings if r is not best and r.chance >= LEAST_OFFERED and not r.verdict.doubts
    ]
    rival = max(rest, key=lambda reading: reading.chance, default=None)
    return Weighed(ending, best.chance, rival.verdict if rival else None)
