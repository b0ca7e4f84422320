"""Opens everything that examples are to be made from."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from sqlparley.database.engine import Engine
from sqlparley.database.opening import open_engine
from sqlparley.errors import UsageError
from sqlparley.training.data.generation import generate
from sqlparley.training.data.sources import Source, read_accepted, read_files

GENERATED_TURNS = 2000
SPARE_TURNS = 1.1  # a few are left out when they are played


@dataclass(frozen=True)
class Inputs:
    files: Sequence[Path] = ()
    databases: Path | None = None
    """The folder with the databases that dialogue files name."""
    generate: Sequence[str] = ()
    """Databases to generate questions about."""
    accepted: Sequence[str] = ()
    """Databases whose accepted conversations and taught examples are wanted."""
    user: str | None = None
    file_options: Mapping[str, str] = field(default_factory=dict)

    @contextmanager
    def open(self, size: int | None = None, seed: int = 0) -> Iterator[list[Source]]:
        """`size` says how many examples are wanted, so that enough questions are generated."""
        if not (self.files or self.generate or self.accepted):
            raise UsageError("Name a file to read, or a database with --generate or --accepted.")
        with ExitStack() as stack:
            scratch = Path(stack.enter_context(TemporaryDirectory()))
            sources = list(read_files(self.files, self.databases, scratch))
            for location in self.accepted:
                engine = self._connect(location, stack)
                sources.append(read_accepted(_name(engine), engine, self.user))
            for location in self.generate:
                engine = self._connect(location, stack)
                turns = round(SPARE_TURNS * (size or GENERATED_TURNS) / len(self.generate)) + 1
                sources.append(generate(_name(engine), engine, turns, seed))
            yield sources

    def _connect(self, location: str, stack: ExitStack) -> Engine:
        password = os.environ.get("SQLPARLEY_PASSWORD")
        engine = open_engine(location, file_options=self.file_options, password=password)
        stack.enter_context(closing(engine)).check()
        return engine


def _name(engine: Engine) -> str:
    """As a dialogue file would name the database. It holds no secret."""
    return PurePosixPath(engine.identity.replace("\\", "/").partition("?")[0]).stem
