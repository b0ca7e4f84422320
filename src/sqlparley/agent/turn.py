"""What one question's stages share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlglot import exp

from sqlparley.answer import Phase, Step, Usage
from sqlparley.database.snapshot import Snapshot
from sqlparley.dialogue.trajectories import Trajectory
from sqlparley.hints.briefing import Briefing
from sqlparley.hints.syntax import Repair
from sqlparley.linking.links import Links
from sqlparley.settings import Settings
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog

Progress = Callable[[str], None]
LOADING = "Loading the model"


@dataclass(frozen=True)
class Turn:
    question: str
    evidence: str
    earlier: tuple[str, ...]
    base_sql: str | None
    snapshot: Snapshot
    links: Links
    settings: Settings
    briefing: Briefing
    trajectories: tuple[Trajectory, ...] = ()
    base_confidence: float = 1.0

    @property
    def catalog(self) -> Catalog:
        """In the dialect that the model writes, and with any virtual columns."""
        return self.snapshot.catalog

    def parse_base(self) -> exp.Expr | None:
        """A new tree each time, which the caller may change."""
        return guard.parsed(self.base_sql, self.catalog.dialect) if self.base_sql else None


@dataclass
class Record:
    """What happened, for the answer, and what is happening, for whoever waits."""

    progress: Progress
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    repairs: list[Repair] = field(default_factory=list)
    written: str | None = None
    """The answer's query as the model wrote it, before translation and the terms' SQL."""

    def note(self, phase: Phase, text: str, sql: str | None = None) -> None:
        self.steps.append(Step(phase, text, sql))
