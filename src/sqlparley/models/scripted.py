"""A model that says what it is told to, for testing logic."""

from collections.abc import Callable, Iterable, Sequence

from sqlparley.errors import ModelError
from sqlparley.models.protocol import Message, Reply, Request, Traits

Script = Callable[[Request], str | Reply]


class ScriptedModel:
    """Replies from a list, in order, or from a function of the request. Keeps every request."""

    def __init__(
        self, script: Script | Iterable[str | Reply], traits: Traits | None = None
    ) -> None:
        self.traits = traits or Traits("scripted")
        self.requests: list[Request] = []
        self._script = script if callable(script) else _in_order(script)

    def generate(self, request: Request) -> list[Reply]:
        self.requests.append(request)
        replies = [self._script(request) for _ in range(request.count)]
        return [Reply(reply) if isinstance(reply, str) else reply for reply in replies]

    def score(self, messages: Sequence[Message], continuation: str) -> None:
        return None

    def embed(self, texts: Sequence[str]) -> list[list[float]]:
        raise ModelError("A scripted model has no embeddings.")


def _in_order(replies: Iterable[str | Reply]) -> Script:
    remaining = iter(replies)

    def next_reply(request: Request) -> str | Reply:
        reply = next(remaining, None)
        if reply is None:
            raise ModelError("The scripted model has no replies left.")
        return reply

    return next_reply
