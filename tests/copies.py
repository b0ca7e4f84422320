"""Copies a SQLite database into another engine, with the types that its owner would choose there."""

import re
import sqlite3
from contextlib import closing, contextmanager
from datetime import date, datetime
from decimal import Decimal

import duckdb
from servers import owner_connection

from sqlparley.database.sqlite import SqliteEngine
from sqlparley.sql.spelling import always_quote, literal

ENGINES = ("postgres", "mysql", "duckdb")
ROWS_AT_ONCE = 1000


@contextmanager
def empty_database(dialect, server, folder):
    """Gives what `connect` takes."""
    if dialect == "duckdb":
        yield str(folder / "copy.duckdb")
        return
    with server.database() as url:
        yield url


def seeing(location, *schemas):
    """To MySQL the databases of other tests are schemas too."""
    own = location.rpartition("/")[2]
    return (
        f"{location}?schemas={','.join([own, *schemas])}"
        if location.startswith("mysql")
        else location
    )


@contextmanager
def owner(location):
    """Gives a function that runs one statement with full rights."""
    is_file = location.endswith(".duckdb")
    with closing(duckdb.connect(location) if is_file else owner_connection(location)) as connection:
        yield connection.cursor().execute


def copy_database(path, location, dialect, schema=""):
    """Keys are declared unchecked. DuckDB cannot do that, so there it gets those that hold."""
    catalog = SqliteEngine(path).catalog()

    def names(*parts, separator=", "):
        return separator.join(always_quote(part, dialect) for part in parts if part)

    def reference(key):
        parent = names(schema, key.parent, separator=".")
        return (
            f"foreign key ({names(*key.child_columns)}) "
            f"references {parent} ({names(*key.parent_columns)})"
        )

    with (
        closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as source,
        owner(location) as run,
    ):
        source.text_factory = lambda data: data.decode(errors="replace")
        rows = {
            t.name: source.execute(f"select * from {always_quote(t.name)}").fetchall()
            for t in catalog.tables
        }
        types = {
            (table.name, column.name): _native_type(
                column, [row[n] for row in rows[table.name]], dialect
            )
            for table in catalog.tables
            for n, column in enumerate(table.columns)
        }
        keys = [
            key
            for key in dict.fromkeys(catalog.foreign_keys)
            if _is_declarable(key, types, source, dialect)
        ]
        if schema:
            run(f"create schema {names(schema)}")
        for table in _parents_first(catalog.tables, keys if dialect == "duckdb" else []):
            kinds = [types[table.name, column.name] for column in table.columns]
            parts = [
                f"{names(c.name)} {kind}" for c, kind in zip(table.columns, kinds, strict=True)
            ]
            if primary := tuple(column.name for column in table.columns if column.primary_key):
                parts.append(f"primary key ({names(*primary)})")
            targets = {key.parent_columns for key in keys if key.parent == table.name} - {primary}
            parts += [f"unique ({names(*columns)})" for columns in targets]
            if dialect == "duckdb":
                parts += [reference(key) for key in keys if key.child == table.name]
            name = names(schema, table.name, separator=".")
            run(f"create table {name} ({', '.join(parts)})")
            is_own_parent = dialect == "duckdb" and any(
                k.child == k.parent == table.name for k in keys
            )
            size = 1 if is_own_parent else ROWS_AT_ONCE
            for start in range(0, len(rows[table.name]), size):
                values = (
                    _row(row, kinds, dialect) for row in rows[table.name][start : start + size]
                )
                run(f"insert into {name} values {', '.join(values)}")
        if dialect == "mysql":
            run("set foreign_key_checks = 0")
        for key in keys if dialect != "duckdb" else ():
            unchecked = " not valid" if dialect == "postgres" else ""
            run(
                f"alter table {names(schema, key.child, separator='.')} add {reference(key)}{unchecked}"
            )


def _native_type(column, values, dialect):
    """A column whose values do not all fit its declared type is text."""
    declared, values = column.type.lower(), [value for value in values if value is not None]
    if all(isinstance(value, int | float) for value in values):
        are_whole = all(isinstance(value, int) for value in values)
        if "bool" in declared and set(values) <= {0, 1}:
            return "boolean"
        if re.match("(numeric|decimal)", declared):
            return declared if "," in declared else "numeric(19, 4)"
        if re.match("real|floa|doub", declared) or not are_whole:
            return "double precision"
        if "int" in declared or values:
            is_big = "big" in declared or any(abs(value) >= 2**31 for value in values)
            return "bigint" if is_big else "integer"
    if re.match("date|timestamp", declared) and all(map(_is_date, values)):
        if all(len(value) == len("2000-01-01") for value in values):
            return "date"
        return "datetime" if dialect == "mysql" else "timestamp"
    return "varchar(255)" if all(len(str(value)) <= 255 for value in values) else "text"


def _is_date(value):
    try:
        return "-" in value and bool(datetime.fromisoformat(value))
    except (TypeError, ValueError):
        return False


def _is_declarable(key, types, source, dialect):
    if any(types[key.child, a] != types[key.parent, b] for a, b in key.pairs):
        return False
    own, theirs = (", ".join(map(always_quote, c)) for c in (key.child_columns, key.parent_columns))
    child, parent = always_quote(key.child), always_quote(key.parent)
    repeated = f"select 1 from {parent} group by {theirs} having count(*) > 1"
    orphans = f"select 1 from {child} where ({own}) not in (select {theirs} from {parent})"
    checks = [repeated, orphans] if dialect == "duckdb" else [repeated]
    return not any(source.execute(check).fetchone() for check in checks)


def _parents_first(tables, keys):
    waiting = {table.name: table for table in tables}
    while waiting:
        blocked = {key.child for key in keys if key.parent in waiting and key.parent != key.child}
        yield waiting.pop(next(name for name in waiting if name not in blocked))


def _row(row, kinds, dialect):
    def cell(value, kind):
        if value is None:
            return "null"
        is_text = kind in ("varchar(255)", "text")
        return literal(
            bool(value) if kind == "boolean" else str(value) if is_text else value, dialect
        )

    return f"({', '.join(map(cell, row, kinds))})"


def comparable(rows):
    """Numbers to nine digits whatever their type, and dates as the text that SQLite holds."""

    def cell(value):
        if isinstance(value, int | float | Decimal):
            return int(value) if value == int(value) else float(f"{float(value):.9g}")
        return str(value) if isinstance(value, date) else value

    return [tuple(map(cell, row)) for row in rows]
