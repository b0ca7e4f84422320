"""Every engine runs queries in the same way."""

import json
import signal
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import date
from decimal import Decimal

import pytest
from sites import SERVERS, only
from statements import ENGINE_READS

import sqlparley
from sqlparley.database.engine import Limits
from sqlparley.errors import DatabaseError, QueryError, QueryTimeoutError

LIMITS = Limits(seconds=60, rows=100)
DIGITS = "(" + " union all ".join(f"select {n} as n" for n in range(10)) + ")"
MILLION = ", ".join(f"{DIGITS} d{n}" for n in range(6))
RECURSION = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
CROSS_JOIN = "select sum(d0.n * d11.n) from " + ", ".join(f"{DIGITS} d{n}" for n in range(12))
SLEEPS = {"postgres": "pg_sleep(600)", "mysql": "sleep(600)", "duckdb": "sleep_ms(600000)"}
REPEAT = {"sqlite": "printf('%.*c', {}, 'x')"}
KILL = {"postgres": "select pg_terminate_backend({}, 60000)", "mysql": "kill {}"}
VALUES = {
    "postgres": {
        "12345678901234567890.10": "12345678901234567890.10",
        "0.00000000::numeric": "0.00000000",
        "9223372036854775807": "9223372036854775807",
        "'NaN'::float": "NaN",
        "'infinity'::date": "infinity",
        "'0044-03-15 BC'::date": "0044-03-15 BC",
        "time '24:00'": "24:00:00",
        "interval '14 months'": "1 year 2 mons",
        "interval '-1 hour'": "-1:00:00",
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "'\\x00ff'::bytea": "0x00ff",
        "array[1.50, null]": ["1.50", None],
        "'{\"k\": 0.12345678901234567890}'::jsonb": '{"k": 0.12345678901234567890}',
        "int4range(1, 5)": "[1,5)",
    },
    "mysql": {
        "12345678901234567890.10": "12345678901234567890.10",
        "18446744073709551615": "18446744073709551615",
        "cast('-01:00' as time)": "-1:00:00",
        "x'00ff'": "0x00ff",
        "'😀'": "😀",
    },
    "duckdb": {
        "12345678901234567890.10": "12345678901234567890.10",
        "170141183460469231731687303715884105727": "170141183460469231731687303715884105727",
        "'-inf'::double": "-Infinity",
        "time '10:30'": "10:30:00",
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
        "{'a': [1.50], 'b': date '2024-03-09'}": {"a": ["1.50"], "b": "2024-03-09"},
        "map {1: 'x'}": {"1": "x"},
    },
    "sqlite": {"9223372036854775807": "9223372036854775807", "9e999": "Infinity"},
}


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def assert_at_rest(site, engine):
    if site.dialect in SERVERS:
        eventually(lambda: not any(site.sessions().values()))
    assert engine.execute("select count(*) from t", LIMITS).rows == [(2,)]


@contextmanager
def once_running(site, act):
    def wait_and_act():
        time.sleep(0.3)
        if site.dialect in SERVERS:
            eventually(lambda: any(site.sessions().values()))
        act()

    thread = threading.Thread(target=wait_and_act)
    thread.start()
    yield
    thread.join()


def repeated(site, length):
    return "select " + REPEAT.get(site.dialect, "repeat('x', {})").format(length)


def test_reads_arrive_unchanged(site, engine):
    reads = ENGINE_READS[site.dialect]
    found = {sql: engine.execute(sql, LIMITS).rows for sql in reads}
    assert found == {sql: [(value,)] for sql, value in reads.items()}


def test_repeated_column_names_and_empty_results_keep_their_columns(engine):
    sql = "select a.id, b.id, 9 as id_2 from t a join t b on b.id = a.id + 1"
    result = engine.execute(sql, LIMITS)
    assert (result.columns, result.rows) == (["id", "id", "id_2"], [(1, 2, 9)])
    result = engine.execute(f"{sql} where a.id < 0", LIMITS)
    assert (result.columns, result.rows) == (["id", "id", "id_2"], [])


@only("postgres", "mysql", "duckdb")
def test_rows_hold_native_values(engine):
    result = engine.execute("select 1.50, date '2024-03-09', null, ''", LIMITS)
    assert result.rows == [(Decimal("1.50"), date(2024, 3, 9), None, "")]


def test_values_reach_json_with_every_digit(site):
    values = VALUES[site.dialect] | {"null": None, "''": ""}
    with sqlparley.connect(site.location) as database:
        text = database.run(f"select {', '.join(values)}").to_json()
    assert json.loads(text, parse_constant=pytest.fail)["rows"] == [list(values.values())]


@pytest.mark.parametrize("own_limit", ["", " limit 999999"])
def test_a_million_rows_are_capped_without_being_buffered(own_limit, site, engine):
    engine.check()
    tracemalloc.start()
    result = engine.execute(f"select * from {MILLION}{own_limit}", LIMITS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(result.rows), result.truncated) == (100, True)
    assert peak < 5_000_000
    assert_at_rest(site, engine)


def test_the_cap_changes_neither_aggregates_nor_a_smaller_limit(engine):
    sql = f"select count(*) from (select d0.n from {MILLION}) everything"
    assert engine.execute(sql, LIMITS).rows == [(1_000_000,)]
    for limit in (5, 100):
        result = engine.execute(f"select * from {MILLION} limit {limit}", LIMITS)
        assert (len(result.rows), result.truncated) == (limit, False)


def test_rows_past_the_cap_are_never_computed(engine):
    sql = "select 1 from " + ", ".join(f"{DIGITS} d{n}" for n in range(12))
    assert engine.execute(sql, LIMITS).truncated


def test_a_huge_cell_is_clipped_visibly(site, engine):
    [(text,)] = engine.execute(repeated(site, 10_000_000), LIMITS).rows
    assert text == "x" * 100_000 + "… [clipped from 10,000,000 characters]"


@only("postgres", "duckdb")
def test_a_huge_array_is_clipped_visibly(engine):
    [(text,)] = engine.execute("select array[repeat('x', 200000)]", LIMITS).rows
    assert text.endswith("… [clipped from 200,004 characters]")


def test_an_enormous_value_is_an_error(site, engine):
    sql = "select zeroblob(60000000)" if site.dialect == "sqlite" else repeated(site, 60_000_000)
    with pytest.raises(QueryError, match="larger than the limit"):
        engine.execute(sql, LIMITS)
    assert_at_rest(site, engine)


def test_endless_queries_are_stopped_on_the_server_too(site, engine):
    sleep = [f"select {SLEEPS[site.dialect]}"] if site.dialect in SLEEPS else []
    for sql in (RECURSION, CROSS_JOIN, *sleep):
        with pytest.raises(QueryTimeoutError, match=r"0\.2 s"):
            engine.execute(sql, Limits(0.2, 10))
        assert_at_rest(site, engine)


@pytest.mark.parametrize("limits", [Limits(1e12, 10**30), Limits(float("inf"), 2**31)])
def test_limits_too_large_for_the_engine_mean_no_limit(limits, engine):
    assert engine.execute("select count(*) from t", limits).rows == [(2,)]


def test_ctrl_c_stops_a_query_on_the_server_too(site, engine):
    main = threading.main_thread().ident
    interrupt = once_running(site, lambda: signal.pthread_kill(main, signal.SIGINT))
    with interrupt, pytest.raises(KeyboardInterrupt):
        engine.execute(CROSS_JOIN, LIMITS)
    assert_at_rest(site, engine)


def test_nothing_is_left_open_between_queries(site, engine):
    assert engine.execute("select * from t", Limits(60, rows=1)).truncated
    with pytest.raises(QueryError, match="nmae"):
        engine.execute("select nmae from t", LIMITS)
    assert engine.execute("select count(*) from t", LIMITS).rows == [(2,)]
    impatient = {"postgres": "set lock_timeout = '5s';", "mysql": "set lock_wait_timeout = 5;"}
    change = "alter table t add column x int; insert into t (id, x) values (3, 4)"
    site.run(impatient.get(site.dialect, "") + change)
    assert engine.execute("select x from t where id = 3", LIMITS).rows == [(4,)]


@only(*SERVERS)
def test_a_dropped_connection_is_replaced_with_its_safeguards(site, engine):
    engine.check()
    eventually(lambda: len(site.sessions()) == 1)
    [session] = site.sessions()
    site.run(KILL[site.dialect].format(session))
    assert engine.execute("select count(*) from t", LIMITS).rows == [(2,)]
    with pytest.raises(QueryError, match="reading only"):
        engine.execute("select * from t for update", LIMITS)
    with pytest.raises(QueryTimeoutError):
        engine.execute(CROSS_JOIN, Limits(0.1, 10))


@only(*SERVERS)
def test_a_connection_lost_during_a_query_is_reported_as_such(site, engine):
    def kill():
        [session] = (session for session, at_work in site.sessions().items() if at_work)
        site.run(KILL[site.dialect].format(session))

    with once_running(site, kill), pytest.raises(DatabaseError, match="was lost"):
        engine.execute(CROSS_JOIN, LIMITS)
    assert_at_rest(site, engine)


@only(*SERVERS)
def test_closing_leaves_no_connection(site, engine):
    engine.catalog()
    engine.close()
    eventually(lambda: not site.sessions())


def test_threads_get_their_own_answers_and_their_own_time_limit(engine):
    with ThreadPoolExecutor(6) as pool:
        endless = pool.submit(engine.execute, CROSS_JOIN, Limits(0.1, 10))
        results = pool.map(lambda n: engine.execute(f"select id + {n} from t", LIMITS), range(12))
        assert [sorted(result.rows) for result in results] == [
            [(n + 1,), (n + 2,)] for n in range(12)
        ]
        assert isinstance(endless.exception(), QueryTimeoutError)
