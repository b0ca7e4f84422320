"""Sentence vectors from MiniLM. Every model embeds through it, so stored vectors always compare."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from sqlparley.models.hub import HubModel
from sqlparley.models.onnx_session import open_session, ort
from sqlparley.models.tokenizer import Tokenizer

MINILM = HubModel(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("tokenizer.json", "onnx/model.onnx"),
)
WIDTH = 384
MAX_TOKENS = 256
BATCH_TOKENS = 512

Vectors = NDArray[np.float32]


def embed(texts: Sequence[str]) -> list[list[float]]:
    return [vector.tolist() for vector in vectors(texts)]


def vectors(texts: Sequence[str]) -> Vectors:
    """One row of length 1 for each text. Texts of equal length run together, with no padding."""
    found = np.zeros((len(texts), WIDTH), np.float32)
    if not texts:
        return found
    tokenizer, session = _load()
    tokens = [tokenizer.encode(text) for text in texts]
    by_length = defaultdict(list)
    for place, row in enumerate(tokens):
        by_length[len(row)].append(place)
    for length, places in by_length.items():
        size = BATCH_TOKENS // length
        for batch in (places[start : start + size] for start in range(0, len(places), size)):
            ids = np.array([tokens[place] for place in batch], np.int64)
            inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
            found[batch] = session.run(None, inputs)[0].mean(axis=1)
    found /= np.linalg.norm(found, axis=1, keepdims=True)
    return found


@cache
def _load() -> tuple[Tokenizer, ort.InferenceSession]:
    folder = MINILM.fetch()
    tokenizer = Tokenizer(folder / "tokenizer.json", most_tokens=MAX_TOKENS)
    return tokenizer, open_session(folder / "onnx/model.onnx", optimise=True)
