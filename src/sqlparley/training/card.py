"""What goes beside an adapter's weights: its model card, and sqlparley.json."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from sqlparley.errors import UsageError
from sqlparley.models.embedded.adapter import CONFIG, DESCRIPTION, WEIGHTS, Adapter
from sqlparley.models.embedded.files import is_base
from sqlparley.text import counted
from sqlparley.training.run import CHECKPOINT

CARD = "README.md"
CURVE_ROWS = 10
TEXT = """---
base_model: {base}
library_name: peft
pipeline_tag: text-generation
tags: [lora, text-to-sql, sqlparley]
---

# A sqlparley adapter

A LoRA adapter for `{base}` that answers in sqlparley's {format} format, in {sql_form} SQL.
{use}

## Training

{origin}
{method}
Settings: {settings}.
It took {time}.

| Steps | Mean {measure} |
|---|---:|
{curve}

## Databases

A score on one of these says nothing of a database that it has not seen. An adapter can repeat
the names and values that it was trained on, so share it only with those who may read them.

{databases}
"""


def check_free(folder: Path) -> None:
    """A checkpoint shows that whatever is there is an interrupted run's."""
    taken = [name for name in (DESCRIPTION, CONFIG, WEIGHTS, CARD) if (folder / name).exists()]
    if taken and not (folder / CHECKPOINT).exists():
        raise UsageError(f"{folder / taken[0]} would be overwritten. Choose another --out.")


@dataclass(frozen=True)
class Card:
    base: str
    start: Adapter | None
    format: str
    sql_form: str
    databases: set[str]
    method: str
    settings: Mapping[str, object]
    curve: Sequence[Mapping[str, float]]
    measure: str

    def summary(self, folder: Path) -> str:
        means = [mean for _, mean in self._means()]
        return (
            f"Wrote {folder}, after {self._time()}.\n{self.method}\n"
            f"The {self.measure} went from {means[0]:.3f} to {means[-1]:.3f}.\n"
            f"{self._use(folder)}"
        )

    def write(self, folder: Path, write_weights: Callable[[Path], None]) -> None:
        """sqlparley.json comes last: without it the folder is not served."""
        write_weights(folder)
        inherited = self.start.databases if self.start else ()
        databases = sorted({*self.databases, *inherited} - {""})
        origin = "It was trained from new weights."
        if self.start:
            origin = f"It continues the adapter {self.start.digest}, whose licence applies too."
        text = TEXT.format(
            **{name: getattr(self, name) for name in ("base", "format", "sql_form", "method")},
            use=self._use(Path("DIR")),
            origin=origin,
            settings=", ".join(f"{k} {v}" for k, v in self.settings.items() if v is not None),
            time=self._time(),
            measure=self.measure,
            curve="\n".join(f"| {steps} | {mean:.4f} |" for steps, mean in self._means()),
            databases=", ".join(databases),
        )
        (folder / CARD).write_text(text, "utf-8", errors="replace")
        described = {"format": self.format, "sql_form": self.sql_form, "databases": databases}
        (folder / DESCRIPTION).write_text(json.dumps(described, indent=1))

    def _use(self, folder: Path) -> str:
        if is_base(self.base):
            return f"Serve it with `--adapter {folder}`."
        if self.format == "compact":
            return "sqlparley cannot serve it: only the embedded model is sent compact prompts."
        server = f"vllm serve {self.base} --enable-lora --lora-modules tuned={folder}"
        return f"Serve it with `{server} --max-lora-rank 64`, and ask for `--model tuned`."

    def _time(self) -> str:
        last = self.curve[-1]
        return (
            f"{counted(len(self.curve), 'step')} in {last['seconds'] / 60:.1f} minutes "
            f"({last['cpu_seconds'] / 60:.1f} of CPU time)"
        )

    def _means(self) -> list[tuple[str, float]]:
        size = -(-len(self.curve) // CURVE_ROWS)
        parts = [self.curve[n : n + size] for n in range(0, len(self.curve), size)]
        return [
            (f"{part[0]['step']}-{part[-1]['step']}", fmean(point[self.measure] for point in part))
            for part in parts
        ]
