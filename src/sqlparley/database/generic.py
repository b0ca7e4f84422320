"""Any other database that SQLAlchemy has a dialect for. It gets only the safeguards that all have.

Drivers raise errors of their own beside SQLAlchemy's, so every Exception counts as the driver's.
"""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import sqlalchemy as sa
from sqlglot import Dialect

from sqlparley.database import generic_catalog
from sqlparley.database.address import Address, server_identity
from sqlparley.database.engine import Limits, Result, collect
from sqlparley.database.server import ServerEngine, connection_lost
from sqlparley.database.worker import within
from sqlparley.errors import DatabaseError, QueryError, SqlparleyError
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parsing import without_semicolon

T = TypeVar("T")

SQLGLOT_NAMES = {
    **dict.fromkeys(("postgresql", "cockroachdb"), "postgres"),
    **{"awsathena": "athena", "clickhousedb": "clickhouse", "mssql": "tsql"},
}


class Session:
    """A connection, and a way to stop its work from outside, as far as the driver offers one."""

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection.execution_options(no_parameters=True)
        self.seconds = 0.0
        self.abandoned: Future[Any] | None = None
        self._cursor: object = None
        self._driver = connection.connection.driver_connection
        sa.event.listen(connection, "before_cursor_execute", self._note_cursor)

    def run(self, action: Callable[[sa.Connection], T]) -> T:
        return within(self.seconds, lambda: action(self.connection), self._cancel)

    def close(self) -> None:
        """Work that could not be cancelled keeps its connection until it ends."""
        if self.abandoned:
            self.abandoned.add_done_callback(self._close_quietly)
        else:
            self.connection.close()

    def _close_quietly(self, _: object) -> None:
        with suppress(Exception):
            self.connection.close()

    def _cancel(self, work: Future[Any]) -> None:
        self.abandoned = work
        for owner in (self._cursor, self._driver):
            with suppress(Exception):
                owner.cancel()  # type: ignore[union-attr]

    def _note_cursor(self, _connection: sa.Connection, cursor: object, *_: Any) -> None:
        self._cursor = cursor


class GenericEngine(ServerEngine[Session]):
    driver_error = Exception

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        url, backend = address.url, address.backend
        self.identity = server_identity(backend, url.host, url.port, url.database)
        self.identity += address.options_digest()
        name = SQLGLOT_NAMES.get(backend, backend)
        self.dialect = name if Dialect.get(name) else ""
        self._offers_read_only = True
        try:
            self._engine = sa.create_engine(url, poolclass=sa.NullPool, hide_parameters=True)
        except sa.exc.NoSuchModuleError:
            raise DatabaseError(
                f"There is no driver for {backend} URLs. Check the spelling, or install the "
                "package that has its SQLAlchemy dialect."
            ) from None
        except ImportError as error:
            raise DatabaseError(f"The driver for {backend} is not installed: {error}.") from None
        except Exception as error:  # noqa: BLE001
            raise self._unreachable(error) from None

    def _connect(self) -> Session:
        return Session(self._engine.connect())

    def _begin(self, session: Session, seconds: float) -> None:
        connection, session.seconds = session.connection, seconds
        assert connection.connection.dbapi_connection
        connection.dialect.do_ping(connection.connection.dbapi_connection)
        if self._offers_read_only:
            try:
                connection.exec_driver_sql("set transaction read only")
            except sa.exc.DBAPIError as error:
                if error.connection_invalidated:
                    raise
                self._offers_read_only = False
                connection.rollback()

    def _end(self, session: Session) -> None:
        if session.abandoned or session.connection.invalidated:
            raise connection_lost()
        session.connection.rollback()

    def _query(self, session: Session, sql: str, limits: Limits) -> Result:
        def run(connection: sa.Connection) -> Result:
            text, options = without_semicolon(sql, self.dialect), {"stream_results": True}
            with connection.exec_driver_sql(text, execution_options=options) as rows:
                return collect(list(rows.keys()), rows, limits)

        return session.run(run)

    def _catalog(self, session: Session) -> Catalog:
        return session.run(
            lambda connection: generic_catalog.read_catalog(connection, self._address, self.dialect)
        )

    def _schema_names(self, session: Session) -> list[str]:
        return session.run(
            lambda connection: generic_catalog.read_schema_names(connection, self._address)
        )

    def _structure_stamp(self, session: Session) -> Hashable:
        return session.run(lambda connection: generic_catalog.read_stamp(connection, self._address))

    def _translate(self, error: Exception) -> SqlparleyError:
        if isinstance(error, SqlparleyError):
            return error
        if isinstance(error, sa.exc.DBAPIError) and error.connection_invalidated:
            return connection_lost()
        return QueryError(self._address.explain(error))
