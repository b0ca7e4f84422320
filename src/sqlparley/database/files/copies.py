"""The private DuckDB copy of a file or folder, so that an unchanged file is parsed only once.

A copy is named after the state of its files and never changes, so any number of processes may read
it. Only building and removing take the lock.
"""

import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from functools import cache
from hashlib import sha256
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from sqlparley.database.duckdb import SELF_CONTAINED
from sqlparley.database.files.listing import list_files
from sqlparley.database.files.loading import Loaded, Loader
from sqlparley.database.files.options import Choices
from sqlparley.database.files.staging import first_line, identifier, literal
from sqlparley.errors import DatabaseError
from sqlparley.folders import cache_folder

LOADING_MEMORY = ("512MB", "4GB")
"""DuckDB uses what it is given. The second is tried only for rows too wide for the first."""
LOADING_THREADS = 4
"""Each holds a row group, so more would need more memory."""
UNUSED_DAYS = 14

State = dict[str, tuple[Path, str]]
"""Each file and its table's name, under a key that changes when the table would."""


class Copies:
    def __init__(self, origin: Path, choices: Choices) -> None:
        self._origin, self._choices = origin, choices
        self._root = cache_folder().absolute() / "files"
        self._folder = self._root / _digest(origin, choices)

    def state(self) -> State:
        return {
            _digest(file, table, _stamp(file), _reader_version()): (file, table)
            for file, table in list_files(self._origin).items()
        }

    def current(self) -> tuple[Path, list[Loaded]]:
        """The copy of the files as they are now, built if need be, and how each was read."""
        state = self.state()
        path = self._folder / f"{_digest(*state)}.duckdb"
        try:
            if (contents := _contents(path)) is None:
                self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
                with _lock(self._folder):
                    if (contents := _contents(path)) is None:
                        contents = self._build(path, state)
                self._remove_abandoned()
            with suppress(OSError):
                (self._folder / "origin").touch()
        except duckdb.OutOfMemoryException:
            raise DatabaseError(
                f"{self._origin} has rows too wide to load in {LOADING_MEMORY[-1]} of memory."
            ) from None
        except (OSError, duckdb.Error) as error:
            raise DatabaseError(
                f"{self._origin} could not be copied to {self._root}, which SQLPARLEY_CACHE moves: "
                f"{first_line(error)}"
            ) from None
        return path, list(contents.values())

    def _build(self, path: Path, state: State) -> dict[str, Loaded]:
        scratch = self._folder / "scratch"
        self._folder.mkdir(exist_ok=True)
        (self._folder / "origin").write_text(json.dumps(str(self._origin)))
        earlier = list(self._folder.glob("*.duckdb"))
        try:
            try:
                contents = self._fill(scratch, state, earlier, LOADING_MEMORY[0])
            except duckdb.OutOfMemoryException:
                contents = self._fill(scratch, state, earlier, LOADING_MEMORY[1])
            listed = {key: asdict(loaded) for key, loaded in contents.items()}
            path.with_suffix(".json").write_text(json.dumps(listed))
            (scratch / "new.duckdb").replace(path)
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
        for old in set(earlier) - {path}:
            with suppress(OSError):  # Windows keeps a file that is being read
                old.unlink()
                old.with_suffix(".json").unlink()
        return contents

    def _fill(
        self, scratch: Path, state: State, earlier: list[Path], memory: str
    ) -> dict[str, Loaded]:
        shutil.rmtree(scratch, ignore_errors=True)  # left by an attempt that failed or was killed
        scratch.mkdir()
        with closing(_connect(scratch, memory)) as connection, _interruptible(connection):
            kept = _carry_over(connection, earlier[0], set(state)) if earlier else {}
            taken = {table.lower() for loaded in kept.values() for table in loaded.tables}
            loader = Loader(connection, scratch, self._choices, self._origin.is_dir(), taken)
            contents = {key: kept.get(key) or loader.load(*state[key]) for key in state}
            connection.execute("checkpoint")
        return contents

    def _remove_abandoned(self) -> None:
        """The copies of files that are gone, or that nobody has asked about for a while."""
        for marker in self._root.glob("*/origin"):
            with suppress(OSError, ValueError, Timeout):
                is_unused = time.time() - marker.stat().st_mtime > UNUSED_DAYS * 86_400
                if is_unused or not Path(json.loads(marker.read_text())).exists():
                    with _lock(marker.parent).acquire(blocking=False):
                        shutil.rmtree(marker.parent)


def _connect(scratch: Path, memory: str) -> duckdb.DuckDBPyConnection:
    limits = {"memory_limit": memory, "temp_directory": str(scratch / "spill")}
    connection = duckdb.connect(scratch / "new.duckdb", config=SELF_CONTAINED | limits)
    connection.execute(f"""
        set enable_progress_bar = false;
        set TimeZone = 'UTC';
        set threads = {min(LOADING_THREADS, os.cpu_count() or 1)};
        attach {literal(str(scratch / "scratch.duckdb"))} as scratch
    """)
    return connection


@contextmanager
def _interruptible(connection: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """DuckDB reports Ctrl-C as a RuntimeError, and lets the query run on."""
    try:
        yield
    except RuntimeError as error:
        if "interrupted" not in str(error):
            raise
        connection.interrupt()
        raise KeyboardInterrupt from None


def _carry_over(
    connection: duckdb.DuckDBPyConnection, earlier: Path, wanted: set[str]
) -> dict[str, Loaded]:
    """When one file of a folder changes, the others' tables come from the last copy."""
    kept = {key: loaded for key, loaded in (_contents(earlier) or {}).items() if key in wanted}
    if not kept:
        return {}
    try:
        connection.execute(f"attach {literal(str(earlier))} as earlier (read_only)")
    except duckdb.Error:  # damaged, or just removed
        return {}
    comments = """
        select column_name, comment from duckdb_columns()
        where database_name = 'earlier' and table_name = ? and comment <> ''
    """
    for table in (table for loaded in kept.values() for table in loaded.tables):
        name = identifier(table)
        connection.execute(f"create table {name} as from earlier.{name}")
        for column, comment in connection.execute(comments, [table]).fetchall():
            connection.execute(
                f"comment on column {name}.{identifier(column)} is {literal(comment)}"
            )
    connection.execute("detach earlier")
    return kept


def _contents(path: Path) -> dict[str, Loaded] | None:
    try:
        listed = json.loads(path.with_suffix(".json").read_text())
    except (OSError, ValueError):
        return None
    return {key: Loaded(**fields) for key, fields in listed.items()} if path.exists() else None


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.with_suffix(".lock"))


def _stamp(file: Path) -> tuple[int, ...] | None:
    """With the time of the last change, which, unlike that of the last write, no tool sets back."""
    try:
        status = file.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


@cache
def _reader_version() -> str:
    """A copy that other code made may have been read by other rules."""
    code = sorted(Path(__file__).parent.glob("*.py"))
    return _digest(duckdb.__version__, *(file.read_bytes() for file in code))


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:24]
