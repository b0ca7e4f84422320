"""What engines behind a connection share: each read has a transaction of its own."""

import math
import re
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

from sqlparley.database.address import Address
from sqlparley.database.engine import CATALOG_SECONDS, Limits, Result, timed_out
from sqlparley.database.structure import definitions
from sqlparley.errors import DatabaseError, SqlparleyError
from sqlparley.sql.catalog import Catalog
from sqlparley.text import clip, visible

CONNECT_SECONDS = 10
MOST_IDLE = 4
IDLE_SECONDS = 60.0
"""An older connection is not tried again: a firewall may have dropped it without a word."""
SAMPLE_LIFETIME_SECONDS = 600.0
"""How long values read from a server are trusted. Following every write would cost too much."""
NO_PASSWORD = re.compile("no password supplied|using password: NO")


class Closable(Protocol):
    def close(self) -> None: ...


C = TypeVar("C", bound=Closable)
T = TypeVar("T")


class ServerEngine(ABC, Generic[C]):
    """A connection serves one thread at a time, and gets its safeguards anew for every read."""

    dialect: str
    identity: str
    driver_error: type[Exception]

    def __init__(self, address: Address) -> None:
        self._address = address
        self._opened = time.monotonic()
        self._idle: list[tuple[float, C]] = []
        self._lock = threading.Lock()

    def check(self) -> None:
        try:
            self._read(self._check_schemas, CATALOG_SECONDS)
        except DatabaseError:
            self.close()  # `connect` fails, so nobody else will
            raise

    def version(self) -> Hashable:
        age = (time.monotonic() - self._opened) // SAMPLE_LIFETIME_SECONDS
        return self._read(self._structure_stamp, CATALOG_SECONDS), age

    def catalog(self) -> Catalog:
        return self._read(self._catalog, CATALOG_SECONDS)

    def definitions(self) -> list[str]:
        return definitions(self.catalog())

    def execute(self, sql: str, limits: Limits) -> Result:
        return self._read(lambda connection: self._query(connection, sql, limits), limits.seconds)

    def close(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for _, connection in idle:
            self._discard(connection)

    @abstractmethod
    def _connect(self) -> C: ...

    @abstractmethod
    def _begin(self, connection: C, seconds: float) -> None:
        """Start a read-only transaction with a time limit."""

    @abstractmethod
    def _end(self, connection: C) -> None:
        """Roll back, and let go of any lock."""

    @abstractmethod
    def _query(self, connection: C, sql: str, limits: Limits) -> Result: ...

    @abstractmethod
    def _catalog(self, connection: C) -> Catalog: ...

    @abstractmethod
    def _schema_names(self, connection: C) -> list[str]:
        """Those that `?schemas=` may name. Empty if the engine cannot tell."""

    @abstractmethod
    def _structure_stamp(self, connection: C) -> Hashable: ...

    @abstractmethod
    def _translate(self, error: Exception) -> SqlparleyError: ...

    def _check_schemas(self, connection: C) -> None:
        wanted = self._address.schemas
        existing = self._schema_names(connection) if wanted else []
        if existing and (unknown := [name for name in wanted if name not in existing]):
            # Those that differ only in case come first, so that a long list keeps them.
            meant = {name.lower() for name in unknown}
            existing.sort(key=lambda name: (name.lower() not in meant, name))
            raise DatabaseError(
                visible(
                    f"?schemas= names {clip(', '.join(unknown), 200)}, but this account finds no "
                    f"such schema. Letter case counts. It finds: {clip(', '.join(existing), 500)}."
                )
            )

    def _read(self, action: Callable[[C], T], seconds: float) -> T:
        connection = self._resumed(seconds) or self._started(seconds)
        deadline = time.monotonic() + seconds
        try:
            return action(connection)
        except self.driver_error as error:
            late = time.monotonic() >= deadline
            raise (timed_out(seconds) if late else self._translate(error)) from None
        finally:
            self._release(connection)

    def _resumed(self, seconds: float) -> C | None:
        while True:
            with self._lock:
                if not self._idle:
                    return None
                since, connection = self._idle.pop()
            if time.monotonic() - since < IDLE_SECONDS:
                with suppress(self.driver_error):
                    self._begin(connection, seconds)
                    return connection
            self._discard(connection)

    def _started(self, seconds: float) -> C:
        connection = None
        try:
            connection = self._connect()
            self._begin(connection, seconds)
        except self.driver_error as error:
            if connection:
                self._discard(connection)
            raise self._unreachable(error) from None
        return connection

    def _release(self, connection: C) -> None:
        with suppress(self.driver_error):
            self._end(connection)
            with self._lock:
                if len(self._idle) < MOST_IDLE:
                    self._idle.append((time.monotonic(), connection))
                    return
        self._discard(connection)

    def _discard(self, connection: C) -> None:
        with suppress(self.driver_error):
            connection.close()

    def _unreachable(self, error: Exception) -> DatabaseError:
        if isinstance(error, DatabaseError):
            return error
        cause = self._address.explain(error)
        if NO_PASSWORD.search(str(error)):
            cause = f"{cause.rstrip('.')}. Give the password in SQLPARLEY_PASSWORD."
        return DatabaseError(f"Cannot connect to the database: {cause}")


def milliseconds(seconds: float) -> int:
    """Never 0, which servers take for no limit, and never more than they can count."""
    return max(1, math.ceil(min(seconds * 1000, 2**31 - 1)))


def connection_lost() -> DatabaseError:
    return DatabaseError("The connection to the database was lost during the query. Try again.")
