"""The network. It is written once, and runs on NumPy arrays or, to train, on PyTorch tensors.

Axes are requests, then words, items, tables or values, then features. Whatever gathers over the
schema's structure is a product with one of `Schema`'s 0/1 matrices.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from sqlparley.linking.sese.features import (
    MATCH_TRAITS,
    PAIR_TRAITS,
    SEGMENT_WORDS,
    VALUE_TRAITS,
    WORD_TRAITS,
)
from sqlparley.linking.sese.schema import TRAITS
from sqlparley.models.embedder import WIDTH

Array = Any

MEANING = 32
HIDDEN = 64
VALUE = 16
HEADS = 8
ROUNDS = 2
# MiniLM's vectors have length 1, so their elements are far smaller than the other inputs.
VECTOR_SCALE = 8.0
SHARPNESS = 4.0


def layer_shapes() -> dict[str, tuple[int, int]]:
    """Each linear layer's inputs and outputs."""
    shapes = {
        **dict.fromkeys(("name", "comment", "word", "sentence"), (WIDTH, MEANING)),
        **dict.fromkeys(("gate_name", "gate_comment"), (MEANING, MEANING)),
        **dict.fromkeys(("table_gate", "column_gate"), (2 * MEANING, MEANING)),
        "context": (3 * MEANING + WORD_TRAITS, MEANING),
        "pair": (PAIR_TRAITS, 8),
        "affinity": (8, 1),
        "value_meaning": (WIDTH, VALUE),
        "value": (VALUE + VALUE_TRAITS, VALUE),
        "item": (MEANING + TRAITS, HIDDEN),
        "match": (MATCH_TRAITS + VALUE + MEANING, HIDDEN),
        "intent": (2 * MEANING, HIDDEN),
        "value_hidden": (HIDDEN + VALUE, HIDDEN),
        "value_first": (HIDDEN, 1),
        "value_second": (HIDDEN + 2, VALUE),
        "value_head": (VALUE, 1),
    }
    for kind in ("table", "column"):
        shapes |= {f"{kind}_hidden": (HIDDEN, HIDDEN), f"{kind}_head": (HIDDEN, 1)}
    for n in range(ROUNDS):
        shapes |= {
            f"query{n}": (MEANING, MEANING + 1),
            f"claim{n}": (HIDDEN, 1),
            f"told{n}": (MEANING, MEANING),
            f"read{n}": (HIDDEN + 2 * MEANING, HIDDEN),
            f"attend_table{n}": (HIDDEN, HEADS),
            f"attend_column{n}": (HIDDEN, HEADS),
            f"table{n}": (2 * HIDDEN, HIDDEN),
            f"to_own{n}": (HIDDEN, HIDDEN),
            f"to_keys{n}": (HIDDEN, HIDDEN),
        }
        for hop in range(2):
            shapes |= {
                f"weight{n}{hop}": (HIDDEN, 1),
                f"neighbours{n}{hop}": (5 * HIDDEN + 4, HIDDEN),
            }
    return shapes


class Logits(NamedTuple):
    items: Array
    values: Array


class Backend(NamedTuple):
    """An array library, and the operations that NumPy and PyTorch spell differently."""

    library: ModuleType
    linear: Callable[[Array, Array, Array], Array]
    leaky_relu: Callable[[Array], Array]
    sigmoid: Callable[[Array], Array]
    dropout: Callable[[Array], Array]


def sigmoid(x: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(x / 2)


NUMPY = Backend(
    np,
    linear=lambda x, weight, bias: x @ weight.T + bias,
    leaky_relu=lambda x: np.maximum(x, 0.01 * x),
    sigmoid=sigmoid,
    dropout=lambda x: x,
)


class Network:
    def __init__(self, weights: Mapping[str, Array], backend: Backend = NUMPY) -> None:
        self._weights = weights
        self._xp, self._affine, self._leaky, self._sigmoid, self._dropout = backend

    def __call__(self, inputs: Mapping[str, Array]) -> Logits:
        is_table = inputs["heads"].sum(0)[:, None]
        meanings = self._gate(inputs, is_table)
        words = self._words(inputs)
        values = self._values(inputs)
        items = self._items(inputs, meanings, words, values)
        affinity = self._linear("affinity", self._layer("pair", inputs["pairs"]))[..., 0]
        affinity = SHARPNESS * affinity[inputs["places"]]
        for n in range(ROUNDS):
            items = items + self._read_words(n, inputs, items, meanings, words, affinity)
            tables = self._attend_to_columns(n, inputs, items)
            for hop in range(2):
                tables = tables + self._hear_neighbours(f"{n}{hop}", inputs, tables)
            items = items + inputs["owner"] @ self._linear(f"to_own{n}", tables)
            items = items + inputs["leads_to"] @ self._layer(f"to_keys{n}", tables) / SHARPNESS
            items = self._normalised(items)
        table_logits = inputs["owner"] @ self._head("table", tables)
        logits = is_table * table_logits + (1 - is_table) * self._head("column", items)
        return Logits(logits[..., 0], self._judge_values(inputs, items, values)[..., 0])

    def _gate(self, inputs: Mapping[str, Array], is_table: Array) -> Array:
        name, comment = (self._project(side, inputs[f"{side}s"]) for side in ("name", "comment"))
        both = self._join(self._layer("gate_name", name), self._layer("gate_comment", comment))
        for_table, for_column = (self._linear(f"{k}_gate", both) for k in ("table", "column"))
        gate = self._sigmoid(is_table * for_table + (1 - is_table) * for_column)
        return self._dropout(self._normalised(name + gate * name + (1 - gate) * comment))

    def _words(self, inputs: Mapping[str, Array]) -> Array:
        """Each word with the one before and the one after it."""
        traits = inputs["word_traits"]
        own = self._project("word", inputs["said"])[inputs["places"]] * _is_word(inputs)
        before = self._xp.concatenate([0 * own[:, :1], own[:, :-1]], axis=1)
        after = self._xp.concatenate([own[:, 1:], 0 * own[:, :1]], axis=1)
        return self._linear("context", own, before, after, traits)

    def _values(self, inputs: Mapping[str, Array]) -> Array:
        meanings = self._project("value_meaning", inputs["value_meanings"])
        return self._layer("value", meanings, inputs["value_traits"])

    def _items(
        self, inputs: Mapping[str, Array], meanings: Array, words: Array, values: Array
    ) -> Array:
        sentence = self._project("sentence", inputs["sentences"])
        is_current = inputs["word_traits"][..., :1]
        gist = self._xp.amax(words.clip(min=0) * is_current, axis=1)
        stored = inputs["value_columns"].mT @ values
        fit = sentence[:, None] * meanings / SHARPNESS
        return self._leaky(
            self._linear("item", meanings, inputs["traits"])
            + self._linear("match", 2 * inputs["matches"], stored, fit)
            + self._linear("intent", sentence, gist)[:, None]
        )

    def _read_words(
        self,
        n: int,
        inputs: Mapping[str, Array],
        items: Array,
        meanings: Array,
        words: Array,
        affinity: Array,
    ) -> Array:
        """Items compete for each word, so a word that one explains is no evidence for another."""
        query = self._linear(f"query{n}", words)
        logits = affinity + query[..., 1:] @ meanings.mT / MEANING**0.5 + query[..., :1]
        claims = logits + self._linear(f"claim{n}", items).mT
        top = self._xp.amax(claims, axis=-1, keepdims=True).clip(min=0)
        odds = self._xp.exp(claims - top)
        shares = odds / (odds.sum(-1)[..., None] + self._xp.exp(-top))
        told = self._layer(f"told{n}", words) * _is_word(inputs)
        heard = self._xp.tanh(self._sigmoid(logits - SHARPNESS).mT @ told)
        return self._layer(f"read{n}", items, self._xp.tanh(2 * shares.mT @ told), heard)

    def _attend_to_columns(self, n: int, inputs: Mapping[str, Array], items: Array) -> Array:
        tables = inputs["heads"] @ items
        asked = inputs["owner"] @ self._linear(f"attend_table{n}", tables)
        scores = self._xp.tanh((asked + self._linear(f"attend_column{n}", items)) / 2)
        odds = self._xp.exp(SHARPNESS * scores)
        attention = odds / (inputs["owner"] @ (inputs["members"] @ odds))
        weighted = items.reshape(*odds.shape, -1) * attention[..., None]
        attended = inputs["members"] @ weighted.reshape(items.shape)
        return self._normalised(tables + self._layer(f"table{n}", tables, attended))

    def _hear_neighbours(self, step: str, inputs: Mapping[str, Array], tables: Array) -> Array:
        """From parents, children, the key-connected group and the rest, the likely ones loudest."""
        weight = self._sigmoid(2 * self._linear(f"weight{step}", tables) - 1)
        parents, near, heard = inputs["parents"], inputs["near"], []
        for ties in (parents, parents.mT, near, 1 - near):
            total = ties @ weight
            heard += [ties @ (weight * tables) / (total + 0.5), self._xp.log1p(total)]
        return self._layer(f"neighbours{step}", tables, *heard)

    def _judge_values(self, inputs: Mapping[str, Array], items: Array, values: Array) -> Array:
        """Each value alone, then beside the best of those that claim the same words."""
        hidden = self._layer("value_hidden", inputs["value_columns"] @ items, values)
        first = self._linear("value_first", hidden)
        own = self._sigmoid(first)
        rival = self._xp.amax(inputs["value_rivals"] * own.mT, axis=-1, keepdims=True)
        second = self._layer("value_second", hidden, SHARPNESS * own, SHARPNESS * rival)
        return first + self._linear("value_head", second)

    def _head(self, kind: str, x: Array) -> Array:
        return self._linear(f"{kind}_head", self._layer(f"{kind}_hidden", x))

    def _project(self, layer: str, vectors: Array) -> Array:
        return self._linear(layer, self._dropout(VECTOR_SCALE * vectors))

    def _layer(self, layer: str, *parts: Array) -> Array:
        return self._leaky(self._linear(layer, *parts))

    def _linear(self, layer: str, *parts: Array) -> Array:
        x = parts[0] if len(parts) == 1 else self._join(*parts)
        return self._affine(x, self._weights[f"{layer}.weight"], self._weights[f"{layer}.bias"])

    def _join(self, *parts: Array) -> Array:
        return self._xp.concatenate(parts, axis=-1)

    def _normalised(self, x: Array) -> Array:
        """The L2 norm, scaled so that the elements are near 1."""
        return x * ((x * x).mean(-1)[..., None] + 1e-6) ** -0.5


def _is_word(inputs: Mapping[str, Array]) -> Array:
    return inputs["word_traits"][..., : len(SEGMENT_WORDS)].sum(-1)[..., None]
