"""A model that gives the right replies, and writes down the prompts that it was given."""

import re
from collections.abc import Callable, Iterator, Sequence

from sqlparley.errors import ModelError
from sqlparley.models import embedder
from sqlparley.models.protocol import Message, Reply, Request, Traits

Script = Callable[[str], list[str]]
"""From the first prompt to all the replies."""


class Understudy:
    def __init__(self, traits: Traits) -> None:
        self.traits = traits
        self.cue(lambda _: [])

    def cue(self, script: Script) -> None:
        self._script = script
        self._lines: list[str] = []
        self._exchanges: list[tuple[Message, ...]] = []

    def generate(self, request: Request) -> list[Reply]:
        """Asked for a second opinion after its last line, it stands by that line."""
        if not self._lines:
            self._lines = self._script(request.messages[-1].content)
        if not self._lines:
            raise ModelError("The prompt does not hold what the answer needs.")
        if (place := len(self._exchanges)) < len(self._lines):
            self._exchanges.append((*request.messages, Message("assistant", self._lines[place])))
        text = self._lines[len(self._exchanges) - 1]
        return [Reply(text, log_probability=0.0)] * request.count

    def transcripts(self) -> Iterator[tuple[Message, ...]]:
        """Each exchange that no later one goes on from. None unless every line was said."""
        if len(self._exchanges) == len(self._lines):
            for exchange, later in zip(self._exchanges, [*self._exchanges[1:], ()], strict=False):
                if later[: len(exchange)] != exchange:
                    yield exchange

    def score(self, messages: Sequence[Message], continuation: str) -> None:
        return None

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        return embedder.embed(texts)


def table_line(prompt: str, name: str) -> str:
    """The line that shows a table; empty if there is none."""
    found = re.search(rf"^{re.escape(name)}\(.*", prompt, re.MULTILINE)
    return found[0] if found else ""
