"""Writes a Llama model as an 8-bit ONNX graph. docs/model.md explains the quantisation."""

from collections.abc import Iterable
from functools import reduce
from typing import Any, BinaryIO

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, external_data_helper, helper, numpy_helper

from sqlparley.models.embedded.files import CONTEXT_TOKENS, WEIGHTS_FILE
from sqlparley.models.embedded.weights import Array, MergedWeights

ROTATION_WIDTH = 64
HADAMARD = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6) / 8  # orthonormal
OUTPUT_BLOCK = 32
PAGE = 4096
INLINE_BYTES = 1024
TINY = np.float32(1e-12)
OPSETS = {"": 21, "com.microsoft": 1}
MICROSOFT_OPS = {"GroupQueryAttention", "MatMulIntegerToFloat", "MatMulNBits", "QuickGelu"}


class Graph:
    """Collects nodes. Arrays among a node's inputs become constants; large ones go to `data`."""

    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: Any) -> str:
        array, name = np.asarray(value, order="C"), f"c{len(self.constants)}"
        if array.nbytes <= INLINE_BYTES:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, data_type=kind, dims=array.shape, raw_data=b"")
            offset = self._data.seek(-self._data.tell() % PAGE, 1)  # aligned, to be mapped
            length = self._data.write(array.data)
            external_data_helper.set_external_data(tensor, WEIGHTS_FILE, offset, length)
            tensor.ClearField("raw_data")
        self.constants.append(tensor)
        return name

    def op(self, kind: str, *inputs: Any, outputs: tuple[str, ...] = (), **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        outputs = outputs or (f"n{len(self.nodes)}",)
        domain = "com.microsoft" if kind in MICROSOFT_OPS else ""
        self.nodes.append(helper.make_node(kind, names, outputs, domain=domain, **attributes))
        return outputs[0]


class LlamaWriter(Graph):
    """Inputs: `tokens`, the position `last` of the final one, how many to `skip` before logits
    are wanted, and the key/value cache, which attention appends to in place."""

    def __init__(self, config: dict[str, Any], weights: MergedWeights, data: BinaryIO) -> None:
        super().__init__(data)
        self._weights, self._epsilon = weights, config["rms_norm_eps"]
        self._heads, self._kv_heads = config["num_attention_heads"], config["num_key_value_heads"]
        self._width = config["hidden_size"] // self._heads
        self.layer_count: int = config["num_hidden_layers"]
        frequencies = config["rope_theta"] ** -(np.arange(0, self._width, 2) / self._width)
        angles = np.outer(np.arange(CONTEXT_TOKENS), frequencies)
        self._rotary = [self.constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]
        self._hadamard = self.constant(HADAMARD)
        self._length = self.op("Squeeze", self.op("Add", "last", np.int32(1)))

    def write(self, layers: Iterable[int]) -> ModelProto:
        """`layers` counts from 0 to `layer_count`; it is a parameter so that it can be watched."""
        table = self._weights.take("embed_tokens")
        x = self.op("Gather", table.astype(np.float16), "tokens")
        x = self.op("Cast", x, to=TensorProto.FLOAT)
        for layer in layers:
            x = self._feed_forward(self._attention(x, layer), layer)
        self._output(self._norm(x, self._weights.take("norm")), table)
        self._weights.check_all_merged()
        return self._model()

    def _attention(self, x: str, layer: int) -> str:
        q, k, v, o = (self._weights.take(f"layers.{layer}.self_attn.{n}_proj") for n in "qkvo")
        gain = self._weights.take(f"layers.{layer}.input_layernorm")
        [packed] = self._norm_and_project(x, gain, np.concatenate([q, k, v]))
        cache = (f"past_k{layer}", f"past_v{layer}", "last", self._length)
        attended = self.op(
            "GroupQueryAttention",
            *(packed, "", "", *cache, *self._rotary),
            outputs=(f"attended{layer}", f"present_k{layer}", f"present_v{layer}"),
            do_rotary=1,
            num_heads=self._heads,
            kv_num_heads=self._kv_heads,
        )
        if layer == self.layer_count - 1:  # from here on, skipped positions affect nothing
            x, attended = (
                self.op("Slice", y, "skip", [CONTEXT_TOKENS], [1]) for y in (x, attended)
            )
        return self.op("Add", x, *self._project(attended, o))

    def _feed_forward(self, x: str, layer: int) -> str:
        names = ("gate", "up", "down")
        gate, up, down = (self._weights.take(f"layers.{layer}.mlp.{n}_proj") for n in names)
        gain = self._weights.take(f"layers.{layer}.post_attention_layernorm")
        balance = np.sqrt(_rms(down, 0) / _rms(up * gain, 1))
        gates, values = self._norm_and_project(x, gain, gate, up * balance[:, None])
        y = self.op("Mul", self.op("QuickGelu", gates, alpha=1.0), values)  # alpha 1 makes it SiLU
        return self.op("Add", x, *self._project(y, down / balance))

    def _norm(self, x: str, gain: Array) -> str:
        return self.op("SimplifiedLayerNormalization", x, gain, axis=-1, epsilon=self._epsilon)

    def _norm_and_project(self, x: str, gain: Array, *weights: Array) -> list[str]:
        balance = np.sqrt(_rms(np.concatenate(weights), 0))  # the gain takes half of each column
        return self._project(self._norm(x, gain * balance), *(w / balance for w in weights))

    def _project(self, x: str, *weights: Array) -> list[str]:
        """x @ weight.T in integers. Rotation spreads outliers, so one scale a token is enough."""
        x = self.op("MatMul", self.op("Reshape", x, [-1, ROTATION_WIDTH]), self._hadamard)
        x = self.op("Reshape", x, [1, -1, weights[0].shape[1]])
        peak = self.op("Max", self.op("ReduceMax", self.op("Abs", x), [-1]), TINY)
        step, zero = np.float32(1 / 127), np.uint8(128)
        x = self.op("QuantizeLinear", self.op("Div", x, peak), step, zero)
        products = []
        for weight in weights:
            rotated = (weight.reshape(-1, ROTATION_WIDTH) @ HADAMARD).reshape(weight.shape)
            # AVX2 adds neighbouring products in 16 bits: a pair within 128 cannot saturate that.
            pairs = rotated[:, ::2] + rotated[:, 1::2]
            scale = np.maximum(abs(rotated).max(1), abs(pairs).max(1)).clip(TINY) / 127
            codes = np.rint(rotated.T / scale).astype(np.int8)
            product = self.op("MatMulIntegerToFloat", x, codes, step, scale, zero)
            products.append(self.op("Mul", product, peak))
        return products

    def _output(self, x: str, table: Array) -> None:
        """Too sensitive for `_project`, so each block has a scale. Overwrites `table`."""
        blocks = table.reshape(len(table), -1, OUTPUT_BLOCK)
        scales = np.maximum(blocks.max(2), -blocks.min(2)).clip(TINY) / 127
        blocks /= scales[..., None]
        blocks += 128.5
        self.op(
            "MatMulNBits",
            *(x, blocks.astype(np.uint8), scales),
            outputs=("logits",),
            N=len(table),
            K=table.shape[1],
            bits=8,
            block_size=OUTPUT_BLOCK,
            accuracy_level=4,
        )

    def _model(self) -> ModelProto:
        declare = helper.make_tensor_value_info
        shape = [1, self._kv_heads, CONTEXT_TOKENS, self._width]
        parts = [f"{part}{layer}" for layer in range(self.layer_count) for part in "kv"]
        inputs = [
            declare("tokens", TensorProto.INT64, [1, "read"]),
            declare("last", TensorProto.INT32, [1]),
            declare("skip", TensorProto.INT64, [1]),
            *(declare(f"past_{part}", TensorProto.FLOAT, shape) for part in parts),
        ]
        outputs = [
            *(declare(f"present_{part}", TensorProto.FLOAT, shape) for part in parts),
            declare("logits", TensorProto.FLOAT, [1, "kept", "vocabulary"]),
        ]
        graph = helper.make_graph(self.nodes, "llama", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid(*pair) for pair in OPSETS.items()]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def _rms(weight: Array, axis: int) -> Array:
    return np.asarray(np.sqrt(np.square(weight).mean(axis)).clip(1e-6))
