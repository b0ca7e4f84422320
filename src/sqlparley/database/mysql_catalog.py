"""Reads the structure of a MySQL server, whose databases are its schemas."""

from collections.abc import Hashable, Sequence
from itertools import groupby
from typing import Any

from pymysql.cursors import Cursor

from sqlparley.database.structure import Reference, Relation, assemble
from sqlparley.sql.catalog import Catalog, Column

SYSTEM = ("information_schema", "mysql", "performance_schema", "sys")
RELATIONS = """
    select table_schema, table_name, cast(table_schema as binary) = cast(database() as binary),
        table_type = 'VIEW', table_comment
    from information_schema.tables where {shown} and table_type not in ('SEQUENCE', 'TEMPORARY')
    order by table_schema, table_name
"""
COLUMNS = """
    select table_schema, table_name, column_name, column_type, column_key = 'PRI', column_comment,
        find_in_set('select', privileges)
    from information_schema.columns where {shown} order by ordinal_position
"""
KEYS = """
    select table_schema, table_name, referenced_table_schema, referenced_table_name,
        constraint_name, column_name, referenced_column_name
    from information_schema.key_column_usage where {shown} and referenced_table_name is not null
    order by table_schema, cast(table_name as binary), constraint_name, ordinal_position
"""
STAMP = """
    select sum(crc32(concat_ws(
        ' ', table_schema, table_name, column_name, column_type, column_key, column_comment,
        privileges
    ))) from information_schema.columns where {shown}
    union all
    select sum(crc32(concat_ws(' ', table_schema, table_name, table_comment)))
    from information_schema.tables where {shown}
    union all
    select sum(crc32(concat_ws(' ', table_name, column_name, referenced_table_name)))
    from information_schema.key_column_usage where {shown}
"""


def read_catalog(cursor: Cursor, schemas: Sequence[str]) -> Catalog:
    relations = {}
    for schema, name, bare, is_view, comment in _rows(cursor, RELATIONS, schemas):
        # It counts as broken until a column of it turns up.
        problem = "it refers to something that is missing or out of reach"
        relations[schema, name] = Relation(bool(bare), "" if is_view else comment or "", problem)
    for schema, table, name, kind, primary, comment, readable in _rows(cursor, COLUMNS, schemas):
        if relation := relations.get((schema, table)):
            relation.problem = ""
            if readable:
                relation.columns.append(Column(name, kind, bool(primary), comment))
    references: list[Reference] = []
    for key, parts in groupby(_rows(cursor, KEYS, schemas), key=lambda row: row[:5]):
        own, other = zip(*(part[5:] for part in parts), strict=True)
        references.append((key[:2], own, key[2:4], other))
    return assemble("mysql", relations, references)


def read_schema_names(cursor: Cursor, schemas: Sequence[str]) -> list[str]:
    """The system's own count only if they were asked for."""
    cursor.execute("select schema_name from information_schema.schemata")
    return [name for (name,) in cursor.fetchall() if name not in SYSTEM or name in schemas]


def read_stamp(cursor: Cursor, schemas: Sequence[str]) -> Hashable:
    return _rows(cursor, STAMP, schemas)


def _rows(cursor: Cursor, sql: str, schemas: Sequence[str]) -> tuple[tuple[Any, ...], ...]:
    shown = f"table_schema {'in' if schemas else 'not in'} %(schemas)s"
    cursor.execute(sql.format(shown=shown), {"schemas": tuple(schemas) or SYSTEM})
    return tuple(cursor.fetchall())
