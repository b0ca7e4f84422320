"""The places where a query compares a stored column with a text."""

from dataclasses import dataclass

from sqlglot import exp

from sqlparley.sql.catalog import Catalog, Column, Table
from sqlparley.sql.scopes import Scopes


@dataclass(frozen=True)
class TextFilter:
    table: Table
    column: Column
    literal: exp.Literal
    node: exp.Column

    @property
    def text(self) -> str:
        return self.literal.name


def text_filters(tree: exp.Expr, catalog: Catalog) -> list[TextFilter]:
    scopes, found = Scopes(tree, catalog), []
    for test in tree.find_all(exp.EQ, exp.NEQ, exp.In, bfs=False):
        sides = [test.this, *(test.expressions if isinstance(test, exp.In) else [test.expression])]
        columns = [side for side in sides if isinstance(side, exp.Column)]
        if len(columns) == 1 and (stored := scopes.stored(columns[0])):
            found += [
                TextFilter(*stored, side, columns[0])
                for side in sides
                if isinstance(side, exp.Literal) and side.is_string and side.name
            ]
    return found
