"""Keeps what the model made of a schema on disk, for the first question of the next process."""

import hashlib
import re
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from sqlparley.folders import cache_folder
from sqlparley.models.embedded.runtime import Runtime
from sqlparley.models.protocol import Message

AFTER_THE_TABLES = re.compile(r"\n(?:Values|Hints|Examples|Earlier|Base SQL|Question):")
FEWEST_TOKENS = 128
MOST_KEPT = 4  # a token takes 82 kB


def read_opening(runtime: Runtime, build: str, prompt: str) -> None:
    """Brings a prompt's tables into the runtime's cache. Nothing of the question is kept."""
    tables = runtime.chat([Message("user", AFTER_THE_TABLES.split(prompt)[0])])
    tokens = tables[: tables.index(runtime.end)]
    if len(tokens) < FEWEST_TOKENS:
        return
    name = hashlib.sha256(f"{build} {tokens}".encode()).hexdigest()[:32]
    path = cache_folder() / "openings" / f"{name}.safetensors"
    try:
        runtime.restore(tokens, load_file(path))
        path.touch()
    except (OSError, SafetensorError):
        runtime.log_probabilities(tokens)
        with suppress(OSError, SafetensorError):  # it only saves time
            _keep(runtime, path)


def _keep(runtime: Runtime, path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=path.parent) as folder:
        save_file(runtime.state(), draft := Path(folder, path.name))
        draft.replace(path)
    kept = sorted(path.parent.glob("*.safetensors"), key=lambda file: file.stat().st_mtime)
    for file in kept[:-MOST_KEPT]:
        file.unlink()
