"""MiniLM's vectors, each computed once."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from hashlib import blake2b

import numpy as np

from sqlparley.folders import cache_folder
from sqlparley.models import embedder
from sqlparley.models.embedder import MINILM, WIDTH, Vectors

RECENT = 4096
LOCK_SECONDS = 2.0


class VectorCache:
    """Texts given to `store` are kept on disk too. Others, such as questions, never are."""

    def __init__(self) -> None:
        self._stored: dict[str, bytes] = {}
        self._recent: dict[str, bytes] = {}

    def store(self, texts: Iterable[str]) -> None:
        wanted = [text for text in dict.fromkeys(texts) if text not in self._stored]
        if not wanted:
            return
        # A cache that is read-only, locked or damaged costs time and nothing else.
        with suppress(OSError, sqlite3.Error):
            self._stored |= _read(wanted)
        if new := _compute([text for text in wanted if text not in self._stored]):
            self._stored |= new
            with suppress(OSError, sqlite3.Error):
                _write(new)

    def vectors(self, texts: Sequence[str]) -> Vectors:
        recent = self._recent = self._recent if len(self._recent) < RECENT else {}
        recent |= _compute(
            [t for t in dict.fromkeys(texts) if t not in self._stored and t not in recent]
        )
        packed = b"".join(self._stored.get(text) or recent[text] for text in texts)
        return np.frombuffer(packed, np.float32).reshape(len(texts), WIDTH)


def _compute(texts: list[str]) -> dict[str, bytes]:
    return {text: row.tobytes() for text, row in zip(texts, embedder.vectors(texts), strict=True)}


def _read(texts: list[str]) -> dict[str, bytes]:
    found = {}
    with closing(_open()) as file:
        for text in texts:
            for (packed,) in file.execute("select vector from vectors where key = ?", [_key(text)]):
                found[text] = packed
    return found


def _write(packed: dict[str, bytes]) -> None:
    with closing(_open()) as file, file:
        rows = ((_key(text), vector) for text, vector in packed.items())
        file.executemany("insert or replace into vectors values (?, ?)", rows)


def _open() -> sqlite3.Connection:
    cache_folder().mkdir(parents=True, exist_ok=True)
    path = cache_folder() / f"vectors-{MINILM.revision[:8]}.sqlite"
    file = sqlite3.connect(path, timeout=LOCK_SECONDS)
    try:
        file.execute("create table if not exists vectors (key blob primary key, vector blob)")
    except sqlite3.Error:
        file.close()
        raise
    return file


def _key(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=16).digest()
