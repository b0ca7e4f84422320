"""What every part of an account needs: the names in the query, and a way to the other parts."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from sqlglot import ErrorLevel, exp
from sqlglot.errors import SqlglotError

from sqlparley.sql.account.english import humanised, in_quotes, singular
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.origins import Origins
from sqlparley.sql.scopes import Scopes, Source, output_aliases, own_select

Wording = Callable[[exp.Expr, "Teller"], str | None]
"""None for what it has no words for."""

MALFORMED = (AttributeError, IndexError, KeyError, TypeError, ValueError, SqlglotError)
"""sqlglot parses calls such as day() into trees with parts missing, and may fail to write them."""
LONGEST_PART = 1000
TWINS = {0: "", 1: "other ", 2: "third ", 3: "fourth "}


@dataclass
class Teller:
    tree: exp.Expr
    catalog: Catalog
    _value: Wording
    _condition: Wording
    _query: Wording

    def __post_init__(self) -> None:
        self.scopes = Scopes(self.tree, self.catalog)
        self.rows: dict[int, list[Source]] = {}
        """By the id of a SELECT, the sources that it has one row for each of."""
        self.padded: set[int] = set()
        """The ids of the SELECTs in which an outer join may add a row that is none of those."""
        self._nouns: dict[Source, str] = {}
        self._values: dict[int, str] = {}

    def value(self, node: exp.Expr) -> str:
        node = self.meant(node)
        if id(node) not in self._values:  # an alias may be used many times
            self._values[id(node)] = self._worded(self._value, node)[:LONGEST_PART]
        return self._values[id(node)]

    def condition(self, node: exp.Expr) -> str:
        return self._worded(self._condition, node)

    def query(self, node: exp.Expr) -> str:
        return self._worded(self._query, node, "the result of ")

    def sql(self, node: exp.Expr) -> str:
        try:
            sql = node.sql(
                self.catalog.dialect, comments=False, unsupported_level=ErrorLevel.IGNORE
            )
        except MALFORMED:
            return "(something that only the SQL can show)"
        return f"`{sql.strip()}`"

    def meant(self, node: exp.Expr) -> exp.Expr:
        """Without brackets or a label, and with a label's use replaced by what it labels."""
        while isinstance(node, exp.Paren | exp.Alias):
            node = node.this
        select = own_select(node) if isinstance(node, exp.Column) and not node.table else None
        alias = output_aliases(select).get(node.name.lower()) if select else None
        if not (select and alias and isinstance(node, exp.Column)) or in_outputs(node, select):
            return node
        is_sort_key = node.parent and node.parent.parent is select.args.get("order")
        return self.meant(alias) if is_sort_key or not self._origins.origin(node) else node

    def text(self, node: exp.Expr) -> str | None:
        """A string's content. SQLite takes a name in double quotes for one if nothing has it."""
        node = self.meant(node)
        if isinstance(node, exp.Column) and self.catalog.dialect == "sqlite":
            is_loose = node.this.args.get("quoted") and not node.table
            return node.name if is_loose and not self.scopes.source(node) else None
        return node.name if node.is_string else None

    def source(self, node: exp.Expr) -> Source | None:
        return self.scopes.source(node) if isinstance(node, exp.Column) else None

    def noun(self, source: Source) -> str:
        """What one row is. Where a table comes twice, the second is the "other"."""
        if source not in self._nouns:
            kind = self._kind(source)
            twins = [each for each in self.company(source.select) if self._kind(each) == kind]
            place = twins.index(source)
            self._nouns[source] = TWINS.get(place, f"no. {place + 1} ") + kind
        return self._nouns[source]

    def company(self, select: exp.Select) -> list[Source]:
        """The sources that the reader must tell apart here, outermost first."""
        outer = select.find_ancestor(exp.Select) if id(select) in self._correlated else None
        return [*(self.company(outer) if outer else ()), *self.scopes.sources(select)]

    def column_type(self, node: exp.Expr) -> str:
        node = self.meant(node)
        if isinstance(node, exp.Min | exp.Max):
            return self.column_type(node.this)
        stored = self.scopes.stored(node) if isinstance(node, exp.Column) else None
        return stored[1].type.lower() if stored else ""

    def thing(self, node: exp.Expr) -> str | None:
        """What a column is the id of, if it is a whole key and the only one to that table."""
        source = self.source(node)
        if not (source and (table := source.table) and (column := table.column(node.name))):
            return None
        keys = [key for key in self.catalog.keys_of(table.name) if key.child == table.name]
        parents = [key.parent for key in keys]
        if [each for each in table.columns if each.primary_key] == [column]:
            return self.noun(source)
        if any(self._kind(each) != self.noun(each) for each in self.company(source.select)):
            return None
        for key in keys:
            is_only = parents.count(key.parent) == 1 and key.parent != table.name
            if is_only and key.child_columns == (column.name,):
                return singular(humanised(self.catalog.short_name(key.parent)))
        return None

    def _worded(self, wording: Wording, node: exp.Expr, before_sql: str = "") -> str:
        with suppress(*MALFORMED):
            if words := wording(node, self):
                return words
        return before_sql + self.sql(node)

    @cached_property
    def _origins(self) -> Origins:
        return Origins(self.tree, self.catalog)

    def _kind(self, source: Source) -> str:
        node = source.node
        if source.table:
            return singular(humanised(self.catalog.short_name(source.table.name)))
        if not (isinstance(node, exp.Table) and node.name):
            return f"{step_name(node)} row"
        if self.scopes.is_cte(node):
            return f"{in_quotes(humanised(node.name))} row"
        return singular(humanised(node.name))

    @cached_property
    def _correlated(self) -> set[int]:
        found = set()
        for column in self.tree.find_all(exp.Column):
            select, source = own_select(column), self.scopes.source(column)
            while source and select and select is not source.select:
                found.add(id(select))
                select = select.find_ancestor(exp.Select)
        return found


def step_name(node: exp.Expr) -> str:
    return in_quotes(humanised(node.alias or "result"))


def in_outputs(node: exp.Expr, select: exp.Select) -> bool:
    while node.parent and node.parent is not select:
        node = node.parent
    return node.arg_key == "expressions"
