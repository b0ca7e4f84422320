import logging
import sqlite3
from contextlib import closing, suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statements import ENGINE_READS, ENGINE_WRITES, GUARD_ONLY, READS, SCHEMA, WRITES

from sqlparley.errors import QueryError, UnreadableQueryError, UnsafeQueryError
from sqlparley.sql import guard
from sqlparley.sql.spelling import literal, quote

PIECES = [
    *("select 1", "select * from t", "with x as (select 1)", "delete from t", "drop table t"),
    *("update t set name = 1", "insert into t(id)", ";", "--", "\n", "\r", "/*", "*/", "'", '"'),
    *("`", "[", "]", "(", ")", "\\", " ", "union", "{#", "#}", "returning *", "#"),
]


@pytest.mark.parametrize("sql", [*WRITES, "select 1 /*! , sleep(1) */"])
def test_writes_are_refused(sql):
    with pytest.raises(UnsafeQueryError):
        guard.check(sql, "sqlite")


@pytest.mark.parametrize("sql", READS)
def test_harmless_reads_pass(sql):
    assert guard.check(sql, "sqlite").key in ("select", "values")


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("", "no SQL"),
        (" ; -- nothing", "no SQL"),
        ("select 1; select 2", "one statement"),
        ("selct 1", "starts with SELECT"),
        ("select 'open", "never closed"),
        ("select a from t where", 'near "where"'),
        ("select * from t where a > <threshold>", "Syntax error"),
        ("select 1\0; drop table t", "NUL"),
        ("select '\udcff'", "not valid text"),
        ("select " + "(" * 31 + "1" + ")" * 31, "nests too deeply"),
        ("select " + "case when 1 then " * 500 + "1" + " end" * 500, "nests too deeply"),
        ("select " + "date(" * 25 + "a" + ", '+1 month')" * 25, "named like a type"),
        ("select 1 from t" + " join t" * 40, "joins without ON"),
        ("select " + "1 + " * 30_000 + "1", "longer than 100,000"),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_unreadable_text_is_refused_with_its_cause(sql, cause):
    with pytest.raises(UnreadableQueryError, match=cause):
        guard.check(sql, "sqlite")


def test_nesting_up_to_the_limit_passes():
    assert guard.check("select * from (" * 30 + "select 1" + ")" * 30, "sqlite").key == "select"


@pytest.mark.parametrize("join", [" join t on 1", " cross join t", " natural join t", ", t"])
def test_many_joins_pass(join):
    assert len(guard.check("select 1 from t" + join * 60, "sqlite").args["joins"]) == 60


def test_a_refused_statement_is_not_logged(caplog):
    with caplog.at_level(logging.DEBUG), pytest.raises(UnsafeQueryError):
        guard.check("replace into t values ('marker')", "sqlite")
    assert "marker" not in caplog.text


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map(" ".join))
def test_what_passes_cannot_change_an_unprotected_database(tail):
    sql = "select 1 " + tail
    try:
        guard.check(sql, "sqlite")
    except QueryError:
        return
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(SCHEMA)
        before = list(connection.iterdump())
        with suppress(sqlite3.Error):
            connection.executescript(sql)
        assert list(connection.iterdump()) == before


@given(st.text(st.characters(exclude_characters="\0", codec="utf-8"), min_size=1))
def test_any_text_is_harmless_as_a_name_or_a_value(text):
    sql = f"select {literal(text)} as {quote(text)}"
    guard.check(sql, "sqlite")
    with closing(sqlite3.connect(":memory:")) as connection:
        assert connection.execute(sql).fetchall() == [(text,)]


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [(d, sql) for cases in (ENGINE_WRITES, GUARD_ONLY) for d in GUARD_ONLY for sql in cases[d]],
)
def test_each_dialect_has_its_side_effects_refused(dialect, sql):
    with pytest.raises(UnsafeQueryError):
        guard.check(sql.format(folder="/folder", url="scheme://listener"), dialect)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [(dialect, sql) for dialect in ENGINE_READS for sql in ENGINE_READS[dialect]],
)
def test_each_dialect_has_its_harmless_reads_passed(dialect, sql):
    assert guard.check(sql, dialect).key in ("select", "union", "values")


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("trino", "select * from table(system.query(query => 'delete from t'))"),
        ("snowflake", "select system$cancel_all_queries(1)"),
        ("snowflake", "select counter.nextval"),
        ("tsql", "select next value for counter"),
        ("tsql", "select 1 shutdown"),
        ("tsql", "select * from openquery(link, 'delete from t')"),
        ("clickhouse", "select * from file('marker.csv')"),
        ("", "select pg_read_file('marker.csv')"),
    ],
)
def test_other_dialects_have_known_side_effects_refused(dialect, sql):
    with pytest.raises(UnsafeQueryError):
        guard.check(sql, dialect)


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", "select 1 {# , setval('counter', 9) #}"),
        ("postgres", "select e'a'\n'\\' , ' , setval($$counter$$, 9) -- '"),
        ("postgres", "select 1 /* /* nested */ */"),
        ("postgres", "select 1 as a\u00a0$$ , setval('counter', 9) as b$$"),
        ("duckdb", "select {#1: 2, 'a': nextval('counter') #} 1"),
        ("mysql", "select 1 {#\n #}"),
        ("mysql", "select 1 --\u00a0, load_file('marker.csv')"),
        ("sqlite", "select 1 {# , load_extension('x') #}"),
    ],
)
def test_text_that_the_engine_would_split_differently_is_refused(dialect, sql):
    with pytest.raises(QueryError):
        guard.check(sql, dialect)
