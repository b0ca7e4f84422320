"""Marks summed up into scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, median

from sqlparley.evaluation.scoring import Mark
from sqlparley.evaluation.statistics import Share, pass_at_k, share


@dataclass(frozen=True)
class MarkedDialogue:
    db_id: str
    turns: list[Mark]


@dataclass(frozen=True)
class Report:
    model: str
    match: str
    conversations: int
    turns: int
    turns_without_database: int
    turns_with_broken_gold: int
    replayed_replies: int
    scores: dict[str, Share]
    per_turn: dict[str, float]
    by_database: dict[str, Share]
    warnings: list[str]


def scores(dialogues: Sequence[MarkedDialogue], votes: int) -> dict[str, Share]:
    def of_turns(score: Callable[[Mark], float | None]) -> Share:
        return share([_known(dialogue, score) for dialogue in dialogues])

    def of_conversations(score: Callable[[Mark], float | None]) -> Share:
        return share([[all(known)] for d in dialogues if (known := _known(d, score))])

    def passes(k: int) -> Share:
        return of_turns(lambda m: None if m.execution is None else pass_at_k(votes, m.passing, k))

    found = {
        "execution_qm": of_turns(lambda mark: mark.execution),
        "execution_im": of_conversations(lambda mark: mark.execution),
        "exact_qm": of_turns(lambda mark: mark.exact),
        "exact_im": of_conversations(lambda mark: mark.exact),
        "pass_rate": passes(1),
        **{f"pass@{k}": passes(k) for k in range(1, votes + 1) if k == votes or k.bit_count() == 1},
        "syntax_pass_rate": of_turns(lambda mark: sum(c.ran for c in mark.candidates) / votes),
        "syntax_pass_rate_first_try": of_turns(
            lambda mark: sum(c.ran and not c.repairs for c in mark.candidates) / votes
        ),
    }
    if any(mark.confident is not None for dialogue in dialogues for mark in dialogue.turns):
        found["confident"] = of_turns(lambda m: None if m.execution is None else bool(m.confident))
        found["right_if_confident"] = of_turns(lambda m: m.execution if m.confident else None)
    return {name: value for name, value in found.items() if value.total}


def by_database(dialogues: Sequence[MarkedDialogue]) -> dict[str, Share]:
    groups: dict[str, list[list[float]]] = {}
    for dialogue in dialogues:
        groups.setdefault(dialogue.db_id, []).append(_known(dialogue, lambda m: m.execution))
    return {name: share(groups[name]) for name in sorted(groups)}


def per_turn(dialogues: Sequence[MarkedDialogue]) -> dict[str, float]:
    usages = [mark.usage for dialogue in dialogues for mark in dialogue.turns]
    return {
        "median_seconds": median(usage.seconds for usage in usages),
        "mean_seconds": fmean(usage.seconds for usage in usages),
        "mean_model_seconds": fmean(usage.model_seconds for usage in usages),
        "mean_replies": fmean(usage.replies for usage in usages),
        "mean_prompt_tokens": fmean(usage.prompt_tokens for usage in usages),
        "mean_reply_tokens": fmean(usage.reply_tokens for usage in usages),
    }


def _known(dialogue: MarkedDialogue, score: Callable[[Mark], float | None]) -> list[float]:
    return [value for value in map(score, dialogue.turns) if value is not None]
