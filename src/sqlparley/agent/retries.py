"""How the embedded model is asked again. Given the same prompt, it would only repeat itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlparley.agent.actions import Confirm, Exchange, ShowTables
from sqlparley.models.protocol import Message
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.spelling import quote

TEMPERATURE = 0.7
ANSWER_OPENING = "propose:"  # having begun like this, it can neither refuse nor explore


@dataclass(frozen=True)
class Retry:
    opening: str = ANSWER_OPENING
    correction: tuple[Message, ...] = ()
    afresh: bool = False
    """Without the base query and the unlikely tables."""
    temperature: float = 0.0


def next_try(past: Sequence[Exchange], catalog: Catalog) -> Retry:
    """It can take in one error. Then comes one steered or fresh try, and after that samples."""
    if not past:
        return Retry(opening="")
    tries = [exchange for exchange in past if not isinstance(exchange.action, ShowTables)]
    if not tries:
        return Retry()
    first, last = tries[0], tries[-1]
    was_corrected = isinstance(first.action, Confirm) and first.feedback.startswith("Error")
    if was_corrected and len(tries) == 1:
        return Retry(
            correction=(Message("assistant", first.reply), Message("user", first.feedback))
        )
    if len(tries) > 1 + was_corrected:
        return Retry(temperature=TEMPERATURE)
    if last.left_out:
        names = [catalog.short_name(last.left_out[0]), *last.left_out[1:]]
        return Retry(opening=f"{ANSWER_OPENING} {'('.join(map(quote, names))}")
    return Retry(afresh=True)
