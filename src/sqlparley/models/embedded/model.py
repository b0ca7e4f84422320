"""The embedded model behind the model protocol."""

import os
import threading
import time
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sqlparley.errors import ContextOverflowError, UsageError
from sqlparley.folders import cache_folder
from sqlparley.models import embedder
from sqlparley.models.embedded.adapter import SHIPPED, Adapter, read_adapter
from sqlparley.models.embedded.drafts import STOCK_PHRASES, Drafter
from sqlparley.models.embedded.files import BASE, CONTEXT_TOKENS, build_name, is_base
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
            random = np.random.default_rng(request.seed)
            return [_reply(runtime, prompt, request, random) for _ in range(request.count)]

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


def _reply(
    runtime: Runtime, prompt: list[int], request: Request, random: np.random.Generator
) -> Reply:
    started = time.perf_counter()
    written: list[int] = []
    total, complete = 0.0, False
    drafter = Drafter(runtime.encode(STOCK_PHRASES) + prompt)
    while not complete and len(written) < request.max_tokens:
        draft = drafter.draft()[: request.max_tokens - len(written) - 1]
        rows = runtime.log_probabilities(prompt + written + draft, keep=len(draft) + 1)
        for scores, guess in zip(rows, [*draft, None], strict=True):
            token = _pick(scores, request.temperature, random)
            total += float(scores[token])
            complete = token == runtime.end
            written.append(token)
            drafter.add(token)
            if complete or token != guess:  # the later rows followed a token that was not written
                break
    return Reply(
        request.opening + runtime.decode(written),
        complete,
        log_probability=total,
        prompt_tokens=len(prompt),
        reply_tokens=len(written),
        seconds=time.perf_counter() - started,
    )


def _pick(scores: NDArray[np.float32], temperature: float, random: np.random.Generator) -> int:
    # Adding Gumbel noise and taking the best is sampling from the softmax.
    noise = temperature * random.gumbel(size=len(scores)) if temperature else 0
    return int((scores + noise).argmax())
