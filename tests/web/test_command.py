"""`sqlparley serve`, as a process."""

import signal
import subprocess
import sys

import httpx2
import pytest
from fake_server import FakeServer, Stall
from replies import PLAIN, confirm, generate

TOKEN = "marker-0123456789abcdef"


@pytest.fixture
def model_options():
    ids = "select id from orders"
    with FakeServer(generate(ids), confirm(ids), Stall()) as model:
        stages = (f"--without={stage}" for stage in (*PLAIN, "explore", "propose"))
        yield ["--model", "any", "--base-url", model.url, *stages]


def command(*arguments):
    return [sys.executable, "-m", "sqlparley", "serve", *map(str, arguments)]


def test_it_prints_its_address_serves_and_stops_quietly(shop, tmp_path, model_options):
    (tmp_path / "tokens").write_text(f"a {TOKEN}\n")
    arguments = command(
        shop, "--port", 0, "--tokens", tmp_path / "tokens", "--max-rows", 2, *model_options
    )
    server = subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    try:
        url = server.stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        with httpx2.Client(base_url=url, timeout=60, trust_env=False) as client:
            assert "<title>sqlparley" in client.get("/").text
            body, headers = {"question": "list the order ids"}, {"authorization": f"Bearer {TOKEN}"}
            assert client.post("/api/ask", json=body).status_code == 401
            reply = client.post("/api/ask", json=body, headers=headers).json()
            assert len(reply["answer"]["rows"]) == 2
            # This turn never ends, and must not keep the process alive.
            with client.stream("POST", "/api/ask/stream", json=body, headers=headers) as stream:
                assert any("Writing" in line for line in stream.iter_lines())
    finally:
        server.send_signal(signal.SIGINT)
        out, log = server.communicate(timeout=60)
    assert (server.returncode, out, log) == (130, "", "Serving shop.db. Ctrl-C stops it. Open:\n")


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--allow-host", "example.test"], "needs tokens"), (["--tokens", TOKEN], "cannot be read")],
)
def test_a_wrong_call_is_explained(shop, options, cause):
    done = subprocess.run(command(shop, *options), capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert cause in done.stderr
    assert "marker" not in done.stderr
