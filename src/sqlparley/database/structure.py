"""From what an engine with schemas says about itself to a catalog, and on to CREATE statements."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from sqlglot import exp

from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table

Place = tuple[str, str]
"""A schema, and a table's name in it."""
Reference = tuple[Place, Sequence[str], Place, Sequence[str]]
"""A foreign key: the child and its columns, then the parent and its."""


@dataclass
class Relation:
    """A table or view."""

    bare: bool
    """Its name reaches it without the schema."""
    comment: str = ""
    problem: str = ""
    """Why it cannot be read."""
    columns: list[Column] = field(default_factory=list)
    hidden: tuple[str, ...] = ()


def assemble(
    dialect: str, relations: Mapping[Place, Relation], references: Iterable[Reference]
) -> Catalog:
    """Keys that touch a table or column which the account cannot read are left out."""
    tables: dict[Place, Table] = {}
    warnings = []
    for (schema, name), found in sorted(relations.items(), key=lambda item: not item[1].bare):
        full_name = name if found.bare else f"{schema}.{name}"
        if found.problem:
            warnings.append(f"{full_name} is left out, since it cannot be read: {found.problem}.")
        elif found.columns:
            prefix = "" if found.bare else schema
            table = Table(full_name, tuple(found.columns), found.hidden, found.comment, prefix)
            tables[schema, name] = table
    keys = []
    for child, child_columns, parent, parent_columns in references:
        own = spelt(tables.get(child), child_columns)
        other = spelt(tables.get(parent), parent_columns)
        if len(own) == len(other) == len(child_columns) > 0:
            keys.append(ForeignKey(tables[child].name, own, tables[parent].name, other))
    return Catalog(tuple(tables.values()), tuple(dict.fromkeys(keys)), dialect, tuple(warnings))


def definitions(catalog: Catalog) -> list[str]:
    """Names, types and keys. A view is written as the table that it looks like to a query."""

    def names(parts: Iterable[str], separator: str = ", ") -> str:
        quoted = (exp.to_identifier(part, quoted=True) for part in parts if part)
        return separator.join(name.sql(catalog.dialect) for name in quoted)

    paths = {t.name: names((t.schema, t.stored_name), ".") for t in catalog.tables}
    statements = []
    for table in catalog.tables:
        lines = [f"{names([column.name])} {column.type}" for column in table.columns]
        if primary := table.key_names:
            lines.append(f"PRIMARY KEY ({names(primary)})")
        lines += [
            f"FOREIGN KEY ({names(key.child_columns)}) "
            f"REFERENCES {paths[key.parent]} ({names(key.parent_columns)})"
            for key in catalog.keys_of(table.name)
            if key.child == table.name
        ]
        statements.append(f"CREATE TABLE {paths[table.name]} ({', '.join(lines)})")
    return statements


def spelt(table: Table | None, names: Sequence[str]) -> tuple[str, ...]:
    """As the table spells them, without those that it lacks."""
    return tuple(column.name for column in map(table.column, names) if column) if table else ()
