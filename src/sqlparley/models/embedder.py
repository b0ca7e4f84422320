"""Sentence vectors from MiniLM. Every model embeds through it, so stored vectors always compare."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from sqlparley.models.hub import HubModel
from sqlparley.models.onnx_session import open_session, ort

MINILM = HubModel(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("tokenizer.json", "onnx/model.onnx"),
)
MAX_TOKENS = 256


def embed(texts: Sequence[str]) -> list[list[float]]:
    tokenizer, session = _load()
    vectors = []
    for text in texts:
        encoding = tokenizer.encode(text, padding=None, truncation=Truncation(MAX_TOKENS))
        ids = np.array([encoding.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = session.run(None, inputs)[0][0].mean(axis=0)
        vectors.append((mean / np.linalg.norm(mean)).tolist())
    return vectors


@cache
def _load() -> tuple[CompiledTokenizer, ort.InferenceSession]:
    folder = MINILM.fetch()
    tokenizer = Tokenizer.from_file(folder / "tokenizer.json").compile()
    return tokenizer, open_session(folder / "onnx/model.onnx", optimise=True)
