"""Trains SESE's network, and sets its thresholds on databases that it has not seen."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sqlparley.errors import UsageError
from sqlparley.linking.sese.features import Inputs, features
from sqlparley.linking.sese.network import Backend, Network
from sqlparley.linking.sese.schema import Schema
from sqlparley.linking.sese.weights import Weights, shapes
from sqlparley.linking.sese.wording import question_words
from sqlparley.models.vector_cache import VectorCache
from sqlparley.training.corpus import Domain
from sqlparley.training.options import Schedule
from sqlparley.training.run import Point, Run
from sqlparley.training.thresholds import Calibration, calibrate
from sqlparley.training.variation import Batch, Variation

HELD_OUT_SHARE = 0.08
SCHEDULE = Schedule(3e-3, 0.1, 1.0, weight_decay=0.05, betas=(0.9, 0.999), most_norm=0.25)
DROPOUT = 0.2
USED_WEIGHT = 0.75
VALUE_LOSS_WEIGHT = 0.3
TYPICAL_ITEMS = 50
EMBEDDED_AT_ONCE = 500


def _dropout(x: Tensor) -> Tensor:
    """One mask for all rows: drawing one for each would take longer than the layer does."""
    return x * functional.dropout(x.new_ones(x.shape[-1]), DROPOUT)


TORCH = Backend(torch, functional.linear, functional.leaky_relu, torch.sigmoid, _dropout)


@dataclass(frozen=True)
class Trained:
    weights: Weights
    held_out: Calibration


def train_linker(domains: Sequence[Domain], out: Path, *, epochs: int, seed: int) -> Trained:
    """The curve, and the checkpoint while there is one, lie in the folder OUT.run."""
    domains = [domain for domain in domains if domain.dialogues]
    if len(domains) < 2:
        raise UsageError(
            "Training needs questions on at least two databases: one is held out to set thresholds."
        )
    said = [(e.question, e.gold.used) for d in domains for turns in d.dialogues for e in turns]
    run = Run(out.with_name(f"{out.name}.run"), seed, ("linker", epochs, said))
    Random(seed).shuffle(domains)
    split = math.ceil(HELD_OUT_SHARE * len(domains))
    with run.accelerator.main_process_first():  # the others then find the vectors stored
        cache = _embedded(domains, run)
    parameters = _fit(Variation(domains[split:], seed), cache, epochs, run)
    layers = {name: tensor.detach().cpu().numpy() for name, tensor in parameters.items()}
    calibration = calibrate(Network(layers), domains[:split], cache)
    weights = Weights(layers, calibration.thresholds)
    run.finish(lambda: weights.write(out))
    return Trained(weights, calibration)


def focal_loss(logits: Tensor, used: Tensor, counted: Tensor) -> Tensor:
    """Track-SQL's, for each request over the items that count, then averaged."""
    log_p = functional.logsigmoid(logits * (2 * used - 1))
    weights = counted * (used * USED_WEIGHT + (1 - used) * (1 - USED_WEIGHT))
    losses = -weights * (1 - log_p.exp()) ** 2 * log_p
    return (losses.sum(-1) / weights.sum(-1).clip(min=1e-6)).mean()


def initial_parameters(seed: int, device: torch.device) -> dict[str, Tensor]:
    torch.manual_seed(seed)
    return {
        name: (torch.randn(shape) * (len(shape) - 1) * 0.7 / shape[-1] ** 0.5)
        .to(device)
        .requires_grad_()
        for name, shape in shapes().items()
    }


def as_tensors(inputs: Inputs, device: torch.device | str = "cpu") -> dict[str, Tensor]:
    return {
        name: torch.from_numpy(np.require(array, requirements="W")).to(device)
        for name, array in inputs.items()
    }


def _embedded(domains: Sequence[Domain], run: Run) -> VectorCache:
    examples = [example for domain in domains for turns in domain.dialogues for example in turns]
    texts = {example.question for example in examples}
    texts |= {found.match.value for example in examples for found in example.candidates}
    texts |= {word for e in examples for word in question_words(f"{e.question} {e.evidence}")}
    ordered, cache = sorted(texts, key=lambda text: (len(text), text)), VectorCache()
    with run.bar("Embedding", len(ordered)) as bar:
        for start in range(0, len(ordered), EMBEDDED_AT_ONCE):
            cache.store(part := ordered[start : start + EMBEDDED_AT_ONCE])
            bar.update(len(part))
    return cache


def _fit(variation: Variation, cache: VectorCache, epochs: int, run: Run) -> dict[str, Tensor]:
    """A batch is one schema's questions, so in each step each process takes a whole one."""
    device, width = run.accelerator.device, run.accelerator.num_processes
    parameters = initial_parameters(run.seed, device)
    network = Network(parameters, TORCH)
    plan = [batch for _ in range(epochs) for batch in variation.epoch()]

    def step(number: int, update: Callable[[], None]) -> Point:
        places, losses = range(len(plan))[number * width :][:width], []
        for place in run.mine(places):
            variation.random = run.random("variation", place)
            loss = _loss(network, variation.batch(*plan[place]), cache, device) / len(places)
            run.accelerator.backward(loss)
            losses.append(loss.item())
        update()
        return {"loss": sum(run.gathered(losses))}

    run.fit(parameters, SCHEDULE, math.ceil(len(plan) / width), step)
    return parameters


def _loss(network: Network, batch: Batch, cache: VectorCache, device: torch.device) -> Tensor:
    schema = Schema(batch.catalog, batch.catalog.tables, cache, batch.wording)
    inputs = as_tensors(features(schema, batch.requests, cache), device)
    logits = network(inputs)
    used, meant = (
        np.zeros(logits.items.shape, np.float32),
        np.zeros(logits.values.shape, np.float32),
    )
    for number, (request, gold) in enumerate(zip(batch.requests, batch.golds, strict=True)):
        used[number, schema.places_of(gold.used)] = 1
        meant[number, : len(request.candidates)] = [gold.means(c.match) for c in request.candidates]
    is_table, is_value = inputs["heads"].sum(0), inputs["value_traits"][..., 0]
    # Plain cross-entropy, so that a value's score is the chance that it is meant.
    values = functional.binary_cross_entropy_with_logits(
        logits.values, torch.from_numpy(meant).to(device), is_value, reduction="sum"
    )
    # A crowd of easy negatives must not dilute the loss of the few items that are hard.
    crowding: float = (len(schema.items) / TYPICAL_ITEMS) ** 0.75
    items = sum(
        focal_loss(logits.items, torch.from_numpy(used).to(device), k)
        for k in (is_table, 1 - is_table)
    )
    return crowding * items + VALUE_LOSS_WEIGHT * values / is_value.sum().clip(min=len(meant))
