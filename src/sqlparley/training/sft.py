"""Supervised tuning, with a loss on the model's own tokens only."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import torch

from sqlparley.errors import UsageError
from sqlparley.text import counted
from sqlparley.training.card import Card, check_free
from sqlparley.training.options import ModelOptions, Schedule
from sqlparley.training.packing import Sample
from sqlparley.training.policy import Policy
from sqlparley.training.run import Point, Run
from sqlparley.training.templates import Template
from sqlparley.training.transcripts import Transcript, read_transcripts

SCHEMAS_A_BATCH = 4
OPENING_LENGTH = 200


@dataclass(frozen=True)
class _Example:
    samples: list[Sample]
    opening: tuple[str, str]
    """Examples that agree in this are likely to share a schema's tokens."""


def train_sft(
    files: Sequence[Path],
    out: Path,
    model: ModelOptions,
    *,
    epochs: int,
    batch: int,
    rate: float,
    minutes: float | None = None,
    seed: int = 0,
) -> Card:
    schedule = Schedule(rate, warm_up=0.05, decay=0.75, most_norm=0.5, minutes=minutes)
    transcripts, start = read_transcripts(files), model.start_adapter()
    check_free(out)
    run = Run(out, seed, ("sft", model, start and start.digest, epochs, batch, schedule), files)
    policy = Policy(model, run.accelerator.device, seed)
    examples = []
    with run.bar("Reading", len(transcripts)) as bar:
        for transcript in transcripts:
            example = _tokenised(transcript, policy.template)
            if all(len(sample.tokens) <= policy.context_tokens for sample in example.samples):
                examples.append(example)
            bar.update()
    if not examples:
        raise UsageError(f"Every example is longer than {policy.context_tokens:,} tokens.")
    plan = [b for epoch in range(epochs) for b in _batches(examples, batch, run.random(epoch))]

    def step(number: int, update: Callable[[], None]) -> Point:
        written = sum(sample.written for example in plan[number] for sample in example.samples)
        samples = [sample for example in run.mine(plan[number]) for sample in example.samples]
        losses = []
        for found in policy.log_probabilities(samples):
            loss = -torch.cat(list(found.values())).sum() / written
            run.accelerator.backward(loss)
            losses.append(loss.item())
        update()
        return {"loss": sum(run.gathered(losses)), "examples": len(plan[number])}

    run.fit(policy.parameters, schedule, len(plan), step)
    seen = int(sum(point["examples"] for point in run.curve))
    method = (
        f"Supervised tuning on {counted(len(examples), 'example')}, with {seen:,} shown in all."
    )
    if too_long := len(transcripts) - len(examples):
        method += f" {too_long:,} more were over {policy.context_tokens:,} tokens, and left out."
    card = Card(
        *(policy.base, start, transcripts[0].format, transcripts[0].sql_form),
        databases={transcript.database for transcript in transcripts},
        method=method,
        settings={"seed": seed, "rate": rate, "batch": batch, "top layers": model.top_layers},
        curve=run.curve,
        measure="loss",
    )
    run.finish(lambda: card.write(out, policy.save))
    return card


def _tokenised(transcript: Transcript, template: Template) -> _Example:
    """Each reply follows the very prompt that it would be served, whatever a template drops."""
    messages = transcript.messages
    samples = [
        Sample.of(
            template.chat(messages[:n]), [*template.encode(messages[n].content), template.end]
        )
        for n in transcript.learned
    ]
    return _Example(samples, (transcript.database, messages[0].content[:OPENING_LENGTH]))


def _batches(examples: list[_Example], size: int, random: Random) -> list[list[_Example]]:
    """Shuffled, but with a few examples of a schema side by side, so that it is read once."""
    alike = defaultdict(list)
    for example in random.sample(examples, len(examples)):
        alike[example.opening].append(example)
    length = max(1, size // SCHEMAS_A_BATCH)
    runs = [same[n : n + length] for same in alike.values() for n in range(0, len(same), length)]
    random.shuffle(runs)
    ordered = [example for run in runs for example in run]
    return [ordered[n : n + size] for n in range(0, len(ordered), size)]
