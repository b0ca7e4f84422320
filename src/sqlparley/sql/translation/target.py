"""The engine that a query is being written for."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sqlglot import exp

from sqlparley.errors import QueryError
from sqlparley.sql.origins import Origins
from sqlparley.sql.parsing import MAX_SQL_LENGTH
from sqlparley.sql.spelling import write
from sqlparley.sql.translation.kinds import Kind, kind_of, typed
from sqlparley.text import clip

ENGINES = {"postgres": "PostgreSQL", "mysql": "MySQL", "duckdb": "DuckDB"}
OPERATORS = (exp.Binary, exp.Unary, exp.Between, exp.In)
LOOSEST = (exp.Paren, exp.Connector, exp.Escape)
ENCLOSED = re.compile(r"'[^']*'|\([^()]*\)")


@dataclass(frozen=True)
class Target:
    dialect: str
    origins: Origins

    def phrase(self, kind: Kind, template: str, *operands: exp.Expr, **own: str) -> exp.Expr:
        """Finished SQL of this dialect. `own` has the templates of dialects that differ.

        `{0}` is an operand, and `{0:operand}` puts it in parentheses if it holds an operator.
        """
        template = own.get(self.dialect, template)
        text = template.format(*(_Written(operand, self.dialect) for operand in operands))
        if len(text) > MAX_SQL_LENGTH:
            raise QueryError(f"The translated SQL is longer than {MAX_SQL_LENGTH:,} characters.")
        node = typed(exp.Var(this=text), kind)
        node.meta["loose"] = _has_operator(template)
        return node


Rule = Callable[..., exp.Expr]
"""Takes a node whose parts are translated already, and the target. Gives what stands for it."""


def untranslatable(what: str, target: Target) -> QueryError:
    return QueryError(f"SQLite's {clip(what, 80)} has no equivalent in {ENGINES[target.dialect]}.")


def put(old: exp.Expr, new: exp.Expr) -> exp.Expr:
    """Replaces a node, and keeps the order of operations and the name of a selected column."""
    if new is old:
        return old
    parent = old.parent
    is_bound = isinstance(parent, OPERATORS) and not isinstance(parent, LOOSEST)
    is_compared = isinstance(parent, exp.Predicate) and kind_of(new) is not Kind.BOOL
    is_chained = isinstance(new, exp.Connector) and isinstance(parent, exp.Connector)
    if is_chained or (is_bound and _is_loose(new) and not is_compared):
        new = exp.Paren(this=new)
    elif isinstance(old, exp.Column) and isinstance(parent, exp.Select):
        new = exp.Alias(this=new, alias=old.this.copy())
    old.replace(new)
    return new


@dataclass(frozen=True)
class _Written:
    node: exp.Expr
    dialect: str

    def __format__(self, place: str) -> str:
        node = self.node
        while isinstance(node, exp.Paren):
            node = node.this
        text = write(node, self.dialect)
        return f"({text})" if place == "operand" and _is_loose(node) else text


def _is_loose(node: exp.Expr) -> bool:
    is_operator = isinstance(node, OPERATORS) and not isinstance(node, exp.Paren)
    return is_operator or bool(node.meta.get("loose"))


def _has_operator(template: str) -> bool:
    while ENCLOSED.search(template):
        template = ENCLOSED.sub("", template)
    return " " in template.strip() and not template.startswith(("case ", "date {", "timestamp {"))
