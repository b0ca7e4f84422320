"""What only one engine has."""

import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import duckdb
import pytest
from servers import owner_connection
from sites import SERVERS, only

from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.errors import DatabaseError, QueryError, QueryTimeoutError

LIMITS = Limits(seconds=60, rows=100)


@only("postgres")
def test_materialized_views_are_offered_and_partitions_are_not(site, engine):
    site.run(
        """
        create materialized view filled as select id from t;
        create materialized view pending as select id from t with no data;
        create table log (day int) partition by range (day);
        create table log_1 partition of log default
        """
    )
    catalog = engine.catalog()
    assert [table.name for table in catalog.tables] == ["t", "filled", "log"]
    [warning] = catalog.warnings
    assert warning.startswith("pending is left out")
    before = engine.version()
    site.run("refresh materialized view pending")
    assert engine.version() != before


@only("postgres")
def test_the_search_path_decides_which_names_are_bare(site):
    site.run("create schema mine; create table mine.t (a int)")
    with closing(open_engine(site.location + "?options=-csearch_path%3Dmine,public")) as engine:
        assert [table.name for table in engine.catalog().tables] == ["t", "public.t"]
        assert engine.execute("select * from t", LIMITS).columns == ["a"]


@only("postgres")
def test_a_superuser_still_sees_rows_behind_row_security(site, engine):
    assert engine.execute("select current_user", LIMITS).rows == [("pg_read_all_data",)]
    site.run("alter table t enable row level security")
    assert engine.execute("select count(*) from t", LIMITS).rows == [(2,)]


@only(*SERVERS)
def test_a_locked_table_holds_up_neither_the_catalog_nor_the_time_limit(site, engine):
    lock = "begin; lock table t" if site.dialect == "postgres" else "lock tables t write"
    with closing(owner_connection(site.location.partition("?")[0])) as owner:
        owner.cursor().execute(lock)
        assert engine.version() == engine.version()
        assert engine.catalog().table("t").column("name")
        with pytest.raises(QueryTimeoutError):
            engine.execute("select * from t", Limits(0.2, 10))


@only("mysql")
def test_bits_are_numbers_and_a_zero_date_is_text(site, engine):
    site.run("create table odd (b bit(9), d date); insert into odd values (257, '0000-00-00')")
    assert engine.execute("select * from odd", LIMITS).rows == [(257, "0000-00-00")]


@only("duckdb")
def test_a_value_too_large_for_memory_is_never_built(engine):
    for call in ("repeat('x', 4000000000)", "rpad('', 2000000000, 'x')", "range(1e11::bigint)"):
        with pytest.raises(QueryError, match="larger than the limit"):
            engine.execute(f"select {call}", Limits(10, 1))
    sql = "select repeat('a', 2), lpad('5', 2, '0'), range(1, 9, 4), count(*) from range(7000000)"
    assert engine.execute(sql, LIMITS).rows == [("aa", "05", [1, 5], 7_000_000)]


@only("duckdb")
@pytest.mark.parametrize("name", ["data.db", "it's.DDB", "memory.duckdb", "main.duckdb", ".a b?"])
def test_a_duckdb_file_is_known_by_its_content(name, site):
    path = shutil.copy(site.location, site.folder / name)
    assert open_engine(path).execute("select max(id) from main.t", LIMITS).rows == [(2,)]


@only("duckdb")
def test_a_duckdb_url_names_the_same_database(site, engine):
    assert open_engine(f"duckdb:///{site.location}").identity == engine.identity


@only("duckdb")
def test_an_unusable_duckdb_file_names_the_cause_and_creates_nothing(site):
    (site.folder / "text.duckdb").write_text("name,age\n" * 1000)
    (site.folder / "cut.duckdb").write_bytes(Path(site.location).read_bytes()[:5000])
    before = sorted(site.folder.iterdir())
    for location, cause in [
        (f"duckdb:///{site.folder}/typo.duckdb", "no database file"),
        ("duckdb:///:memory:", "names no file"),
        (site.folder / "text.duckdb", "cannot be opened as a DuckDB database"),
        (site.folder / "cut.duckdb", "cannot be opened as a DuckDB database"),
    ]:
        with pytest.raises(DatabaseError, match=cause):
            open_engine(location).check()
    assert sorted(site.folder.iterdir()) == before


@only("duckdb")
def test_a_duckdb_file_that_is_open_for_writing_is_reported_as_locked(site, engine):
    script = (
        "import duckdb, sys; c = duckdb.connect(sys.argv[1]); print(flush=True); sys.stdin.read()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script, site.location], **pipes) as writer:
        writer.stdout.readline()
        with pytest.raises(DatabaseError, match="locked by another program"):
            engine.check()
    assert engine.execute("select count(*) from t", LIMITS).rows == [(2,)]


@only("duckdb")
def test_a_duckdb_file_that_this_process_writes_to_stays_locked_against_others(site):
    script = "import duckdb, sys; duckdb.connect(sys.argv[1])"
    with duckdb.connect(site.location):
        with pytest.raises(DatabaseError, match="open for writing"):
            open_engine(site.location).check()
        other = subprocess.run([sys.executable, "-c", script, site.location], capture_output=True)
    assert b"lock" in other.stderr


@only("duckdb")
def test_a_view_over_another_file_is_left_out(site, engine):
    data = site.folder / "data.csv"
    data.write_text("a\n5\n")
    site.run(f"create view v as select * from '{data}'")
    assert "v is left out" in engine.catalog().warnings[0]
    with pytest.raises(QueryError, match="no other file"):
        engine.execute("select a from v", LIMITS)


@only("postgres")
def test_a_name_that_lacks_its_quotes_is_told_so(site, engine):
    site.run(
        """
        create table "Customers" (id int, "FullName" text);
        create schema "Billing";
        create table "Billing".bills (id int)
        """
    )
    for sql, advice in {
        "select * from Customers": '"Customers".',
        "select * from public.customers": '"Customers".',
        'select Customers.id from "Customers"': '"Customers".',
        'select FullName from "Customers"': '"FullName".',
        'select c.fullname from "Customers" c': '"FullName".',
        "select * from Billing.bills": '"Billing".',
        "select * from Suppliers": "",
        "select FullName from t": "",
        'select t."FullName" from t, "Customers"': "",
    }.items():
        with pytest.raises(QueryError, match=r"does not exist|FROM-clause") as raised:
            engine.execute(sql, LIMITS)
        assert str(raised.value).partition("needs its double quotes: ")[2] == advice, sql
