"""The parts of a query: its conditions, its aggregates and the names of its tables."""

from sqlglot import exp

from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.scopes import Scopes, own_select


def conjuncts(node: exp.Expr | None) -> list[exp.Expr]:
    while isinstance(node, exp.Where | exp.Having | exp.Paren):
        node = node.this
    if isinstance(node, exp.And):
        return [*conjuncts(node.left), *conjuncts(node.right)]
    return [node] if node else []


def has_only(node: exp.Expr, *parts: str) -> bool:
    """So that what is said of a node, or done to it, passes over no part of it."""
    return all(name in parts for name, part in node.args.items() if part)


def has_aggregate(node: exp.Expr) -> bool:
    """Of its own: one in a subquery or over a window does not count."""
    parts = node.walk(prune=lambda part: isinstance(part, exp.Query | exp.Window))
    return any(is_aggregate(part) for part in parts)


def is_aggregate(node: exp.Expr) -> bool:
    """SQLite's min(a, b) and max(a, b) work on one row."""
    is_scalar = isinstance(node, exp.Min | exp.Max) and node.expressions
    return isinstance(node, exp.AggFunc) and not is_scalar


def quartered(node: exp.Expr) -> exp.Expr | None:
    """The `x` of `(x + 2) / 3` in whole numbers, which is a month's quarter in SQLite."""
    if not (isinstance(node, exp.Div) and node.args.get("typed") and node.right.name == "3"):
        return None
    top = node.left.unnest()
    return top.left if isinstance(top, exp.Add) and top.right.name == "2" else None


def remove(test: exp.Expr) -> None:
    """Takes one condition out of its WHERE or HAVING."""
    while isinstance(test.parent, exp.Paren):
        test = test.parent
    if isinstance(parent := test.parent, exp.And):
        parent.replace(parent.right if parent.left is test else parent.left)
    elif isinstance(parent, exp.Where | exp.Having):
        parent.pop()
    else:
        test.replace(exp.true())


def become(select: exp.Select, other: exp.Select) -> None:
    """In place, since the root of a tree cannot be replaced."""
    for key in (*select.args, *other.args):
        select.set(key, other.args.get(key))


def labels(node: exp.Expr, catalog: Catalog) -> dict[str, str]:
    """What the query calls each table, at this place in it."""
    select = own_select(node)
    sources = Scopes(node.root(), catalog).sources(select) if select else []
    return {s.table.name: s.node.alias_or_name for s in reversed(sources) if s.table}


def label(node: exp.Expr, table: Table, catalog: Catalog) -> str:
    return labels(node, catalog).get(table.name, table.name)


def main_selects(tree: exp.Expr) -> list[exp.Select]:
    """Those that read the tables whose rows the answer is about."""
    if isinstance(tree, exp.SetOperation):
        sides = [tree.left, tree.right] if isinstance(tree, exp.Union) else [tree.left]
        return [select for side in sides for select in main_selects(side.unnest())]
    if not isinstance(tree, exp.Select) or not (source := tree.args.get("from_")):
        return []
    return main_selects(source.this.unnest()) if isinstance(source.this, exp.Subquery) else [tree]
