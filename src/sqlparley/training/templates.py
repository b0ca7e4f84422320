"""Messages as tokens, the way that they will be when the model is served."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Protocol

from transformers import AutoTokenizer

from sqlparley.errors import UsageError
from sqlparley.models.protocol import Message
from sqlparley.text import encodable


class Template(Protocol):
    """`ChatMl` is the embedded model's."""

    end: int

    def encode(self, text: str) -> list[int]: ...

    def decode(self, tokens: list[int]) -> str: ...

    def chat(self, messages: Sequence[Message], opening: str = "") -> list[int]: ...


class OwnTemplate:
    """The chat template that comes with a model, which is what a server applies."""

    def __init__(self, base: str | Path) -> None:
        self._tokenizer = AutoTokenizer.from_pretrained(base)
        if not self._tokenizer.chat_template:
            raise UsageError(f"{base} has no chat template. Choose an instruction-tuned model.")
        # A turn need not end with the token that ends a document.
        turns = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "REPLY"}]
        closing = self._tokenizer.apply_chat_template(turns, tokenize=False).rpartition("REPLY")[2]
        special = self._tokenizer.added_tokens_decoder
        marks = [token for token in self.encode(closing) if token in special]
        self.end: int = marks[0] if marks else self._tokenizer.eos_token_id

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(encodable(text), add_special_tokens=False))

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode([token for token in tokens if token != self.end]))

    def chat(self, messages: Sequence[Message], opening: str = "") -> list[int]:
        text = self._tokenizer.apply_chat_template(
            [asdict(message) for message in messages], tokenize=False, add_generation_prompt=True
        )
        return self.encode(text + opening)
