import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

import sqlparley
from sqlparley.database.snapshot import SAMPLE_ROWS, Snapshot
from sqlparley.database.sqlite import SqliteEngine


@pytest.fixture
def snapshot_of(tmp_path):
    def build(script: str) -> Snapshot:
        with closing(sqlite3.connect(tmp_path / "data.db")) as connection:
            connection.executescript(script)
        return Snapshot(SqliteEngine(tmp_path / "data.db"))

    return build


@pytest.mark.parametrize(
    ("column", "stored", "text", "expected"),
    [
        ("city", ["São Paulo"], "São Paulo", ["São Paulo"]),
        ("city", ["São Paulo"], "sao paulo", ["São Paulo"]),
        ("city", ["Paris"], "Lyon", []),
        ("blood", ["A+"], "A-", []),
        ("country", ["USA", "Peru"], "US", ["USA"]),
        ("country", ["USA", "Peru"], "U.S.A.", ["USA"]),
        ("country", ["US", "PE"], "United States", ["US"]),
        ("country", ["USA", "United States"], "US", []),
        ("country", ["Germany"], "German", ["Germany"]),
        ("state", ["CA"], "California", ["CA"]),
        ("state", ["CA"], "Canada", []),
        ("place", ["Canada", "California"], "CA", []),
    ],
)
def test_spellings(snapshot_of, column, stored, text, expected):
    rows = ", ".join(f"('{value}')" for value in stored)
    snapshot = snapshot_of(f"create table t ({column} text); insert into t values {rows}")
    [table] = snapshot.catalog.tables
    assert snapshot.spellings(table, table.columns[0], text) == expected


def test_a_spelling_beyond_the_sample_is_found(snapshot_of):
    snapshot = snapshot_of(
        f"""create table t (name text);
        with n(i) as (select 1 union all select i + 1 from n where i < {SAMPLE_ROWS})
        insert into t select 'n' || i from n;
        insert into t values ('Zelda')"""
    )
    [table] = snapshot.catalog.tables
    assert snapshot.samples(table)["name"].partial
    assert snapshot.spellings(table, table.columns[0], "ZELDA") == ["Zelda"]


def test_inferred_keys_are_the_snapshots_and_not_the_engines(snapshot_of):
    snapshot = snapshot_of("create table users (id int); create table posts (user_id int)")
    assert snapshot.catalog.referenced("posts", "user_id") == ("users", "id")
    assert snapshot.engine.catalog().foreign_keys == ()


def test_annotating_starts_afresh_and_warns_once(snapshot_of):
    snapshot = snapshot_of("create table t (a)")
    for _ in range(2):
        snapshot.annotate(lambda catalog: replace(catalog, warnings=(*catalog.warnings, "odd")))
    assert snapshot.catalog.warnings == ("odd",)
    assert snapshot.warnings == ["odd"]


def test_opening_reads_no_rows(tmp_path):
    path = tmp_path / "data.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            """create table users (id int, name text); insert into users values (1, 'Ann');
            create table posts (user_id int); insert into posts values (1)"""
        )
        [(size,)] = connection.execute("pragma page_size")
    # Every page but the schema's is ruined, so that reading any row would fail.
    path.write_bytes(path.read_bytes()[:size].ljust(path.stat().st_size, b"\xff"))
    with sqlparley.connect(path) as database:
        assert database.tables() == {"users": ["id", "name"], "posts": ["user_id"]}
        with pytest.raises(sqlparley.errors.DatabaseError, match="damaged"):
            database.run("select * from users")
