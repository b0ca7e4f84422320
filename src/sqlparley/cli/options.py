"""The arguments and options that commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Context, Option

import sqlparley
from sqlparley.errors import UsageError
from sqlparley.settings import STAGES

if TYPE_CHECKING:
    from sqlparley.client import Database

MODEL_OPTIONS = ("model", "base_url", "context_tokens", "deadline", "adapter")
PIPELINE_OPTIONS = (
    *("user", "votes", "without", "enable", "max_turns", "prefill"),
    *("timeout", "max_rows", "linker"),
)

Db = Annotated[
    str, Argument(metavar="DB", help="A database file, a data file, a folder of them, or a URL.")
]
FileOptions = Annotated[
    list[str] | None,
    Option(metavar="NAME=VALUE", help="How to read data files (repeatable), such as dates=dmy."),
]

DatabaseFolder = Annotated[Path, Option(metavar="DIR", help="Holds NAME/NAME.sqlite.")]
Match = Annotated[Literal["spider", "bird", "lenient"], Option(help="How results are compared.")]

Json = Annotated[bool, Option("--json", help="Print one JSON object.")]
Csv = Annotated[bool, Option("--csv", help="Print the rows as CSV.")]
Raw = Annotated[bool, Option("--raw", help="With --csv: leave text that looks like a formula.")]
Trace = Annotated[bool, Option("--trace", help="Show each phase.")]

Timeout = Annotated[float, Option(metavar="S", help="Time limit of a query, in seconds.")]
MaxRows = Annotated[int, Option(metavar="N", help="Rows fetched at most.")]

Votes = Annotated[int, Option(metavar="N", help="Write N candidates; keep the commonest result.")]
Without = Annotated[
    list[str] | None,
    Option(metavar="STAGE", help=f"Switch a stage off (repeatable): {', '.join(STAGES)}."),
]
Enable = Annotated[
    list[str] | None,
    Option("--with", metavar="STAGE", help="Switch on a stage that is off by default."),
]
User = Annotated[
    str | None, Option(metavar="NAME", help="Whose conversations and hints these are.")
]
ConversationName = Annotated[
    str | None, Option(metavar="NAME", help="Keep the conversation, or go on with it.")
]
MaxTurns = Annotated[
    int | None, Option(metavar="N", help="Model replies a candidate may use. [default: 4 or 10]")
]
Prefill = Annotated[bool, Option("--prefill", help="Show the whole schema up front, if it fits.")]

ModelName = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="A model on a server, in place of the embedded one."),
]
BaseUrl = Annotated[str | None, Option(metavar="URL", help="That server's OpenAI-compatible API.")]
ContextTokens = Annotated[int | None, Option(metavar="N", help="That model's context window.")]
Deadline = Annotated[float, Option(metavar="S", help="Seconds to wait for that server's reply.")]
AdapterFolder = Annotated[
    Path | None, Option("--adapter", metavar="DIR", help="Another adapter for the embedded model.")
]
LinkerFile = Annotated[
    Path | None, Option(metavar="FILE", help="Weights made by `sqlparley train linker`.")
]


def given(context: Context, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of a command's options that go to the API under the same names."""
    return {name: value for name in names if (value := context.params.get(name)) is not None}


def file_options(typed: list[str] | None) -> dict[str, str]:
    pairs = [text.partition("=") for text in typed or ()]
    if malformed := [name for name, sign, _ in pairs if not sign]:
        raise UsageError(f"--file-option takes NAME=VALUE, not {malformed[0]!r}.")
    return {name: value for name, _, value in pairs}


def connect(context: Context, db: str | Path) -> "Database":
    """Opens the database with whichever of the shared options the command has."""
    return sqlparley.connect(
        db,
        file_options=file_options(context.params.get("file_option")),
        **given(context, MODEL_OPTIONS + PIPELINE_OPTIONS),
    )
