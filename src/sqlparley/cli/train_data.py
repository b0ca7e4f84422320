"""`sqlparley train data`, the one training command that needs no PyTorch."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from sqlparley.cli import options as o
from sqlparley.cli import train_options as t
from sqlparley.errors import UsageError
from sqlparley.settings import Settings
from sqlparley.text import counted

MOST_EXAMPLES = 1_000_000


def data(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help=t.SOURCES_HELP)] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Where to write the examples.")] = None,
    dialogues: Annotated[
        Path | None, Option(metavar="FILE", help="Where to write the questions and their SQL.")
    ] = None,
    databases: t.SourceDatabases = None,
    generate: Annotated[
        list[str] | None, Option(metavar="DB", help="Generate questions about it (repeatable).")
    ] = None,
    accepted: Annotated[
        list[str] | None,
        Option(metavar="DB", help="Take what was accepted or taught on it (repeatable)."),
    ] = None,
    user: o.User = None,
    file_option: o.FileOptions = None,
    size: Annotated[
        int | None, Option(min=1, max=MOST_EXAMPLES, metavar="N", help="Examples at most.")
    ] = None,
    format: Annotated[
        Literal["compact", "general"], Option(help="The embedded model's prompts, or a server's.")
    ] = "compact",
    sql_form: Annotated[
        Literal["full", "short"], Option(help="Short SQL leaves out the joins that keys imply.")
    ] = "full",
    pruned: Annotated[bool, Option("--pruned", help="Show only the linked tables.")] = False,
    without: o.Without = None,
    keep_names: Annotated[bool, Option("--keep-names", help="Rename no file's schema.")] = False,
    seed: t.Seed = 0,
) -> None:
    """Make training examples from dialogues, conversations and databases."""
    from tqdm import tqdm

    from sqlparley.training.data.build import Recipe, build
    from sqlparley.training.data.inputs import Inputs
    from sqlparley.training.data.output import check_writable, dialogue_lines, write_lines

    if not (out or dialogues):
        raise UsageError("Say where to write, with --out, --dialogues or both.")
    settings = Settings(frozenset(without or ()), frozenset(["pruning"] if pruned else ()))
    recipe = Recipe(format, sql_form, settings, size, seed, rename=not keep_names)
    inputs = Inputs(
        *(files or (), databases, generate or (), accepted or (), user),
        file_options=o.file_options(file_option),
    )
    taken = [*inputs.files, *map(Path, [*inputs.generate, *inputs.accepted])]
    for path in filter(None, (out, dialogues)):
        check_writable(path, taken)
        taken.append(path)

    with inputs.open(size, seed) as sources:
        if dialogues:
            if not (lines := list(dialogue_lines(sources))):
                raise UsageError("There are no dialogues to write; those of .txt files never are.")
            write_lines(dialogues, lines)
            print(f"Wrote {counted(len(lines), 'dialogue')} to {dialogues}.")
        if out:
            with tqdm(total=size, unit=" examples", delay=1, mininterval=1) as bar:
                built = build(sources, recipe, bar.update)
            write_lines(out, (example.to_json() for example in built.examples))
            print(f"Wrote {built.summary} to {out}.")
            for reason, count in built.left_out.most_common():
                print(f"Left out {counted(count, 'turn')}: {reason}.")
