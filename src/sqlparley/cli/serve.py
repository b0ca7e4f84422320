"""`sqlparley serve`, and the options of a server, which `sqlparley mcp` shares."""

from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sqlparley.access import LOOPBACK, QUEUE_PLACES, REQUESTS_A_MINUTE, Access, read_tokens
from sqlparley.cli import options as o
from sqlparley.errors import UsageError
from sqlparley.settings import DEFAULT_DEADLINE, DEFAULT_MAX_ROWS, DEFAULT_TIMEOUT

DEFAULT_PORT = 8400
SECONDS_TO_FINISH = 3

Host = Annotated[
    str, Option(metavar="H", help="Where to listen. Beyond loopback it needs --tokens.")
]
Port = Annotated[int, Option(metavar="N", help="The port; 0 takes a free one.")]
TokensFile = Annotated[
    Path | None,
    Option(
        metavar="FILE", envvar="SQLPARLEY_TOKENS_FILE", help="A line of NAME TOKEN for each user."
    ),
]
AllowHost = Annotated[
    list[str] | None, Option(metavar="NAME", help="A name that users reach it by (repeatable).")
]
Rate = Annotated[int, Option(metavar="N", help="Requests that a user may make in a minute.")]
Places = Annotated[int, Option(metavar="N", min=1, help="Questions under way before it says busy.")]


def checked_access(
    host: str, tokens: Path | None, names: list[str] | None, rate: int, user: str | None
) -> Access:
    if tokens and user:
        raise UsageError("With --tokens, each token names its user. Leave out --user.")
    return Access(host, read_tokens(tokens), names or (), rate)


def serve(
    context: Context,
    db: o.Db,
    host: Host = LOOPBACK,
    port: Port = DEFAULT_PORT,
    tokens: TokensFile = None,
    allow_host: AllowHost = None,
    rate: Rate = REQUESTS_A_MINUTE,
    queue: Places = QUEUE_PLACES,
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
    """Serve a web page for conversations, and its HTTP API."""
    access = checked_access(host, tokens, allow_host, rate, user)

    from sqlparley.cli.terminal import Terminal
    from sqlparley.web.app import create_app
    from sqlparley.web.process import Process

    terminal = Terminal()
    with access.listen(port) as listener, o.connect(context, db) as database:
        database.load_model()
        app = create_app(database, access, queue)
        terminal.note(f"Serving {database.name}. Ctrl-C stops it. Open:")
        terminal.line(access.url(listener))
        Process(app, database.close, SECONDS_TO_FINISH).run([listener])
