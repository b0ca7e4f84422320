"""A LoRA adapter's folder: PEFT's two files, and sqlparley.json."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from sqlparley.errors import UsageError

SHIPPED = Path(__file__).with_name("shipped_adapter")
CONFIG, WEIGHTS, DESCRIPTION = "adapter_config.json", "adapter_model.safetensors", "sqlparley.json"
LORA_VARIANTS = ("use_dora", "use_rslora", "rank_pattern", "alpha_pattern")


@dataclass(frozen=True)
class Adapter:
    weights: Path
    strength: float
    sql_form: Literal["full", "short"]
    digest: str
    """Of everything that a build depends on."""
    base: str
    format: Literal["compact", "general"]
    databases: frozenset[str]
    """Those that it was trained on."""


def read_adapter(folder: Path) -> Adapter:
    if folder.is_file():
        raise UsageError(f"{folder} is a file. Name the adapter's folder.")
    config = _read_object(folder / CONFIG)
    alpha, rank = config.get("lora_alpha"), config.get("r")
    if not (isinstance(alpha, int | float) and isinstance(rank, int) and rank > 0):
        raise UsageError(f"{folder / CONFIG} needs numbers for r and lora_alpha.")
    if variant := next((name for name in LORA_VARIANTS if config.get(name)), None):
        raise UsageError(f"The adapter in {folder} sets {variant}; only plain LoRA can be merged.")
    described = _read_object(folder / DESCRIPTION)
    sql_form, format = described.get("sql_form"), described.get("format", "compact")
    if sql_form not in ("full", "short"):
        raise UsageError(f'{folder / DESCRIPTION} must set sql_form to "full" or "short".')
    if format not in ("compact", "general"):
        raise UsageError(f'{folder / DESCRIPTION} must set format to "compact" or "general".')
    databases = described.get("databases", [])
    if not isinstance(databases, list) or not all(isinstance(name, str) for name in databases):
        raise UsageError(f"In {folder / DESCRIPTION}, databases must be a list of names.")
    try:
        with (folder / WEIGHTS).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256")
    except OSError as error:
        raise UsageError(f"Cannot read {folder / WEIGHTS}: {error.strerror}.") from None
    digest.update(repr(alpha / rank).encode())
    return Adapter(
        *(folder / WEIGHTS, alpha / rank, sql_form, digest.hexdigest()[:12]),
        base=str(config.get("base_model_name_or_path") or ""),
        format=format,
        databases=frozenset(databases),
    )


def _read_object(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UsageError(f"{path} is not valid JSON: {error}.") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path} must hold a JSON object.")
    return content
