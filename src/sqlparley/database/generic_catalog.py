"""Reads the structure of a database through SQLAlchemy's inspector."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import sqlalchemy as sa

from sqlparley.database.address import Address
from sqlparley.database.structure import Place, Reference, Relation, assemble
from sqlparley.sql.catalog import Catalog, Column

T = TypeVar("T")

SYSTEM_SCHEMAS = {"information_schema", "pg_catalog", "sys", "system"}
COLUMNS = "select table_schema, table_name, column_name, data_type from information_schema.columns"


def read_catalog(connection: sa.Connection, address: Address, dialect: str) -> Catalog:
    inspector = sa.inspect(connection)
    default = inspector.default_schema_name or ""
    relations: dict[Place, Relation] = {}
    references: list[Reference] = []
    for schema, name in _places(connection, address):
        relation = relations[schema, name] = Relation(bare=schema == default)
        where = name, schema or None
        try:
            columns = inspector.get_columns(*where)
        except sa.exc.SQLAlchemyError as error:
            connection.rollback()
            relation.problem = address.explain(error)
            continue
        primary = _optional(connection, inspector.get_pk_constraint, *where)
        comment = _optional(connection, inspector.get_table_comment, *where)
        relation.comment = (comment and comment["text"]) or ""
        for column in columns:
            kind = _optional(connection, column["type"].compile, connection.dialect) or ""
            in_key = column["name"] in ((primary and primary["constrained_columns"]) or ())
            note = column.get("comment") or ""
            relation.columns.append(Column(column["name"], kind, in_key, note))
        for key in _optional(connection, inspector.get_foreign_keys, *where) or ():
            parent = key["referred_schema"] or default, key["referred_table"]
            own, other = key["constrained_columns"], key["referred_columns"]
            references.append(((schema, name), own, parent, other))
    return assemble(dialect, relations, references)


def read_schema_names(connection: sa.Connection, address: Address) -> list[str]:
    """A name that leads to tables counts too: some engines list it in another letter case."""
    if not (listed := _optional(connection, sa.inspect(connection).get_schema_names)):
        return []
    return list({*listed, *(schema for schema, _ in _places(connection, address))})


def read_stamp(connection: sa.Connection, address: Address) -> Hashable:
    """Where there is no information schema, it follows tables but not their columns."""
    rows = _optional(connection, lambda: connection.exec_driver_sql(COLUMNS).all())
    return hash(frozenset(rows or _places(connection, address)))


def _places(connection: sa.Connection, address: Address) -> Iterator[Place]:
    inspector = sa.inspect(connection)
    schemas = list(address.schemas) or _optional(connection, inspector.get_schema_names)
    for schema in schemas or [inspector.default_schema_name or ""]:
        if schema.lower() in SYSTEM_SCHEMAS:
            continue
        listings = (
            inspector.get_table_names,
            inspector.get_view_names,
            inspector.get_materialized_view_names,
        )
        for listing in listings:
            for name in _optional(connection, listing, schema or None) or ():
                yield schema, name


def _optional(connection: sa.Connection, ask: Callable[..., T], *arguments: Any) -> T | None:
    """None for what the dialect cannot tell, or the account may not know."""
    try:
        return ask(*arguments)
    except (NotImplementedError, sa.exc.SQLAlchemyError):
        if connection.invalidated:
            raise
        connection.rollback()
        return None
