"""`sqlparley mcp`."""

import signal
from typing import Annotated

from typer import Context, Option

from sqlparley.access import LOOPBACK, REQUESTS_A_MINUTE
from sqlparley.cli import options as o
from sqlparley.cli import serve as s
from sqlparley.errors import UsageError
from sqlparley.settings import DEFAULT_DEADLINE, DEFAULT_MAX_ROWS, DEFAULT_TIMEOUT

DEFAULT_PORT = 8401
HTTP_OPTIONS = ("host", "port", "tokens", "allow_host")

Http = Annotated[bool, Option("--http", help="Serve streamable HTTP in place of stdio.")]
NoAsk = Annotated[bool, Option("--no-ask", help="Withhold the ask tool, so no generator loads.")]
NoTeach = Annotated[bool, Option("--no-teach", help="Withhold the teach tool, and learn nothing.")]


def mcp(
    context: Context,
    db: o.Db,
    http: Http = False,
    host: s.Host = LOOPBACK,
    port: s.Port = DEFAULT_PORT,
    tokens: s.TokensFile = None,
    allow_host: s.AllowHost = None,
    rate: s.Rate = REQUESTS_A_MINUTE,
    no_ask: NoAsk = False,
    no_teach: NoTeach = False,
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
    """Serve the database to an assistant, over the Model Context Protocol."""
    if not http:
        for name in HTTP_OPTIONS:
            if (source := context.get_parameter_source(name)) and source.name == "COMMANDLINE":
                raise UsageError(f"--{name.replace('_', '-')} needs --http.")
        tokens = None  # the environment's are meant for other servers
    access = s.checked_access(host, tokens, allow_host, rate, user)
    if no_teach:  # `ask` would still learn from the queries that it repairs
        context.params["without"] = [*(without or ()), "learning"]

    from sqlparley.mcp.server import PATH, Server

    if not http:
        # The SDK's reader of stdin cannot be interrupted, so Ctrl-C would wait for another line.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        with o.connect(context, db) as database:
            return Server(database, ask=not no_ask, teach=not no_teach, calls_a_minute=rate).run()

    import uvicorn

    from sqlparley.cli.terminal import Terminal

    with access.listen(port) as listener, o.connect(context, db) as database:
        config = uvicorn.Config(
            Server(database, ask=not no_ask, teach=not no_teach).http_app(access),
            log_level="warning",
            access_log=False,
            timeout_graceful_shutdown=s.SECONDS_TO_FINISH,
        )
        terminal = Terminal()
        terminal.note(f"Serving {database.name} over MCP. Ctrl-C stops it. Connect to:")
        terminal.line(access.url(listener) + PATH)
        return uvicorn.Server(config).run([listener])
