"""PostgreSQL, through psycopg. A query runs as a cursor in a read-only transaction."""

import re
from collections.abc import Generator, Hashable
from contextlib import closing
from typing import Any, cast

import psycopg
from psycopg import errors

from sqlparley.database import postgres_catalog
from sqlparley.database.address import Address, server_identity, unknown_option
from sqlparley.database.engine import (
    CATALOG_SECONDS,
    LOCK_WAIT_SECONDS,
    Limits,
    Result,
    collect,
    read_only,
)
from sqlparley.database.postgres_values import ADAPTERS
from sqlparley.database.server import CONNECT_SECONDS, ServerEngine, connection_lost, milliseconds
from sqlparley.errors import QueryError, SqlparleyError
from sqlparley.sql.catalog import Catalog
from sqlparley.text import clip, one_line

Connection = psycopg.Connection[tuple[Any, ...]]

DEFAULTS = {
    "application_name": "sqlparley",
    "connect_timeout": CONNECT_SECONDS,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
}
WORD = re.compile(r"[\w$]+")
QUOTED = re.compile(r'"([^"]+)"')
MOST_FETCHED = 2**31 - 1
# A read-only transaction still lets a superuser read and write the server's files. The role
# takes that away, but is no use where it would hide rows, foreign tables or the user's schema.
BEGIN = """
    begin read only;
    set local standard_conforming_strings = on;
    set local datestyle = iso;
    set local intervalstyle = postgres;
    set local lock_timeout = '{lock_wait}s';
    select pg_catalog.set_config('role', rolname, true) from pg_catalog.pg_roles
    where rolname = 'pg_read_all_data' and pg_catalog.current_setting('is_superuser') = 'on'
        and not exists (select from pg_catalog.pg_class where relrowsecurity or relkind = 'f')
        and not exists (select from pg_catalog.pg_namespace where nspname = session_user);
    set local statement_timeout = {limit}
"""


class _UnknownNameError(QueryError):
    def __init__(self, message: str, cause: str, *, is_column: bool) -> None:
        super().__init__(message)
        self.cause, self.is_column = cause, is_column


class PostgresEngine(ServerEngine[Connection]):
    dialect = "postgres"
    driver_error = psycopg.Error

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self.identity = self._read(self._identity, CONNECT_SECONDS)

    def execute(self, sql: str, limits: Limits) -> Result:
        try:
            return super().execute(sql, limits)
        except _UnknownNameError as error:
            raise QueryError(self._with_spelling(error, sql)) from None

    def _with_spelling(self, error: _UnknownNameError, sql: str) -> str:
        """The server folds a bare name to lower case, and then does not say that it did."""
        words = [*WORD.findall(sql.lower()), *QUOTED.findall(sql.lower())]
        names = self._read(
            lambda connection: postgres_catalog.read_names(
                connection, words, columns=error.is_column
            ),
            CATALOG_SECONDS,
        )
        missed = {word.lower() for word in set(WORD.findall(error.cause)) - names} & set(words)
        meant = [f'"{n}"' for n in sorted(names) if n != n.lower() and n.lower() in missed]
        if not meant:
            return str(error)
        advice = f"A name with capitals needs its double quotes: {', '.join(meant)}."
        return f"{str(error).rstrip('.')}. {advice}"

    def _identity(self, connection: Connection) -> str:
        """Asked of the connection, since libpq fills in from PGHOST and the like."""
        found = connection.info
        return server_identity("postgresql", found.host, found.port, found.dbname)

    def _connect(self) -> Connection:
        url = self._address.url
        named = url.translate_connect_args(username="user", database="dbname")
        options = {name: ",".join(values) for name, values in url.normalized_query.items()}
        parameters: dict[str, Any] = DEFAULTS | named | options | {"client_encoding": "utf8"}
        try:
            target = psycopg.conninfo.make_conninfo(**parameters)
        except psycopg.ProgrammingError:
            raise unknown_option() from None
        # Nothing is prepared or set for the session, so a transaction pooler may sit between.
        return psycopg.connect(target, autocommit=True, prepare_threshold=None, context=ADAPTERS)

    def _begin(self, connection: Connection, seconds: float) -> None:
        connection.execute(BEGIN.format(lock_wait=LOCK_WAIT_SECONDS, limit=milliseconds(seconds)))

    def _end(self, connection: Connection) -> None:
        connection.execute("rollback; select pg_catalog.pg_advisory_unlock_all()")

    def _query(self, connection: Connection, sql: str, limits: Limits) -> Result:
        """The server declares a cursor for nothing but one query that only reads."""
        with connection.cursor("answer", scrollable=False) as cursor:
            cursor.execute(sql)
            columns = [column.name for column in cursor.description or ()]
            # A single FETCH, since each statement has the time limit afresh.
            fetch = f"fetch {min(limits.rows + 1, MOST_FETCHED)} from answer"
            rows = cast(Generator[Any, None, None], connection.cursor().stream(fetch))
            with closing(rows):
                result = collect(columns, rows, limits)
                if len(result.rows) == limits.rows:
                    next(rows, None)  # the end, so that there is nothing to cancel
            return result

    def _catalog(self, connection: Connection) -> Catalog:
        return postgres_catalog.read_catalog(connection, self._address.schemas)

    def _schema_names(self, connection: Connection) -> list[str]:
        return postgres_catalog.read_schema_names(connection)

    def _structure_stamp(self, connection: Connection) -> Hashable:
        return postgres_catalog.read_stamp(connection, self._address.schemas)

    def _translate(self, error: Exception) -> SqlparleyError:
        assert isinstance(error, psycopg.Error)
        if isinstance(error, errors.ReadOnlySqlTransaction):
            return read_only()
        if (
            isinstance(error, psycopg.OperationalError)
            and error.diag.severity_nonlocalized != "ERROR"
        ):
            return connection_lost()
        cause = error.diag.message_primary or str(error)
        message = clip(one_line(". ".join(filter(None, [cause, error.diag.message_hint]))), 300)
        if isinstance(error, errors.UndefinedTable | errors.UndefinedColumn):
            is_column = isinstance(error, errors.UndefinedColumn)
            return _UnknownNameError(message, cause, is_column=is_column)
        return QueryError(message)
