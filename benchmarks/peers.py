"""llama.cpp and transformers on the embedded model's merged weights: greedy, with a prefix cache.

Both run in this process and are given tokens, so neither pays for a server or a tokenizer.
"""

import re
import sys
import time
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from types import SimpleNamespace

import llama_cpp
import numpy as np
import torch
import transformers
from player import SETTLE_SECONDS

from sqlparley.folders import cache_folder
from sqlparley.models.embedded.adapter import Adapter
from sqlparley.models.embedded.chat import ChatMl
from sqlparley.models.embedded.files import BASE, CONTEXT_TOKENS, TOKENIZER_FILE
from sqlparley.models.embedded.weights import MergedWeights
from sqlparley.models.protocol import Request

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from llama_server import write_gguf


class Peer:
    description: str

    def __init__(self) -> None:
        self._chat = ChatMl(BASE.fetch() / TOKENIZER_FILE)

    def reply(self, request: Request) -> SimpleNamespace:
        chat = self._chat
        stream = self._greedy(chat.chat(request.messages, request.opening))
        time.sleep(SETTLE_SECONDS)
        started = time.perf_counter()
        tokens = list(takewhile(chat.end.__ne__, islice(stream, request.max_tokens)))
        seconds = time.perf_counter() - started
        return SimpleNamespace(seconds=seconds, text=request.opening + chat.decode(tokens))

    def cold_reply(self, request: Request) -> SimpleNamespace:
        next(self._greedy([self._chat.end]))  # no prompt starts so, so the cache is of no use
        return self.reply(request)

    def read(self, request: Request) -> None:
        """Leaves the prompt in the cache."""
        next(self._greedy(self._chat.chat(request.messages, request.opening)))

    def _greedy(self, prompt: list[int]) -> Iterator[int]:
        raise NotImplementedError


class LlamaCpp(Peer):
    def __init__(self, adapter: Adapter, threads: int, *, flash_attention: bool) -> None:
        super().__init__()
        features = re.findall(r"(\w+) = 1", llama_cpp.llama_print_system_info().decode())
        if not {"AVX2", "NEON"} & set(features):
            raise SystemExit(f"This llama.cpp was built without AVX2. It has: {features}")
        self.description = (
            f"llama-cpp-python {llama_cpp.__version__}, Q8_0, prompt cache on, flash attention "
            f"{'on' if flash_attention else 'off'}, built with {' '.join(features)}"
        )
        self._model = llama_cpp.Llama(
            str(merged_gguf(adapter)),
            n_ctx=CONTEXT_TOKENS,
            n_threads=threads,
            n_threads_batch=threads,
            flash_attn=flash_attention,
            verbose=False,
        )

    def _greedy(self, prompt: list[int]) -> Iterator[int]:
        return self._model.generate(prompt, temp=0.0)


class Transformers(Peer):
    description = f"transformers {transformers.__version__}, float32, with a prefix cache"

    def __init__(self, adapter: Adapter, threads: int) -> None:
        super().__init__()
        torch.set_num_threads(threads)
        load = transformers.AutoModelForCausalLM.from_pretrained
        self._model, take = load(BASE.fetch(), dtype=torch.float32), merged_tensors(adapter)
        for name, parameter in self._model.named_parameters():
            parameter.data = torch.from_numpy(take(name))
        self._cache, self._cached = transformers.DynamicCache(), []

    def _greedy(self, prompt: list[int]) -> Iterator[int]:
        pairs = zip(self._cached, prompt[:-1], strict=False)
        shared = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        self._cache.crop(shared - len(self._cached))
        self._cached, unread = prompt[:shared], prompt[shared:]
        while True:
            with torch.inference_mode():
                tokens = torch.tensor([unread])
                logits = self._model(tokens, past_key_values=self._cache, logits_to_keep=1).logits
            self._cached += unread
            unread = [int(logits.argmax())]
            yield unread[0]


def merged_gguf(adapter: Adapter) -> Path:
    target = cache_folder() / "gguf" / f"{BASE.name}-{BASE.revision[:8]}-{adapter.digest}-q8_0.gguf"
    if not target.exists():
        write_gguf(target, BASE.repository, BASE.revision, merged_tensors(adapter))
    return target


def merged_tensors(adapter: Adapter) -> Callable[[str], np.ndarray]:
    """By their names in the checkpoint."""
    weights = MergedWeights(BASE.fetch() / "model.safetensors", adapter)
    return lambda name: weights.take(name.removeprefix("model.").removesuffix(".weight"))
