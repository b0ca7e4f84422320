"""The Hint Bank on disk. No state of a hint is ever deleted, so any version can be restored."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from threading import Lock
from types import MappingProxyType
from typing import Any

import sqlalchemy as sa

from sqlparley.errors import UsageError
from sqlparley.hints.bank import Hint, Version
from sqlparley.store.columns import Moment, texts
from sqlparley.store.hint_json import decode, encode
from sqlparley.store.opening import Store
from sqlparley.text import counted

Edit = Callable[[Mapping[str, Hint]], Mapping[str, Hint | None]]

VERSIONS = sa.table(
    "hint_versions",
    sa.column("number", sa.Integer),
    sa.column("made_at", Moment),
    sa.column("private", sa.Boolean),
    *texts("database", "author", "summary"),
)
# The state in force has no `replaced_in`, and a removal has no body.
STATES = sa.table(
    "hint_states",
    sa.column("version", sa.Integer),
    sa.column("replaced_in", sa.Integer),
    sa.column("body", sa.Text),
    *texts("hint", "database", "owner"),
)
STAMPS = sa.select(VERSIONS.c.number, VERSIONS.c.made_at)
LATEST = STAMPS.order_by(VERSIONS.c.number.desc()).limit(1)
NO_HINTS: Mapping[str, Hint] = MappingProxyType({})


class HintStore:
    """What one user sees on one database: general hints, the database's, and their own."""

    def __init__(self, database: str, user: str | None) -> None:
        self.database, self.user = database, user or ""
        self._store = Store()
        self._scopes = [("", ""), (database, ""), (database, self.user)]
        self._seen = sa.or_(
            *((STATES.c.database == d) & (STATES.c.owner == u) for d, u in self._scopes)
        )
        self._refreshing = Lock()
        self._hints = NO_HINTS
        self._stamp: Any = None

    def visible(self) -> Mapping[str, Hint]:
        """By id. It is the very same object for as long as none of them changes."""
        with self._store.reading() as connection:
            return self._refreshed(connection) if connection else NO_HINTS

    def change(self, summary: str, edit: Edit) -> Version | None:
        """Store what `edit` makes of the hints as they now are; None for a hint removes it.

        `edit` runs under the write lock: keep it short.
        """
        with self._store.transaction() as connection:
            hints = self._refreshed(connection)
            return self._write(connection, summary, hints, edit(hints))

    def history(self) -> list[Version]:
        """The versions that changed a visible hint, the latest first."""
        changed = (
            sa.select(STATES.c.version, sa.func.count().label("hints"))
            .where(self._seen)
            .group_by(STATES.c.version)
            .subquery()
        )
        here = VERSIONS.c.database == self.database
        readable = here & (~VERSIONS.c.private | (VERSIONS.c.author == self.user))
        query = (
            sa.select(VERSIONS, changed.c.hints, here.label("here"), readable.label("readable"))
            .join_from(VERSIONS, changed, VERSIONS.c.number == changed.c.version)
            .order_by(VERSIONS.c.number.desc())
        )
        return list(map(_version, self._store.read(query)))

    def rollback(self, number: int) -> Version | None:
        """Make a new version, in which the visible hints are as they were after that one."""
        if number and number not in (version.number for version in self.history()):
            raise UsageError(f"There is no version {number} in the history of these hints.")
        then = sa.select(STATES.c.hint, STATES.c.body).where(
            self._seen, STATES.c.version <= number, STATES.c.replaced_in > number
        )
        since = sa.select(STATES.c.hint).where(self._seen, STATES.c.version > number)
        with self._store.transaction() as connection:
            restored: dict[str, Hint | None] = dict.fromkeys(connection.scalars(since))
            restored |= {key: decode(body) for key, body in connection.execute(then) if body}
            summary = f"Rolled back to version {number}"
            return self._write(connection, summary, self._refreshed(connection), restored)

    def _refreshed(self, connection: sa.Connection) -> Mapping[str, Hint]:
        with self._refreshing:
            known, latest = self._stamp, connection.execute(LATEST).first()
            if latest == known:
                return self._hints
            # A store that was deleted, or restored from a backup, gives out its numbers again.
            same = STAMPS.where(VERSIONS.c.number == known.number) if known else None
            goes_on = same is not None and connection.execute(same).first() == known
            hints = self._hints if goes_on else NO_HINTS
            query = sa.select(STATES.c.hint, STATES.c.body).where(
                self._seen,
                STATES.c.replaced_in.is_(None),
                STATES.c.version > (known.number if goes_on else 0),
            )
            if rows := connection.execute(query).all():
                merged = {**hints, **{key: decode(body) if body else None for key, body in rows}}
                hints = MappingProxyType({key: hint for key, hint in merged.items() if hint})
            self._hints, self._stamp = hints, latest
            return hints

    def _write(
        self,
        connection: sa.Connection,
        summary: str,
        hints: Mapping[str, Hint],
        wanted: Mapping[str, Hint | None],
    ) -> Version | None:
        states = [
            self._state(key, hint or hints[key], removed=hint is None)
            for key, hint in wanted.items()
            if hint != hints.get(key)
        ]
        if not states:
            return None
        latest = connection.execute(LATEST).first()
        version = Version(latest.number + 1 if latest else 1, datetime.now(UTC), self.user, summary)
        connection.execute(
            VERSIONS.insert().values(
                number=version.number,
                made_at=version.at,
                database=self.database,
                author=self.user,
                private=any(state["owner"] for state in states),
                summary=summary,
            )
        )
        replaced = STATES.update().where(
            self._seen, STATES.c.hint == sa.bindparam("key"), STATES.c.replaced_in.is_(None)
        )
        keys = [{"key": state["hint"]} for state in states]
        connection.execute(replaced.values(replaced_in=version.number), keys)
        connection.execute(STATES.insert().values(version=version.number), states)
        return version

    def _state(self, key: str, hint: Hint, *, removed: bool) -> dict[str, str | None]:
        if (hint.database, hint.user) not in self._scopes:
            raise UsageError("A hint cannot be stored for another user or another database.")
        body = None if removed else encode(hint)
        return {"hint": key, "database": hint.database, "owner": hint.user, "body": body}


def _version(row: Any) -> Version:
    """A summary may quote a hint that the reader must not see, and is then left out."""
    neutral = f"Changed {counted(row.hints, 'shared hint')}"
    author = row.author if row.here else ""
    return Version(row.number, row.made_at, author, row.summary if row.readable else neutral)
