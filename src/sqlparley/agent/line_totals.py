"""An order's total, summed over its lines, counts once for each line. If the data show that the
total is the sum of its lines' amounts, those are summed instead."""

from itertools import combinations

from sqlglot import exp

from sqlparley.database.engine import Engine, Limits
from sqlparley.database.snapshot import PROBE_SECONDS, declared_kind
from sqlparley.errors import QueryError
from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table
from sqlparley.sql.fan_out import repeating_table
from sqlparley.sql.parts import label
from sqlparley.sql.scopes import Scopes, own_select
from sqlparley.sql.spelling import always_quote, qualified, quote, quote_table

MOST_COLUMNS = 6
PARENTS_CHECKED = 300
FEWEST_PARENTS = 3
ROUNDING = 0.0101


def sum_the_lines(tree: exp.Expr, catalog: Catalog, engine: Engine) -> list[str]:
    """Changes the tree, which is in the engine's dialect, and says how."""
    scopes, remarks = Scopes(tree, catalog), []
    amounts: dict[tuple[str, str, str], tuple[str, ...] | None] = {}
    for column in list(tree.find_all(exp.Column)):
        is_branch = column.arg_key in ("true", "default")
        total = column.find_ancestor(exp.Case) if is_branch else column
        stored, select = scopes.stored(column), own_select(column)
        if not (total and isinstance(total.parent, exp.Sum) and stored and select):
            continue
        table, header = stored
        child = catalog.table(repeating_table([table.name], select, scopes, catalog) or "")
        keys = [k for k in catalog.keys_of(table.name) if child and k.child == child.name]
        if not child or len(keys) != 1 or len(keys[0].pairs) != 1:
            continue
        place = (table.name, header.name, child.name)
        if place not in amounts:
            amounts[place] = _amount(table, header, child, keys[0], catalog, engine)
        if factors := amounts[place]:
            first, *rest = (exp.column(name, label(column, child, catalog)) for name in factors)
            column.replace(exp.Mul(this=first, expression=rest[0]) if rest else first)
            remarks.append(
                f"{qualified(table.name, header.name)} would count once for each row of "
                f"{quote(child.name)}, so those rows' own amounts are summed."
            )
    return list(dict.fromkeys(remarks))


def _amount(
    parent: Table, header: Column, child: Table, key: ForeignKey, catalog: Catalog, engine: Engine
) -> tuple[str, ...] | None:
    """A product comes first: where every quantity is 1 so far, the price alone would fit too."""
    numbers = [
        column.name
        for column in child.columns
        if declared_kind(column) in ("int", "real")
        if not column.primary_key and not catalog.identity(child.name, column.name)
    ][:MOST_COLUMNS]
    choices = [*combinations(numbers, 2), *combinations(numbers, 1)]
    dialect = engine.dialect
    pointer, own, total = (always_quote(n, dialect) for n in (*key.pairs[0], header.name))
    products = (" * ".join(f"c.{always_quote(n, dialect)}" for n in each) for each in choices)
    sql = (
        f"select max(p.{total}){''.join(f', sum(1.0 * {product})' for product in products)} "
        f"from (select {own}, {total} from {quote_table(parent, dialect)} limit {PARENTS_CHECKED}) "
        f"as p join {quote_table(child, dialect)} as c on c.{pointer} = p.{own} group by p.{own}"
    )
    try:
        rows = engine.execute(sql, Limits(PROBE_SECONDS, PARENTS_CHECKED)).rows
        figures = [[float(value or 0) for value in row] for row in rows]
    except (QueryError, TypeError, ValueError):
        return None
    if len({row[0] for row in figures}) < FEWEST_PARENTS:
        return None
    fits = (
        all(abs(row[0] - row[n + 1]) < ROUNDING for row in figures) for n in range(len(choices))
    )
    return next((choice for choice, is_fit in zip(choices, fits, strict=True) if is_fit), None)
