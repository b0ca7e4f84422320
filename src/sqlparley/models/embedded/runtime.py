"""Runs a built model on one token sequence at a time, reading only what is not in its cache."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from sqlparley.errors import ModelError
from sqlparley.models.embedded.chat import ChatMl
from sqlparley.models.embedded.files import GRAPH_FILE, TOKENIZER_FILE
from sqlparley.models.onnx_session import LOAD_ERRORS, open_session, ort

CHUNK = 128  # tokens read in one step; 64 and 256 are both slower


class Runtime(ChatMl):
    """Not thread-safe."""

    def __init__(self, folder: Path) -> None:
        try:
            super().__init__(folder / TOKENIZER_FILE)
            self._session = open_session(folder / GRAPH_FILE, optimise=False)
        except LOAD_ERRORS as error:
            raise ModelError(
                f"The built model cannot be loaded ({type(error).__name__}). "
                f"Delete {folder} and it will be built again."
            ) from None
        self._binding = self._session.io_binding()
        self._buffers: dict[str, NDArray[np.float32]] = {}
        self._cached: list[int] = []
        for past in self._session.get_inputs():
            if past.name.startswith("past"):  # one buffer in and out: attention appends in place
                self._buffers[past.name] = np.zeros(past.shape, np.float32)
                buffer = ort.OrtValue.ortvalue_from_numpy(self._buffers[past.name])  # no copy
                self._binding.bind_ortvalue_input(past.name, buffer)
                self._binding.bind_ortvalue_output(past.name.replace("past", "present"), buffer)

    @property
    def is_cold(self) -> bool:
        return not self._cached

    def state(self) -> dict[str, NDArray[np.float32]]:
        """The keys and values of the tokens in the cache."""
        return {name: b[:, :, : len(self._cached)].copy() for name, b in self._buffers.items()}

    def restore(self, tokens: list[int], state: dict[str, NDArray[np.float32]]) -> None:
        for name, buffer in self._buffers.items():
            buffer[:, :, : len(tokens)] = state.pop(name)
        self._cached = list(tokens)

    def log_probabilities(self, tokens: list[int], keep: int = 1) -> NDArray[np.float32]:
        """Over the vocabulary, after each of the last `keep` tokens."""
        first = len(tokens) - keep
        shared = min(first, len(self._cached))
        if tokens[:shared] != self._cached[:shared]:
            shared = next(n for n in range(shared) if tokens[n] != self._cached[n])
        del self._cached[shared:]
        rows = [self._read(tokens[n : n + CHUNK], first) for n in range(shared, len(tokens), CHUNK)]
        logits = np.concatenate(rows)[-keep:]
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits

    def last_reply(self, prompt: list[int]) -> list[int]:
        """What the cache holds after this prompt, if it holds the prompt."""
        return self._cached[len(prompt) - 1 :] if self._cached[: len(prompt)] == prompt else []

    def _read(self, chunk: list[int], first_wanted: int) -> NDArray[np.float32]:
        start = len(self._cached)
        skip = min(max(first_wanted - start, 0), len(chunk) - 1)
        self._binding.bind_cpu_input("tokens", np.array([chunk], np.int64))
        self._binding.bind_cpu_input("last", np.array([start + len(chunk) - 1], np.int32))
        self._binding.bind_cpu_input("skip", np.array([skip], np.int64))
        self._binding.bind_output("logits")
        self._session.run_with_iobinding(self._binding)
        self._cached += chunk
        return np.array(self._binding.get_outputs()[-1].numpy()[0])
