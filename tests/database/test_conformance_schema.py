"""Every engine describes a database in the same way."""

from contextlib import closing

import pytest
from copies import seeing
from sites import SERVERS, only

from sqlparley.database import server
from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.sql import guard
from sqlparley.sql.catalog import ForeignKey

LIMITS = Limits(seconds=60, rows=100)
AWKWARD = ["OrderItems", "order", "from", "3pt", "a.b", "unit price", "订单", 'a"b', "a'`%s:x"]


def names(engine):
    return {table.name: [c.name for c in table.columns] for table in engine.catalog().tables}


@pytest.fixture
def schemas(site):
    site.run(
        """
        create schema sales; create schema archive;
        create table sales.buyers (id int primary key);
        create table sales.orders (id int, buyer int, foreign key (buyer) references sales.buyers (id));
        create table archive.orders (id int, year int);
        insert into sales.buyers values (1); insert into sales.orders values (7, 1);
        insert into archive.orders values (7, 1999)
        """
    )
    yield
    if site.dialect == "mysql":
        site.run("drop schema sales; drop schema archive")


def test_awkward_names_are_listed_sampled_and_queried(site, engine):
    for name in map(site.quote, AWKWARD):
        site.run(f"create table {name} ({name} varchar(9)); insert into {name} values ('kept')")
    snapshot = Snapshot(engine)
    assert names(engine) == {"t": ["id", "name", "update"]} | {name: [name] for name in AWKWARD}
    for name in AWKWARD:
        assert snapshot.samples(snapshot.catalog.table(name))[name].values == ("kept",)
        sql = f"select {site.quote(name)} from {site.quote(name)}"
        guard.check(sql, engine.dialect)
        result = engine.execute(sql, LIMITS)
        assert (result.columns, result.rows) == ([name], [("kept",)])
        assert any(site.quote(name) in statement for statement in engine.definitions())


def test_keys_and_types_are_read(site, engine):
    site.run(
        """
        create table pair (a int, b int, price decimal(8, 2), primary key (a, b));
        create table part (y int, x int, t_id int, foreign key (x, y) references pair (a, b),
            foreign key (t_id) references t (id))
        """
    )
    catalog = engine.catalog()
    assert catalog.dialect == engine.dialect == site.dialect
    assert set(catalog.foreign_keys) == {
        ForeignKey("part", ("x", "y"), "pair", ("a", "b")),
        ForeignKey("part", ("t_id",), "t", ("id",)),
    }
    columns = catalog.table("pair").columns
    assert [column.primary_key for column in columns] == [True, True, False]
    assert columns[2].type.lower().replace(" ", "") in ("decimal(8,2)", "numeric(8,2)")


@only("postgres", "mysql", "duckdb")
def test_schemas_are_kept_apart_and_can_be_joined(schemas, site):
    with closing(
        open_engine(seeing(site.location.partition("?")[0], "sales", "archive"))
    ) as engine:
        catalog = engine.catalog()
        sql = "select buyer, year from sales.orders join archive.orders using (id)"
        assert engine.execute(sql, LIMITS).rows == [(1, 1999)]
    assert {(table.schema, table.name) for table in catalog.tables} == {
        *(("", "t"), ("sales", "sales.buyers")),
        *(("sales", "sales.orders"), ("archive", "archive.orders")),
    }
    assert catalog.foreign_keys == (
        ForeignKey("sales.orders", ("buyer",), "sales.buyers", ("id",)),
    )


@only(*SERVERS)
def test_every_schema_is_seen_unless_the_url_names_some(schemas, site):
    url = site.location.partition("?")[0]
    with closing(open_engine(url)) as whole, closing(open_engine(url + "?schemas=archive")) as part:
        assert {"t", "sales.orders", "archive.orders"} <= set(names(whole))
        assert list(names(part)) == ["archive.orders"]
        assert whole.identity == part.identity


@only("postgres", "mysql", "duckdb")
def test_comments_are_read(site, engine):
    site.run(
        "alter table t comment 'Things', modify name varchar(20) comment 'What it is called'"
        if site.dialect == "mysql"
        else "comment on table t is 'Things'; comment on column t.name is 'What it is called'"
    )
    table = engine.catalog().table("t")
    assert [table.comment, *(c.comment for c in table.columns)] == [
        *("Things", "", "What it is called", "")
    ]


def test_a_database_of_views_alone_works(site, engine):
    site.run("drop table t; create view v as select 1 as one")
    assert names(engine) == {"v": ["one"]}
    assert engine.catalog().table("v").comment == ""
    assert engine.execute("select one from v", LIMITS).rows == [(1,)]


@only("sqlite", "mysql", "duckdb")  # PostgreSQL does not let a view break
def test_a_broken_view_costs_a_warning(site, engine):
    site.run("create table gone (a int); create view broken as select a from gone; drop table gone")
    assert list(names(engine)) == ["t"]
    [warning] = engine.catalog().warnings
    assert warning.startswith("broken is left out")


def test_an_endless_view_costs_a_warning(site, engine, monkeypatch):
    monkeypatch.setattr("sqlparley.database.snapshot.PROBE_SECONDS", 0.2)
    site.run(
        "create view slow as with recursive n(i) as (select 1 union all select i + 1 from n) "
        "select cast(max(i) as char(9)) as most from n"
    )
    snapshot = Snapshot(engine)
    assert snapshot.samples(snapshot.catalog.table("slow"))["most"].values == ()
    [warning] = snapshot.warnings
    assert "time limit" in warning


def test_the_version_follows_the_schema(site, engine):
    versions = [engine.version()]
    for change in (
        "create table u (a int)",
        "alter table u add column b int",
        "alter table u rename column b to c",
        "alter table u drop column a",
        "alter table u rename to w",
    ):
        assert engine.version() == versions[-1]
        site.run(change)
        versions.append(engine.version())
    assert len(set(versions)) == 6
    assert names(engine)["w"] == ["c"]


@only(*SERVERS)
def test_the_version_of_a_server_ignores_writes_for_a_while(site, engine, monkeypatch):
    before = engine.version()
    site.run(
        "insert into t (id) values (3); update t set name = 'x'; create temporary table x (a int)"
    )
    assert engine.version() == before
    monkeypatch.setattr(server, "SAMPLE_LIFETIME_SECONDS", 1e-6)
    assert engine.version() != before
