"""Keeps every model reply on disk. A rerun replays them, which is also how a killed run resumes."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sqlparley.errors import ContextOverflowError, ModelError, SqlparleyError, UsageError
from sqlparley.models.protocol import Fork, Message, Model, Reply, Request, Traits

LOCK_WAIT_SECONDS = 60


class ModelUnavailableError(SqlparleyError):
    """Not a ModelError, so that it stops the run instead of being scored as a wrong answer."""


class CachedModel:
    def __init__(self, model: Model, path: Path, *, fresh: bool = False) -> None:
        """With `fresh`, replies are stored but never replayed."""
        self._model, self._path, self._fresh = model, path, fresh
        self.replayed = 0
        self.replayed_seconds = 0.0
        self._execute("create table if not exists replies (key text primary key, replies text)")

    @property
    def traits(self) -> Traits:
        return self._model.traits

    def generate(self, request: Request) -> list[Reply]:
        key = self._key(asdict(request))
        if stored := self._recall(key):
            replies = [_reply(fields) for fields in stored]
            self.replayed += len(replies)
            self.replayed_seconds += sum(reply.seconds for reply in replies)
            return replies
        try:
            replies = self._model.generate(request)
        except ContextOverflowError:
            raise
        except ModelError as error:
            raise ModelUnavailableError(f"{error} Run the same command again to resume.") from None
        self._keep(key, [*map(asdict, replies)])
        return replies

    def score(self, messages: Sequence[Message], continuation: str) -> list[float] | None:
        key = self._key([*map(asdict, messages), continuation])
        if stored := self._recall(key):
            self.replayed_seconds += stored["seconds"]
        else:
            started = time.perf_counter()
            scores = self._model.score(messages, continuation)
            stored = {"scores": scores, "seconds": time.perf_counter() - started}
            self._keep(key, stored)
        return None if stored["scores"] is None else list(stored["scores"])

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return self._model.embed(texts)

    def _key(self, request: object) -> str:
        return hashlib.sha256(json.dumps([self.traits.name, request]).encode()).hexdigest()

    def _recall(self, key: str) -> Any:
        rows = (
            [] if self._fresh else self._execute("select replies from replies where key = ?", key)
        )
        return json.loads(rows[0][0]) if rows else None

    def _keep(self, key: str, value: object) -> None:
        self._execute("replace into replies values (?, ?)", key, json.dumps(value))

    def _execute(self, sql: str, *parameters: str) -> list[Any]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path, LOCK_WAIT_SECONDS)) as store, store:
                return store.execute(sql, parameters).fetchall()
        except (OSError, sqlite3.Error) as error:
            raise UsageError(
                f"The reply cache {self._path} cannot be used: {error}. Delete it, or set "
                "SQLPARLEY_CACHE to another folder."
            ) from None


def _reply(fields: dict[str, Any]) -> Reply:
    fields["warnings"] = tuple(fields["warnings"])
    fields["forks"] = tuple(Fork(**fork) for fork in fields["forks"])
    return Reply(**fields)
