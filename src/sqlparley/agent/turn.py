"""What one question's stages share."""

from collections.abc import Callable
from dataclasses import dataclass, field

from sqlparley.answer import Phase, Step, Usage
from sqlparley.database.snapshot import Snapshot
from sqlparley.dialogue.trajectories import Trajectory
from sqlparley.linking.links import Links
from sqlparley.settings import Settings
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
    trajectories: tuple[Trajectory, ...] = ()

    @property
    def catalog(self) -> Catalog:
        return self.snapshot.catalog


@dataclass
class Record:
    """What happened, for the answer, and what is happening, for whoever waits."""

    progress: Progress
    steps: list[Step] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def note(self, phase: Phase, text: str, sql: str | None = None) -> None:
        self.steps.append(Step(phase, text, sql))
