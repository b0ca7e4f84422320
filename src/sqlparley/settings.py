"""The choices that shape a turn, checked in one place."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from sqlparley.errors import UsageError
from sqlparley.text import encodable

STAGES = (
    *("linking", "sese", "pruning", "values", "comments", "sace", "gda", "trajectories"),
    *("hints", "explore", "propose", "roles", "repair", "rewrites", "constraints", "rivals"),
    *("voting", "learning"),
)
# By the model's format, the stages that are off unless asked for. docs/scores.md has the evidence.
OFF_BY_DEFAULT = {"compact": ("pruning", "gda", "trajectories"), "general": ("pruning",)}
DEFAULT_TIMEOUT = 30.0
DEFAULT_MAX_ROWS = 1000
DEFAULT_DEADLINE = 120.0
MAX_VOTES = 64
MAX_TURNS = 50
MAX_NAME_LENGTH = 200
MAX_QUESTION_LENGTH = 2000
MAX_EVIDENCE_LENGTH = 4000


@dataclass(frozen=True)
class Settings:
    without: frozenset[str] = frozenset()
    enable: frozenset[str] = frozenset()
    votes: int = 1
    max_turns: int | None = None
    """None leaves it to the format."""
    prefill: bool = False
    timeout: float = DEFAULT_TIMEOUT
    max_rows: int = DEFAULT_MAX_ROWS
    linker: Path | None = None
    """SESE's weights; None for the shipped ones."""

    def __post_init__(self) -> None:
        if unknown := sorted((self.without | self.enable) - set(STAGES)):
            raise UsageError(f"There is no stage {unknown[0]!r}. Stages: {', '.join(STAGES)}.")
        if both := sorted(self.without & self.enable):
            raise UsageError(f"The stage {both[0]} is switched both on and off.")
        if not 1 <= self.votes <= MAX_VOTES:
            raise UsageError(f"The number of votes must be from 1 to {MAX_VOTES}.")
        if self.max_turns is not None and not 1 <= self.max_turns <= MAX_TURNS:
            raise UsageError(f"The turn budget must be from 1 to {MAX_TURNS}.")
        if not 0 < self.timeout < float("inf"):
            raise UsageError("The time limit must be a number of seconds above 0.")
        if self.max_rows < 1:
            raise UsageError("The row cap must be at least 1.")

    def uses(self, stage: str) -> bool:
        return stage not in self.without

    def dropping(self, stages: Iterable[str]) -> Self:
        without = self.without | set(stages)
        return replace(self, without=without, enable=self.enable - without)

    def for_format(self, name: str) -> Self:
        return self.dropping(set(OFF_BY_DEFAULT[name]) - self.enable)


def checked(what: str, text: str, limit: int) -> str:
    if len(text) > limit:
        raise UsageError(f"The {what} has {len(text):,} characters; the limit is {limit:,}.")
    return encodable(text).strip()
