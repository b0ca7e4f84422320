"""Reads the structure of a DuckDB database, without touching its rows."""

import duckdb

from sqlparley.database.structure import Place, Reference, Relation, assemble
from sqlparley.sql.catalog import Catalog, Column
from sqlparley.sql.spelling import always_quote
from sqlparley.text import clip

OURS = "database_name = current_database()"
TABLES = f"select schema_name, table_name, comment from duckdb_tables() where {OURS} order by 1, 2"
VIEWS = f"""
    select schema_name, view_name, comment from duckdb_views() where {OURS} and not internal
    order by 1, 2
"""
COLUMNS = f"""
    select schema_name, table_name, column_name, data_type, comment from duckdb_columns()
    where {OURS} order by column_index
"""
KEYS = f"""
    select schema_name, table_name, constraint_column_names, referenced_table,
        referenced_column_names
    from duckdb_constraints() where {OURS} and constraint_type in ('PRIMARY KEY', 'FOREIGN KEY')
"""


def read_catalog(connection: duckdb.DuckDBPyConnection) -> Catalog:
    relations = {
        (schema, name): Relation(schema == "main", comment or "", hidden=("rowid",))
        for schema, name, comment in connection.execute(TABLES).fetchall()
    }
    spellings = {(schema, name.lower()): (schema, name) for schema, name in relations}
    primary_keys = {}
    references: list[Reference] = []
    for schema, table, own, parent, other in connection.execute(KEYS).fetchall():
        if not parent:
            primary_keys[schema, table] = own
        elif target := spellings.get((schema, parent.lower())):  # no key crosses schemas
            references.append(((schema, table), own, target, other))
    comments = {}
    for schema, table, name, kind, comment in connection.execute(COLUMNS).fetchall():
        comments[schema, table, name] = comment or ""
        if relation := relations.get((schema, table)):
            primary = name in primary_keys.get((schema, table), ())
            relation.columns.append(Column(name, kind, primary, comment or ""))
    for schema, view, comment in connection.execute(VIEWS).fetchall():
        relation = relations[schema, view] = Relation(schema == "main", comment or "")
        try:
            relation.columns = [
                Column(name, kind, comment=comments.get((schema, view, name), ""))
                for name, kind in _view_columns(connection, (schema, view))
            ]
        except duckdb.InterruptException:
            raise
        except duckdb.Error as error:
            relation.problem = clip(str(error).partition("\n")[0], 200).rstrip(".!")
    return assemble("duckdb", relations, references)


def _view_columns(connection: duckdb.DuckDBPyConnection, view: Place) -> list[tuple[str, str]]:
    """The catalog has a view as it was made, though its tables may have changed or gone since."""
    [(database,)] = connection.execute("select current_database()").fetchall()
    path = ".".join(map(always_quote, (database, *view)))
    return [row[:2] for row in connection.execute(f"describe select * from {path}").fetchall()]
