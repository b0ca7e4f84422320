"""Opens the store, and brings its format up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from sqlparley.errors import UsageError
from sqlparley.folders import store_path

FORMAT = "0002"
"""The newest revision in migrations/versions."""
LOCK_WAIT_SECONDS = 30


class Store:
    def __init__(self) -> None:
        self.path = store_path()
        self._engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path)),
            poolclass=sa.NullPool,
            hide_parameters=True,
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        )

    @contextmanager
    def transaction(self) -> Iterator[sa.Connection]:
        try:
            if not self.path.exists():
                self.path.parent.mkdir(parents=True, exist_ok=True)
                self.path.touch(0o600)
            with self._engine.begin() as connection:
                # Taking the write lock first makes a migration atomic, and lets writers queue.
                connection.exec_driver_sql("begin immediate")
                self._upgrade(connection)
                yield connection
        except (OSError, sa.exc.DBAPIError) as error:
            cause = error.orig if isinstance(error, sa.exc.DBAPIError) else error.strerror
            raise UsageError(
                f"The store {self.path} cannot be used: {cause}. SQLPARLEY_HOME sets its folder."
            ) from None

    def _upgrade(self, connection: sa.Connection) -> None:
        is_new = not sa.inspect(connection).has_table("alembic_version")
        if not is_new and connection.scalar(sa.text("select * from alembic_version")) == FORMAT:
            return

        from alembic import command, config, util  # slow to import, and seldom needed

        settings = config.Config(attributes={"connection": connection})
        scripts = Path(__file__).with_name("migrations")
        settings.set_main_option("script_location", str(scripts).replace("%", "%%"))
        try:
            command.upgrade(settings, "head")
        except util.CommandError:
            raise UsageError(f"{self.path} was written by a newer sqlparley. Upgrade.") from None
