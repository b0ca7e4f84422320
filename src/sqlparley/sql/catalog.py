"""A database's structure as plain values. Letter case counts only if it tells names apart."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

ENGINE_SCHEMAS = frozenset(
    {"information_schema", "mysql", "performance_schema", "pg_catalog", "sys", "system"}
)


@dataclass(frozen=True)
class Column:
    name: str
    type: str = ""
    primary_key: bool = False
    comment: str = ""


@dataclass(frozen=True)
class ForeignKey:
    """All names are spelt as their tables spell them."""

    child: str
    child_columns: tuple[str, ...]
    parent: str
    parent_columns: tuple[str, ...]

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list(zip(self.child_columns, self.parent_columns, strict=True))


@dataclass(frozen=True)
class Table:
    name: str
    columns: tuple[Column, ...]
    hidden: tuple[str, ...] = ()
    """Lower-case names that a query may use though `*` leaves them out, such as rowid."""
    comment: str = ""
    schema: str = ""
    """Set only if the bare name does not reach the table. `name` is then `schema.table`."""

    @property
    def stored_name(self) -> str:
        return self.name.removeprefix(f"{self.schema}.") if self.schema else self.name

    @property
    def key_names(self) -> list[str]:
        """The columns of its primary key."""
        return [column.name for column in self.columns if column.primary_key]

    def column(self, name: str) -> Column | None:
        return self._columns.get(name) or self._columns.get(name.lower())

    @cached_property
    def _columns(self) -> dict[str, Column]:
        return {c.name.lower(): c for c in self.columns} | {c.name: c for c in self.columns}


@dataclass(frozen=True)
class Catalog:
    tables: tuple[Table, ...]
    foreign_keys: tuple[ForeignKey, ...] = ()
    dialect: str = "sqlite"
    """As sqlglot names it."""
    warnings: tuple[str, ...] = ()
    """One line for each table or view that could not be read."""

    def table(self, name: str, schema: str = "") -> Table | None:
        """A bare name also finds a table of another schema, if no other table is called so."""
        full = f"{schema}.{name}" if schema else name
        table = self._tables.get(full) or self._tables.get(full.lower())
        if table or not schema or schema.lower() in self._schemas:
            return table
        table = self.table(name)  # the default schema, whose name is not known
        return table if table and not table.schema else None

    def short_name(self, name: str) -> str:
        """A table's name, without its schema unless that tells it from another."""
        table = self.table(name)
        is_enough = table and table.schema and self.table(table.stored_name) is table
        return table.stored_name if table and is_enough else name

    @cached_property
    def column_count(self) -> int:
        return sum(len(table.columns) for table in self.tables)

    def keys_of(self, table: str) -> list[ForeignKey]:
        """The foreign keys that start or end at a table."""
        return self._keys.get(table, [])

    def referenced(self, table: str, column: str) -> tuple[str, str] | None:
        """The (table, column) that a column points to, if any."""
        for key in self.keys_of(table):
            if key.child == table and column in key.child_columns:
                return key.parent, dict(key.pairs)[column]
        return None

    def identity(self, table: str, column: str) -> tuple[str, str] | None:
        """The key that a column's values come from in the end; None if it is in no foreign key."""
        place, seen = (table, column), set()
        while (target := self.referenced(*place)) and place not in seen:
            seen.add(place)
            place = target
        is_target = any(
            k.parent == table and column in k.parent_columns for k in self.keys_of(table)
        )
        return place if seen or is_target else None

    @cached_property
    def _tables(self) -> dict[str, Table]:
        counts = Counter(table.stored_name.lower() for table in self.tables)
        bare = {t.stored_name.lower(): t for t in self.tables if counts[t.stored_name.lower()] == 1}
        return bare | {t.name.lower(): t for t in self.tables} | {t.name: t for t in self.tables}

    @cached_property
    def _schemas(self) -> frozenset[str]:
        return ENGINE_SCHEMAS | {table.schema.lower() for table in self.tables}

    @cached_property
    def _keys(self) -> dict[str, list[ForeignKey]]:
        keys: dict[str, list[ForeignKey]] = {}
        for key in self.foreign_keys:
            for table in dict.fromkeys((key.child, key.parent)):
                keys.setdefault(table, []).append(key)
        return keys
