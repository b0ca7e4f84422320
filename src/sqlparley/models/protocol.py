"""What the pipeline needs from a model. Anything of this shape will do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Protocol


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant"]
    content: str


@dataclass(frozen=True)
class Request:
    messages: tuple[Message, ...]
    max_tokens: int = 256
    temperature: float = 0.0
    count: int = 1
    seed: int = 0
    opening: str = ""
    """Text that each reply must start with. Only the compact format asks for it."""
    names: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """The only tables and columns that a reply should name. A model may ignore them."""


@dataclass(frozen=True)
class Fork:
    """The start of a reply that was nearly written, up to the token in which it differs."""

    text: str
    log_probability: float
    complete: bool = False


@dataclass(frozen=True)
class Reply:
    """Tokens and seconds are this reply's share of the call, so that replies can be summed."""

    text: str
    complete: bool = True
    """False if the reply was cut off, as at the token limit."""
    log_probability: float | None = None
    prompt_tokens: int = 0
    reply_tokens: int = 0
    seconds: float = 0.0
    warnings: tuple[str, ...] = ()
    forks: tuple[Fork, ...] = ()
    """The likeliest first. Only the embedded model reports them."""


@dataclass(frozen=True)
class Traits:
    """How one model differs from another, as data."""

    name: str
    """Changes whenever the replies would: cached replies are filed under it. Never a secret."""
    format: Literal["compact", "general"] = "general"
    sql_form: Literal["full", "short"] = "full"
    context_tokens: int = 4096


class Model(Protocol):
    @property
    def traits(self) -> Traits:
        """Read before each request: a server's window may be learned along the way."""

    def generate(self, request: Request) -> list[Reply]:
        """Exactly `request.count` separately made replies, or a ModelError."""

    def score(self, messages: Sequence[Message], continuation: str) -> list[float] | None:
        """The log probability of each token of `continuation`; None if the model cannot tell."""

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """One unit vector for each text."""


def estimate_tokens(text: str) -> int:
    """A cautious guess that needs no tokenizer: SQL and schemas run at 3 to 4 bytes a token."""
    return len(text.encode(errors="replace")) // 3 + 1
