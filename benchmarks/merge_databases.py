"""Merge Spider's databases into one, to measure accuracy on a schema of over 800 tables.

    python benchmarks/merge_databases.py DATABASES QUESTIONS.jsonl OUT
    sqlparley eval OUT/questions.jsonl --databases OUT

The databases merged are those that tables.json, beside the folder DATABASES, names.
"""

import argparse
import json
import sqlite3
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path

import sqlglot
from sqlglot import exp

from sqlparley.database.engine import Limits
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import QueryError
from sqlparley.evaluation.datasets import find_database, read_dialogues
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.spelling import always_quote, quote

MERGED = "merged"
LIMITS = Limits(seconds=30, rows=1_000_000)

Names = dict[str, str]
"""The merged name of each of a database's tables, by its own name in lower case."""


def new_names(catalogs: dict[str, Catalog]) -> dict[str, Names]:
    """Every table whose name collides gets its database's name in front. None is favoured."""
    uses = Counter(table.name.lower() for catalog in catalogs.values() for table in catalog.tables)
    # A prefixed name may itself be taken, as debate_people is.
    prefixed = [
        f"{database}_{table.name}".lower()
        for database, catalog in catalogs.items()
        for table in catalog.tables
        if uses[table.name.lower()] > 1
    ]
    uses.update(prefixed)
    return {
        database: {
            t.name.lower(): t.name if uses[t.name.lower()] == 1 else f"{database}_{t.name}"
            for t in catalog.tables
        }
        for database, catalog in catalogs.items()
    }


def definition(table: Table, catalog: Catalog, names: Names, primary_key: list[str]) -> str:
    def listed(columns: tuple[str, ...] | list[str]) -> str:
        return ", ".join(map(always_quote, columns))

    parts = [f"{always_quote(column.name)} {column.type}" for column in table.columns]
    parts += [f"primary key ({listed(primary_key)})"] if primary_key else []
    parts += [
        f"foreign key ({listed(key.child_columns)}) references "
        f"{always_quote(names[key.parent.lower()])} ({listed(key.parent_columns)})"
        for key in catalog.keys_of(table.name)
        if key.child == table.name
    ]
    return f"create table {always_quote(names[table.name.lower()])} ({', '.join(parts)})"


def copy_tables(merged: sqlite3.Connection, path: Path, catalog: Catalog, names: Names) -> None:
    merged.execute("attach ? as source", (f"{path.resolve().as_uri()}?immutable=1",))
    for table in catalog.tables:
        keys = "select name from pragma_table_info(?, 'source') where pk order by pk"
        primary_key = [name for (name,) in merged.execute(keys, (table.name,))]
        merged.execute(definition(table, catalog, names, primary_key))
        target, source = always_quote(names[table.name.lower()]), always_quote(table.name)
        merged.execute(f"insert into main.{target} select * from source.{source}")
    merged.execute("detach source")


def renamed(sql: str, names: Names) -> str:
    """The tree tells which words are tables. The rest stays as written, for exact match."""
    tree = sqlglot.parse_one(sql, "sqlite")
    aliases = {alias.name.lower() for alias in tree.find_all(exp.TableAlias)}
    places = [table.this for table in tree.find_all(exp.Table)]
    places += [
        column.args["table"]
        for column in tree.find_all(exp.Column)
        if column.table and column.table.lower() not in aliases
    ]
    for place in sorted(places, key=lambda place: place.meta["start"], reverse=True):
        name = names.get(place.name.lower(), place.name)
        if name.lower() != place.name.lower():
            sql = sql[: place.meta["start"]] + quote(name) + sql[place.meta["end"] + 1 :]
    return sql


def rows(path: Path, sql: str) -> Counter[tuple[object, ...]] | None:
    try:
        return Counter(SqliteEngine(path, quoted_strings=True).execute(sql, LIMITS).rows)
    except QueryError:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("databases", "questions", "out"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    listed = json.loads((args.databases.resolve().parent / "tables.json").read_bytes())
    ids = sorted(entry["db_id"] for entry in listed)
    paths = {name: path for name in ids if (path := find_database(args.databases, name))}
    catalogs = {name: SqliteEngine(path).catalog() for name, path in paths.items()}
    names = new_names(catalogs)

    args.out.mkdir(parents=True, exist_ok=True)
    target = args.out / f"{MERGED}.sqlite"
    target.unlink(missing_ok=True)
    with closing(sqlite3.connect(target.resolve().as_uri(), uri=True, isolation_level=None)) as db:
        db.executescript("pragma journal_mode = off; pragma synchronous = off")
        for name, path in paths.items():
            copy_tables(db, path, catalogs[name], names[name])

    lines, count, different = [], 0, 0
    for dialogue in read_dialogues(args.questions):
        if dialogue.db_id in paths:
            turns = []
            for turn in dialogue.turns:
                sql = renamed(turn.sql, names[dialogue.db_id])
                turns.append({"question": turn.question, "sql": sql, "evidence": turn.evidence})
                count += 1
                if rows(target, sql) != rows(paths[dialogue.db_id], turn.sql):
                    different += 1
                    print(f"Other rows after merging: {sql}", file=sys.stderr)
            lines.append(json.dumps({"db_id": MERGED, "turns": turns}) + "\n")
    (args.out / "questions.jsonl").write_text("".join(lines), encoding="utf-8")
    tables = sum(map(len, names.values()))
    print(
        f"{len(paths)} databases, {tables} tables, {count} questions, {different} with other rows"
    )
    sys.exit(bool(different))


if __name__ == "__main__":
    main()
