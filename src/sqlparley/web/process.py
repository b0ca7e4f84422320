"""Serving as a process of its own, which ends promptly when it is told to."""

import asyncio
import os
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from sqlparley.access import App

INTERRUPTED = 130


class Process(uvicorn.Server):
    """When signalled, it gives requests `grace` seconds, calls `close` and exits."""

    def __init__(self, app: App, close: Callable[[], None], grace: float) -> None:
        # An address can hold a conversation's name, so requests are not logged.
        super().__init__(uvicorn.Config(app, log_level="warning", access_log=False))
        self._close, self._grace = close, grace

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(super().shutdown(sockets), self._grace)
        self._close()
        os._exit(INTERRUPTED)  # a normal exit would wait for any thread that runs a slow query
