"""The tokens of a compact prompt. Training and serving both take them from here."""

from collections.abc import Sequence
from pathlib import Path

from sqlparley.models.protocol import Message
from sqlparley.models.tokenizer import Tokenizer
from sqlparley.text import encodable


class ChatMl:
    """ChatML, with no system turn added."""

    def __init__(self, tokenizer_file: Path) -> None:
        self._tokenizer = Tokenizer(tokenizer_file, plain=True)
        self._start, self.end = map(self._tokenizer.special, ("<|im_start|>", "<|im_end|>"))

    def encode(self, text: str) -> list[int]:
        """As plain text: a question or a stored value cannot end a turn by spelling its mark."""
        return self._tokenizer.encode(encodable(text))

    def decode(self, tokens: list[int]) -> str:
        return self._tokenizer.decode(tokens)

    def chat(self, messages: Sequence[Message], opening: str = "") -> list[int]:
        """Up to where the model's reply goes on."""
        tokens = []
        for message in messages:
            turn = self.encode(f"{message.role}\n{message.content}")
            tokens += [self._start, *turn, self.end, *self.encode("\n")]
        return [*tokens, self._start, *self.encode(f"assistant\n{opening}")]
