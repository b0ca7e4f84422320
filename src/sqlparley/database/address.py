"""A database URL, taken apart. It may hold a password, so no message here repeats any of it."""

import re
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import quote, quote_plus, unquote

from sqlalchemy import URL, exc, make_url

from sqlparley.errors import DatabaseError
from sqlparley.text import clip, one_line

FORM = "Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE, or give the path of a file."
ENCODING = (
    "In a user name or password, write @ as %40, / as %2F, ? as %3F, # as %23, & as %26 and % as "
    "%25, or give the password apart from the URL."
)
# After any of these marks, an @ may as well belong to a password as stand before the host.
AMBIGUOUS = re.compile(r"[^@/?#]*[@/?#].*@", re.DOTALL)
SECRET_OPTION = re.compile("pass|pwd|secret|token|key|credential|odbc_connect", re.IGNORECASE)
NOT_TEXT = re.compile("[\0\ud800-\udfff]")
ODBC_PASSWORD = re.compile(r"(?:pwd|password)\s*=\s*(\{.*?\}(?=;|$)|[^;]*)", re.IGNORECASE)
# Drivers end a sentence with a new line alone.
UNMARKED_END = re.compile(r"""(?<=[\w"')])(?=\n[ \t]*[A-Z])""")
LOOPBACK = ("", "127.0.0.1", "::1")
FILE_BACKENDS = ("sqlite", "duckdb")


@dataclass(frozen=True)
class Address:
    url: URL = field(repr=False)
    schemas: tuple[str, ...] = ()
    """From our own option `?schemas=a,b`. Empty for all that can be read."""

    @property
    def backend(self) -> str:
        return self.url.get_backend_name()

    def explain(self, error: Exception) -> str:
        """A driver's message on one short line, without the URL's secrets."""
        cause = getattr(error, "orig", None) or error  # SQLAlchemy's wrapper adds the SQL
        message = getattr(cause, "message", None) or str(cause.args[-1] if cause.args else cause)
        options = self.url.normalized_query
        secrets = [v for name in options if SECRET_OPTION.search(name) for v in options[name]]
        secrets += [found.strip("{}") for text in secrets for found in ODBC_PASSWORD.findall(text)]
        for secret in sorted(filter(None, [self.url.password, *secrets]), key=len, reverse=True):
            for form in (secret, quote(secret, safe=""), quote_plus(secret)):
                message = message.replace(form, "***")
        return clip(one_line(UNMARKED_END.sub(".", message)), 300)

    def options_digest(self) -> str:
        """For dialects that name the database in an option, such as `catalog` or `odbc_connect`."""
        options = [
            (name, ODBC_PASSWORD.sub("", ",".join(values)))
            for name, values in sorted(self.url.normalized_query.items())
            if name == "odbc_connect" or not SECRET_OPTION.search(name)
        ]
        return f"#{sha256(repr(options).encode()).hexdigest()[:12]}" if options else ""


def parse_address(text: str, password: str | None = None) -> Address:
    scheme, _, rest = text.strip().partition("://")
    if AMBIGUOUS.match(rest) and scheme.partition("+")[0] not in FILE_BACKENDS:
        raise DatabaseError(f"It is unclear where the host begins in the database URL. {ENCODING}")
    try:
        url = make_url(text.strip())
        if not (url.host or "").startswith("/"):
            (url.host or "").encode("idna")  # as a driver will, with an error of its own
    except (exc.ArgumentError, ValueError):
        raise DatabaseError(f"The database URL is malformed. {FORM}") from None
    if not 0 <= (url.port or 0) < 2**16:
        raise DatabaseError(f"The port in the database URL is out of range. {FORM}")
    if password:
        url = url.set(password=password).difference_update_query(["password"])
    if NOT_TEXT.search(unquote(text) + (password or "")):
        raise DatabaseError("The URL or password holds a NUL or bytes that are not valid text.")
    listed = ",".join(url.normalized_query.get("schemas", ()))
    schemas = tuple(filter(None, map(str.strip, listed.split(","))))
    return Address(url.difference_update_query(["schemas"]), schemas)


def server_identity(backend: str, host: str | None, port: object, database: str | None) -> str:
    host = (host or "").lower()
    if host in LOOPBACK or host.startswith("/"):
        host = "localhost"
    return f"{backend}://{host}{f':{port}' if port else ''}/{database or ''}"


def unknown_option() -> DatabaseError:
    """The option is not named, since it may be the tail of a password that holds an &."""
    return DatabaseError(f"The driver does not accept an option of the database URL. {ENCODING}")
