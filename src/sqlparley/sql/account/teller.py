"""What every part of an account needs: the names in the query, and a way to the other parts."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from sqlglot import ErrorLevel, exp

from sqlparley.sql.account.english import humanised, in_quotes, singular
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.scopes import Scopes, Source, output_aliases, own_select

Wording = Callable[[exp.Expr, "Teller"], str | None]
"""None for what it has no words for."""

LONGEST_PART = 1000
TWINS = ("", "other ", "third ", "fourth ")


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
        self._values: dict[int, str] = {}

    def value(self, node: exp.Expr) -> str:
        node = self.meant(node)
        if id(node) not in self._values:  # an alias may be used many times
            self._values[id(node)] = (self._value(node, self) or self.sql(node))[:LONGEST_PART]
        return self._values[id(node)]

    def condition(self, node: exp.Expr) -> str:
        return self._condition(node, self) or self.sql(node)

    def query(self, node: exp.Expr) -> str:
        return self._query(node, self) or f"the result of {self.sql(node)}"

    def sql(self, node: exp.Expr) -> str:
        options = {"comments": False, "unsupported_level": ErrorLevel.IGNORE}
        try:
            return f"`{node.sql(self.catalog.dialect, **options).strip()}`"
        # sqlglot parses some malformed calls that it then cannot write.
        except (AttributeError, IndexError, KeyError, TypeError, ValueError):
            return "(something that only the SQL can show)"

    def meant(self, node: exp.Expr) -> exp.Expr:
        """Without brackets or a label, and with a label's use replaced by what it labels."""
        while isinstance(node, exp.Paren | exp.Alias):
            node = node.this
        select = own_select(node) if isinstance(node, exp.Column) and not node.table else None
        alias = output_aliases(select).get(node.name.lower()) if select else None
        if not (select and alias and isinstance(node, exp.Column)) or in_outputs(node, select):
            return node
        is_sort_key = node.parent and node.parent.parent is select.args.get("order")
        return self.meant(alias) if is_sort_key or not self.scopes.stored(node) else node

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
        twins = [each for each in self.company(source.select) if self._same(each, source)]
        place = twins.index(source)
        rank = TWINS[place] if place < len(TWINS) else f"no. {place + 1} "
        return rank + self._kind(source)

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

    def _same(self, one: Source, other: Source) -> bool:
        return self._kind(one) == self._kind(other)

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


def has_only(node: exp.Expr, *parts: str) -> bool:
    """Words for a node are true only if it has no part that they pass over."""
    return all(name in parts for name, part in node.args.items() if part)
