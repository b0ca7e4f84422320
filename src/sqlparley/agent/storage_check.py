"""Numbers and dates that are stored as text, as after an import from CSV.

Engines compare such numbers letter by letter, so that 9.5 is above 1200, and SQLite's date
functions give NULL for anything but ISO dates. Both run without an error.
"""

import re

from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import literal, qualified

NUMBER = re.compile(r"\s*-?(?:\d+(?:\.\d*)?|\.\d+)\s*")
YEAR_LAST = re.compile(r"\d\d?[/.-](?:\d\d?|[A-Za-z]{3})[/.-](?:\d\d){1,2}(?: .*)?")
YEAR_FIRST = re.compile(r"\d{4}[/.]\d\d?[/.]\d\d?(?: .*)?")  # sorts, but cannot be taken apart
ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between, exp.Ordered, exp.Min, exp.Max)
DATE_FUNCTIONS = {"date", "datetime", "julianday", "tsordstotimestamp"}


def check_storage(tree: exp.Expr, turn: Turn) -> tuple[list[str], list[str]]:
    """Casts in the tree where the order of such numbers matters. Gives changes and doubts."""
    scopes, changes, doubts = Scopes(tree, turn.catalog), [], []
    for node in list(tree.find_all(exp.Column)):
        parent, stored = node.parent, scopes.stored(node)
        is_ordered, is_taken_apart = isinstance(parent, ORDERINGS), _is_date_function(parent)
        if not (parent and stored and (is_ordered or is_taken_apart)):
            continue
        table, column = stored
        name = qualified(table.name, column.name)
        values = turn.snapshot.samples(table)[column.name].values
        if is_ordered and _all_match(NUMBER, values):
            bounds = [bound.name for bound in parent.find_all(exp.Literal)]
            if _sorts_differently([*values, *filter(NUMBER.fullmatch, bounds)]):
                node.replace(_as_number(node, turn.catalog.dialect))
                changes.append(f"{name} holds numbers as text, so it is read as a number.")
        elif _all_match(YEAR_LAST, values) or (is_taken_apart and _all_match(YEAR_FIRST, values)):
            reader = "SQLite" if turn.snapshot.engine.dialect == "sqlite" else "the query"
            example = literal(values[0])
            doubts.append(f"{name} holds dates like {example}, and {reader} needs YYYY-MM-DD.")
    return list(dict.fromkeys(changes)), list(dict.fromkeys(doubts))


def _is_date_function(node: exp.Expr | None) -> bool:
    name = node.name.lower() if isinstance(node, exp.Anonymous) else node.key if node else ""
    return name in DATE_FUNCTIONS


def _all_match(pattern: re.Pattern[str], values: tuple[object, ...]) -> bool:
    return bool(values) and all(isinstance(v, str) and pattern.fullmatch(v) for v in values)


def _sorts_differently(texts: list[str]) -> bool:
    numbers = [float(text) for text in sorted(texts)]
    return numbers != sorted(numbers)


def _as_number(column: exp.Column, dialect: str) -> exp.Expr:
    """An empty cell is a missing number, not a zero."""
    present = exp.Nullif(this=column.copy(), expression=exp.Literal.string(""))
    # The DECIMAL of MySQL and DuckDB would round.
    return exp.cast(present, "decimal" if dialect in ("sqlite", "postgres") else "double")
