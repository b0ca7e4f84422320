"""`sqlparley teach` and `sqlparley learn`."""

from typing import Annotated, Literal

from typer import Context, Option

from sqlparley.cli import options as o
from sqlparley.settings import DEFAULT_TIMEOUT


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


def learn() -> None:
    """Learn."""
