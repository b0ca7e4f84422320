"""Reading a successful response."""

from dataclasses import dataclass

from sqlparley.models.server.loose_json import parse, pick

FILLER_LOG_PROBABILITY = -9999


@dataclass(frozen=True)
class Choice:
    text: str
    finish_reason: str
    log_probability: float | None = None

    @property
    def ran_out_of_room(self) -> bool:
        return self.finish_reason == "length"

    @property
    def is_complete(self) -> bool:
        return self.finish_reason not in ("length", "content_filter", "abort", "error")


@dataclass(frozen=True)
class Completion:
    choices: tuple[Choice, ...]
    shows_reasoning: bool
    prompt_tokens: int = 0
    reply_tokens: int = 0


def read_completion(text: str) -> Completion | None:
    """None if this is not a chat completion with at least one choice."""
    body = parse(text)
    choices = [choice for choice in pick(list, body, "choices") if pick(dict, choice, "message")]
    if not choices:
        return None
    reasoning_tokens = pick(int, body, "usage", "completion_tokens_details", "reasoning_tokens")
    return Completion(
        choices=tuple(
            Choice(_content(choice), pick(str, choice, "finish_reason"), _log_probability(choice))
            for choice in choices
        ),
        shows_reasoning=reasoning_tokens > 0 or any(map(_shows_reasoning, choices)),
        prompt_tokens=pick(int, body, "usage", "prompt_tokens"),
        reply_tokens=pick(int, body, "usage", "completion_tokens"),
    )


def _content(choice: object) -> str:
    parts = pick(list, choice, "message", "content")
    return pick(str, choice, "message", "content") or "".join(
        pick(str, part, "text") for part in parts if pick(str, part, "type") == "text"
    )


def _shows_reasoning(choice: object) -> bool:
    content = _content(choice)
    spent_on_hidden_text = not content and pick(str, choice, "finish_reason") == "length"
    return (
        spent_on_hidden_text
        or "<think>" in content
        or "</think>" in content
        or any(pick(str, choice, "message", name) for name in ("reasoning", "reasoning_content"))
    )


def _log_probability(choice: object) -> float | None:
    values = [
        token.get("logprob") if isinstance(token, dict) else None
        for token in pick(list, choice, "logprobs", "content")
    ]
    real = [
        value
        for value in values
        if isinstance(value, int | float) and FILLER_LOG_PROBABILITY < value < 1
    ]
    # A sum with gaps would flatter the reply.
    return float(sum(real)) if real and len(real) == len(values) else None
