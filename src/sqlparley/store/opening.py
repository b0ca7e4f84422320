"""Opens the store, and brings its format up to date."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from sqlparley.errors import UsageError
from sqlparley.folders import store_path
from sqlparley.store.backends import PostgresSchema, SqliteFile
from sqlparley.store.location import store_url

FORMAT = "0004"
"""The newest revision in migrations/versions."""


class Store:
    def __init__(self) -> None:
        url = store_url()
        self._backend = PostgresSchema(url) if url else SqliteFile(store_path())

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        """Holds the one write lock, which makes a migration atomic and lets writers queue."""
        with self._explained():
            self._backend.create()
            with self._backend.engine.begin() as connection:
                self._backend.prepare(connection)
                self._backend.lock(connection)
                if _format(connection) != FORMAT:
                    self._upgrade(connection)
                yield connection

    @contextmanager
    def reading(self) -> Iterator[sa.Connection | None]:
        """Takes no lock. None if nothing was ever stored."""
        if self._backend.is_absent():
            yield None
            return
        with self._explained(), self._backend.engine.connect() as connection:
            self._backend.prepare(connection)
            found = _format(connection)
            if found in (FORMAT, None):
                yield connection if found else None
                return
        with self.transaction() as connection:
            yield connection

    def read(self, query: sa.Executable) -> Sequence[Any]:
        with self.reading() as connection:
            return connection.execute(query).all() if connection else []

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            cause = getattr(error, "orig", None) or getattr(error, "strerror", None) or error
            first_line = str(cause).partition("\n")[0]
            raise UsageError(
                f"The store {self._backend.name} cannot be used: {first_line}. "
                + self._backend.advice
            ) from None

    def _upgrade(self, connection: sa.Connection) -> None:
        from alembic import command, config, util  # slow to import, and seldom needed

        settings = config.Config(attributes={"connection": connection})
        scripts = Path(__file__).with_name("migrations")
        settings.set_main_option("script_location", str(scripts).replace("%", "%%"))
        try:
            command.upgrade(settings, "head")
        except util.CommandError:
            raise UsageError(
                f"{self._backend.name} was written by a newer sqlparley. Upgrade."
            ) from None


def _format(connection: sa.Connection) -> str | None:
    if not sa.inspect(connection).has_table("alembic_version"):
        return None
    found: str | None = connection.scalar(sa.text("select version_num from alembic_version"))
    return found
