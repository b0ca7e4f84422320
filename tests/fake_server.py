"""A stand-in for an OpenAI-compatible server, on a loopback port of its own.

with FakeServer("SELECT 1", error(429, "Slow down"), "SELECT 2") as server:
    ...  # point the client at server.url
    assert server.bodies[0]["model"] == "some-model"
"""

import json
import threading
from collections import deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


@dataclass(frozen=True)
class Response:
    body: Any
    """A string is sent as it is, anything else as JSON."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Stall:
    """Sends `start`, then `drip` over and over, until the client hangs up."""

    start: bytes = b""
    drip: bytes = b""


class HangUp:
    """Closes the connection without a word."""


Outcome = str | Response | Stall | HangUp
Step = Outcome | Callable[[Json], Outcome]


@dataclass(frozen=True)
class Received:
    path: str
    headers: Message
    body: Json


def choice(
    content: Any,
    finish_reason: str = "stop",
    logprobs: Iterable[float] | None = None,
    **message_fields: Any,
) -> Json:
    return {
        "message": {"role": "assistant", "content": content, **message_fields},
        "finish_reason": finish_reason,
        "logprobs": logprobs and {"content": [{"logprob": value} for value in logprobs]},
    }


def completion(*choices: str | Json, **usage: Any) -> Response:
    listed = [choice(each) if isinstance(each, str) else each for each in choices]
    return Response({"object": "chat.completion", "choices": listed, "usage": usage})


def error(
    status: int, message: str, headers: Mapping[str, str] | None = None, **fields: Any
) -> Response:
    return Response({"error": {"message": message, **fields}}, status, headers or {})


class FakeServer:
    """Answers each request with the next step, and repeats the last step when they run out.

    A string is one chat reply, whatever `n` says, so a request for three replies uses up three
    strings. A function is given the request's body and picks the answer.
    """

    def __init__(self, *steps: Step) -> None:
        self.requests: list[Received] = []
        self.stalling = threading.Event()
        self.client_left = threading.Event()
        self._steps = deque(steps)
        self._closing = threading.Event()
        fake = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                fake._answer(self)

            def log_message(self, format: str, *args: Any) -> None:
                """Keeps stderr for the program under test."""

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"

    @property
    def bodies(self) -> list[Json]:
        return [request.body for request in self.requests]

    def script(self, *steps: Step) -> None:
        """Replaces the steps that are left."""
        self._steps = deque(steps)

    def __enter__(self) -> Self:
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, handler: BaseHTTPRequestHandler) -> None:
        body = json.loads(handler.rfile.read(int(handler.headers["Content-Length"])))
        self.requests.append(Received(handler.path, handler.headers, body))
        step = self._steps.popleft() if len(self._steps) > 1 else self._steps[0]
        match step(body) if callable(step) else step:
            case str(text):
                _send(handler, completion(text))
            case Response() as response:
                _send(handler, response)
            case Stall() as stall:
                self._stall(handler, stall)

    def _stall(self, handler: BaseHTTPRequestHandler, stall: Stall) -> None:
        connection = handler.connection
        connection.sendall(stall.start)
        connection.settimeout(0.01)
        self.stalling.set()
        while not self._closing.is_set():
            try:
                connection.sendall(stall.drip)
                if not connection.recv(1):
                    break
            except TimeoutError:
                continue
            except ConnectionError:
                break
        self.client_left.set()


def _send(handler: BaseHTTPRequestHandler, response: Response) -> None:
    is_text = isinstance(response.body, str)
    content = (response.body if is_text else json.dumps(response.body)).encode()
    headers = {
        "Content-Type": "text/plain" if is_text else "application/json",
        "Content-Length": str(len(content)),
        **response.headers,
    }
    handler.send_response(response.status)
    for name, value in headers.items():
        handler.send_header(name, value)
    handler.end_headers()
    handler.wfile.write(content)
