import os
import signal
import sqlite3
from contextlib import closing

import pytest
from hypothesis import settings

from sqlparley.database.sqlite import SqliteEngine
from sqlparley.demo import write_shop

pytest_plugins = ["servers"]

# A shell starts a background job with Ctrl-C ignored, and some tests press it.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_folders(request, tmp_path_factory, monkeypatch):
    """No test sees the user's state or server. Real models share the real cache, to build once."""
    for name in list(os.environ):
        if name.startswith("OPENAI_") or name in ("SQLPARLEY_MODEL", "SQLPARLEY_STORE"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SQLPARLEY_HOME", str(tmp_path_factory.mktemp("home")))
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setenv("SQLPARLEY_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The demo's database. Whatever the tests threw at it, it and its folder must be unchanged."""
    path = write_shop(tmp_path_factory.mktemp("shop") / "shop.db")
    before = path.read_bytes()
    yield path
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.fixture(scope="session")
def catalog(shop):
    return SqliteEngine(shop).catalog()


@pytest.fixture
def make_db(tmp_path):
    def make(script, name="test.db"):
        with closing(sqlite3.connect(tmp_path / name)) as connection:
            connection.executescript(script)
        return tmp_path / name

    return make
