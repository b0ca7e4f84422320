"""What a conversation remembers of each turn."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class PastTurn:
    """Every field is a plain JSON value, so that a conversation can be stored."""

    question: str
    sql: str | None = None
    """Only if it ran."""
    standalone: str = ""
    """The question with what it leans on spelled out; empty if that was not worked out."""
    probabilities: dict[str, float] = field(default_factory=dict)
    """The linker's, by "table" and "table.column". A name that is left out counts as zero."""
    anchor: int | None = None
    """The place in the history of the turn that this one followed up."""
    doubtful: bool = False
    """The query ran, but there is reason to think that it is wrong."""
    accepted: bool = False
    """The user accepted the query, or wrote it."""
    written: str | None = None
    """The query as the model wrote it, if hints or a translation then made it into `sql`."""
    confidence: float | None = None
    """The estimated chance that the model's query is right."""

    @property
    def self_contained(self) -> str:
        return self.standalone or self.question

    @property
    def is_sound(self) -> bool:
        """Whether its query is fit to build on."""
        return self.sql is not None and (self.accepted or not self.doubtful)
