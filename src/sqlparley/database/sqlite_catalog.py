"""Reads the structure of a SQLite database, without touching its rows."""

import sqlite3
from collections.abc import Iterator
from itertools import groupby

from sqlparley.database.structure import spelt
from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table
from sqlparley.sql.comments import with_comments

ROW_IDS = ("rowid", "oid", "_rowid_")
HIDDEN = 1
OBJECTS = """
    select name, sql from sqlite_master
    where type in ('table', 'view') and substr(name, 1, 7) != 'sqlite_'
"""
# The suffixes of the tables in which full-text and spatial indexes keep their insides.
SHADOW_SUFFIXES = (
    *("config", "content", "data", "docsize", "idx", "node", "parent", "rowid", "segdir"),
    *("segments", "stat"),
)


def read_definitions(connection: sqlite3.Connection) -> list[str]:
    return list(_objects(connection).values())


def read_catalog(connection: sqlite3.Connection) -> Catalog:
    tables, primary_keys, warnings = [], {}, []
    for name, definition in _objects(connection).items():
        try:
            rows = connection.execute(
                "select name, type, pk, hidden from pragma_table_xinfo(?)", (name,)
            ).fetchall()
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_ERROR:
                raise
            warnings.append(f"{name} is left out, since it cannot be read: {error}.")
            continue
        columns = [Column(c, kind, bool(pk)) for c, kind, pk, hidden in rows if hidden != HIDDEN]
        hidden_names = [c.lower() for c, _, _, hidden in rows if hidden == HIDDEN]
        table = Table(name, tuple(columns), (*ROW_IDS, *hidden_names))
        tables.append(with_comments(table, definition, "sqlite"))
        primary_keys[name] = [row[0] for row in sorted(rows, key=lambda row: row[2]) if row[2]]
    catalog = Catalog(tuple(tables))
    keys = [k for t in tables for k in _foreign_keys(connection, t, catalog, primary_keys)]
    return Catalog(catalog.tables, tuple(dict.fromkeys(keys)), "sqlite", tuple(warnings))


def _objects(connection: sqlite3.Connection) -> dict[str, str]:
    objects = dict(connection.execute(OBJECTS))
    virtual = [name for name, sql in objects.items() if sql.upper().startswith("CREATE VIRTUAL")]
    shadows = {f"{name}_{suffix}" for name in virtual for suffix in SHADOW_SUFFIXES}
    return {name: sql for name, sql in objects.items() if name not in shadows}


def _foreign_keys(
    connection: sqlite3.Connection,
    child: Table,
    catalog: Catalog,
    primary_keys: dict[str, list[str]],
) -> Iterator[ForeignKey]:
    """SQLite accepts keys that point at nothing; those are left out."""
    rows = connection.execute(
        'select id, "table", "from", "to" from pragma_foreign_key_list(?) order by id desc, seq',
        (child.name,),
    )
    for (_, parent_name), group in groupby(rows, key=lambda row: row[:2]):
        parts = list(group)
        if parent := catalog.table(parent_name):
            targets = [part[3] for part in parts if part[3]] or primary_keys[parent.name]
            own = spelt(child, [part[2] for part in parts])
            other = spelt(parent, targets)
            if len(own) == len(other) == len(parts):
                yield ForeignKey(child.name, own, parent.name, other)
