"""Each command parses its arguments, calls the Python API and prints."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from sqlparley.cli import comments, conversations, hints, mcp, serve, teach, train, trajectories
from sqlparley.cli import options as o
from sqlparley.errors import UsageError
from sqlparley.settings import DEFAULT_DEADLINE, DEFAULT_MAX_ROWS, DEFAULT_TIMEOUT

if TYPE_CHECKING:
    from sqlparley.answer import Answer

app = typer.Typer(
    help="Talk to your database. It is only ever read, never changed.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sqlparley {version('sqlparley')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    context: Context,
    trace: o.Trace = False,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
) -> None:
    """Watch a conversation on a generated shop database."""
    from sqlparley.cli.terminal import Terminal
    from sqlparley.demo import QUESTIONS, shop_database

    path, terminal = shop_database(), Terminal()
    with o.connect(context, path) as database:
        database.load_model()
        talk, failed = database.conversation(), False
        terminal.note(f"A generated shop, with the tables {', '.join(database.tables())}.")
        for question in QUESTIONS:
            terminal.echo(question)
            answer = terminal.ask(talk, question)
            terminal.show(answer, trace=trace)
            failed |= answer.outcome == "failed"
    terminal.note(f"\nAsk your own questions with: {sys.argv[0]} chat {path}")
    raise typer.Exit(int(failed))


@app.command()
def ask(
    context: Context,
    db: o.Db,
    question: Annotated[str, Argument(metavar="QUESTION", help="In English; - reads stdin.")],
    json: o.Json = False,
    csv: o.Csv = False,
    raw: o.Raw = False,
    trace: o.Trace = False,
    conversation: o.ConversationName = None,
    user: o.User = None,
    evidence: Annotated[str, Option(metavar="TEXT", help="Background knowledge to use.")] = "",
    votes: o.Votes = 1,
    without: o.Without = None,
    enable: o.Enable = None,
    max_turns: o.MaxTurns = None,
    prefill: o.Prefill = False,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    max_rows: o.MaxRows = DEFAULT_MAX_ROWS,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    context_tokens: o.ContextTokens = None,
    deadline: o.Deadline = DEFAULT_DEADLINE,
    adapter: o.AdapterFolder = None,
    linker: o.LinkerFile = None,
    file_option: o.FileOptions = None,
) -> None:
    """Answer one question."""
    from sqlparley.cli.terminal import Terminal

    _check_format(json, csv, raw)
    with o.connect(context, db) as database:
        answer = Terminal().ask(database.conversation(conversation), _text(question), evidence)
    _finish(answer, json=json, csv=csv, raw=raw, trace=trace)


@app.command()
def chat(
    context: Context,
    db: o.Db,
    conversation: o.ConversationName = None,
    user: o.User = None,
    votes: o.Votes = 1,
    without: o.Without = None,
    enable: o.Enable = None,
    max_turns: o.MaxTurns = None,
    prefill: o.Prefill = False,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    max_rows: o.MaxRows = DEFAULT_MAX_ROWS,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    context_tokens: o.ContextTokens = None,
    deadline: o.Deadline = DEFAULT_DEADLINE,
    adapter: o.AdapterFolder = None,
    linker: o.LinkerFile = None,
    file_option: o.FileOptions = None,
) -> None:
    """Hold a conversation."""
    from sqlparley.cli.chat import Chat

    with o.connect(context, db) as database:
        Chat(database, conversation).loop()


# SQL may start with a -- comment, which would otherwise be taken for an option.
@app.command(context_settings={"ignore_unknown_options": True})
def run(
    context: Context,
    db: o.Db,
    sql: Annotated[str, Argument(metavar="SQL", help="One query; - reads stdin.")],
    json: o.Json = False,
    csv: o.Csv = False,
    raw: o.Raw = False,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    max_rows: o.MaxRows = DEFAULT_MAX_ROWS,
    file_option: o.FileOptions = None,
) -> None:
    """Run SQL of your own, under the same guard, with no model."""
    from sqlparley.cli.terminal import Terminal

    _check_format(json, csv, raw)
    with o.connect(context, db) as database:
        text = _text(sql)
        with Terminal().waiting() as progress:
            progress("Running the query")
            answer = database.run(text)
    _finish(answer, json=json, csv=csv, raw=raw, with_sql=False)


@app.command("eval")
def evaluate(
    context: Context,
    file: Annotated[Path, Argument(help="Our jsonl, or a Spider, SParC, CoSQL or BIRD file.")],
    databases: o.DatabaseFolder,
    json: o.Json = False,
    match: o.Match = "spider",
    every: Annotated[int, Option(metavar="K", help="Play each Kth conversation.")] = 1,
    only: Annotated[str, Option(metavar="NAMES", help="Only these databases: a,b,c.")] = "",
    predictions: Annotated[Path | None, Option(metavar="OUT", help="Write each turn here.")] = None,
    fresh: Annotated[bool, Option("--fresh", help="Do not replay cached replies.")] = False,
    user: o.User = None,
    votes: o.Votes = 1,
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
    linker: o.LinkerFile = None,
) -> None:
    """Score the pipeline on labelled questions."""
    from sqlparley.cli.scoreboard import print_report, turn_counter
    from sqlparley.evaluation import run as evaluation
    from sqlparley.models.choice import choose_model

    with turn_counter() as progress:
        report = evaluation.evaluate(
            *(file, databases, choose_model(**o.given(context, o.MODEL_OPTIONS))),
            match=match,
            every=every,
            only=[name.strip() for name in only.split(",") if name.strip()],
            fresh=fresh,
            predictions=predictions,
            progress=progress,
            **o.given(context, o.PIPELINE_OPTIONS),
        )
    print_report(report, as_json=json)


app.command()(teach.teach)
app.command()(teach.learn)
app.command()(serve.serve)
app.command()(mcp.mcp)
app.command()(comments.comments)
app.add_typer(hints.app, name="hints")
app.add_typer(conversations.app, name="conversations")
app.add_typer(trajectories.app, name="trajectories")
app.add_typer(train.app, name="train")


def _text(argument: str) -> str:
    from sqlparley.sql.parsing import MAX_SQL_LENGTH

    if argument != "-":
        return argument
    # One character past the limit is enough to be refused for it.
    return typer.get_text_stream("stdin", "utf-8-sig", "surrogateescape").read(MAX_SQL_LENGTH + 1)


def _check_format(json: bool, csv: bool, raw: bool) -> None:
    if json and csv:
        raise UsageError("Choose --json or --csv, not both.")
    if raw and not csv:
        raise UsageError("--raw goes with --csv.")


def _finish(
    answer: "Answer",
    *,
    json: bool,
    csv: bool,
    raw: bool,
    trace: bool = False,
    with_sql: bool = True,
) -> None:
    from sqlparley.cli.terminal import Terminal

    terminal = Terminal()
    if json:
        terminal.data(answer.to_json() + "\n")
    else:
        text = answer.to_csv(raw=raw) if csv else None
        terminal.show(answer, trace=trace, with_sql=with_sql, instead_of_table=text)
    raise typer.Exit(int(answer.outcome != "answered"))
