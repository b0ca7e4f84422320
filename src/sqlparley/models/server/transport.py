"""One HTTP request through the OpenAI SDK, which a deadline or Ctrl-C really ends."""

import asyncio
import logging
from collections.abc import Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import httpx2
import openai

from sqlparley.errors import ModelError, UsageError
from sqlparley.models.server.endpoint import Endpoint

CONNECT_SECONDS = 10
THREAD_NAME = "sqlparley-request"
# These log whole URLs and the server's headers, either of which can hold a secret.
REVEALING_LOGGERS = ("httpx2", "httpcore2.http11", "openai._base_client")


@dataclass(frozen=True, repr=False)
class Response:
    status: int
    text: str
    headers: Mapping[str, str]


def post(endpoint: Endpoint, body: Mapping[str, object], seconds: float) -> Response | None:
    """None if the connection broke part-way; TimeoutError if there is no whole reply in time."""
    for name in REVEALING_LOGGERS:
        logging.getLogger(name).addFilter(_is_from_another_thread)
    outcome = _run_for(seconds, _send(endpoint, body))
    if isinstance(outcome, Exception):
        # Raised out here, it has no library error as its context: those quote the server.
        raise outcome
    return outcome


def _is_from_another_thread(record: logging.LogRecord) -> bool:
    return not (record.threadName or "").startswith(THREAD_NAME)


Outcome = Response | ModelError | UsageError | None


def _run_for(seconds: float, work: Coroutine[Any, Any, Outcome]) -> Outcome:
    # The SDK's timeout restarts with every byte received, whereas cancelling a task closes its
    # socket at any stage. The loop gets a thread because the caller's may be running one already.
    with closing(asyncio.new_event_loop()) as loop, ThreadPoolExecutor(1, THREAD_NAME) as thread:
        task = loop.create_task(work)
        try:
            return thread.submit(loop.run_until_complete, task).result(seconds)
        finally:
            loop.call_soon_threadsafe(task.cancel)
            thread.submit(loop.run_until_complete, loop.shutdown_asyncgens())


async def _send(endpoint: Endpoint, body: Mapping[str, object]) -> Outcome:
    try:
        # A redirect would hand the schema to an address that the user never chose.
        http_client = openai.DefaultAsyncHttpxClient(
            follow_redirects=False,
            transport=httpx2.AsyncHTTPTransport() if endpoint.is_loopback else None,  # no proxy
        )
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):
        return UsageError(
            "The proxy or certificate settings cannot be used. "
            "Check HTTP_PROXY, HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE."
        )
    async with openai.AsyncOpenAI(
        base_url=endpoint.address,
        api_key="replaced by the header below",
        default_query=endpoint.query,
        max_retries=0,
        timeout=openai.Timeout(None, connect=CONNECT_SECONDS),
        http_client=http_client,
    ) as client:
        try:
            response = await client.post(
                "/chat/completions",
                body=body,
                cast_to=httpx2.Response,
                options={"headers": {"Authorization": endpoint.authorization or openai.omit}},
            )
        except openai.APIStatusError as error:
            response = error.response
        except openai.APIConnectionError as error:
            return _unreachable(endpoint, error.__cause__)
    return Response(response.status_code, response.text, response.headers)


def _unreachable(endpoint: Endpoint, cause: BaseException | None) -> ModelError | None:
    if not isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return None
    reason = endpoint.quote(str(cause)) or "no answer"
    return ModelError(
        f"Cannot connect to {endpoint.address} ({reason}). "
        "Check that the server is running and that the base URL is right."
    )
