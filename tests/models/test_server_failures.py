"""Each failure is waited out, or ends in one plain message."""

import signal
import socket
import threading
import time
from email.utils import formatdate

import pytest
from fake_server import FakeServer, HangUp, Response, Stall, error

from sqlparley.errors import ModelError, UsageError
from sqlparley.models.protocol import Message, Request
from sqlparley.models.server import ServerModel

REQUEST = Request((Message("user", "How many orders?"),))
PATIENCE_SECONDS = 30


@pytest.fixture(autouse=True)
def no_ambient_settings(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def ask(url, waits=None, **options):
    waits = [] if waits is None else waits
    return ServerModel("m", url, sleep=waits.append, **options).generate(REQUEST)[0].text


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (error(429, "Rate limit reached"), "limiting the rate.*Rate limit reached.*Try again"),
        (error(503, "Loading model"), "is failing.*Loading model.*try again"),
        (Response("<html>Bad gateway</html>", 502), r"is failing \(HTTP 502\)"),
        (Response({"error": {"message": "Busy", "code": 429}}), "limiting the rate"),
        (HangUp(), "keeps dropping the connection"),
    ],
)
def test_passing_failures_are_retried_with_capped_back_off(failure, message):
    waits = []
    with FakeServer(failure, failure, "SELECT 1", failure) as server:
        assert ask(server.url) == "SELECT 1"
        with pytest.raises(ModelError, match=message):
            ask(server.url, waits)
    assert len(server.requests) == 3 + 6
    assert waits == pytest.approx([1, 2, 4, 8, 8], rel=0.25)


@pytest.mark.parametrize(
    ("headers", "wait"),
    [
        ({"Retry-After": "17"}, 17),
        ({"Retry-After": "0"}, 0),
        ({"Retry-After": "1", "retry-after-ms": "250"}, 0.25),
        ({"Retry-After": "Thu, 01 Jan 2015 00:00:00 GMT"}, 0),
        ({"Retry-After": "soon"}, pytest.approx(1, rel=0.25)),
        ({"Retry-After": "-5"}, pytest.approx(1, rel=0.25)),
    ],
)
def test_retry_after_is_obeyed(headers, wait):
    waits = []
    with FakeServer(error(429, "Slow down", headers), "SELECT 1") as server:
        assert ask(server.url, waits) == "SELECT 1"
    assert waits == [wait]


@pytest.mark.parametrize(
    ("retry_after", "deadline"),
    [("90", 120), ("50", 40), (formatdate(time.time() + 86_400, usegmt=True), 120)],
    ids=["over the cap", "past the deadline", "a date"],
)
def test_a_long_retry_after_is_reported_instead(retry_after, deadline):
    with (
        FakeServer(error(429, "Slow down", {"Retry-After": retry_after})) as server,
        pytest.raises(ModelError, match=r"Try again in \d+ s"),
    ):
        ask(server.url, deadline=deadline)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        (error(401, "No key"), "needs an API key.*OPENAI_API_KEY"),
        (error(403, "Country not supported"), "denied access.*Country not supported"),
        (error(429, "Over quota", code="insufficient_quota"), "quota is spent.*Add credit"),
        (error(429, "Over quota", type="insufficient_quota", code=None), "quota is spent"),
        (error(402, "Payment required"), "quota is spent"),
        (error(404, "No access", code="model_not_found"), "no model named 'm'.*--model"),
        (error(404, 'model "m" not found, try pulling it first', param=None), "no model.*pulling"),
        (Response({"message": "The model `m` does not exist."}, 404), "no model named"),
        (Response("404 page not found", 404), "no chat API at that path.*/v1"),
        (Response({"detail": "Not Found"}, 404), "no chat API at that path"),
        (Response("<html>Unsupported method</html>", 501), "no chat API at that path"),
        (error(400, "Bad\n\x1b[2Jtemplate"), r"refused the request.*Bad \[2Jtemplate"),
        (error(400, "x" * 100_000), r"x{300}"),
        (Response({"error": {"message": 7, "param": [], "code": {}}}, 400), r"\(HTTP 400\)"),
        (Response("", 307, {"Location": "/elsewhere"}), "redirects"),
        (Response("<html>Sign in</html>"), "not answer with a chat completion.*/v1"),
        (Response(""), "not answer with a chat completion"),
        (Response("[" * 100_000), "not answer with a chat completion"),
        (Response(None), "not answer with a chat completion"),
        (Response({"choices": []}), "not answer with a chat completion"),
        (Response({"choices": [None, {"text": "a"}]}), "not answer with a chat completion"),
        (Response({"error": "Unexpected endpoint"}), "chat completion.*Unexpected endpoint"),
    ],
)
def test_lasting_failures_stop_at_once(failure, message):
    with FakeServer(failure) as server, pytest.raises(ModelError, match=message) as raised:
        ask(server.url)
    assert len(server.requests) == 1
    assert type(raised.value) is ModelError
    assert server.url in str(raised.value)
    assert str(raised.value).isprintable()
    assert len(str(raised.value)) < 500


def test_a_refused_connection_stops_at_once():
    waits = []
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        with pytest.raises(ModelError, match=r"Cannot connect.*server is running"):
            ask(f"http://127.0.0.1:{not_listening.getsockname()[1]}/v1", waits)
    assert waits == []


@pytest.mark.parametrize(
    "stall",
    [
        Stall(),
        Stall(b"HTTP/1.1 200 OK\r\nX-Endless: ", b"x"),
        Stall(b"HTTP/1.1 200 OK\r\n\r\n", b" "),
        Stall(b"HTTP/1.1 500 Oops\r\n\r\n", b" "),
    ],
    ids=["silence", "endless headers", "endless body", "endless error"],
)
def test_a_reply_that_never_ends_is_hung_up_on_at_the_deadline(stall):
    with FakeServer("SELECT 1", stall, "SELECT 2") as server:
        ask(server.url)  # The SDK's first request loads modules, which could use up the deadline.
        with pytest.raises(ModelError, match="did not finish its reply within 1 s"):
            ask(server.url, deadline=1)
        assert server.client_left.wait(PATIENCE_SECONDS)
        assert ask(server.url) == "SELECT 2"


def test_ctrl_c_hangs_up_and_leaves_the_model_usable():
    def press_ctrl_c():
        if server.stalling.wait(PATIENCE_SECONDS):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    # A test run started in the background inherits an ignored SIGINT.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with FakeServer(Stall(), "SELECT 1") as server:
            model = ServerModel("m", server.url)
            threading.Thread(target=press_ctrl_c).start()
            with pytest.raises(KeyboardInterrupt):
                model.generate(REQUEST)
            assert server.client_left.wait(PATIENCE_SECONDS)
            assert model.generate(REQUEST)[0].text == "SELECT 1"
    finally:
        signal.signal(signal.SIGINT, previous)


def test_the_environment_gives_address_and_key_unless_arguments_do(monkeypatch):
    with FakeServer("ambient") as ambient, FakeServer("given") as given:
        monkeypatch.setenv("OPENAI_BASE_URL", ambient.url + "/")
        assert ask(None) == "ambient"
        monkeypatch.setenv("OPENAI_API_KEY", "ambient-key\n")
        assert ask(None) == "ambient"
        assert ask(given.url + "/chat/completions", api_key="given-key") == "given"
    requests = ambient.requests + given.requests
    assert {request.path for request in requests} == {"/v1/chat/completions"}
    assert [request.headers["Authorization"] for request in requests] == [
        None,
        "Bearer ambient-key",
        "Bearer given-key",
    ]


def test_a_local_server_is_reached_without_the_proxy(monkeypatch):
    with FakeServer("proxy") as proxy, FakeServer("direct") as server:
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        assert ask(server.url) == "direct"


@pytest.mark.parametrize("url", [None, "", "https://API.openai.com:443/v1/"])
def test_openai_without_a_key_is_refused_before_any_request(url):
    with pytest.raises(UsageError, match=r"OPENAI_API_KEY.*--base-url"):
        ServerModel("m", url)


@pytest.mark.parametrize(
    "url",
    [
        "localhost:8000/v1",
        "ftp://localhost/v1",
        "http://",
        "http://localhost:port/v1",
        "http://localhost:99999/v1",
        "http://[::1/v1",
        "http://999.0.0.1/v1",
        "http://a..b/v1",
        "http://local host/v1",
        "http://localhost/v1\udce9",
    ],
    ids=ascii,
)
def test_a_malformed_base_url_is_refused(url):
    with pytest.raises(UsageError, match="should look like http://"):
        ServerModel("m", url)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"name": " "}, "name is empty"),
        ({"name": "m", "context_tokens": 0}, "context window"),
        ({"name": "m", "deadline": 0}, "deadline"),
        ({"name": "m", "deadline": float("nan")}, "deadline"),
    ],
)
def test_unusable_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        ServerModel(**settings)
