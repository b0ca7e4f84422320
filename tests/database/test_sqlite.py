"""The engine on its own, with no guard in front of it."""

import signal
import sqlite3
import threading
import tracemalloc
from contextlib import closing

import pytest
from statements import READS, SCHEMA, WRITES

import sqlparley
from sqlparley.database.engine import Limits
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import DatabaseError, QueryError, QueryTimeoutError

LIMITS = Limits(seconds=60, rows=100)
COUNTING = "with recursive n(i) as (select 1 union all select i + 1 from n) "
ENDLESS = [
    COUNTING + "select count(*) from n",
    "select count(*) from " + ", ".join(f"t t{n}" for n in range(50)),
]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("journal", ["delete", "wal"])
@pytest.mark.parametrize("sql", WRITES)
def test_the_engine_alone_stops_writes(sql, journal, make_db, tmp_path):
    engine = SqliteEngine(make_db(f"pragma journal_mode = {journal};" + SCHEMA))
    before = contents(tmp_path)
    with pytest.raises(QueryError):
        engine.execute(sql.format(folder=tmp_path), LIMITS)
    assert engine.execute("select count(*) from t", LIMITS).rows == [(2,)]
    assert contents(tmp_path) == before


@pytest.mark.parametrize(("sql", "value"), READS.items())
def test_reads_arrive_unchanged(sql, value, make_db):
    assert SqliteEngine(make_db(SCHEMA)).execute(sql, LIMITS).rows == [(value,)]


def test_a_misspelt_quoted_column_is_an_error_and_not_a_string(make_db):
    path = make_db(SCHEMA)
    with pytest.raises(QueryError, match="no such column: nmae"):
        SqliteEngine(path).execute('select "nmae" from t', LIMITS)
    assert SqliteEngine(path, quoted_strings=True).execute('select "x"', LIMITS).rows == [("x",)]


@pytest.mark.parametrize("sql", ENDLESS, ids=["recursion", "cross join"])
def test_an_endless_query_is_stopped_and_the_next_one_works(sql, make_db):
    engine = SqliteEngine(make_db(SCHEMA))
    with pytest.raises(QueryTimeoutError, match=r"0\.2 s"):
        engine.execute(sql, Limits(0.2, 10))
    assert engine.execute("select 1", LIMITS).rows == [(1,)]


def test_ctrl_c_stops_a_query(make_db):
    engine = SqliteEngine(make_db(SCHEMA))
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        engine.execute(ENDLESS[0], LIMITS)
    assert engine.execute("select 1", LIMITS).rows == [(1,)]


def test_an_enormous_value_is_an_error(make_db):
    with pytest.raises(QueryError, match="larger than the limit"):
        SqliteEngine(make_db(SCHEMA)).execute("select zeroblob(900000000)", LIMITS)


def test_a_million_rows_are_capped_without_being_buffered(make_db):
    engine = SqliteEngine(make_db(f"create table big as {COUNTING} select i from n limit 1000000"))
    tracemalloc.start()
    result = engine.execute("select * from big", LIMITS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(result.rows), result.truncated) == (100, True)
    assert peak < 1_000_000
    assert engine.execute("select count(*) from big", LIMITS).rows == [(1_000_000,)]
    assert not engine.execute("select * from big limit 100", LIMITS).truncated
    assert len(engine.execute("select * from big limit 5", LIMITS).rows) == 5


def test_a_huge_cell_is_clipped_visibly(make_db):
    sql = "select hex(zeroblob(5000000)), zeroblob(10000000)"
    [(text, blob)] = SqliteEngine(make_db(SCHEMA)).execute(sql, LIMITS).rows
    assert text == "0" * 100_000 + "… [clipped from 10,000,000 characters]"
    assert blob.endswith("… [clipped from 10,000,000 bytes]")


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_the_owner_can_write_between_queries_and_is_seen(journal, make_db):
    path = make_db(f"pragma journal_mode = {journal};" + SCHEMA)
    database = sqlparley.connect(path)
    assert database.run("select * from t", max_rows=1).truncated
    with closing(sqlite3.connect(path, timeout=0)) as owner:
        owner.executescript("alter table t add column x; insert into t (id) values (3)")
        assert database.run("select count(*) from t").rows == [[3]]
        assert database.tables()["t"][-1] == "x"


def test_virtual_and_generated_columns_can_be_read(make_db):
    engine = SqliteEngine(
        make_db(
            "create virtual table notes using fts5(body); insert into notes values ('red fox');"
            "create table g (a, b as (a + 1)); insert into g values (1)"
        )
    )
    assert [table.name for table in engine.catalog().tables] == ["notes", "g"]
    assert engine.execute("select body from notes where notes match 'fox'", LIMITS).rows == [
        ("red fox",)
    ]
    assert engine.execute("select b from g", LIMITS).rows == [(2,)]


def test_text_that_is_not_utf8_does_not_fail_the_query(make_db):
    engine = SqliteEngine(make_db("create table t as select cast(x'61ff' as text) a"))
    assert engine.execute("select a from t", LIMITS).rows == [("a\ufffd",)]


@pytest.mark.parametrize("name", ["a b.db", "100%.db", "what?.db", "a#b.db", "订单.db"])
def test_awkward_file_names_open(name, make_db):
    assert sqlparley.connect(make_db(SCHEMA, name)).tables() == {"t": ["id", "name", "update"]}


def test_a_url_opens(make_db):
    assert list(sqlparley.connect(f"sqlite:///{make_db(SCHEMA)}").tables()) == ["t"]


def test_an_unusable_location_names_the_cause_and_creates_nothing(tmp_path, make_db):
    (tmp_path / "notes.db").write_text("name,age\n" * 100)
    damaged = make_db(SCHEMA)
    damaged.write_bytes(damaged.read_bytes()[:100] + b"\xff" * 8092)
    before = contents(tmp_path)
    for location, cause in [
        (tmp_path / "typo.db", "no database file"),
        (f"sqlite:///{tmp_path}/typo.db", "no database file"),
        ("x" * 5000, "no database file"),
        (tmp_path / "notes.db", "not a SQLite database"),
        (damaged, "is damaged"),
        ("sqlite://shop.db", "three slashes"),
        ("", "No database"),
    ]:
        with pytest.raises(DatabaseError, match=cause):
            sqlparley.connect(location)
    assert contents(tmp_path) == before
