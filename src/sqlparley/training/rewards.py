"""TRUST-SQL's rewards, for episodes in either format."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlparley.agent.actions import Action, Confirm, Explore, Generate, Propose, Unusable
from sqlparley.agent.compact import CompactFormat
from sqlparley.agent.episode import UNCONFIRMED
from sqlparley.agent.general_replies import ACTION
from sqlparley.agent.runner import Success
from sqlparley.agent.turn import Turn
from sqlparley.models.protocol import Reply, Traits
from sqlparley.models.thinking import after_thinking
from sqlparley.sql import guard
from sqlparley.sql.names import Proposal, used_schema
from sqlparley.training.data.replies import CompactVoice
from sqlparley.training.episodes import Played

RIGHT, RUNS, WELL_FORMED = 1.0, 0.2, 0.1


@dataclass(frozen=True)
class Rewards:
    execution: float
    format: float
    proposal_is_exact: bool

    @property
    def is_right(self) -> bool:
        return self.execution == RIGHT

    @property
    def full(self) -> float:
        return self.execution + self.format

    @property
    def schema(self) -> float:
        return float(self.is_right and self.proposal_is_exact)


def rewards(played: Played, traits: Traits, gold: str, is_right: Callable[[str], bool]) -> Rewards:
    ending, execution = played.ending, 0.0
    if ending and isinstance(ending.attempt, Success) and UNCONFIRMED not in ending.message:
        execution = RIGHT if is_right(ending.attempt.finished.sql) else RUNS
    place = checkpoint(played)
    proposed = None if place is None else _proposal(played.moves[place].action)
    return Rewards(
        execution,
        WELL_FORMED * _is_well_formed(played, traits),
        bool(proposed and _names(proposed) == _names(_gold_schema(gold, played.turn, traits))),
    )


def checkpoint(played: Played) -> int | None:
    """The place of the move with the latest proposal."""
    places = [place for place, move in enumerate(played.moves) if _proposal(move.action)]
    return places[-1] if places else None


def _proposal(action: Action) -> Proposal | None:
    return action.schema if isinstance(action, Propose | Confirm) else None


def _names(schema: Proposal) -> set[tuple[str, str]]:
    return {(t.lower(), c.lower()) for t, names in schema.items() for c in ("*", *names)}


def _gold_schema(gold: str, turn: Turn, traits: Traits) -> Proposal:
    tree = guard.check(gold, turn.catalog.dialect)
    if traits.format == "general":
        return used_schema(tree, turn.catalog)
    # The compact format proposes no join keys, so ask what its training data would say.
    short = traits.sql_form == "short"
    [text] = CompactVoice(short).answer(tree, turn.catalog)
    return _proposal(CompactFormat(short_sql=short).parse(Reply(text), turn)) or {}


def _is_well_formed(played: Played, traits: Traits) -> bool:
    """All four phases occur, by the model or by code on its behalf, with no syntax error."""
    actions, settings = [move.action for move in played.moves], played.turn.settings
    kinds = set(map(type, actions))
    queries = [action.sql for action in actions if isinstance(action, Explore | Generate | Confirm)]
    if Unusable in kinds or not all(guard.parsed(q, played.turn.catalog.dialect) for q in queries):
        return False
    if traits.format == "compact":
        return checkpoint(played) is not None
    needed: set[type] = {Propose, Generate, Confirm} if settings.uses("propose") else {Confirm}
    if settings.uses("explore") and not (settings.uses("linking") or settings.prefill):
        needed.add(Explore)
    texts = [after_thinking(move.reply.text) or "" for move in played.moves]
    return needed <= kinds and all(len(ACTION.findall(text)) == 1 for text in texts)
