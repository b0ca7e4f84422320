"""A term as a virtual column. A small model copies a rule badly, but it is good at columns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from sqlglot import exp

from sqlparley.hints import fragments, periods
from sqlparley.hints.recall import Use
from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.text import words

TYPES = {"filter": "integer", "period": "integer", "measure": "real", "bucket": ""}
LONGEST_NAME = 50


@dataclass(frozen=True, eq=False)
class Term:
    use: Use
    fragment: exp.Expr
    table: Table
    name: str

    @property
    def kind(self) -> str:
        return self.use.strategy.kind

    @property
    def is_said(self) -> bool:
        return self.use.mention is not None

    def column(self, label: str = "") -> exp.Column:
        return exp.column(self.name, label or self.table.name)

    def is_column(self, node: exp.Expr) -> bool:
        return isinstance(node, exp.Column) and node.name.lower() == self.name

    def columns_in(self, tree: exp.Expr) -> list[exp.Column]:
        return [node for node in tree.find_all(exp.Column) if self.is_column(node)]

    def only_sum(self) -> bool:
        """A measure that is a multiple of one sum, and so has an average too."""
        return [type(node) for node in self.fragment.find_all(exp.AggFunc)] == [exp.Sum]

    def year_of_row(self) -> exp.Expr | None:
        return periods.year_of_row(self.fragment) if self.kind == "period" else None


def as_terms(uses: Iterable[Use], catalog: Catalog) -> list[Term]:
    """Those that come with SQL, each under a name that no column has."""
    terms: list[Term] = []
    for use in (use for use in uses if use.strategy.kind in TYPES):
        fragment = fragments.parse(use.strategy.sql, catalog.dialect)
        table = fragments.home_table(fragment, catalog)
        name = column_name(use.hint.trigger)
        while any(each.column(name) for each in catalog.tables):
            name += "_term"
        if table:
            terms.append(Term(use, fragment, table, name))
    return terms


def column_name(trigger: str) -> str:
    name = "_".join(words(trigger))[:LONGEST_NAME]
    return name if name[:1].isalpha() else f"is_{name}"


def with_columns(catalog: Catalog, terms: Sequence[Term], dialect: str) -> Catalog:
    if not terms and dialect == catalog.dialect:
        return catalog

    def widened(table: Table) -> Table:
        added = {t.name: Column(t.name, TYPES[t.kind]) for t in terms if t.table.name == table.name}
        return replace(table, columns=(*table.columns, *added.values())) if added else table

    return replace(catalog, tables=tuple(map(widened, catalog.tables)), dialect=dialect)
