"""The choices that shape a turn, checked in one place."""

from dataclasses import dataclass

from sqlparley.errors import UsageError

STAGES = ("linking", "values", "explore", "propose", "repair", "voting")
DEFAULT_TIMEOUT = 30.0
DEFAULT_MAX_ROWS = 1000
DEFAULT_DEADLINE = 120.0
MAX_VOTES = 64
MAX_TURNS = 50
MAX_QUESTION_LENGTH = 2000
MAX_EVIDENCE_LENGTH = 4000


@dataclass(frozen=True)
class Settings:
    without: frozenset[str] = frozenset()
    votes: int = 1
    max_turns: int | None = None
    """None leaves it to the format."""
    prefill: bool = False
    timeout: float = DEFAULT_TIMEOUT
    max_rows: int = DEFAULT_MAX_ROWS

    def __post_init__(self) -> None:
        if unknown := sorted(self.without - set(STAGES)):
            raise UsageError(f"There is no stage {unknown[0]!r}. Stages: {', '.join(STAGES)}.")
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
