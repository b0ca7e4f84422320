"""The path for any other SQLAlchemy URL, through dialects registered under names unknown to us."""

import time
import traceback
from contextlib import closing

import pytest
from sites import only
from sqlalchemy.dialects import registry
from statements import PORTABLE_READS

import sqlparley
from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.errors import DatabaseError, QueryError, QueryTimeoutError
from sqlparley.sql.catalog import ForeignKey

LIMITS = Limits(seconds=60, rows=100)
registry.register("otherserver", "sqlalchemy.dialects.postgresql.psycopg", "PGDialect_psycopg")
registry.register("otherfile", "sqlalchemy.dialects.sqlite.pysqlite", "SQLiteDialect_pysqlite")


@pytest.fixture
def url(site):
    if site.dialect == "sqlite":
        return f"otherfile:///{site.location}?check_same_thread=false"
    return site.location.replace("postgresql", "otherserver")


@pytest.fixture
def engine(url):
    with closing(open_engine(url)) as engine:
        yield engine


@only("postgres", "sqlite")
def test_the_schema_is_read_and_followed(site, engine):
    before = engine.version()
    assert engine.version() == before
    site.run("create table u (t_id int references t (id)); create view v as select id from t")
    assert engine.version() != before
    catalog = engine.catalog()
    assert {table.name for table in catalog.tables} == {"t", "u", "v"}
    assert catalog.foreign_keys == (ForeignKey("u", ("t_id",), "t", ("id",)),)
    assert [(c.type, c.primary_key) for c in catalog.table("t").columns[:2]] == [
        *(("INTEGER", True), ("VARCHAR(20)", False))
    ]


@only("postgres")
def test_a_misspelt_schema_is_refused(url):
    sqlparley.connect(f"{url}?schemas=public").close()
    with pytest.raises(DatabaseError, match=r"names Public, but .* It finds: public"):
        sqlparley.connect(f"{url}?schemas=Public")


@only("postgres")
def test_other_schemas_and_comments_are_read(site, engine):
    site.run("create schema s; create table s.t (a int); comment on table s.t is 'Other things'")
    table = engine.catalog().table("s.t")
    assert (table.schema, table.comment) == ("s", "Other things")


@only("postgres", "sqlite")
def test_reads_arrive_unchanged_and_are_capped(engine):
    with pytest.raises(QueryError, match="nmae"):
        engine.execute("select nmae from t", LIMITS)
    for sql, value in PORTABLE_READS.items():
        assert engine.execute(sql, LIMITS).rows == [(value,)]
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select i from n"
    assert engine.execute(endless, Limits(60, 2)).rows == [(1,), (2,)]


@only("postgres", "sqlite")
def test_a_write_is_refused_or_else_rolled_back(site, url, engine):
    with sqlparley.connect(url) as database:
        assert database.run("delete from t").outcome == "refused"
    with pytest.raises(QueryError):
        engine.execute("delete from t", LIMITS)
    assert site.run("select count(*) from t") == [(2,)]


@only("postgres")
def test_the_transaction_is_read_only_where_the_server_offers_that(engine):
    assert engine.execute("select current_setting('transaction_read_only')", LIMITS).rows == [
        ("on",)
    ]


@only("postgres")
def test_the_time_limit_cancels_and_a_dropped_connection_is_replaced(site, engine):
    others = "from pg_stat_activity where datname = current_database() and pid != pg_backend_pid()"
    with pytest.raises(QueryTimeoutError):
        engine.execute("select pg_sleep(600)", Limits(0.3, 1))
    deadline = time.monotonic() + 20
    while site.run(f"select 1 {others} and state = 'active'"):
        assert time.monotonic() < deadline
    engine.check()
    site.run(f"select pg_terminate_backend(pid, 60000) {others}")
    assert engine.execute("select count(*) from t", LIMITS).rows == [(2,)]


@only("postgres")
def test_a_password_is_not_shown(url):
    url = url.replace("postgres@", "ana:hunter2@")
    with pytest.raises(DatabaseError, match="password authentication failed") as caught:
        open_engine(url).check()
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("scheme", "cause"),
    [("postgrse", "no driver for postgrse URLs"), ("mssql+pymssql", "not installed.*pymssql")],
)
def test_a_missing_dialect_or_driver_is_named(scheme, cause):
    with pytest.raises(DatabaseError, match=cause):
        open_engine(f"{scheme}:///shop")
