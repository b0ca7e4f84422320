"""What a training run can be told. No PyTorch here: the command line reads the defaults."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sqlparley.errors import UsageError
from sqlparley.models.embedded.adapter import SHIPPED, Adapter, read_adapter


@dataclass(frozen=True)
class ModelOptions:
    """With neither `base` nor `start`, the shipped adapter is continued."""

    base: str | None = None
    """A name on the hub, or a folder. Alone, it gets a new adapter."""
    start: Path | None = None
    rank: int = 24
    top_layers: int | None = None
    max_tokens: int = 4096
    pack_tokens: int = 2048
    precision: Literal["auto", "bf16", "fp32"] = "auto"

    def start_folder(self) -> Path | None:
        return self.start or (None if self.base else SHIPPED)

    def start_adapter(self) -> Adapter | None:
        folder = self.start_folder()
        return read_adapter(folder) if folder else None

    def base_name(self) -> str:
        adapter = self.start_adapter()
        name = self.base or (adapter and adapter.base)
        if not name:
            raise UsageError(f"The adapter in {self.start} names no base model. Give --base.")
        return name


@dataclass(frozen=True)
class GrpoOptions:
    """TRUST-SQL's settings, but for the rate: it tunes every weight, and LoRA needs more."""

    steps: int = 100
    batch: int = 32
    group: int = 8
    schema_weight: float = 0.25
    temperature: float = 0.8
    rate: float = 2e-5
    updates: int = 1
    filter: bool = True
    match: Literal["spider", "bird", "lenient"] = "bird"
    at_once: int = 64
    minutes: float | None = None

    def __post_init__(self) -> None:
        if not 0 < self.temperature < float("inf"):
            raise UsageError(
                "The temperature must be above 0, or a group's episodes are all alike."
            )
        if not 0 <= self.schema_weight < float("inf"):
            raise UsageError("The schema weight must be a number, 0 or more.")


@dataclass(frozen=True)
class Schedule:
    """The rate rises over the first share of a run, and falls to 0 over the last."""

    rate: float
    warm_up: float = 0.0
    decay: float = 0.0
    weight_decay: float = 0.01
    betas: tuple[float, float] = (0.9, 0.98)
    most_norm: float = 1.0
    minutes: float | None = None
    """Ends the run after this long, if its steps have not; the rate follows whichever leads."""

    def __post_init__(self) -> None:
        if not 0 < self.rate < 1:
            raise UsageError("The learning rate must be above 0 and below 1.")
        if self.minutes is not None and not 0 < self.minutes < float("inf"):
            raise UsageError("The time limit must be a number of minutes above 0.")

    def rate_at(self, share: float) -> float:
        rising = share / self.warm_up if self.warm_up else 1
        falling = (1 - share) / self.decay if self.decay else 1
        return self.rate * min(1, rising, falling)
