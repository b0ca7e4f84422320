"""Readable names for result columns that a query left unnamed."""

from collections import Counter

from sqlglot import exp

from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parts import quartered
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import spell

NAMELESS = "?column?"  # PostgreSQL's
AGGREGATES: dict[type, str] = {exp.Sum: "total", exp.Avg: "average", exp.Min: "min", exp.Max: "max"}
PERIODS = {
    **{"%Y": "year", "%m": "month", "%Y-%m": "month", "%d": "day", "%Y-%m-%d": "day"},
    **{"%W": "week", "%Y-%W": "week", "%w": "weekday", "%H": "hour"},
}
OPERATORS: dict[type[exp.Expr], str] = {exp.Add: "+", exp.Sub: "-", exp.Mul: "*", exp.Div: "/"}


def headings(tree: exp.Expr, reported: list[str], catalog: Catalog) -> list[str]:
    """`reported` is what the engine calls the columns. Stored names and aliases stay."""
    items = tree.selects if isinstance(tree, exp.Query) else []
    if len(items) != len(reported) or any(item.is_star for item in items):
        return reported
    names = [
        _heading(item, name, catalog.dialect) for item, name in zip(items, reported, strict=True)
    ]
    scopes, repeats = Scopes(tree, catalog), Counter(names)
    for place, item in enumerate(items):
        if repeats[names[place]] > 1:
            stored = isinstance(item, exp.Column) and scopes.stored(item)
            names[place] = f"{stored[0].name}.{stored[1].name}" if stored else reported[place]
    return names


def _heading(item: exp.Expr, reported: str, dialect: str) -> str:
    if isinstance(item, exp.Column | exp.Alias):
        return reported
    return _describe(item) or (spell(item, dialect) if reported == NAMELESS else reported)


def _describe(node: exp.Expr) -> str | None:
    if isinstance(node, exp.Column | exp.Literal):
        return node.name
    if isinstance(node, exp.Paren | exp.Round | exp.Cast | exp.Nullif):
        return _describe(node.this)
    if isinstance(node, exp.Extract):
        return node.name.lower()
    if isinstance(node, exp.TimestampTrunc | exp.DateTrunc):
        return node.text("unit").lower()
    if isinstance(node, exp.TimeToStr):
        return PERIODS.get(node.text("format"))
    if isinstance(node, exp.Distinct) and len(node.expressions) == 1:
        inner = _describe(node.expressions[0])
        return inner and f"distinct {inner}"
    if isinstance(node, exp.Count):
        inner = _describe(node.this) if node.this and not node.this.is_number else None
        return f"count of {inner}" if inner else "count"
    if (word := AGGREGATES.get(type(node))) and not node.expressions:
        inner = _operand(node.this)
        return inner and (inner if inner.lower().startswith(word) else f"{word} {inner}")
    if (month := quartered(node)) and _describe(month) == "month":
        return "quarter"
    if sign := OPERATORS.get(type(node)):
        left, right = _operand(node.this), _operand(node.expression)
        return left and right and f"{left} {sign} {right}"
    return None


def _operand(node: exp.Expr) -> str | None:
    text = _describe(node)
    return f"({text})" if text and node.find(*OPERATORS) else text
