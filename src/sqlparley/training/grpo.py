"""Dual-Track GRPO: groups of episodes on real databases, scored for their answer and proposal."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import fmean

import torch
from torch import Tensor

from sqlparley.agent.actions import Confirm
from sqlparley.errors import UsageError
from sqlparley.models.protocol import Traits
from sqlparley.settings import Settings
from sqlparley.text import counted
from sqlparley.training.card import Card, check_free
from sqlparley.training.dual_track import Track, advantages
from sqlparley.training.episodes import Played, play
from sqlparley.training.options import GrpoOptions, ModelOptions, Schedule
from sqlparley.training.packing import Sample
from sqlparley.training.policy import Policy
from sqlparley.training.rewards import Rewards, checkpoint, rewards
from sqlparley.training.run import Point, Run
from sqlparley.training.sampling import Sampled, Sampler
from sqlparley.training.tasks import Arena, Task, read_tasks
from sqlparley.training.templates import Template

EASY = 6 / 8
DIFFICULTY = "difficulty.jsonl"

Group = list[tuple[Played, Rewards | None]]


@dataclass(frozen=True)
class Lesson:
    """An episode's replies, and what each track makes of them."""

    samples: list[Sample]
    tracks: list[Track]


def train_grpo(
    files: Sequence[Path],
    databases: Path,
    out: Path,
    model: ModelOptions,
    options: GrpoOptions,
    settings: Settings,
    *,
    seed: int = 0,
) -> Card:
    schedule = Schedule(options.rate, weight_decay=0.1, minutes=options.minutes)
    tasks, start = read_tasks(files, databases), model.start_adapter()
    check_free(out)
    stages = sorted(settings.without), sorted(settings.enable), settings.max_turns, settings.prefill
    run = Run(out, seed, ("grpo", model, start and start.digest, options, stages), files)
    policy = Policy(model, run.accelerator.device, seed)
    traits = Traits("policy", context_tokens=policy.context_tokens)
    if start:
        traits = replace(traits, format=start.format, sql_form=start.sql_form)
    trainer = Trainer(run, policy, traits, options, settings)
    kept = trainer.choose(tasks)
    needed = options.steps * options.batch
    order = [
        t for n in range(-(-needed // len(kept))) for t in run.random(n).sample(kept, len(kept))
    ]

    def step(number: int, update: Callable[[], None]) -> Point:
        return trainer.step(order[number * options.batch :][: options.batch], number, update)

    run.fit(policy.parameters, schedule, options.steps, step)
    card = Card(
        *(policy.base, start, traits.format, traits.sql_form),
        databases={task.database for task in kept},
        method=f"Dual-Track GRPO on {len(kept):,} of {counted(len(tasks), 'question')}.",
        settings={"seed": seed, **vars(options), "top layers": model.top_layers},
        curve=run.curve,
        measure="reward",
    )
    run.finish(lambda: card.write(out, policy.save))
    return card


class Trainer:
    def __init__(
        self, run: Run, policy: Policy, traits: Traits, options: GrpoOptions, settings: Settings
    ) -> None:
        self._run, self._policy, self._options = run, policy, options
        self._sampler = Sampler(policy, traits, options.at_once)
        self._arena = Arena(self._sampler, settings, options.match)

    def choose(self, tasks: list[Task]) -> list[Task]:
        """Those whose gold query runs and, by the difficulty filter, that are not too easy."""
        run, options = self._run, self._options
        passes: list[int | None] = run.notes.setdefault("passes", [])
        with run.bar("Choosing questions", len(tasks), len(passes)) as bar:
            for start in range(len(passes), len(tasks), options.batch):
                places = run.mine(range(start, min(start + options.batch, len(tasks))))
                sound = {n: tasks[n] for n in places if self._arena.is_sound(tasks[n])}
                found = dict.fromkeys(sound, 0)
                if options.filter:
                    for n, group in zip(sound, self._groups(sound, "filter"), strict=True):
                        found[n] = sum(bool(paid and paid.is_right) for _, paid in group)
                passes += run.gathered([found.get(n) for n in places])
                run.keep()
                bar.update(len(passes) - bar.n)
        pairs = list(zip(tasks, passes, strict=True))
        if options.filter and run.is_main:
            rows = ({"db_id": t.database, **vars(t.gold), "passes": n} for t, n in pairs)
            (run.folder / DIFFICULTY).write_text("".join(f"{json.dumps(row)}\n" for row in rows))
        kept = [task for task, n in pairs if n is not None and n < EASY * options.group]
        if not kept:
            raise UsageError(
                "No question is left to learn from: each is too easy, or its SQL does not run. "
                "Add harder ones, or use --no-filter."
            )
        return kept

    def step(self, tasks: Sequence[Task], number: int, update: Callable[[], None]) -> Point:
        run, options = self._run, self._options
        groups = self._groups(dict(run.mine(list(enumerate(tasks)))), number)
        taught = [lessons(g, options.schema_weight, self._policy.template) for g in groups]
        parts = [
            (lesson, sample, sum(past.written for past in lesson.samples[:place]))
            for group in taught
            for lesson in group
            for place, sample in enumerate(lesson.samples)
        ]
        samples, old = [sample for _, sample, _ in parts], dict[int, Tensor]()
        for _ in range(options.updates):
            for found in self._policy.log_probabilities(samples, options.temperature):
                losses = [
                    track.loss(new, old.setdefault(place, new.detach()), start=parts[place][2])
                    for place, new in found.items()
                    for track in parts[place][0].tracks
                ]
                run.accelerator.backward(torch.stack(losses).sum() / (len(tasks) * options.group))
            update()
        paid = run.gathered([paid for group in groups for _, paid in group])
        moves = run.gathered([len(played.moves) for group in groups for played, _ in group])
        return {
            "reward": fmean(one.full if one else 0 for one in paid),
            "right": fmean(bool(one and one.is_right) for one in paid),
            "schema": fmean(one.schema if one else 0 for one in paid),
            "well_formed": fmean(bool(one and one.format) for one in paid),
            "aborted": paid.count(None),
            "replies": fmean(moves),
            "groups_with_signal": sum(run.gathered([bool(group) for group in taught])),
        }

    def _groups(self, tasks: dict[int, Task], label: object) -> list[Group]:
        size, sampler = self._options.group, self._sampler
        turns = [turn for task in tasks.values() for turn in [self._arena.turn(task)] * size]
        seeds = [self._run.random(label, n, k).getrandbits(62) for n in tasks for k in range(size)]
        played = play(turns, seeds, sampler, sampler.generate_all, self._options.temperature)
        return [
            [(one, self._rewards(task, one)) for one in played[size * place :][:size]]
            for place, task in enumerate(tasks.values())
        ]

    def _rewards(self, task: Task, played: Played) -> Rewards | None:
        if played.ending is None:
            return None
        is_right = partial(self._arena.is_right, task)
        return rewards(played, self._sampler.traits, task.gold.sql, is_right)


def lessons(group: Group, schema_weight: float, template: Template) -> list[Lesson]:
    """For those of a group's episodes that have a gradient."""
    full = advantages([paid.full if paid else None for _, paid in group])
    schema = advantages([paid.schema if paid else None for _, paid in group])
    found = []
    for (played, _), full_advantage, schema_advantage in zip(group, full, schema, strict=True):
        samples = [move.reply.sample for move in played.moves if isinstance(move.reply, Sampled)]
        places = torch.arange(sum(sample.written for sample in samples))
        tracks = [
            Track(1.0, full_advantage, places >= 0),
            Track(schema_weight, schema_advantage, places < _proposed(played, samples, template)),
        ]
        if tracks := [t for t in tracks if t.weight and t.advantage and t.mask.any()]:
            found.append(Lesson(samples, tracks))
    return found


def _proposed(played: Played, samples: list[Sample], template: Template) -> int:
    """How many tokens the model had written at the end of its latest proposal."""
    if (place := checkpoint(played)) is None:
        return 0
    before, sample = sum(sample.written for sample in samples[:place]), samples[place]
    if not isinstance(played.moves[place].action, Confirm):
        return before + sample.written
    # A compact reply goes on to the query. Its proposal is its first line.
    tokens = sample.tokens[sample.given :].tolist()
    ends = (n for n in range(1, len(tokens)) if "\n" in template.decode(tokens[:n]))
    return before + next(ends, len(tokens))
