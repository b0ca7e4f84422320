"""One interface to tokenizers 1.x and to 0.23, which transformers (the train extra) holds it to."""

from pathlib import Path
from typing import Any

import tokenizers

LIBRARY: Any = tokenizers
IS_CURRENT = hasattr(tokenizers, "CompiledTokenizer")


class Tokenizer:
    """With `plain`, a text that spells a special token gets ordinary tokens for it."""

    def __init__(self, file: Path, *, plain: bool = False, most_tokens: int | None = None) -> None:
        try:
            self._tokenizer = LIBRARY.Tokenizer.from_file(str(file))
        except Exception as error:  # 0.23 raises nothing narrower
            raise ValueError(f"{file}: {error}") from error
        self._options: dict[str, Any] = {}
        if IS_CURRENT:
            self._tokenizer = self._tokenizer.compile()
            limit = most_tokens and LIBRARY.Truncation(most_tokens)
            self._options = {"padding": None, "truncation": limit, "encode_special_tokens": plain}
        else:
            self._tokenizer.no_padding()
            self._tokenizer.no_truncation()
            self._tokenizer.encode_special_tokens = plain
            if most_tokens:
                self._tokenizer.enable_truncation(most_tokens)

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, **self._options).ids)

    def decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens))

    def special(self, mark: str) -> int:
        if IS_CURRENT:
            return int(self._tokenizer.encode(mark).ids[0])
        return int(self._tokenizer.token_to_id(mark))
