"""A trained network and its thresholds, as one safetensors file."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from sqlparley.errors import UsageError
from sqlparley.linking.sese.network import layer_shapes
from sqlparley.models.embedder import Vectors

SHIPPED = Path(__file__).with_name("weights.safetensors")


@dataclass(frozen=True)
class Thresholds:
    table: float
    column: float
    value: float


@dataclass(frozen=True)
class Weights:
    layers: Mapping[str, Vectors]
    thresholds: Thresholds

    @classmethod
    def read(cls, path: Path) -> "Weights":
        try:
            arrays = load(path.read_bytes())
        except OSError as error:
            raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
        except SafetensorError as error:
            raise UsageError(f"{path} is not a safetensors file.") from error
        if {name: a.shape for name, a in arrays.items()} != {**shapes(), "thresholds": (3,)}:
            raise UsageError(
                f"{path} does not hold a linker for this version. "
                "Make one with: sqlparley train linker"
            )
        thresholds = Thresholds(*arrays.pop("thresholds").tolist())
        return cls({name: a.astype(np.float32) for name, a in arrays.items()}, thresholds)

    def write(self, path: Path) -> None:
        arrays = {name: array.astype(np.float16) for name, array in self.layers.items()}
        try:
            path.write_bytes(save({**arrays, "thresholds": np.array(astuple(self.thresholds))}))
        except OSError as error:
            raise UsageError(f"Cannot write {path}: {error.strerror}.") from error


def shapes() -> dict[str, tuple[int, ...]]:
    found: dict[str, tuple[int, ...]] = {}
    for layer, (inputs, outputs) in layer_shapes().items():
        found |= {f"{layer}.weight": (outputs, inputs), f"{layer}.bias": (outputs,)}
    return found
