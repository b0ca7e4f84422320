"""The commands that look after named conversations."""

from typing import Annotated

import typer
from typer import Argument

import sqlparley
from sqlparley.cli import options as o
from sqlparley.errors import UsageError
from sqlparley.text import clip, counted, visible

Name = Annotated[str, Argument(metavar="NAME")]

app = typer.Typer(
    help="List, show or delete named conversations.", no_args_is_help=True, rich_markup_mode=None
)


@app.command("list")
def list_all(db: o.Db, user: o.User = None) -> None:
    """One line for each conversation on a database, the latest first."""
    with sqlparley.connect(db, user=user) as database:
        for one in database.conversations():
            when = one.last_used.astimezone().strftime("%Y-%m-%d %H:%M")
            fields = (one.name, counted(one.turns, "turn"), when, clip(one.last_question, 80))
            print(visible("\t".join(fields)))


@app.command()
def show(db: o.Db, name: Name, user: o.User = None) -> None:
    """A conversation's questions and queries."""
    with sqlparley.connect(db, user=user) as database:
        turns = database.conversation(name).turns()
    if not turns:
        raise _unknown(name)
    for question, sql in turns:
        print(visible(f"> {question}\n{sql or '(no query)'}\n"))


@app.command()
def delete(db: o.Db, name: Name, user: o.User = None) -> None:
    """Forget a conversation, and the examples accepted in it."""
    with sqlparley.connect(db, user=user) as database:
        if not database.delete_conversation(name):
            raise _unknown(name)


def _unknown(name: str) -> UsageError:
    return UsageError(f"There is no conversation called {name!r} for this database and user.")
