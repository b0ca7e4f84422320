"""The same database as another team would have named it, so that no name can be memorised."""

import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from random import Random

from sqlglot import exp

from sqlparley.database.engine import Engine, Limits
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import always_quote
from sqlparley.training.data.naming import many, noun, one, spoken

COPY = Limits(seconds=30, rows=2000)
Style = Callable[[Sequence[str]], str]
STYLES: dict[Style, int] = {
    "_".join: 2,
    lambda parts: "".join(map(str.title, parts)): 4,
    lambda parts: parts[0] + "".join(map(str.title, parts[1:])): 1,
    lambda parts: "_".join(parts).upper(): 1,
}


@dataclass(frozen=True)
class Renaming:
    catalog: Catalog
    """With the old names."""
    tables: dict[str, str]
    columns: dict[str, dict[str, str]]

    def apply(self, tree: exp.Expr) -> exp.Expr:
        """To a query with all its joins written."""
        tree = tree.copy()
        scopes = Scopes(tree, self.catalog)
        columns = [(column, scopes.source(column)) for column in tree.find_all(exp.Column)]
        tables = [(node, scopes.table(node)) for node in tree.find_all(exp.Table)]
        for column, source in columns:
            if source and (owner := source.table):
                if stored := owner.column(column.name):
                    column.set("this", exp.to_identifier(self.columns[owner.name][stored.name]))
                if column.table and not source.node.alias:
                    column.set("table", exp.to_identifier(self.tables[owner.name]))
        for node, table in tables:
            if table:
                node.set("this", exp.to_identifier(self.tables[table.name]))
        return tree

    def copy(self, engine: Engine, path: Path) -> None:
        """Writes the first rows of each table to a new SQLite file, under the new names."""
        with closing(sqlite3.connect(path)) as file, file:
            file.execute("pragma synchronous = off")
            for table in self.catalog.tables:
                name = always_quote(self.tables[table.name])
                file.execute(f"create table {name} ({', '.join(self._definition(table))})")
                columns = ", ".join(always_quote(column.name) for column in table.columns)
                read = engine.execute(f"select {columns} from {always_quote(table.name)}", COPY)
                marks = ", ".join("?" * len(table.columns))
                file.executemany(f"insert or ignore into {name} values ({marks})", read.rows)

    def _definition(self, table: Table) -> list[str]:
        def listed(owner: str, names: Sequence[str]) -> str:
            return ", ".join(always_quote(self.columns[owner][name]) for name in names)

        parts = [f"{listed(table.name, [c.name])} {always_quote(c.type)}" for c in table.columns]
        if keys := table.key_names:
            parts.append(f"primary key ({listed(table.name, keys)})")
        return parts + [
            f"foreign key ({listed(key.child, key.child_columns)}) references "
            f"{always_quote(self.tables[key.parent])} ({listed(key.parent, key.parent_columns)})"
            for key in self.catalog.keys_of(table.name)
            if key.child == table.name
        ]


def draw_renaming(catalog: Catalog, random: Random) -> Renaming | None:
    """None if two names would become one."""
    [style] = random.choices(list(STYLES), list(STYLES.values()))
    number, key_name = random.choice((one, many)), random.choice(("id", "{} id", "{} id"))

    def column_words(table: Table, name: str, is_key: bool) -> list[str]:
        row = noun(table.name)
        is_id = is_key and spoken(name) in ("id", f"{row} id")
        return (key_name.format(row) if is_id else spoken(name)).split()

    tables = {t.name: style(number(spoken(t.name)).split()) for t in catalog.tables}
    columns = {
        t.name: {c.name: style(column_words(t, c.name, c.primary_key)) for c in t.columns}
        for t in catalog.tables
    }
    groups = (tables, *columns.values())
    are_distinct = all(len({name.lower() for name in g.values()}) == len(g) for g in groups)
    return Renaming(catalog, tables, columns) if are_distinct else None
