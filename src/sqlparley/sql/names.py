"""Checks a proposal or a query against the catalog, and suggests what was meant."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from rapidfuzz import fuzz, process, utils
from sqlglot import exp

from sqlparley.sql.catalog import ENGINE_SCHEMAS, Catalog, Table
from sqlparley.sql.keywords import reserved
from sqlparley.sql.scopes import Scopes, output_aliases, own_select
from sqlparley.sql.spelling import quote, quote_table
from sqlparley.text import clip

Proposal = Mapping[str, Sequence[str]]
"""Tables, each with the columns that are needed from it."""

ENGINE_TABLES = {"sqlite": ("sqlite_", "pragma_"), "postgres": ("pg_",), "mysql": ("dual",)}
ENGINE_TABLES["duckdb"] = ("duckdb_", "pg_", "sqlite_", "pragma_")
SUGGESTIONS = 3


@dataclass(frozen=True)
class UnknownName:
    kind: str
    name: str
    near: tuple[str, ...]

    def __str__(self) -> str:
        advice = f" (did you mean {' or '.join(self.near)}?)" if self.near else ""
        return f"no such {self.kind}: {clip(self.name, 80)}{advice}"


def unknown_in_proposal(proposal: Proposal, catalog: Catalog) -> list[UnknownName]:
    unknown = []
    for name, columns in proposal.items():
        if table := catalog.table(name):
            unknown += [
                _unknown_column(name, column, [table], catalog)
                for column in columns
                if column != "*" and not _has(table, column)
            ]
        else:
            unknown.append(_unknown_table(name, catalog))
    return unknown


def unknown_in_query(tree: exp.Expr, catalog: Catalog) -> list[UnknownName]:
    """Only names that are certainly wrong; the engine judges the rest."""
    scopes = Scopes(tree, catalog)
    unknown = [
        _unknown_table(".".join(filter(None, (node.db, node.name))), catalog)
        for node in tree.find_all(exp.Table)
        if _is_stored_name(node, scopes, catalog.dialect) and not scopes.table(node)
    ]
    for column in unknown_columns(tree, scopes):
        source = scopes.source(column)
        tables = [s.table for s in ([source] if source else scopes.visible(column)) if s.table]
        unknown.append(_unknown_column(column.table, column.name, tables, catalog))
    return list(dict.fromkeys(unknown))


def unknown_columns(tree: exp.Expr, scopes: Scopes) -> list[exp.Column]:
    return [column for column in tree.find_all(exp.Column) if _is_unknown(column, scopes)]


def used_schema(tree: exp.Expr, catalog: Catalog) -> dict[str, list[str]]:
    """The stored tables and columns that a query names."""
    scopes = Scopes(tree, catalog)
    tables = (scopes.table(node) for node in tree.find_all(exp.Table, bfs=False))
    used: dict[str, list[str]] = {table.name: [] for table in tables if table}
    for table, column in filter(None, map(scopes.stored, tree.find_all(exp.Column, bfs=False))):
        if column.name not in used[table.name]:
            used[table.name].append(column.name)
    return used


def shown_name(table: Table, catalog: Catalog) -> str:
    """As a model should write it. The embedded one knows no schemas, so it gets a single name."""
    if catalog.dialect == "sqlite":
        return quote(catalog.short_name(table.name))
    return quote_table(table, catalog.dialect)


def describe(proposal: Proposal) -> str:
    return ", ".join(f"{table}({', '.join(columns)})" for table, columns in proposal.items())


def _is_stored_name(node: exp.Table, scopes: Scopes, dialect: str) -> bool:
    return (
        isinstance(node.this, exp.Identifier)
        and node.arg_key != "indexed"
        and not scopes.is_cte(node)
        and not node.name.lower().startswith(ENGINE_TABLES.get(dialect, ()))
        and node.db.lower() not in ENGINE_SCHEMAS
    )


def _is_unknown(column: exp.Column, scopes: Scopes) -> bool:
    if source := scopes.source(column):
        return bool(source.table and not column.is_star and not _has(source.table, column.name))
    select = own_select(column)
    # Beyond SQLite a bare name may be a whole row, as in to_json(t), or a word such as `user`.
    if not column.table and scopes.dialect != "sqlite":
        names = {source.node.alias_or_name.lower() for source in scopes.visible(column)}
        name = column.name.lower()
        is_word = not column.this.args.get("quoted") and name in reserved(scopes.dialect)
        if is_word or name in names:
            return False
    # An unnamed source, such as joins in parentheses, may hide the table that is meant.
    if select is None or any(not source.alias for source in scopes.visible(column)):
        return False
    while select and not column.table:
        alias = output_aliases(select).get(column.name.lower())
        if alias and column.find_ancestor(exp.Alias) is not alias:
            return False
        select = select.find_ancestor(exp.Select)
    return True


def _has(table: Table, column: str) -> bool:
    return bool(table.column(column)) or column.lower() in table.hidden


def _unknown_table(name: str, catalog: Catalog) -> UnknownName:
    choices = {shown_name(table, catalog): table.stored_name for table in catalog.tables}
    return UnknownName("table", name, tuple(_nearest(name, choices)))


def _unknown_column(prefix: str, name: str, tables: list[Table], catalog: Catalog) -> UnknownName:
    def shown(table: Table, column: str) -> str:
        return f"{shown_name(table, catalog)}.{quote(column, catalog.dialect)}"

    elsewhere = (shown(t, column.name) for t in catalog.tables if (column := t.column(name)))
    own = {shown(t, column.name): column.name for t in tables for column in t.columns}
    near = dict.fromkeys([*_nearest(name, own), *elsewhere])
    return UnknownName("column", f"{prefix}.{name}" if prefix else name, tuple(near)[:SUGGESTIONS])


def _nearest(name: str, choices: Mapping[str, str]) -> Iterable[str]:
    matches = process.extract(
        name,
        choices,
        scorer=fuzz.WRatio,
        processor=utils.default_process,
        limit=SUGGESTIONS - 1,
        score_cutoff=65,
    )
    return [key for _, _, key in matches]
