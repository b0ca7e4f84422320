"""The official client, made synchronous, and our server on each transport."""

import json
import os
import sys
import threading
from contextlib import ExitStack, asynccontextmanager

import httpx2
import pytest
import uvicorn
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from replies import PLAIN

import sqlparley
from sqlparley.access import Access
from sqlparley.mcp.server import PATH, Server


class Assistant:
    def __init__(self, portal, client):
        self.portal, self.client = portal, client
        self.heard = []

    def tools(self):
        return {tool.name: tool for tool in self.portal.call(self.client.list_tools).tools}

    def result(self, tool, /, **arguments):
        result = self.portal.call(self.client.call_tool, tool, arguments)
        self.heard.append(result.model_dump_json())
        return result

    def call(self, tool, /, **arguments):
        """The structured result, which the text has to repeat in strict JSON."""
        result = self.result(tool, **arguments)
        assert not result.is_error, result.content
        text = json.loads(result.content[0].text, parse_constant=pytest.fail)
        assert text == result.structured_content
        return text

    def error(self, tool, /, **arguments):
        result = self.result(tool, **arguments)
        assert result.is_error, result.structured_content
        return result.content[0].text


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def attach(stack):
    portal = stack.enter_context(start_blocking_portal())

    def attach(server, **options):
        client = Client(server, read_timeout_seconds=300, **options)
        return Assistant(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

    return attach


@pytest.fixture
def open_database(stack):
    """Unless a model is given, the test fails when one is asked."""

    def open_database(location, **options):
        model = sqlparley.ScriptedModel(lambda _: pytest.fail("A model was asked."))
        options = {"model": model, "without": PLAIN, **options}
        return stack.enter_context(sqlparley.connect(location, **options))

    return open_database


@pytest.fixture
def assist(attach, open_database):
    """An assistant on a database, with no transport between them."""
    return lambda location, **options: attach(Server(open_database(location, **options)))


@pytest.fixture
def serve(stack):
    """Serves an open database over HTTP, and gives the address."""

    def serve(database, **options):
        access = Access(**options)
        listener = stack.enter_context(access.listen(0))
        app = Server(database).http_app(access)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        url = access.url(listener) + PATH
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        return url

    return serve


@pytest.fixture
def over_http(attach):
    @asynccontextmanager
    async def transport(url, token):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            streamable_http_client(url, http_client=http) as streams,
        ):
            yield streams

    return lambda url, token=None, **options: attach(transport(url, token), **options)


@pytest.fixture
def command():
    def command(*arguments, without=PLAIN):
        stages = [f"--without={stage}" for stage in without]
        return [sys.executable, "-m", "sqlparley", "mcp", *map(str, arguments), *stages]

    return command


@pytest.fixture
def over_stdio(attach, stack, tmp_path):
    """What the process writes to stderr is in the file `log`."""

    def over_stdio(command, **environment):
        log = stack.enter_context((tmp_path / "log").open("a"))
        process = StdioServerParameters(
            command=command[0], args=command[1:], env={**os.environ, **environment}
        )
        return attach(stdio_client(process, log))

    return over_stdio
