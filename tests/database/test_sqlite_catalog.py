import sqlite3
from contextlib import closing

import pytest

from sqlparley.database.sqlite_catalog import read_catalog
from sqlparley.sql.catalog import Catalog, ForeignKey


def catalog_of(script: str) -> Catalog:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return read_catalog(connection)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("( -- things\n a int, -- first\n b text -- second\n)", ["things", "first", "second"]),
        ("/* things */ (a int /* first */, b /* second */ text)", ["things", "first", "second"]),
        (
            "(\n -- first,\tof two\n -- lines\n a,\n /* second */\n b)",
            ["", "first, of two lines", "second"],
        ),
        ("(/* first */ a, /* second */ b)", ["", "first", "second"]),
        ("(\r\n a -- first\r\n , b -- second\r\n)", ["", "first", "second"]),
        ("(a decimal(8, 2), -- in euros\n [B c] int -- it's ok\n)", ["", "in euros", "it's ok"]),
        ("(a default '-- no', \"/* b */\")", ["", "", ""]),
        ("(a,\n -- old int,\n b,\n primary key (a) -- the key\n)", ["", "", ""]),
        ("(\n -- Section\n a, -- ends */ here\n b)", ["", "ends * / here", ""]),
    ],
)
def test_comments_are_read_from_the_definition(body, expected):
    [table] = catalog_of(f"create table t {body}").tables
    assert [item.comment for item in (table, *table.columns)] == expected


def test_keys_are_spelt_as_their_tables_spell_them():
    catalog = catalog_of(
        """create table Parent (Id integer primary key);
        create table child (p references PARENT, lost references nowhere(id))"""
    )
    assert catalog.foreign_keys == (ForeignKey("child", ("p",), "Parent", ("Id",)),)


def test_a_broken_view_costs_a_warning():
    catalog = catalog_of("create table t (a); create view v as select * from gone")
    assert [table.name for table in catalog.tables] == ["t"]
    assert catalog.warnings[0].startswith("v is left out")


def test_the_insides_of_a_full_text_index_are_hidden():
    catalog = catalog_of("create virtual table notes using fts5(body)")
    assert [table.name for table in catalog.tables] == ["notes"]
