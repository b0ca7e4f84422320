"""What a model's reply can ask for, whichever format it came in."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from sqlparley.agent.turn import Turn
from sqlparley.linking.view import View
from sqlparley.models.protocol import Reply, Request
from sqlparley.sql.names import Proposal
from sqlparley.sql.roles import RoleState


@dataclass(frozen=True)
class Explore:
    sql: str


@dataclass(frozen=True)
class ShowTables:
    names: tuple[str, ...]


@dataclass(frozen=True)
class Propose:
    schema: Proposal


@dataclass(frozen=True)
class Generate:
    sql: str
    roles: RoleState | None = None


@dataclass(frozen=True)
class Confirm:
    """The final query. If it has not been through the earlier phases, it goes through them now."""

    sql: str
    schema: Proposal | None = None
    roles: RoleState | None = None


@dataclass(frozen=True)
class Decline:
    reason: str


@dataclass(frozen=True)
class Clarify:
    question: str


@dataclass(frozen=True)
class Unusable:
    reason: str
    prose: str = ""


Action = Explore | ShowTables | Propose | Generate | Confirm | Decline | Clarify | Unusable


@dataclass(frozen=True)
class Exchange:
    reply: str
    action: Action
    feedback: str
    left_out: tuple[str, ...] = ()
    """A table, or a table and its column, that the best query so far ought to have used."""


class Format(Protocol):
    """Writes the loop's prompts and reads its replies."""

    default_turns: int
    reads_results: bool
    """Whether the model can judge a result that it is shown."""

    def request(self, turn: Turn, past: Sequence[Exchange], window: int) -> tuple[Request, View]:
        """The next request, shrunk to fit `window` tokens, and the schema that it shows."""

    def parse(self, reply: Reply, turn: Turn) -> Action: ...
