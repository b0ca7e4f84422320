"""`sqlparley teach` and `sqlparley learn`."""

from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Context, Option

from sqlparley.cli import options as o
from sqlparley.errors import UsageError
from sqlparley.settings import DEFAULT_DEADLINE, DEFAULT_TIMEOUT
from sqlparley.text import counted


def teach(
    context: Context,
    db: o.Db,
    term: Annotated[str | None, Option(metavar="T", help="A word or phrase of the team's.")] = None,
    means: Annotated[str | None, Option(metavar="TEXT", help="The term's meaning.")] = None,
    question: Annotated[str | None, Option(metavar="Q", help="A question, in full.")] = None,
    sql: Annotated[
        str | None, Option("--sql", metavar="SQL", help="The term's SQL, or the question's query.")
    ] = None,
    scope: Annotated[
        Literal["user", "database", "general"] | None,
        Option(help="Who gets it. [default: the user if there is one, else the database]"),
    ] = None,
    user: o.User = None,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    adapter: o.AdapterFolder = None,
    file_option: o.FileOptions = None,
) -> None:
    """Teach a term, or a question with its SQL."""
    from sqlparley.cli.terminal import Terminal

    with o.connect(context, db) as database:
        taught = database.teach(term=term, means=means, question=question, sql=sql, scope=scope)
    Terminal().taught(taught)


def learn(
    context: Context,
    file: Annotated[Path, Argument(help="Questions with their right SQL, as for eval.")],
    databases: o.DatabaseFolder,
    json: o.Json = False,
    match: o.Match = "lenient",
    no_attribution: Annotated[
        bool, Option("--no-attribution", help="Learn, but leave the statistics alone.")
    ] = False,
    attribution_only: Annotated[
        bool, Option("--attribution-only", help="Learn nothing; count afresh what each hint does.")
    ] = False,
    user: o.User = None,
    without: o.Without = None,
    enable: o.Enable = None,
    timeout: o.Timeout = DEFAULT_TIMEOUT,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    context_tokens: o.ContextTokens = None,
    deadline: o.Deadline = DEFAULT_DEADLINE,
    adapter: o.AdapterFolder = None,
) -> None:
    """Learn hints from labelled examples, keeping only those that help."""
    from sqlparley.cli.scoreboard import turn_counter
    from sqlparley.cli.terminal import Terminal
    from sqlparley.learning import run
    from sqlparley.models.choice import choose_model

    if no_attribution and attribution_only:
        raise UsageError("Choose --no-attribution or --attribution-only, not both.")
    with turn_counter("Learning") as progress:
        report = run.learn(
            *(file, databases, choose_model(**o.given(context, o.MODEL_OPTIONS))),
            match=match,
            learning=not attribution_only,
            attribution=not no_attribution,
            progress=progress,
            **o.given(context, o.PIPELINE_OPTIONS),
        )
    terminal = Terminal()
    if json:
        terminal.data(dumps(asdict(report)) + "\n")
        return
    for line in (*report.lessons, *report.conflicts):
        terminal.line(line)
    terminal.line(f"{counted(report.examples, 'example')} read, and {report.skipped:,} skipped.")
    if report.candidates:
        terminal.line(
            f"Of their {report.candidates:,} candidates, {report.passing_before:,} were right "
            f"before each lesson and {report.passing_after:,} after it."
        )
    terminal.line(f"Strategies counted afresh: {report.strategies_attributed:,}.")
