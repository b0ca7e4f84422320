"""Reads the structure of a PostgreSQL database, without touching or locking its tables."""

from collections.abc import Hashable, Sequence
from typing import Any

from psycopg import Connection

from sqlparley.database.structure import Relation, assemble
from sqlparley.sql.catalog import Catalog, Column

# Partitions are read through their parent, and an extension's tables are not the user's.
READABLE = """
    with readable as (
        select c.oid, c.xmin as changed, n.nspname, c.relname, c.relispopulated
        from pg_class c join pg_namespace n on n.oid = c.relnamespace
        where c.relkind in ('r', 'p', 'v', 'm', 'f') and not c.relispartition
            and n.nspname !~ '^pg_' and n.nspname != 'information_schema'
            and (cardinality(%(schemas)s::text[]) = 0 or n.nspname = any(%(schemas)s::text[]))
            and has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select')
            and c.oid not in (
                select objid from pg_depend where classid = 'pg_class'::regclass and deptype = 'e'
            )
    )
"""
RELATIONS = """
    select oid, nspname, relname, pg_table_is_visible(oid), obj_description(oid, 'pg_class'),
        relispopulated
    from readable order by nspname, oid
"""
COLUMNS = """
    select r.oid, a.attnum, a.attname, format_type(a.atttypid, a.atttypmod),
        coalesce(a.attnum = any(k.conkey), false), coalesce(d.description, '')
    from readable r
    join pg_attribute a on a.attrelid = r.oid
    left join pg_constraint k on k.conrelid = r.oid and k.contype = 'p'
    left join pg_description d
        on d.objoid = r.oid and d.classoid = 'pg_class'::regclass and d.objsubid = a.attnum
    where a.attnum > 0 and not a.attisdropped and has_column_privilege(r.oid, a.attnum, 'select')
    order by r.oid, a.attnum
"""
KEYS = """
    select conrelid, conkey, confrelid, confkey from pg_constraint where contype = 'f' order by oid
"""
# xmin is the transaction that last changed a row of the catalog. Writes to tables leave it be.
STAMP = """
    select count(*), sum(hashtext(part)) from (
        select concat(oid, nspname, changed, pg_table_is_visible(oid)) from readable
        union all
        select xmin::text from pg_attribute where attrelid in (select oid from readable)
        union all
        select xmin::text from pg_constraint where conrelid in (select oid from readable)
        union all
        select xmin::text from pg_description where objoid in (select oid from readable)
    ) as parts (part)
"""
SCHEMAS = """
    select nspname from pg_namespace
    where nspname !~ '^pg_' and nspname != 'information_schema'
        and has_schema_privilege(oid, 'usage')
"""
TABLE_NAMES = """
    select unnest(array[nspname, relname]) from readable where lower(relname) = any(%(words)s)
"""
COLUMN_NAMES = """
    select attname from readable r join pg_attribute on attrelid = r.oid
    where lower(relname) = any(%(words)s) and has_column_privilege(r.oid, attnum, 'select')
"""
# On catalogs that were never analysed, the planner's guesses would cost seconds.
PLANNING = "set local jit = off; set local enable_nestloop = off"


def read_catalog(connection: Connection[Any], schemas: Sequence[str]) -> Catalog:
    connection.execute(PLANNING)
    wanted = {"schemas": list(schemas)}
    places, relations, names = {}, {}, {}
    for oid, schema, name, bare, comment, filled in connection.execute(
        READABLE + RELATIONS, wanted
    ):
        places[oid] = schema, name
        problem = "" if filled else "the materialized view has never been refreshed"
        relations[schema, name] = Relation(bare, comment or "", problem)
    for oid, number, *column in connection.execute(READABLE + COLUMNS, wanted):
        if oid in places:
            relations[places[oid]].columns.append(Column(*column))
            names[oid, number] = column[0]

    def named(oid: int, numbers: list[int]) -> list[str]:
        return [names.get((oid, number), "") for number in numbers]

    references = [
        (places[child], named(child, own), places[parent], named(parent, other))
        for child, own, parent, other in connection.execute(KEYS)
        if child in places and parent in places
    ]
    return assemble("postgres", relations, references)


def read_schema_names(connection: Connection[Any]) -> list[str]:
    return [name for (name,) in connection.execute(SCHEMAS)]


def read_names(connection: Connection[Any], words: list[str], *, columns: bool) -> set[str]:
    """Of the tables whose names are among these lower-case words: their columns' names, or else
    their own and their schemas'."""
    connection.execute(PLANNING)
    sql = READABLE + (COLUMN_NAMES if columns else TABLE_NAMES)
    return {name for (name,) in connection.execute(sql, {"schemas": [], "words": words})}


def read_stamp(connection: Connection[Any], schemas: Sequence[str]) -> Hashable:
    connection.execute(PLANNING)
    return tuple(connection.execute(READABLE + STAMP, {"schemas": list(schemas)}))
