"""What all trainers share: processes, the optimiser, seeds, progress, the curve and checkpoints.

Each process adds its share of a step's gradient, and the shares are summed. A step draws from the
seed and its own number alone, so neither a restart nor more processes change what it draws.
"""

import hashlib
import json
import math
import os
import pickle
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object
from torch import Tensor
from tqdm import tqdm

from sqlparley.errors import ModelError, UsageError
from sqlparley.training.options import Schedule

CHECKPOINT, CURVE = "checkpoint.pt", "curve.jsonl"
CHECKPOINT_SECONDS = 60

T = TypeVar("T")
Point = dict[str, float]
Step = Callable[[int, Callable[[], None]], Point]
"""Given its number, it runs backward passes, calls for an update, and says what it measured."""


class Run:
    def __init__(self, folder: Path, seed: int, recipe: object, files: Iterable[Path] = ()) -> None:
        """A checkpoint in `folder` is resumed, if it is of the same seed, recipe and files."""
        self.folder, self.seed = folder, seed
        self.accelerator = Accelerator(cpu=not torch.accelerator.is_available())
        self.is_main: bool = self.accelerator.is_main_process
        self.curve: list[Point] = []
        self.notes: dict[str, Any] = {}
        """Whatever else a trainer wants back after a restart."""
        self._fingerprint = _fingerprint((seed, recipe), files)
        self._saved_at, self._state = time.monotonic(), self._restored()
        self.accelerator.wait_for_everyone()
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / CURVE).touch()
        except OSError as error:
            raise UsageError(f"Cannot write in {folder}: {error.strerror}.") from None

    def mine(self, items: Sequence[T]) -> Sequence[T]:
        """This process's share. Neighbours stay together."""
        size = math.ceil(len(items) / self.accelerator.num_processes)
        return items[size * self.accelerator.process_index :][:size]

    def gathered(self, items: Sequence[T]) -> list[T]:
        """All processes' shares, in order."""
        return list(gather_object(list(items)))

    def random(self, *labels: object) -> Random:
        return Random(repr((self.seed, *labels)))

    def bar(self, doing: str, total: int, done: int = 0) -> "tqdm[Any]":
        return tqdm(
            desc=doing, total=total, initial=done, delay=1, mininterval=1, disable=not self.is_main
        )

    def fit(
        self, parameters: Mapping[str, Tensor], schedule: Schedule, steps: int, step: Step
    ) -> None:
        optimiser = torch.optim.AdamW(
            parameters.values(),
            betas=schedule.betas,
            weight_decay=schedule.weight_decay,
            fused=True,
        )
        if self._state:
            optimiser.load_state_dict(self._state["optimiser"])
            for name, tensor in parameters.items():
                tensor.data.copy_(self._state["parameters"][name])
        self._state = {"parameters": parameters}
        if self.is_main:
            (self.folder / CURVE).write_text("".join(f"{json.dumps(p)}\n" for p in self.curve))
        past = self.curve[-1] if self.curve else {"seconds": 0.0, "cpu_seconds": 0.0}
        began, cpu = time.monotonic() - past["seconds"], time.process_time() - past["cpu_seconds"]

        def update() -> None:
            self._sum_gradients(list(parameters.values()))
            norm = torch.nn.utils.clip_grad_norm_(parameters.values(), schedule.most_norm)
            if not norm.isfinite():
                raise ModelError("Training diverged. Try a lower --rate, in a new folder.")
            if norm:  # with nothing to learn from, momentum alone would move the weights
                optimiser.step()
            optimiser.zero_grad()

        with self.bar("Training", steps, len(self.curve)) as bar:
            for number in range(len(self.curve), steps):
                seconds = self.gathered([time.monotonic() - began])[0]
                spent = seconds / 60 / (schedule.minutes or math.inf)
                if number and spent >= 1:
                    break
                rate = schedule.rate_at(max((number + 1) / (steps + 1), spent % 1))
                optimiser.param_groups[0]["lr"] = rate
                torch.manual_seed(self.random("torch", number).getrandbits(63))
                measured = step(number, update)
                times = {
                    "seconds": time.monotonic() - began,
                    "cpu_seconds": time.process_time() - cpu,
                }
                self._log({"step": number + 1, **measured, "rate": rate, **times})
                self._state["optimiser"] = optimiser.state_dict()
                self.keep()
                bar.set_postfix(dict(list(measured.items())[:2]), refresh=False)
                bar.update()

    def keep(self) -> None:
        """Writes a checkpoint if one is due. It appears whole, by one rename."""
        if self.is_main and time.monotonic() - self._saved_at >= CHECKPOINT_SECONDS:
            saved = {"fingerprint": self._fingerprint, "curve": self.curve, "notes": self.notes}
            draft = self.folder / f"{CHECKPOINT}.draft"
            with draft.open("wb") as file:
                torch.save({**saved, "state": self._state}, file)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self.folder / CHECKPOINT)
            self._saved_at = time.monotonic()

    def finish(self, write_result: Callable[[], None]) -> None:
        if self.is_main:
            write_result()
            for name in (CHECKPOINT, f"{CHECKPOINT}.draft"):
                (self.folder / name).unlink(missing_ok=True)
        self.accelerator.wait_for_everyone()

    def _restored(self) -> dict[str, Any]:
        path = self.folder / CHECKPOINT
        if not path.is_file():
            return {}
        try:
            saved = torch.load(path, map_location="cpu", weights_only=True)
        except (OSError, RuntimeError, EOFError, pickle.UnpicklingError):
            raise UsageError(f"{path} is damaged. Delete it to start again.") from None
        if saved["fingerprint"] != self._fingerprint:
            raise UsageError(
                f"{path} is of a run with other files or options. "
                "Repeat that run's command to resume it, or choose another --out."
            )
        self.curve, self.notes = saved["curve"], saved["notes"]
        return dict(saved["state"])

    def _sum_gradients(self, parameters: list[Tensor]) -> None:
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        if self.accelerator.num_processes > 1:
            flat = torch.cat([gradient.flatten() for gradient in gradients])
            total = self.accelerator.reduce(flat.to(self.accelerator.device), "sum")
            gradients = total.to(flat.device).split([p.numel() for p in parameters])
        for parameter, gradient in zip(parameters, gradients, strict=True):
            parameter.grad = gradient.view_as(parameter)

    def _log(self, point: Point) -> None:
        self.curve.append(point)
        if self.is_main:
            with (self.folder / CURVE).open("a") as file:
                print(json.dumps(point), file=file)


def _fingerprint(recipe: object, files: Iterable[Path]) -> str:
    digest = hashlib.sha256(repr(recipe).encode())
    for path in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()
