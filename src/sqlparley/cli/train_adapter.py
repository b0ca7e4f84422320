"""`sqlparley train sft`, `episodes` and `grpo`: the steps to a generator's adapter."""

import json
import os
from dataclasses import fields
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from sqlparley.cli import options as o
from sqlparley.cli import train_options as t
from sqlparley.errors import UsageError
from sqlparley.settings import DEFAULT_DEADLINE, DEFAULT_TIMEOUT, MAX_VOTES
from sqlparley.text import counted, visible


def sft(
    context: Context,
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Made by `train data` or `train episodes`.")
    ],
    out: t.Out,
    base: t.Base = None,
    start: t.Start = None,
    epochs: Annotated[int, Option(min=1, max=1000, metavar="N", help="Passes over them.")] = 1,
    batch: Annotated[int, Option(min=1, metavar="N", help="Examples in a step.")] = 16,
    rate: t.Rate = 5e-4,
    minutes: t.Minutes = None,
    seed: t.Seed = 0,
    rank: t.Rank = 24,
    top_layers: t.TopLayers = None,
    max_tokens: t.MaxTokens = 4096,
    pack_tokens: t.PackTokens = 2048,
    precision: t.Precision = "auto",
) -> None:
    """Tune an adapter on examples."""
    t.need(*t.LIBRARIES)
    from sqlparley.training.sft import train_sft

    model = t.model_options(context)
    card = train_sft(
        files, out, model, epochs=epochs, batch=batch, rate=rate, minutes=minutes, seed=seed
    )
    report(card.summary(out))


def grpo(
    context: Context,
    files: t.Questions,
    databases: o.DatabaseFolder,
    out: t.Out,
    base: t.Base = None,
    start: t.Start = None,
    steps: Annotated[int, Option(min=1, max=100_000, metavar="N", help="Batches to play.")] = 100,
    batch: Annotated[int, Option(min=1, max=128, metavar="N", help="Questions in a step.")] = 32,
    group: Annotated[int, Option(min=2, max=32, metavar="N", help="Episodes a question.")] = 8,
    schema_weight: Annotated[float, Option(metavar="W", help="0 is plain GRPO.")] = 0.25,
    temperature: Annotated[float, Option(metavar="T", help="Of the episodes.")] = 0.8,
    updates: Annotated[int, Option(min=1, metavar="N", help="Updates from each batch.")] = 1,
    filter: Annotated[bool, Option(help="First drop the questions that are too easy.")] = True,
    match: o.Match = "bird",
    rate: t.Rate = 2e-5,
    minutes: t.Minutes = None,
    seed: t.Seed = 0,
    without: o.Without = None,
    enable: o.Enable = None,
    max_turns: o.MaxTurns = None,
    prefill: o.Prefill = False,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    rank: t.Rank = 24,
    top_layers: t.TopLayers = None,
    max_tokens: t.MaxTokens = 4096,
    pack_tokens: t.PackTokens = 2048,
    at_once: Annotated[int, Option(min=1, metavar="N", help="Replies written together.")] = 64,
    precision: t.Precision = "auto",
) -> None:
    """Improve an adapter by Dual-Track GRPO, on episodes that it plays itself."""
    t.need(*t.LIBRARIES)
    from sqlparley.training.grpo import train_grpo
    from sqlparley.training.options import GrpoOptions

    options = GrpoOptions(**o.given(context, tuple(field.name for field in fields(GrpoOptions))))
    model, settings = t.model_options(context), t.settings(context)
    report(train_grpo(files, databases, out, model, options, settings, seed=seed).summary(out))


def episodes(
    context: Context,
    files: t.Questions,
    databases: o.DatabaseFolder,
    out: Annotated[Path, Option(metavar="FILE", help="A new file for the examples.")],
    tries: Annotated[int, Option(min=1, max=MAX_VOTES, metavar="N", help="For a question.")] = 4,
    match: o.Match = "bird",
    seed: t.Seed = 0,
    without: o.Without = None,
    enable: o.Enable = None,
    max_turns: o.MaxTurns = None,
    prefill: o.Prefill = False,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    context_tokens: o.ContextTokens = None,
    deadline: o.Deadline = DEFAULT_DEADLINE,
    adapter: o.AdapterFolder = None,
) -> None:
    """Keep a teacher model's right and well-formed episodes, as examples for sft."""
    from tqdm import tqdm

    from sqlparley.models.choice import choose_model
    from sqlparley.training.tasks import Arena, read_tasks
    from sqlparley.training.teaching import good_episodes

    tasks, teacher = read_tasks(files, databases), choose_model(**o.given(context, o.MODEL_OPTIONS))
    arena, kept = Arena(teacher, t.settings(context), match), 0
    try:
        file = out.open("x", encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot write {out}: {error.strerror}.") from None
    with file:
        for task in tqdm(tasks, unit=" questions", delay=1, mininterval=1):
            for examples in good_episodes(task, arena, teacher, tries, seed):
                print(*map(json.dumps, examples), sep="\n", file=file, flush=True)
                kept += 1
    print(f"Wrote {counted(kept, 'episode')} of {len(tasks) * tries:,} played to {out}.")


def report(text: str) -> None:
    """Once, however many processes ran."""
    if os.environ.get("RANK", "0") == "0":
        print(visible(text))
