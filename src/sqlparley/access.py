"""Who may reach a server of ours, and how much they may ask of it. Plain ASGI, for any app."""

import json
import math
import re
import socket
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, MutableMapping
from contextlib import suppress
from hashlib import sha256
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from sqlparley.errors import SqlparleyError, UsageError
from sqlparley.settings import MAX_NAME_LENGTH
from sqlparley.text import counted

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

LOOPBACK = "127.0.0.1"
MAX_REQUEST_BYTES = 256 * 1024
BODY_SECONDS = 30.0
REQUESTS_A_MINUTE = 600
QUEUE_PLACES = 32
TOKEN = re.compile(r"[A-Za-z0-9._~+/=-]{20,}")
AUTHORITY = re.compile(r"(?:\[(?P<ipv6>[0-9a-f:.]+)\]|(?P<name>[a-z0-9._-]+))(?::[0-9]{1,5})?")
USER_KEY = "sqlparley.user"


class Refusal(SqlparleyError):
    """A request that is turned away, with its HTTP status."""

    def __init__(self, status: int, message: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(message)
        self.status, self.headers = status, dict(headers or {})


def read_tokens(path: Path | None) -> dict[str, str]:
    """Token -> user, from lines of `NAME TOKEN`. Errors name a line, and never quote it."""
    if path is None:
        return {}
    try:
        lines = path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError as error:
        # The "path" may be a token, given by mistake.
        raise UsageError(f"The file of tokens cannot be read: {error.strerror}.") from None
    tokens: dict[str, str] = {}
    for number, line in enumerate(lines, 1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        *words, token = line.split()
        user, where = " ".join(words), f"Line {number} of {path}"
        if not 0 < len(user) <= MAX_NAME_LENGTH or not TOKEN.fullmatch(token):
            raise UsageError(
                f"{where} must be a user's name, a space and a token of 20 or more letters, "
                "digits or ._~+/=-"
            )
        if token in tokens:
            raise UsageError(f"{where} repeats an earlier token.")
        tokens[token] = user
    if not tokens:
        raise UsageError(f"{path} holds no tokens.")
    return tokens


def user_of(scope: Mapping[str, Any]) -> str | None:
    """Whose token came with a request that passed the `Gate`; None on a server without tokens."""
    user: str | None = scope[USER_KEY]
    return user


class Access:
    """Where a server listens, the names that it answers to, and its users."""

    def __init__(
        self,
        host: str = LOOPBACK,
        tokens: Mapping[str, str] | None = None,
        names: Iterable[str] = (),
        requests_a_minute: int = REQUESTS_A_MINUTE,
    ) -> None:
        self.host, self.requests_a_minute = host.strip("[]").lower(), requests_a_minute
        self._names = {_host_name(name.lower()) for name in names}
        # Looking up a digest takes a time that says nothing about the token.
        self._users = {_digest(token): user for token, user in (tokens or {}).items()}
        if "" in self._names:
            raise UsageError("--allow-host takes a host's name, such as data.example.org.")
        if requests_a_minute < 1:
            raise UsageError("The rate must be at least 1 request a minute.")
        if not self._users and (self._names or not _is_loopback(self.host)):
            raise UsageError(
                "A server that other machines can reach needs tokens. Give --tokens FILE, "
                "with a line of `NAME TOKEN` for each user."
            )

    def listen(self, port: int) -> socket.socket:
        """A listening socket, for `uvicorn.Server.run(sockets=...)`. Port 0 takes a free one."""
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        try:
            listener = socket.create_server((self.host, port), family=family)
        except (OSError, OverflowError) as error:
            raise UsageError(f"Cannot listen on {self.host}, port {port}: {error}") from None
        # Without this, the body of each reply waits 40 ms for its headers to be acknowledged.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return listener

    def url(self, listener: socket.socket) -> str:
        host = "localhost" if self.host in ("", "0.0.0.0", "::") else self.host
        return f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"

    def check_site(self, scope: Message) -> None:
        """Another site's page may neither call us, nor pose as us by rebinding its name."""
        hosts = [host.lower() for host in _header(scope, b"host")]
        name = _host_name(hosts[0]) if len(hosts) == 1 else ""
        own = {self.host, *self._names, *(scope.get("server") or ())[:1]}
        if not name or not (_is_loopback(name) or name in own):
            raise Refusal(403, "This server does not answer to that Host; see --allow-host.")
        for origin in _header(scope, b"origin"):
            scheme, _, authority = origin.lower().partition("://")
            # A proxy in front may have put its own Host in place of the browser's.
            if scheme not in ("http", "https") or authority not in (hosts[0], *self._names):
                raise Refusal(403, "Requests from the pages of other sites are refused.")

    def identify(self, scope: Message) -> str | None:
        if not self._users:
            return None
        scheme, _, token = ",".join(_header(scope, b"authorization")).partition(" ")
        user = self._users.get(_digest(token.strip())) if scheme.lower() == "bearer" else None
        if user is None:
            message = "This server needs a valid token, sent as `Authorization: Bearer TOKEN`."
            raise Refusal(401, message, {"www-authenticate": "Bearer"})
        return user


class Allowance:
    """A bucket for each user, which holds a minute's requests and refills evenly."""

    def __init__(self, a_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._a_minute, self._clock = a_minute, clock
        self._buckets: dict[str | None, tuple[float, float]] = {}

    def spend(self, user: str | None) -> None:
        now, a_second = self._clock(), self._a_minute / 60
        left, then = self._buckets.get(user, (self._a_minute, now))
        left = min(self._a_minute, left + (now - then) * a_second)
        if left < 1:
            wait = math.ceil((1 - left) / a_second)
            limit = counted(self._a_minute, "request")
            message = f"The limit is {limit} a minute. Try again in {wait} s."
            raise Refusal(429, message, {"retry-after": str(wait)})
        self._buckets[user] = (left - 1, now)


class Gate:
    """ASGI middleware. Paths that `is_public` accepts hold no data, and so need no token."""

    def __init__(
        self, app: App, access: Access, is_public: Callable[[str], bool] = lambda _: False
    ) -> None:
        self._app, self._access, self._is_public = app, access, is_public
        self._allowance = Allowance(access.requests_a_minute)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        if scope["type"] != "http":
            return await send({"type": "websocket.close"})
        try:
            self._access.check_site(scope)
            if not self._is_public(scope["path"]):
                scope[USER_KEY] = self._access.identify(scope)
                self._allowance.spend(scope[USER_KEY])
            unread = [await _whole_body(scope, receive)]
        except Refusal as refusal:
            return await _refuse(refusal, send)

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        if unread[0]["type"] == "http.request":
            await self._app(scope, replay, send)
        return None


async def _whole_body(scope: Message, receive: Receive) -> Message:
    """The body as one message, or the news that the client has gone."""
    import asyncio  # late, since every command loads this module

    too_large = Refusal(413, f"The request is larger than {MAX_REQUEST_BYTES // 1024} KiB.")
    if any(int(size) > MAX_REQUEST_BYTES for size in _header(scope, b"content-length")):
        raise too_large
    body = bytearray()
    with suppress(TimeoutError):
        async with asyncio.timeout(BODY_SECONDS):
            while (message := await receive())["type"] == "http.request":
                body += message.get("body", b"")
                if len(body) > MAX_REQUEST_BYTES:
                    raise too_large
                if not message.get("more_body"):
                    return {"type": "http.request", "body": bytes(body)}
            return message
    raise Refusal(
        408, f"The request took over {BODY_SECONDS:g} s to send.", {"connection": "close"}
    )


async def _refuse(refusal: Refusal, send: Send) -> None:
    body = json.dumps({"error": str(refusal)}).encode()
    headers = {"content-type": "application/json", "content-length": str(len(body))}
    pairs = [(name.encode(), text.encode()) for name, text in (headers | refusal.headers).items()]
    await send({"type": "http.response.start", "status": refusal.status, "headers": pairs})
    await send({"type": "http.response.body", "body": body})


def _header(scope: Message, wanted: bytes) -> list[str]:
    return [value.decode("latin-1") for name, value in scope["headers"] if name == wanted]


def _host_name(authority: str) -> str:
    """Empty unless the text is a host and perhaps a port, and nothing else."""
    found = AUTHORITY.fullmatch(authority)
    return found["ipv6"] or found["name"] if found else ""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _digest(token: str) -> bytes:
    return sha256(token.encode()).digest()
