"""The commands that look after the Hint Bank."""

import json
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Context, Option

from sqlparley.cli import options as o
from sqlparley.hints.bank import Version
from sqlparley.text import clip, one_line, visible

Name = Annotated[
    str, Argument(metavar="ID", help="A hint's term, or the id of a hint or of a strategy.")
]
Search = Annotated[str, Option(metavar="WORDS", help="Only the hints that hold these words.")]
JsonList = Annotated[bool, Option("--json", help="Print one JSON array.")]

app = typer.Typer(
    help="See, share or undo what has been learned.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("list")
def list_all(
    context: Context,
    db: o.Db,
    search: Search = "",
    user: o.User = None,
    as_json: JsonList = False,
    file_option: o.FileOptions = None,
) -> None:
    """One line for each hint, with the strategy in use."""
    with o.connect(context, db) as database:
        hints = database.hints.views(search)
    if as_json:
        print(json.dumps(hints))
        return
    for hint in hints:
        best, *others = hint["strategies"]
        notes = _flags(best)
        if others:
            flags = sorted({flag.partition(":")[0] for one in others for flag in _flags(one)})
            notes.append(f"{len(others)} more" + "".join(f", {flag}" for flag in flags))
        reading = clip(best["sql"] or best["means"], 80)
        _line(hint["id"], hint["scope"], clip(hint["trigger"], 80), reading, "; ".join(notes))


@app.command()
def show(
    context: Context,
    db: o.Db,
    name: Name,
    user: o.User = None,
    as_json: o.Json = False,
    file_option: o.FileOptions = None,
) -> None:
    """A hint's strategies, the best first, with their statistics and examples."""
    with o.connect(context, db) as database:
        hint = database.hints.view(database.hints.get(name))
    print(json.dumps(hint) if as_json else visible("\n".join(_described(hint))))


@app.command()
def forget(
    context: Context, db: o.Db, name: Name, user: o.User = None, file_option: o.FileOptions = None
) -> None:
    """Remove a hint, or one strategy. It stays in the history."""
    with o.connect(context, db) as database:
        _report(database.hints.forget(name))


@app.command()
def export(
    context: Context,
    db: o.Db,
    path: Annotated[Path | None, Argument(metavar="FILE", help="By default, stdout.")] = None,
    user: o.User = None,
    file_option: o.FileOptions = None,
) -> None:
    """Write the hints as TOML. With --user, that user's own are among them."""
    from sqlparley.cli.terminal import Terminal
    from sqlparley.hints import file

    with o.connect(context, db) as database:
        text = database.hints.export()
    if path:
        file.save(text, path)
    else:
        Terminal().data(text)


@app.command("import")
def import_(
    context: Context,
    db: o.Db,
    path: Annotated[Path, Argument(metavar="FILE")],
    user: o.User = None,
    file_option: o.FileOptions = None,
) -> None:
    """Merge a TOML file of hints in, as one version."""
    from sqlparley.hints import file

    with o.connect(context, db) as database:
        _report(database.hints.import_(file.load(path)))


@app.command()
def history(
    context: Context,
    db: o.Db,
    user: o.User = None,
    as_json: JsonList = False,
    file_option: o.FileOptions = None,
) -> None:
    """One line for each version, the latest first."""
    from sqlparley.hint_book import version_view

    with o.connect(context, db) as database:
        versions = database.hints.history()
    if as_json:
        print(json.dumps(list(map(version_view, versions))))
        return
    for version in versions:
        _line(str(version.number), _local(version.at), version.user or "-", version.summary)


@app.command()
def rollback(
    context: Context,
    db: o.Db,
    number: Annotated[int, Argument(metavar="VERSION", help="From the history; 0 is empty.")],
    user: o.User = None,
    file_option: o.FileOptions = None,
) -> None:
    """Put the hints back as they were after a version. This too can be undone."""
    with o.connect(context, db) as database:
        _report(database.hints.rollback(number))


def _described(hint: dict[str, Any]) -> Iterator[str]:
    yield "{trigger}\n{kind} {id}, {scope} scope, {dialect}".format_map(hint)
    for strategy in hint["strategies"]:
        yield "\n" + "; ".join([f"{strategy['kind']} {strategy['id']}", *_flags(strategy)])
        counts = strategy["statistics"] | {"support": strategy["support"]}
        fields = [
            *((name, strategy[name]) for name in ("means", "sql")),
            ("learned", _local(datetime.fromisoformat(strategy["learned_at"]))),
            ("counts", ", ".join(f"{name} {count}" for name, count in counts.items())),
        ]
        for one in strategy["examples"]:
            fields += [("example", one["question"]), ("  right", one["sql"])]
            fields += [("  wrong", one["wrong_sql"])]
        for name, text in fields:
            if text:
                yield f"  {name:9}" + text.replace("\n", "\n" + " " * 11)


def _flags(strategy: dict[str, Any]) -> list[str]:
    withheld = [f"withheld: {strategy['withheld']}"] if strategy["withheld"] else []
    return ["retired"] * strategy["retired"] + withheld


def _local(moment: datetime) -> str:
    return moment.astimezone().strftime("%Y-%m-%d %H:%M")


def _line(*fields: str) -> None:
    print(visible("\t".join(map(one_line, fields)).rstrip()))


def _report(version: Version | None) -> None:
    _line(f"Version {version.number}: {version.summary}." if version else "Nothing changed.")
