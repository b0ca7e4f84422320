"""The conditions and values in a query that its question does not account for."""

from collections.abc import Iterator

from sqlglot import exp

from sqlparley.hints import fragments
from sqlparley.hints.explained import Said
from sqlparley.hints.fragments import lift
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parts import conjuncts, has_aggregate, is_aggregate
from sqlparley.sql.scopes import Scopes, output_aliases

ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)
UNDER_DENIAL = "under denial"


def conditions(tree: exp.Expr, said: Said, catalog: Catalog) -> list[exp.Expr] | None:
    """None if one of them cannot stand outside this query: the rest would be half a rule."""
    _unfold_anti_joins(tree, catalog)
    found = list(_conditions(tree, said, catalog))
    return list(filter(None, found)) if all(found) else None


def all_of(tests: list[exp.Expr]) -> exp.Expr | None:
    distinct = list(dict.fromkeys(tests))
    return exp.and_(*distinct) if len(distinct) > 1 else next(iter(distinct), None)


def _conditions(tree: exp.Expr, said: Said, catalog: Catalog) -> Iterator[exp.Expr | None]:
    for select in _selects(tree):
        tests = conjuncts(select.args.get("where"))
        for join in select.args.get("joins") or ():
            filters = [test for test in conjuncts(join.args.get("on")) if test.find(exp.Literal)]
            tests += filters
            yield from [None] if join.side and any(map(said.unsaid, filters)) else []
        if said.compares:
            cases = (case for item in select.expressions for case in item.find_all(exp.If))
            tests += [test for case in cases for test in conjuncts(case.this)]
        found = [each for test in tests for each in _unexplained(test, said, catalog)]
        totals = conjuncts(select.args.get("having"))
        totals = [
            test for test in totals if said.unsaid(test) and not _compares_a_value(test, said)
        ]
        if totals and all(found):
            yield from (_per_row(test, select, [*filter(None, found)], catalog) for test in totals)
        else:
            yield from found


def _unexplained(test: exp.Expr, said: Said, catalog: Catalog) -> Iterator[exp.Expr | None]:
    if said.explains(test) or _compares_a_value(test, said) or _is_join(test, catalog):
        return
    inner = test.find(exp.Select)
    is_denial = isinstance(test, exp.Not) and said.denies and not test.find(exp.Coalesce)
    if inner and is_denial and not inner.args.get("having"):  # "machines with no microstops"
        for found in _conditions(inner, said, catalog):
            if found:
                found.meta[UNDER_DENIAL] = True
            yield found
    elif test.find(exp.Column):
        yield lift(test, catalog)


def _unfold_anti_joins(tree: exp.Expr, catalog: Catalog) -> None:
    """A left join that only finds the rows with no match says NOT EXISTS."""
    for join in [join for join in tree.find_all(exp.Join) if join.side == "LEFT"]:
        scopes, on = Scopes(tree, catalog), join.args.get("on")
        outside = (c for c in tree.find_all(exp.Column) if c.find_ancestor(exp.Join) is not join)
        read = [c for c in outside if (s := scopes.source(c)) and s.node is join.this]
        test = read[0].parent if len(read) == 1 else None
        if on and isinstance(test, exp.Is) and isinstance(test.parent, exp.Where | exp.And):
            rows = exp.select("1").from_(join.this.copy()).where(on.copy())
            test.replace(exp.Not(this=exp.Exists(this=rows)))
            join.pop()


def _per_row(
    test: exp.Expr, select: exp.Select, where: list[exp.Expr], catalog: Catalog
) -> exp.Expr | None:
    """A HAVING condition, with the conditions on the rows that it counts, as a test of the key."""
    scopes, group = Scopes(select.root(), catalog), select.args.get("group")
    keys = [_unaliased(key, select) for key in (group.expressions if group else ())]
    stored = next(filter(None, (scopes.stored(k) for k in keys if isinstance(k, exp.Column))), None)
    lifted = lift(_unaliased(test, select), catalog)
    tables = [source.table for source in scopes.sources(select) if source.table]
    if not (stored and lifted and tables):
        return None
    table, column = stored
    primary = [each for each in table.columns if each.primary_key]
    if len(primary) == 1 and (len(keys) > 1 or column.name.lower() in ("name", "title")):
        column = primary[0]
    owner, name = catalog.referenced(table.name, column.name) or (table.name, column.name)
    detail = next((t for t in tables if catalog.keys_of(t.name) and t.name != owner), table)
    counted = fragments.home_table(lifted, catalog) or detail
    grouped = fragments.grouped_filter(
        exp.column(name, owner), lifted, counted, catalog, all_of(where)
    )
    return lift(fragments.as_query(grouped, catalog).expressions[0], catalog)


def _compares_a_value(test: exp.Expr, said: Said) -> bool:
    """As in "blended rate under 400": the user gave the bound, so the term is the other side."""
    bound = test.expression if isinstance(test, exp.Binary) else None
    return isinstance(bound, exp.Literal) and bound.name not in ("0", "1") and said.says(bound)


def _is_join(test: exp.Expr, catalog: Catalog) -> bool:
    scopes = Scopes(test.root(), catalog)
    sides = [test.this, test.expression] if isinstance(test, exp.EQ) else []
    ends = [scopes.stored(side) for side in sides if isinstance(side, exp.Column)]
    return len(ends) == 2 and all(
        end and catalog.identity(end[0].name, end[1].name) for end in ends
    )


def values(
    tree: exp.Expr, said: Said, catalog: Catalog, wrong: exp.Expr | None
) -> Iterator[exp.Expr]:
    for select in _selects(tree):
        order = select.args.get("order")
        tests = [*conjuncts(select.args.get("where")), *conjuncts(select.args.get("having"))]
        for node in [
            *(item.unalias() for item in select.expressions),
            *(ordered.this for ordered in (order.expressions if order else ())),
            *(test.this for test in tests if _compares_a_value(test, said)),
        ]:
            core = _core(node, said)
            if _is_odd(core, said, is_correction=wrong is not None):
                lifted = lift(core, catalog)
                yield from [lifted] if lifted and fragments.free_columns(lifted, catalog) else []


def _core(node: exp.Expr, said: Said) -> exp.Expr:
    """Without the rounding, and without an aggregate that the question asks for by name."""
    while isinstance(node, exp.Paren | exp.Round | exp.Distinct) or said.asks_for(node):
        if not isinstance(inner := node.this or next(iter(node.expressions), None), exp.Expr):
            break
        node = inner
    return node


def _is_odd(node: exp.Expr, said: Said, *, is_correction: bool) -> bool:
    if node.find(exp.Window, exp.Query):
        return False
    columns = {column.name for column in node.find_all(exp.Column)}
    if said.unsaid(node):
        return not (said.compares and node.find(exp.If))
    is_formula = node.find(*ARITHMETIC, exp.Case) and (
        len(columns) > 1 or sum(map(is_aggregate, node.walk())) > 1
    )
    is_synonym = is_correction and has_aggregate(node) and not isinstance(node, exp.Count)
    return bool(is_formula or is_synonym) and not all(map(said.names, columns))


def _selects(tree: exp.Expr) -> list[exp.Select]:
    """Not those inside a condition, which is taken whole."""
    found = tree.walk(prune=lambda node: node is not tree and isinstance(node, exp.Predicate))
    return [node for node in found if isinstance(node, exp.Select)]


def _unaliased(node: exp.Expr, select: exp.Select) -> exp.Expr:
    """May change the query: a position or an output's alias becomes what it stands for."""
    if node.is_int and 0 < int(node.name) <= len(select.expressions):
        item: exp.Expr = select.expressions[int(node.name) - 1].unalias()
        return item
    aliases = output_aliases(select)
    for column in list(node.find_all(exp.Column)):
        if not column.table and column.name.lower() in aliases and column.parent is node:
            column.replace(aliases[column.name.lower()].this.copy())
    return node


def parts(wrong: exp.Expr, catalog: Catalog) -> set[exp.Expr]:
    nodes = wrong.find_all(exp.Predicate, exp.Connector, exp.Not, exp.Func, *ARITHMETIC)
    return set(filter(None, (lift(node, catalog) for node in nodes)))
