"""Where the server is, kept apart from the secrets that open it."""

import base64
import json
import os
import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit

import httpx2

from sqlparley.errors import UsageError
from sqlparley.text import one_line

OPENAI_URL = "https://api.openai.com/v1"
LONGEST_QUOTE = 300
# Anything shorter may be a placeholder such as "none", which also occurs in ordinary text.
UNMISTAKABLE_SECRET_LENGTH = 12


@dataclass(frozen=True)
class Endpoint:
    address: str
    """The base URL without its user, password and query: safe to show."""
    authorization: str | None = field(repr=False)
    query: dict[str, str] = field(repr=False)
    secrets: tuple[str, ...] = field(repr=False)
    """Every spelling in which a server might echo one, longest first."""

    @classmethod
    def resolve(cls, base_url: str | None, api_key: str | None) -> Self:
        text = (base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI_URL).strip()
        key = (api_key or os.environ.get("OPENAI_API_KEY", "")).strip()
        if not _is_plain_url(text):
            # Not quoted: in a broken URL there is no telling which part is the password.
            raise UsageError(
                "The base URL is not valid. It should look like http://localhost:8000/v1, "
                "with any @ / ? # or space in a password percent-encoded."
            )
        if not (key.isascii() and key.isprintable()):
            raise UsageError(
                "The API key holds a line break or another character that cannot be sent. "
                "Copy it into OPENAI_API_KEY again."
            )
        url = urlsplit(text)
        if not key and url.hostname == urlsplit(OPENAI_URL).hostname:
            raise UsageError(
                "OpenAI needs an API key: set OPENAI_API_KEY. "
                "To use another server, give its address with --base-url or OPENAI_BASE_URL."
            )
        login, _, host = url.netloc.rpartition("@")
        user, _, password = login.partition(":")
        basic = base64.b64encode(unquote(f"{user}:{password}").encode()).decode() if login else ""
        query = parse_qsl(url.query, keep_blank_values=True)
        path = url.path.rstrip("/").removesuffix("/chat/completions")
        # A lone user name, or a query part without a value, is itself the token.
        secrets = [key, basic, unquote(password or user), *(value or name for name, value in query)]
        return cls(
            address=f"{url.scheme}://{host}{path}",
            authorization=f"Basic {basic}" if login else f"Bearer {key}" if key else None,
            query=dict(query),
            secrets=_spellings(secrets),
        )

    @property
    def is_loopback(self) -> bool:
        return urlsplit(self.address).hostname in ("localhost", "127.0.0.1", "::1")

    def redact(self, text: str) -> str:
        """Hides only unmistakable secrets, so that it cannot change what a query means."""
        for secret in self.secrets:
            if len(secret) >= UNMISTAKABLE_SECRET_LENGTH:
                text = text.replace(secret, "***")
        return text

    def quote(self, text: str) -> str:
        """Someone else's words as one short, printable line without any secret."""
        text = self.redact(text)
        for secret in self.secrets:
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", text)
        line = one_line("".join(each if each.isprintable() else " " for each in text))
        return line if len(line) <= LONGEST_QUOTE else line[:LONGEST_QUOTE] + "..."


def _is_plain_url(text: str) -> bool:
    """False too where an unescaped password would be read as a host, a path or a fragment."""
    try:
        url = urlsplit(text)
        host = httpx2.URL(text).host
        host.encode("idna")
        has_usable_port = url.port != 0
    except (ValueError, httpx2.InvalidURL):
        return False
    return (
        url.scheme in ("http", "https")
        and bool(host)
        and has_usable_port
        and not re.search(r"[\s#]", text)
        and not re.search("[@&=]", url.path + host)
        and "@" not in url.query
    )


def _spellings(secrets: list[str]) -> tuple[str, ...]:
    spellings = {
        spelling
        for secret in secrets
        if secret
        for spelling in (secret, quote(secret), quote_plus(secret), json.dumps(secret)[1:-1])
    }
    return tuple(sorted(spellings, key=len, reverse=True))
