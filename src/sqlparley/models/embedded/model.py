"""The embedded model behind the model protocol."""

import os
import threading
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from sqlparley.errors import ContextOverflowError, UsageError
from sqlparley.folders import cache_folder
from sqlparley.models import embedder
from sqlparley.models.embedded.adapter import SHIPPED, Adapter, read_adapter
from sqlparley.models.embedded.decoding import Writer
from sqlparley.models.embedded.files import BASE, CONTEXT_TOKENS, build_name, is_base
from sqlparley.models.embedded.openings import read_opening
from sqlparley.models.embedded.runtime import Runtime
from sqlparley.models.protocol import Message, Reply, Request, Traits

# One runtime serves every connection of a process, so they take turns.
_TURN = threading.RLock()


class EmbeddedModel:
    """Fetched, built and loaded when first needed."""

    def __init__(self, adapter: str | os.PathLike[str] | None = None) -> None:
        self._adapter = read_adapter(Path(adapter) if adapter else SHIPPED)
        if (base := self._adapter.base) and not is_base(base):
            raise UsageError(
                f"The adapter in {adapter} is for {base}, and the embedded model is {BASE.name}. "
                "Load it into a server, and name that with --model."
            )
        name = build_name(self._adapter)
        self._folder = cache_folder() / "models" / name
        self.traits = Traits(name, self._adapter.format, self._adapter.sql_form, CONTEXT_TOKENS)
        self.databases = self._adapter.databases
        """Those that the adapter was trained on."""

    def load(self) -> Runtime:
        with _TURN:
            return _load(self._adapter, self._folder)

    def generate(self, request: Request) -> list[Reply]:
        with _TURN:
            runtime = self.load()
            prompt = runtime.chat(request.messages, request.opening)
            _check_room(len(prompt) + request.max_tokens)
            if runtime.is_cold:
                read_opening(runtime, self.traits.name, request.messages[0].content)
            random = np.random.default_rng(request.seed)
            return [Writer(runtime, prompt, request, random).reply() for _ in range(request.count)]

    def score(self, messages: Sequence[Message], continuation: str) -> list[float]:
        with _TURN:
            runtime = self.load()
            prompt, rest = runtime.chat(messages), runtime.encode(continuation)
            if not rest:
                return []
            _check_room(len(prompt) + len(rest))
            rows = runtime.log_probabilities(prompt + rest[:-1], keep=len(rest))
            return [float(row[token]) for row, token in zip(rows, rest, strict=True)]

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return embedder.embed(texts)


@cache
def _load(adapter: Adapter, folder: Path) -> Runtime:
    if not os.path.isdir(folder):  # noqa: PTH112
        from sqlparley.models.embedded.build import build  # its libraries are needed only once

        build(adapter, folder)
    return Runtime(folder)


def _check_room(tokens: int) -> None:
    if tokens > CONTEXT_TOKENS:
        raise ContextOverflowError(
            f"The prompt and reply need {tokens:,} tokens; the model holds {CONTEXT_TOKENS:,}."
        )
