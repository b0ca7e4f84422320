"""The base model's tensors with an adapter merged in."""

from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy the bfloat16 of the base weights)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import load_file

from sqlparley.errors import ModelError
from sqlparley.models.embedded.adapter import Adapter

Array = NDArray[Any]


class MergedWeights:
    """Gives one float32 tensor at a time, so that the whole model is never in memory."""

    def __init__(self, base: Path, adapter: Adapter) -> None:
        self._base, self._adapter = base, adapter
        self._unmerged = load_file(adapter.weights)

    def take(self, name: str) -> Array:
        # Opened for each tensor: the pages of a file that stayed mapped would stay resident.
        with safe_open(self._base, "np") as file:
            weight: Array = file.get_tensor(f"model.{name}.weight").astype(np.float32)
        keys = [f"base_model.model.model.{name}.lora_{side}.weight" for side in "BA"]
        if all(key in self._unmerged for key in keys):
            up, down = (self._unmerged.pop(key).astype(np.float32) for key in keys)
            if (len(up), down.shape[-1]) != weight.shape or up.shape[-1] != len(down):
                raise self._misfit(keys[0])
            weight += self._adapter.strength * (up @ down)
        return weight

    def check_all_merged(self) -> None:
        if self._unmerged:
            raise self._misfit(min(self._unmerged))

    def _misfit(self, key: str) -> ModelError:
        return ModelError(f"{self._adapter.weights} does not fit the base model, at {key}.")
