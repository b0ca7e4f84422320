"""Keys and passwords reach the server and nothing else."""

import base64
import logging
import traceback

import pytest
from fake_server import FakeServer, HangUp, Response, Stall, error

from sqlparley.errors import ModelError, UsageError
from sqlparley.models.protocol import Message, Request
from sqlparley.models.server import ServerModel

MARKER = "hunter2marker"
REQUEST = Request((Message("user", "How many orders?"),))


@pytest.fixture(autouse=True)
def log_everything(caplog, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "openai")


def with_login(url, login):
    return url.replace("//", f"//{login}@")


def everything_shown(raised, caplog):
    """Includes the errors that a traceback would hide but a debugger would not."""
    shown = [caplog.text]
    while raised:
        shown += [repr(raised), *traceback.format_exception(raised)]
        raised = raised.__cause__ or raised.__context__
    return "\n".join(shown)


CREDENTIALS = {
    "key": lambda url: (url, f"sk-{MARKER}"),
    "password": lambda url: (with_login(url, f"ann:{MARKER}%2F%20x"), None),
    "token as user": lambda url: (with_login(url, MARKER), None),
    "query": lambda url: (f"{url}?password={MARKER}%2f%20x", None),
}
ECHOES = {
    "bad key": lambda echo: error(401, f"Incorrect key {MARKER}****"),
    "bad request": lambda echo: error(400, echo),
    "plain text": lambda echo: Response(echo, 404),
    "overflow": lambda echo: error(400, f"prompt is too long {echo}"),
    "headers": lambda echo: Response("", 302, {"Location": f"/?{echo}", "x-request-id": echo}),
    "not a completion": lambda echo: Response({"error": echo}),
    "not HTTP": lambda echo: Stall(f"{echo}\r\n\r\n".encode()),
    "hang-up": lambda echo: HangUp(),
}


@pytest.mark.parametrize("respond", ECHOES.values(), ids=ECHOES)
@pytest.mark.parametrize("credentials", CREDENTIALS.values(), ids=CREDENTIALS)
def test_an_echoed_secret_is_shown_nowhere(credentials, respond, caplog):
    def echo(_):
        request = server.requests[-1]
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        login = base64.b64decode(token).decode() if scheme == "Basic" else ""
        return respond(f"{request.path} {token} {login}")

    with FakeServer(echo) as server:
        model = ServerModel("m", *credentials(server.url), sleep=lambda _: None)
        with pytest.raises(ModelError) as raised:
            model.generate(REQUEST)
    shown = f"{everything_shown(raised.value, caplog)} {model!r} {vars(model)} {model.traits}"
    assert MARKER not in shown
    assert server.requests[0].headers.get("Authorization", MARKER).split()[-1] not in shown


def test_credentials_in_the_url_reach_the_server(caplog):
    with FakeServer("SELECT 1") as server:
        url = with_login(server.url, "ann:p%40ss%2F") + f"?password={MARKER}&api-version=1"
        model = ServerModel("m", url, "unused-key")
        assert model.generate(REQUEST)[0].text == "SELECT 1"
    [request] = server.requests
    assert request.path == f"/v1/chat/completions?password={MARKER}&api-version=1"
    assert request.headers["Authorization"] == f"Basic {base64.b64encode(b'ann:p@ss/').decode()}"
    assert model.traits.name == f"m at {server.url}"
    assert MARKER not in caplog.text


@pytest.mark.parametrize(
    ("key", "text"), [(MARKER, "SELECT 'none', '***'"), ("none", f"SELECT 'none', '{MARKER}'")]
)
def test_a_reply_loses_a_real_key_but_not_a_placeholder(key, text):
    with FakeServer(f"SELECT 'none', '{MARKER}'") as server:
        assert ServerModel("m", server.url, key).generate(REQUEST)[0].text == text


def test_a_short_password_is_hidden_without_garbling_the_message():
    with FakeServer(error(400, "Bad request from ann:quest")) as server:
        model = ServerModel("m", with_login(server.url, "ann:quest"))
        with pytest.raises(ModelError, match=r"Bad request from ann:\*\*\*"):
            model.generate(REQUEST)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (f"ann:{MARKER}@localhost/v1", None),
        (f"http://ann:{MARKER}/v1", None),
        (f"http://ann:{MARKER}/x@localhost/v1", None),
        (f"http://ann:12/{MARKER}@localhost/v1", None),
        (f"http://ann:12?{MARKER}@localhost/v1", None),
        (f"http://ann:12#{MARKER}@localhost/v1", None),
        (f"http://ann:[{MARKER}]@localhost:x/v1", None),
        (f"http://localhost/v1&password={MARKER}", None),
        (f"sk-{MARKER}", None),
        ("http://localhost/v1", f"{MARKER}\nx"),
        ("http://localhost/v1", f"“{MARKER}”"),
    ],
)
def test_a_malformed_url_or_key_is_not_quoted(url, key, caplog):
    with pytest.raises(UsageError) as raised:
        ServerModel("m", url, key)
    assert MARKER not in everything_shown(raised.value, caplog)


def test_the_applications_own_http_logs_are_left_alone(caplog):
    with FakeServer("SELECT 1") as server:
        ServerModel("m", server.url).generate(REQUEST)
    logging.getLogger("httpx2").info("another request")
    assert "another request" in caplog.text
