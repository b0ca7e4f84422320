"""Turning a server's completions into exactly the replies that were asked for."""

import math
import time
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from sqlparley.errors import ContextOverflowError, UsageError
from sqlparley.models.protocol import Message, Reply, Request, Traits, estimate_tokens
from sqlparley.models.server.completion import Choice, Completion
from sqlparley.models.server.connection import Connection
from sqlparley.models.server.endpoint import Endpoint
from sqlparley.settings import DEFAULT_DEADLINE

ASSUMED_WINDOW = 4096
RAISED_CAP_FACTOR = 4
SMALLEST_USEFUL_RAISE = 1.25
REASONING_TOKENS = 8192
TEMPLATE_TOKENS_PER_MESSAGE = 8
# No window is smaller, and on short prompts the estimate is too rough to accuse anyone.
SMALLEST_PROMPT_EVER_CUT = 512


class ServerModel:
    """A chat model on OpenAI, vLLM, Ollama, llama.cpp or any server that speaks their API.

    `deadline` is the number of seconds allowed for each request, with its retries.
    """

    def __init__(
        self,
        name: str,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        context_tokens: int | None = None,
        deadline: float = DEFAULT_DEADLINE,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        if not name.strip():
            raise UsageError("The model's name is empty. Give the name that the server uses.")
        if context_tokens is not None and context_tokens < 1:
            raise UsageError("The context window must be a positive number of tokens.")
        if not 0 < deadline < math.inf:
            raise UsageError("The deadline must be a positive number of seconds.")
        self._endpoint = Endpoint.resolve(base_url, api_key)
        self._connection = Connection(self._endpoint, name, deadline, sleep, context_tokens)
        self._name = f"{name} at {self._endpoint.address}"
        self._reasons = False

    def __repr__(self) -> str:
        return f"<ServerModel {self._name}>"

    @property
    def traits(self) -> Traits:
        window = self._connection.window or ASSUMED_WINDOW
        return Traits(self._name, format="general", context_tokens=window)

    def generate(self, request: Request) -> list[Reply]:
        started = time.monotonic()
        paid_for: list[Completion] = []
        choices: list[Choice] = []
        wanted_cap = self._roomy_cap(request) if self._reasons else request.max_tokens
        prompt_tokens = _estimate(request) + TEMPLATE_TOKENS_PER_MESSAGE * len(request.messages)
        may_raise_cap = True
        while missing := request.count - len(choices):
            part = replace(request, count=missing, seed=_seed(request.seed, len(paid_for)))
            completion, cap = self._complete(part, wanted_cap, prompt_tokens)
            paid_for.append(completion)
            self._reasons |= completion.shows_reasoning
            prompt_tokens = completion.prompt_tokens or prompt_tokens
            fresh = completion.choices[:missing]
            if may_raise_cap and any(choice.ran_out_of_room for choice in fresh):
                may_raise_cap = False
                wanted_cap = self._roomy_cap(request)
                if self._fit(wanted_cap, request, prompt_tokens) >= cap * SMALLEST_USEFUL_RAISE:
                    fresh = tuple(choice for choice in fresh if not choice.ran_out_of_room)
            choices += fresh
        return self._replies(request, choices, paid_for, time.monotonic() - started)

    def score(self, messages: Sequence[Message], continuation: str) -> list[float] | None:
        """The chat API cannot score given text."""
        return None

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Made locally, so that stored vectors outlive a change of server."""
        from sqlparley.models.embedder import embed

        return embed(texts)

    def _complete(
        self, request: Request, wanted_cap: int, prompt_tokens: int
    ) -> tuple[Completion, int]:
        """Also returns the cap used. Room added here is given up before overflow is reported."""
        cap = self._fit(wanted_cap, request, prompt_tokens)
        while True:
            try:
                return self._connection.complete(request, cap), cap
            except ContextOverflowError:
                if cap == request.max_tokens:
                    raise
                refitted = self._fit(cap, request, prompt_tokens)
                cap = refitted if refitted < cap else request.max_tokens

    def _roomy_cap(self, request: Request) -> int:
        if self._reasons:
            return request.max_tokens + REASONING_TOKENS
        return request.max_tokens * RAISED_CAP_FACTOR

    def _fit(self, cap: int, request: Request, prompt_tokens: int) -> int:
        if window := self._connection.window:
            cap = min(cap, window - prompt_tokens)
        return max(cap, request.max_tokens)

    def _replies(
        self, request: Request, choices: list[Choice], paid_for: list[Completion], seconds: float
    ) -> list[Reply]:
        prompt_tokens = sum(completion.prompt_tokens for completion in paid_for)
        reply_tokens = sum(completion.reply_tokens for completion in paid_for)
        count = len(choices)
        return [
            Reply(
                text=self._endpoint.redact(choice.text),
                complete=choice.is_complete,
                log_probability=choice.log_probability,
                # Adding the index spreads the remainder, so the shares sum to the total.
                prompt_tokens=(prompt_tokens + index) // count,
                reply_tokens=(reply_tokens + index) // count,
                seconds=seconds / count,
                warnings=_cut_prompt_warnings(request, paid_for[0]),
            )
            for index, choice in enumerate(choices)
        ]


def _seed(seed: int, requests_made: int) -> int:
    """Not `seed + 1`: servers number the choices of one request that way."""
    return zlib.crc32(f"{seed}/{requests_made}".encode()) >> 1 if requests_made else seed


def _estimate(request: Request) -> int:
    return sum(estimate_tokens(message.content) for message in request.messages)


def _cut_prompt_warnings(request: Request, completion: Completion) -> tuple[str, ...]:
    estimate = _estimate(request)
    # The estimate runs high, by about half for English, so only a wider gap means anything.
    if estimate < SMALLEST_PROMPT_EVER_CUT or not 0 < completion.prompt_tokens < estimate / 2:
        return ()
    return (
        f"The server seems to have cut the prompt: it read {completion.prompt_tokens} tokens of "
        f"an estimated {estimate}. Give the model a larger window (for Ollama, set "
        "OLLAMA_CONTEXT_LENGTH) or lower --context-tokens.",
    )
