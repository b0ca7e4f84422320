"""The server answers only its owner, and only so much."""

import asyncio
import logging
import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlparley import UsageError
from sqlparley.access import MAX_REQUEST_BYTES, Access, Allowance, Gate, Refusal, read_tokens

TOKEN = "marker-0123456789abcdef"


def passes(access, host, origin=None, arrived_at="127.0.0.1"):
    given = [(b"host", host), (b"origin", origin)]
    headers = [(name, value.encode()) for name, value in given if value is not None]
    try:
        access.check_site({"headers": headers, "server": (arrived_at, 80)})
    except Refusal as refusal:
        assert refusal.status == 403
        return False
    return True


@pytest.mark.parametrize("host", ["localhost", "LocalHost:8400", "127.0.0.1:8400", "[::1]:8400"])
def test_loopback_names_work_from_their_own_page_or_no_page(host):
    assert passes(Access(), host)
    assert passes(Access(), host, f"http://{host}")


@pytest.mark.parametrize(
    "host",
    [None, "", "other.test", "localhost.other.test", "127.0.0.1.other.test", "localhost@other.test", "other.test@localhost", "localhost:x", "0.0.0.0", "localhost\n"],
)  # fmt: skip
def test_a_foreign_host_is_refused_whatever_the_origin(host):
    assert not passes(Access(), host)
    assert not passes(Access(), host, f"http://{host}")


@pytest.mark.parametrize(
    "origin",
    ["", "null", "http://other.test", "http://localhost:3000", "http://localhost", "file://localhost:8400", "http://localhost:8400.other.test"],
)  # fmt: skip
def test_a_foreign_origin_is_refused(origin):
    assert not passes(Access(), "localhost:8400", origin)


@given(st.text(), st.text())
def test_nothing_added_to_a_foreign_host_lets_it_in(before, after):
    assert not passes(Access(), f"{before}other.test{after}")


def test_a_shared_server_answers_to_its_address_and_its_given_names_only():
    access = Access("0.0.0.0", {TOKEN: "a"}, ["Data.Example.test"])
    assert passes(access, "192.0.2.7:8400", "http://192.0.2.7:8400", arrived_at="192.0.2.7")
    assert passes(access, "data.example.test", "https://data.example.test")
    assert passes(access, "127.0.0.1:8400", "https://data.example.test")
    assert not passes(access, "other.test", "http://other.test")


@pytest.mark.parametrize(
    "options", [{"host": "0.0.0.0"}, {"host": "::"}, {"host": ""}, {"names": ["example.test"]}]
)
def test_beyond_loopback_it_needs_tokens(options):
    with pytest.raises(UsageError, match="needs tokens"):
        Access(**options)


def test_it_listens_on_loopback_and_names_a_port_that_is_taken():
    with Access().listen(0) as listener:
        host, port = listener.getsockname()
        assert host == "127.0.0.1"
        assert listener.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
        with pytest.raises(UsageError, match=f"port {port}.*in use"):
            Access().listen(port)


def test_a_file_of_tokens(tmp_path):
    (tmp_path / "t").write_text(f"# the team\n\nuser a  {TOKEN}\r\nb {TOKEN}2\n")
    assert read_tokens(tmp_path / "t") == {TOKEN: "user a", f"{TOKEN}2": "b"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [(TOKEN, "Line 1"), (f"{TOKEN} a", "Line 1"), ("a marker", "20 or more"), (f"a {TOKEN}\nb {TOKEN}", "Line 2.*repeats"), ("# none", "no tokens")],
)  # fmt: skip
def test_a_faulty_file_of_tokens_is_never_quoted(tmp_path, text, cause):
    (tmp_path / "t").write_text(text)
    with pytest.raises(UsageError, match=cause) as caught:
        read_tokens(tmp_path / "t")
    assert "marker" not in str(caught.value)


def test_an_allowance_refills_and_is_each_users_own():
    now = [0.0]
    allowance = Allowance(2, lambda: now[0])
    for user in "aab":
        allowance.spend(user)
    with pytest.raises(Refusal) as caught:
        allowance.spend("a")
    assert caught.value.headers == {"retry-after": "30"}
    now[0] = 3600
    allowance.spend("a")
    allowance.spend("a")
    with pytest.raises(Refusal):
        allowance.spend("a")


@pytest.mark.parametrize(("chunk", "status"), [(b"x" * 1000, 413), (None, 408)])
def test_a_body_that_never_ends_is_not_waited_for(monkeypatch, chunk, status):
    monkeypatch.setattr("sqlparley.access.BODY_SECONDS", 0.01)
    sent = []

    async def receive():
        if chunk is None:
            await asyncio.Event().wait()
        return {"type": "http.request", "body": chunk, "more_body": True}

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "path": "/", "headers": [(b"host", b"localhost")]}
    asyncio.run(Gate(None, Access())(scope, receive, send))
    assert sent[0]["status"] == status


def test_the_real_server_checks_host_and_origin_and_grants_no_cors(serve, shop):
    site = serve(shop)
    for headers in ({"host": "other.test"}, {"origin": "null"}, {"origin": "http://other.test"}):
        for method, url in (("GET", site.url), ("POST", "run"), ("OPTIONS", "run")):
            response = site.request(method, url, headers=headers, json={"sql": "select 1"})
            assert response.status_code == 403
            assert "access-control-allow-origin" not in response.headers
    response = site.get("info", headers={"host": "[::1]:1", "origin": "http://[::1]:1"})
    assert response.status_code == 200
    assert "access-control-allow-origin" not in response.headers


def test_it_can_listen_on_ipv6_loopback(serve, shop):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("no IPv6 here")
    assert serve(shop, host="::1").read("info")["dialect"] == "sqlite"


def test_every_route_needs_a_token_and_the_token_is_the_user(serve, shop, caplog):
    caplog.set_level(logging.INFO)
    site = serve(shop, users=["a", "b"])
    paths = site.read("openapi.json")["paths"]
    assert len(paths) > 10
    for path, methods in paths.items():
        for method in methods:
            for headers in ({}, site.headers_of("nobody"), {"authorization": site.token("a")}):
                assert site.request(method, site.url + path, headers=headers).status_code == 401
    assert site.read("info", "b")["user"] == "b"
    posing = site.post("ask", json={"question": "hi", "user": "a"}, headers=site.headers_of("b"))
    assert posing.status_code == 400
    assert "token-of" not in caplog.text


def test_a_large_request_is_refused_with_or_without_a_length(serve, shop):
    site = serve(shop)
    body, headers = (
        b'{"sql": "select 1"}'.ljust(MAX_REQUEST_BYTES),
        {"content-type": "application/json"},
    )
    for too_large in (body + b" ", iter([body, b" "]), iter([body] * 40)):
        response = site.post("run", content=too_large, headers=headers)
        assert response.status_code == 413
        assert response.json() == {"error": "The request is larger than 256 KiB."}
    for just_right in (body, iter([body[:9], body[9:]])):
        assert site.post("run", content=just_right, headers=headers).json()["answer"]["rows"] == [
            [1]
        ]


def test_one_users_rate_does_not_limit_another(serve, shop):
    site = serve(shop, users=["a", "b"], rate=1)
    site.read("info", "a")
    response = site.get("info", headers=site.headers_of("a"))
    assert response.status_code == 429
    assert "The limit is 1 request" in response.json()["error"]
    assert int(response.headers["retry-after"]) > 0
    assert site.read("info", "b")["user"] == "b"
