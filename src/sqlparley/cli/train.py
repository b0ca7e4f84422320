"""`sqlparley train`."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sqlparley.cli import train_adapter
from sqlparley.cli import train_options as t
from sqlparley.cli.train_data import data
from sqlparley.errors import UsageError
from sqlparley.text import counted

app = typer.Typer(help="Train sqlparley's own models.", no_args_is_help=True, rich_markup_mode=None)
for command in (data, train_adapter.episodes, train_adapter.sft, train_adapter.grpo):
    app.command()(command)


@app.command()
def linker(
    files: Annotated[list[Path], Argument(metavar="FILE...", help=t.SOURCES_HELP)],
    out: Annotated[Path, Option(metavar="FILE", help="Where to write the weights.")],
    databases: t.SourceDatabases = None,
    epochs: Annotated[int, Option(min=1, metavar="N", help="Passes over the questions.")] = 3,
    seed: t.Seed = 0,
) -> None:
    """Train the scorer of tables, columns and values."""
    t.need("torch", "accelerate")
    if out.is_dir() or not out.parent.is_dir() or not os.access(out.parent, os.W_OK):
        raise UsageError(f"Cannot write {out}: name a file in a folder that exists and is yours.")

    from tqdm import tqdm

    from sqlparley.training.corpus import read_domains
    from sqlparley.training.linker import train_linker

    reading = read_domains(files, databases)
    domains = list(tqdm(reading, desc="Reading", unit=" databases", delay=1, mininterval=1))
    trained = train_linker(domains, out, epochs=epochs, seed=seed)
    turns = sum(len(dialogue) for domain in domains for dialogue in domain.dialogues)
    held_out, limits = trained.held_out, trained.weights.thresholds
    train_adapter.report(
        f"Wrote {out}, from {counted(turns, 'turn')} on {counted(len(domains), 'database')}.\n"
        f"Thresholds: {limits.table} for tables, {limits.column} for columns.\n"
        f"Of {counted(held_out.turns, 'held-out turn')}, {held_out.table_recall:.1%} keep every "
        f"needed table and {held_out.column_recall:.1%} every needed column."
    )
