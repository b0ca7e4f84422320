"""The commands that keep the index of example conversations."""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from sqlparley.errors import UsageError
from sqlparley.text import counted, visible

app = typer.Typer(
    help="Keep the example conversations that a model is shown.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@app.command()
def add(
    file: Annotated[Path, Argument(help="Our jsonl, or a Spider, SParC, CoSQL or BIRD file.")],
    databases: Annotated[
        Path | None,
        Option(metavar="DIR", help="Holds NAME/NAME.sqlite; without it, schema size is ignored."),
    ] = None,
) -> None:
    """Index a file of questions with their right queries."""
    from sqlparley.dialogue.index import TrajectoryIndex
    from sqlparley.dialogue.trajectories import from_pairs
    from sqlparley.evaluation.datasets import read_dialogues
    from sqlparley.models import embedder

    dialogues = read_dialogues(file)
    sizes = _table_counts(databases, {one.db_id for one in dialogues}) if databases else {}
    known = [
        from_pairs([(t.question, t.sql) for t in one.turns], one.db_id, sizes.get(one.db_id))
        for one in dialogues
    ]
    turns, usable = sum(len(d.turns) for d in dialogues), sum(len(d.trajectories) for d in known)
    if not usable:
        raise UsageError(f"{file} holds no query that can be read as one SQLite SELECT.")
    if usable < turns:
        _note(
            f"Left out {counted(turns - usable, 'turn')}: its query, or its anchor's, is no read."
        )
    _note(f"Indexing {counted(usable, 'turn')}…")
    print(f"Added {counted(TrajectoryIndex().add(known, embedder.embed), 'new dialogue')}.")


@app.command("list")
def list_databases() -> None:
    """Show how many dialogues were added for each database."""
    from sqlparley.dialogue.index import TrajectoryIndex, shipped_dialogues

    counts = TrajectoryIndex().databases()
    for db_id, count in counts.items():
        print(f"{visible(db_id)}\t{count}")
    _note(f"{counted(sum(counts.values()), 'dialogue')} added, {len(shipped_dialogues())} shipped.")


@app.command()
def clear() -> None:
    """Forget every added dialogue. The shipped ones stay."""
    from sqlparley.dialogue.index import TrajectoryIndex

    TrajectoryIndex().clear()
    _note("The added dialogues are gone.")


def _table_counts(folder: Path, db_ids: set[str]) -> dict[str, int]:
    import sqlparley
    from sqlparley.evaluation.datasets import find_database

    counts = {}
    for db_id in sorted(db_ids):
        if path := find_database(folder, db_id):
            with sqlparley.connect(path) as database:
                counts[db_id] = len(database.tables())
    if not counts:
        raise UsageError(f"{folder} holds none of the file's databases, such as {min(db_ids)}.")
    if missing := db_ids - counts.keys():
        _note(
            f"Not in {folder}: {counted(len(missing), 'database')}, such as {min(missing)}. "
            "Their dialogues will fit a schema of any size."
        )
    return counts


def _note(text: str) -> None:
    print(visible(text), file=sys.stderr)
