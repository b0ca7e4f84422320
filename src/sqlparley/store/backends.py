"""How SQLite and PostgreSQL differ as a home for the store."""

import atexit
import os
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from sqlparley.errors import UsageError

LOCK_WAIT_SECONDS = 30
CONNECT_SECONDS = 10
SCHEMA = "sqlparley"
WRITE_LOCK = int.from_bytes(b"sqlparly")


class SqliteFile:
    advice = "SQLPARLEY_HOME sets its folder."

    def __init__(self, path: Path) -> None:
        self._path, self.name = path, str(path)
        self.engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(path)),
            poolclass=sa.NullPool,
            hide_parameters=True,
            connect_args={"timeout": LOCK_WAIT_SECONDS, "isolation_level": None},
        )

    def is_absent(self) -> bool:
        return not os.path.exists(self._path)  # noqa: PTH110

    def create(self) -> None:
        if self.is_absent():
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch(0o600)

    def prepare(self, connection: sa.Connection) -> None:
        pass

    def lock(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql("pragma secure_delete = on")
        connection.exec_driver_sql("begin immediate")


class PostgresSchema:
    """A schema of our own, so that no table of another program is met, Alembic's least of all."""

    advice = "SQLPARLEY_STORE sets its address."

    def __init__(self, address: str) -> None:
        url = _postgres_url(address)
        self.name = str(sa.URL.create("postgresql", None, None, url.host, url.port, url.database))
        self.engine = _pooled(url, os.getpid())

    def is_absent(self) -> bool:
        return False

    def create(self) -> None:
        pass

    def prepare(self, connection: sa.Connection) -> None:
        may_use = connection.exec_driver_sql(
            f"select has_schema_privilege(to_regnamespace('{SCHEMA}')::oid, 'usage'),"
            f" set_config('search_path', '{SCHEMA}', true),"
            f" set_config('lock_timeout', '{LOCK_WAIT_SECONDS}s', true),"
            " set_config('synchronous_commit', 'on', true)"
        ).scalar()
        if may_use is False:  # the server would skip the schema, and the store would look empty
            raise UsageError(f"This role may not use the schema {SCHEMA} in {self.name}.")

    def lock(self, connection: sa.Connection) -> None:
        connection.exec_driver_sql(f"select pg_advisory_xact_lock({WRITE_LOCK})")
        # Not "if not exists", which needs the right to create even when there is nothing to do.
        if not sa.inspect(connection).has_schema(SCHEMA):
            connection.execute(sa.schema.CreateSchema(SCHEMA))


def _postgres_url(address: str) -> sa.URL:
    try:
        url = sa.make_url(address)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    # After a bare @ in a password, the rest of it would be taken for the host, and be shown.
    if (
        not url
        or url.get_backend_name() not in ("postgresql", "postgres")
        or address.count("@") > 1
    ):
        raise UsageError(
            "SQLPARLEY_STORE must look like postgresql://USER:PASSWORD@HOST/NAME, with %40 for "
            "any other @. Unset it to use the SQLite file in SQLPARLEY_HOME."
        )
    defaults = {"connect_timeout": str(CONNECT_SECONDS), "client_encoding": "utf8"}
    return url.set(drivername="postgresql+psycopg", query={**defaults, **url.query})


@cache
def _pooled(url: sa.URL, process: int) -> sa.Engine:
    """One pool a process: a forked child must not use its parent's connections."""
    try:
        engine = sa.create_engine(
            url,
            hide_parameters=True,
            pool_pre_ping=True,
            # Whoever gets the write lock must see what its last holder wrote.
            isolation_level="READ COMMITTED",
        )
    except ImportError:
        raise UsageError(
            "A store in PostgreSQL needs its driver: in a clone, pip install '.[postgresql]'"
        ) from None
    atexit.register(lambda: engine.dispose(close=os.getpid() == process))
    return engine
