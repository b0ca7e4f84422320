"""Each table's and column's comment: the user's, else the database's, else a model's."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from sqlparley.database.engine import file_stamp
from sqlparley.database.snapshot import Snapshot
from sqlparley.errors import ModelError
from sqlparley.folders import cache_folder
from sqlparley.linking import descriptions
from sqlparley.linking.comment_file import (
    NO_COMMENT,
    TABLE_ITSELF,
    Notes,
    comment_path,
    file_stem,
    read_notes,
)
from sqlparley.models.protocol import Model
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.text import clip, visible


class Comments:
    def __init__(self, identity: str) -> None:
        self.path = comment_path(identity)
        self._identity = identity
        self._described: Notes = {}
        self._asked: set[str] = set()

    def version(self) -> Hashable:
        """Different whenever `apply` may give other comments."""
        return file_stamp(self.path), len(self._described)

    def apply(self, catalog: Catalog) -> Catalog:
        """Raises UsageError if the user's file cannot be read."""
        notes, unknown = _resolved(read_notes(self.path), catalog)
        if not (notes or unknown or self._described):
            return catalog
        tables = tuple(
            self._commented(table, notes.get(table.name, {})) for table in catalog.tables
        )
        warning = f"{self.path} describes what the database lacks: {clip(', '.join(unknown), 200)}."
        warnings = (*catalog.warnings, visible(warning)) if unknown else catalog.warnings
        return replace(catalog, tables=tables, warnings=warnings)

    def describe(
        self, tables: Iterable[Table], snapshot: Snapshot, model: Model, *, rows: bool = True
    ) -> bool:
        """Have a general model fill the gaps in these tables; True if there is anything new.

        What it wrote before is loaded even for no tables. `rows=False` shows it no data.
        """
        if model.traits.format != "general":
            return False
        known = len(self._described)
        name = file_stem(f"{model.traits.name}/{self._identity}")
        cache = cache_folder() / "comments" / f"{name}.json"
        self._described |= descriptions.read_cache(cache)
        for table in [table for table in tables if self._is_due(table)]:
            key = descriptions.structure_key(table)
            self._asked.add(key)
            try:
                comments = descriptions.ask_for_comments(table, snapshot.engine, model, rows=rows)
            except ModelError as error:
                # The next table would most likely fail too, and as slowly.
                snapshot.warnings.append(f"The model wrote no comments for {table.name}. {error}")
                break
            self._described[key] = comments
            try:
                descriptions.add_to_cache(cache, {key: comments})
            except OSError as error:
                snapshot.warnings.append(f"Cannot keep comments in {cache}: {error.strerror}.")
        return len(self._described) > known

    def _is_due(self, table: Table) -> bool:
        key = descriptions.structure_key(table)
        has_gap = not (table.comment and all(column.comment for column in table.columns))
        return has_gap and key not in self._described and key not in self._asked

    def _commented(self, table: Table, notes: dict[str, str]) -> Table:
        described = self._described.get(descriptions.structure_key(table), {})
        if not (notes or described):
            return table

        def comment(name: str, own: str) -> str:
            text = notes.get(name) or own or described.get(name.lower(), "")
            return "" if text == NO_COMMENT else text

        columns = tuple(replace(c, comment=comment(c.name, c.comment)) for c in table.columns)
        return replace(table, columns=columns, comment=comment(TABLE_ITSELF, table.comment))


def _resolved(notes: Notes, catalog: Catalog) -> tuple[Notes, list[str]]:
    """The notes under the catalog's spelling of their names, and the names that it lacks."""
    resolved: Notes = {}
    unknown = []
    for table_name, entries in notes.items():
        if not (table := catalog.table(table_name)):
            unknown.append(table_name)
            continue
        for name, text in entries.items():
            if (column := table.column(name)) or name == TABLE_ITSELF:
                resolved.setdefault(table.name, {})[column.name if column else name] = text
            else:
                unknown.append(f"{table_name}.{name}")
    return resolved, unknown
