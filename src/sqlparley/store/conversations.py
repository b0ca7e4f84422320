"""Named conversations: questions and queries, never rows."""

from collections.abc import Sequence
from dataclasses import asdict, fields
from datetime import UTC, datetime

import sqlalchemy as sa

from sqlparley.answer import ConversationSummary
from sqlparley.dialogue.history import PastTurn
from sqlparley.store.columns import Moment, texts
from sqlparley.store.opening import Store

TURNS = sa.table(
    "turns",
    *map(sa.column, ("id", "anchor")),
    *texts("database", "owner", "conversation", "question", "sql", "standalone", "written"),
    sa.column("asked_at", Moment),
    sa.column("probabilities", sa.JSON),
    sa.column("doubtful", sa.Boolean),
    sa.column("accepted", sa.Boolean),
    sa.column("confidence", sa.Double),
)
TURN_FIELDS = [TURNS.c[field.name] for field in fields(PastTurn)]


class Conversations:
    """Those of one user on one database."""

    def __init__(self, database: str, user: str | None) -> None:
        self._store = Store()
        self._owner = {"database": database, "owner": user or ""}
        self._own = sa.and_(*(TURNS.c[name] == value for name, value in self._owner.items()))

    def load(self, name: str) -> list[PastTurn]:
        query = sa.select(*TURN_FIELDS).where(self._named(name)).order_by(TURNS.c.id)
        return [PastTurn(*row) for row in self._store.read(query)]

    def append(self, name: str, turns: Sequence[PastTurn]) -> None:
        shared = self._owner | {"conversation": name, "asked_at": datetime.now(UTC)}
        with self._store.transaction() as connection:
            connection.execute(TURNS.insert(), [shared | asdict(turn) for turn in turns])

    def accept(self, name: str, position: int, sql: str | None = None) -> None:
        """With `sql`, the turn was corrected, and that is its query from now on."""
        corrected = {} if sql is None else {"sql": sql, "written": None}
        ids = sa.select(TURNS.c.id).where(self._named(name)).order_by(TURNS.c.id)
        chosen = TURNS.c.id == ids.offset(position).limit(1).scalar_subquery()
        with self._store.transaction() as connection:
            connection.execute(TURNS.update().where(chosen).values(accepted=True, **corrected))

    def with_accepted_turns(self) -> list[list[PastTurn]]:
        names = sa.select(TURNS.c.conversation).where(self._own, TURNS.c.accepted).distinct()
        return [self.load(name) for (name,) in self._store.read(names)]

    def summaries(self) -> list[ConversationSummary]:
        """The most recently used first."""
        groups = (
            sa.select(sa.func.max(TURNS.c.id).label("last"), sa.func.count().label("turns"))
            .where(self._own)
            .group_by(TURNS.c.conversation)
            .subquery()
        )
        query = (
            sa.select(TURNS.c.conversation, groups.c.turns, TURNS.c.asked_at, TURNS.c.question)
            .join_from(groups, TURNS, TURNS.c.id == groups.c.last)
            .order_by(TURNS.c.id.desc())
        )
        return [ConversationSummary(*row) for row in self._store.read(query)]

    def delete(self, name: str) -> bool:
        with self._store.transaction() as connection:
            return connection.execute(TURNS.delete().where(self._named(name))).rowcount > 0

    def _named(self, name: str) -> sa.ColumnElement[bool]:
        return sa.and_(self._own, TURNS.c.conversation == name)
