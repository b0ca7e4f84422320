"""Where the embedded model hesitated, the replies that it nearly wrote are finished and run."""

import math
from collections.abc import Iterator

from sqlparley.agent.actions import Confirm
from sqlparley.agent.episode import FirstTry
from sqlparley.agent.retries import ANSWER_OPENING
from sqlparley.agent.review import Review, Verdict
from sqlparley.agent.runner import Runner, Success
from sqlparley.agent.speaker import Speaker
from sqlparley.agent.turn import Turn
from sqlparley.errors import QueryTimeoutError

MOST_RIVALS = 2
LEAST_ODDS = math.log(0.15)  # against the first reply; a less likely rival all but never wins
QUERY_SECONDS = 3.0  # a second opinion is not worth a long wait, or much load on the database


def rivals(first: FirstTry, turn: Turn, speaker: Speaker, runner: Runner) -> Iterator[Verdict]:
    """Those that ran. They share the prompt's cache, and are drafted from the reply before."""
    review, runner = Review(turn, reads_results=False), runner.within(QUERY_SECONDS)
    least = (first.reply.log_probability or 0) + LEAST_ODDS if first.ran else -math.inf
    forks = [f for f in first.reply.forks if f.text.startswith(ANSWER_OPENING)]
    for fork in [fork for fork in forks if fork.log_probability > least][:MOST_RIVALS]:
        reply = speaker.finished(first.past, fork)
        action = speaker.format.parse(reply, turn)
        if isinstance(action, Confirm):
            attempt = runner.attempt(action.sql)
            if isinstance(attempt, Success):
                yield review.verdict(attempt, action, reply.log_probability)
            elif isinstance(attempt.error, QueryTimeoutError):
                return
