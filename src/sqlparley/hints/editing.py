"""Small changes to a parse tree."""

from sqlglot import exp

from sqlparley.hints.terms import Term
from sqlparley.sql.catalog import Catalog, Table
from sqlparley.sql.paths import connect
from sqlparley.sql.scopes import Scopes, own_select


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


def add_test(select: exp.Select, term: Term, value: int, catalog: Catalog) -> None:
    """A join to a table of details would repeat the rows, so those are tested in a subquery."""
    names = labels(select.expressions[0], catalog)
    route = connect(catalog, names, [term.table.name])
    if not route.complete:
        return
    test: exp.Expr = term.column(names.get(term.table.name, "")).eq(value)
    down = next((hop.key for hop in route.hops if hop.table == hop.key.child), None)
    if down and len(down.pairs) == 1:
        [(child, parent)] = down.pairs
        rows = exp.select(exp.column(child, down.child)).from_(exp.table_(down.child)).where(test)
        test = exp.column(parent, names.get(down.parent, down.parent)).isin(query=rows)
    select.where(test, copy=False)


def main_selects(tree: exp.Expr) -> list[exp.Select]:
    """Those that read the tables whose rows the answer is about."""
    if isinstance(tree, exp.SetOperation):
        sides = [tree.left, tree.right] if isinstance(tree, exp.Union) else [tree.left]
        return [select for side in sides for select in main_selects(side.unnest())]
    if not isinstance(tree, exp.Select) or not (source := tree.args.get("from_")):
        return []
    return main_selects(source.this.unnest()) if isinstance(source.this, exp.Subquery) else [tree]


def labels(node: exp.Expr, catalog: Catalog) -> dict[str, str]:
    """What the query calls each table, at this place in it."""
    select = own_select(node)
    sources = Scopes(node.root(), catalog).sources(select) if select else []
    return {s.table.name: s.node.alias_or_name for s in reversed(sources) if s.table}


def label(node: exp.Expr, table: Table, catalog: Catalog) -> str:
    return labels(node, catalog).get(table.name, table.name)
