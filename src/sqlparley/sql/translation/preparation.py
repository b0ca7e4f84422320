"""Rewrites that need no knowledge of the schema. Each changes the whole tree."""

from itertools import count

from sqlglot import exp

from sqlparley.sql.origins import exact


def keep_alias_case(tree: exp.Expr, dialect: str) -> None:
    """An alias is the heading that the user sees."""
    for alias in tree.find_all(exp.Alias):
        alias.set("alias", exact(alias.alias))


def spell_out_total(tree: exp.Expr, dialect: str) -> None:
    for call in reversed(list(tree.find_all(exp.Anonymous))):
        if call.name.lower() == "total" and len(call.expressions) == 1:
            whole: exp.Expr = exp.Sum(this=call.expressions[0])
            call.replace(whole)
            while isinstance(whole.parent, exp.Filter | exp.Window) and whole.arg_key == "this":
                whole = whole.parent
            zero = exp.Literal.number("0.0")
            whole.replace(exp.Coalesce(this=whole.copy(), expressions=[zero]))


def move_filters_inside(tree: exp.Expr, dialect: str) -> None:
    """MySQL has no FILTER."""
    for node in reversed(list(tree.find_all(exp.Filter))) if dialect == "mysql" else ():
        call = node.this
        value = call.this.expressions[0] if isinstance(call.this, exp.Distinct) else call.this
        kept = exp.Literal.number(1) if not value or value.is_star else value.copy()
        choice = exp.Case(ifs=[exp.If(this=node.expression.this, true=kept)])
        if value:
            value.replace(choice)
        else:
            call.set("this", choice)
        node.replace(call)


def mark_recursion(tree: exp.Expr, dialect: str) -> None:
    """SQLite does not need the word."""
    for cte in tree.find_all(exp.CTE):
        names = {table.name.lower() for table in cte.this.find_all(exp.Table) if not table.db}
        if cte.parent and cte.alias.lower() in names:
            cte.parent.set("recursive", True)


def name_subqueries(tree: exp.Expr, dialect: str) -> None:
    taken = {identifier.name.lower() for identifier in tree.find_all(exp.Identifier)}
    names = (name for number in count(1) if (name := f"subquery{number}") not in taken)
    for node in tree.find_all(exp.Subquery):
        is_source = isinstance(node.parent, exp.From | exp.Join) and node.arg_key == "this"
        if is_source and not node.alias and isinstance(node.unnest(), exp.Query):
            node.set("alias", exp.TableAlias(this=exp.to_identifier(next(names))))


def bound_endless_limits(tree: exp.Expr, dialect: str) -> None:
    """MySQL has no OFFSET without a LIMIT."""
    for limit in tree.find_all(exp.Limit) if dialect == "mysql" else ():
        if limit.is_limit_all:
            limit.set("expression", exp.Literal.number(2**63 - 1))


def wrap_limited_lists(tree: exp.Expr, dialect: str) -> None:
    """MySQL takes no LIMIT directly inside IN."""
    for test in list(tree.find_all(exp.In)) if dialect == "mysql" else ():
        query = test.args.get("query")
        if query and query.unnest().args.get("limit"):
            limited = query.unnest().subquery("limited", copy=False)
            test.set("query", exp.select("*").from_(limited, copy=False).subquery(copy=False))
