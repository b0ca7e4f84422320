"""What a built model is made from, and what its folder holds."""

from sqlparley.models.embedded.adapter import Adapter
from sqlparley.models.hub import HubModel

BASE = HubModel(
    "HuggingFaceTB/SmolLM2-360M-Instruct",
    "a10cc1512eabd3dde888204e902eca88bddb4951",
    ("config.json", "tokenizer.json", "model.safetensors"),
)
RECIPE = 1
"""Raise it when the graph or the base model changes, so that old builds are not loaded."""

CONTEXT_TOKENS = 4096
GRAPH_FILE, WEIGHTS_FILE, TOKENIZER_FILE = "model.onnx", "weights.bin", "tokenizer.json"


def is_base(name: str) -> bool:
    """By its name on the hub, or by that of a folder with a copy."""
    return BASE.name in name


def build_name(adapter: Adapter) -> str:
    return f"smollm2-360m-{RECIPE}-{adapter.digest}"
