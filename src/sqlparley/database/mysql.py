"""MySQL and MariaDB, through PyMySQL. A query runs in a read-only session and transaction."""

import time
from collections.abc import Hashable, Sequence
from contextlib import closing, suppress
from typing import Any

import pymysql
from pymysql.constants import FIELD_TYPE
from pymysql.cursors import SSCursor
from sqlalchemy.dialects.mysql.pymysql import MySQLDialect_pymysql

from sqlparley.database import mysql_catalog
from sqlparley.database.address import Address, server_identity, unknown_option
from sqlparley.database.engine import (
    LOCK_WAIT_SECONDS,
    MAX_VALUE_BYTES,
    Limits,
    Result,
    collect,
    read_only,
    timed_out,
)
from sqlparley.database.server import CONNECT_SECONDS, ServerEngine, connection_lost, milliseconds
from sqlparley.errors import DatabaseError, QueryError, SqlparleyError
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parsing import without_semicolon
from sqlparley.text import clip, one_line

FIXED: dict[str, Any] = {
    "autocommit": True,
    "charset": "utf8mb4",
    "client_flag": 0,  # one statement at a time
    "local_infile": False,
    "conv": pymysql.converters.conversions | {FIELD_TYPE.BIT: int.from_bytes},
}
# With no modes, quotes and backslashes mean to the server what they meant to the guard.
SETTINGS = (
    "set sql_mode = '', sql_select_limit = 18446744073709551615, "
    f"lock_wait_timeout = {LOCK_WAIT_SECONDS}, group_concat_max_len = {MAX_VALUE_BYTES}"
)
# Only time ends a recursion. After 1,000 steps MariaDB would answer with what it had by then.
MYSQL_LIMITS = "max_execution_time = {milliseconds}, cte_max_recursion_depth = 4294967295"
MARIADB_LIMITS = "max_statement_time = {milliseconds} / 1000, max_recursive_iterations = 4294967295"
GRACE_SECONDS = 1.0
WRITE_REFUSED = 1792
CONNECTION_LOST = {0, 1053, 1927, 2006, 2013, 4031}
# Mere warnings to the server, which puts NULL or a part in the value's place.
VALUE_LOST = {1260, 1301}


class Connection(pymysql.Connection):
    """The two things that PyMySQL has no public way to do."""

    _result: Any

    def wait_at_most(self, seconds: float) -> None:
        self._read_timeout = seconds

    def drop(self) -> None:
        """Close without reading the rest of a result."""
        if self._result:
            self._result.unbuffered_active = False
        if self.open:
            self.close()


class MysqlEngine(ServerEngine[Connection]):
    dialect = "mysql"
    driver_error = pymysql.Error

    def __init__(self, address: Address) -> None:
        super().__init__(address)
        self.identity = self._read(self._identity, CONNECT_SECONDS)

    def _identity(self, connection: Connection) -> str:
        """Asked of the connection, since options and option files can say where it leads."""
        [(database,)] = _run(connection, "select database()")
        port = connection.unix_socket or connection.port
        return server_identity("mysql", connection.host, port, database)

    def _connect(self) -> Connection:
        try:
            options = MySQLDialect_pymysql().create_connect_args(self._address.url)[1]
            # PyMySQL would encode it as Latin-1.
            password = {"password": options.get("password", "").encode()}
            waits = dict.fromkeys(("connect_timeout", "read_timeout"), CONNECT_SECONDS)
            return Connection(**{**waits, **options, **password, **FIXED})
        except (TypeError, ValueError):
            raise unknown_option() from None
        except (OSError, RuntimeError) as error:  # a certificate's file, or a missing package
            raise self._unreachable(error) from None

    def _begin(self, connection: Connection, seconds: float) -> None:
        limit = milliseconds(seconds)
        limits = MARIADB_LIMITS if "MariaDB" in connection.get_server_info() else MYSQL_LIMITS
        connection.wait_at_most(CONNECT_SECONDS)
        # For the session too, since CREATE and DROP first commit the transaction.
        _run(connection, "set session transaction read only")
        _run(connection, "start transaction read only")
        _run(connection, f"{SETTINGS}, {limits.format(milliseconds=limit)}")
        connection.wait_at_most(limit / 1000 + GRACE_SECONDS)

    def _end(self, connection: Connection) -> None:
        connection.rollback()
        _run(connection, "do release_all_locks()")

    def _query(self, connection: Connection, sql: str, limits: Limits) -> Result:
        deadline = time.monotonic() + limits.seconds
        sql = without_semicolon(sql, self.dialect)
        # Read-only mode lets INTO OUTFILE, SET GLOBAL and KILL through. None is valid as a
        # subquery, so the server's own parser can rule them out.
        _run(connection, "prepare only_a_query from %s", f"select exists ({sql}\n)")
        _run(connection, f"set sql_select_limit = {min(limits.rows + 1, 2**63)}")
        result = self._stream(connection, sql, limits)
        if time.monotonic() > deadline:  # SLEEP and BENCHMARK return as if they had finished
            raise timed_out(limits.seconds)
        return result

    def _stream(self, connection: Connection, sql: str, limits: Limits) -> Result:
        cursor, running = connection.cursor(SSCursor), True
        try:
            cursor.execute(sql)
            result = collect([column[0] for column in cursor.description or ()], cursor, limits)
            # The query's own LIMIT overrides the session's, so more rows may be coming.
            running = result.truncated and cursor.fetchone() is not None
        except pymysql.Error:
            running = not connection.open
            raise
        except UnicodeDecodeError:
            raise QueryError("A value is not valid text. Select it with HEX().") from None
        finally:
            if running:
                self._kill(connection)
        if not running and cursor.warning_count:
            for _, code, message in _run(connection, "show warnings"):
                if code in VALUE_LOST:
                    raise QueryError(f"A value is larger than the limit: {message}.")
        return result

    def _kill(self, connection: Connection) -> None:
        """The server works on after its client has gone, unless it is told."""
        connection.drop()
        with suppress(pymysql.Error, DatabaseError), closing(self._connect()) as other:
            _run(other, "kill %s", connection.thread_id())  # type: ignore[no-untyped-call]

    def _catalog(self, connection: Connection) -> Catalog:
        return mysql_catalog.read_catalog(connection.cursor(), self._address.schemas)

    def _schema_names(self, connection: Connection) -> list[str]:
        return mysql_catalog.read_schema_names(connection.cursor(), self._address.schemas)

    def _structure_stamp(self, connection: Connection) -> Hashable:
        return mysql_catalog.read_stamp(connection.cursor(), self._address.schemas)

    def _translate(self, error: Exception) -> SqlparleyError:
        if error.args[0] == WRITE_REFUSED:
            return read_only()
        if error.args[0] in CONNECTION_LOST:
            return connection_lost()
        return QueryError(clip(one_line(str(error.args[-1])), 300))


def _run(connection: Connection, sql: str, *values: object) -> Sequence[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql, values or None)
        return cursor.fetchall()
