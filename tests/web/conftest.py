"""A real server on a free loopback port, and a real browser."""

import os
import shutil
import threading
from contextlib import ExitStack, contextmanager

import httpx2
import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright
from replies import COMPACT, compact, scripted

from sqlparley.access import Access
from sqlparley.web.app import create_app

PATIENCE = 60
CHROMIUM_FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]


class Site(httpx2.Client):
    """A client of one server. `user` picks a token."""

    def __init__(self, url, model):
        super().__init__(base_url=f"{url}/api/", timeout=PATIENCE, trust_env=False)
        self.url, self.model = url, model

    @staticmethod
    def token(user):
        return f"token-of-{user}-0123456789abcdef"

    def headers_of(self, user):
        return {"authorization": f"Bearer {self.token(user)}"} if user else {}

    def call(self, path, user=None, **body):
        response = self.post(path, json=body, headers=self.headers_of(user))
        assert response.status_code == 200, response.text
        return response.json()

    def read(self, path, user=None, **params):
        response = self.get(path, params=params, headers=self.headers_of(user))
        assert response.status_code == 200, response.text
        return response.json()

    def asking(self, question, user=None):
        body = {"question": question, "conversation": "c"}
        return self.stream("POST", "ask/stream", json=body, headers=self.headers_of(user))


@contextmanager
def running(app, access):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=5))
    with access.listen(0) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield access.url(listener)
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture
def serve():
    """Serves a database. Each reply is the model's next query, or a function that gives it."""

    def as_reply(reply):
        return lambda request: compact(reply(request) if callable(reply) else reply)

    with ExitStack() as stack:

        def start(path, *replies, users=(), places=32, rate=600, host="127.0.0.1", **options):
            replies = map(as_reply, replies or ["select 1"])
            database, model = scripted(path, *replies, traits=COMPACT, **options)
            stack.enter_context(database)
            access = Access(host, {Site.token(user): user for user in users}, (), rate)
            url = stack.enter_context(running(create_app(database, access, places), access))
            return stack.enter_context(Site(url, model))

        yield start


class Held:
    """A model's reply that waits until the test lets it go."""

    def __init__(self):
        self.reached, self.released = threading.Event(), threading.Event()

    def __call__(self, request):
        self.reached.set()
        assert self.released.wait(PATIENCE)
        return "select count(*) from customers"


@pytest.fixture
def held(serve):
    reply = Held()
    yield reply
    reply.released.set()


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        give_up = pytest.fail if os.environ.get("SQLPARLEY_REQUIRE_SERVERS") == "1" else pytest.skip
        give_up("chromium is not on PATH")
    expect.set_options(timeout=PATIENCE * 500)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)


@pytest.fixture
def visit(browser, serve):
    """Opens a site's page. It must raise nothing, break no policy and ask no other host."""
    faults = []

    def note_error(message):
        if message.type == "error" and "responded with a status" not in message.text:
            faults.append(message.text)

    with ExitStack() as stack:

        def open_page(site, **options):
            page = stack.enter_context(browser.new_context(**options)).new_page()
            own = (f"{site.url}/", "data:", "blob:")
            page.on("request", lambda r: r.url.startswith(own) or faults.append(r.url))
            page.on("pageerror", faults.append)
            page.on("console", note_error)
            page.goto(site.url)
            return page

        yield open_page
    assert faults == []
