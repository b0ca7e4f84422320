import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from copies import ENGINES, copy_database, empty_database, seeing


@pytest.fixture(scope="module", params=ENGINES)
def dialect(request):
    return request.param


@pytest.fixture(scope="module")
def location(dialect, request, tmp_path_factory):
    """An empty database, which a module's tests share."""
    server = None if dialect == "duckdb" else request.getfixturevalue(dialect)
    with empty_database(dialect, server, tmp_path_factory.mktemp(dialect)) as location:
        yield location


@pytest.fixture(scope="session")
def club(tmp_path_factory):
    path = tmp_path_factory.mktemp("club") / "club.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(Path(__file__).with_name("club.sql").read_text())
    return path


@pytest.fixture(scope="module")
def club_copy(club, location, dialect):
    copy_database(club, location, dialect)
    return seeing(location)
