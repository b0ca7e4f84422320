"""Finds a sum over rows that a join repeats, such as order totals joined to their line items."""

from sqlglot import exp

from sqlparley.sql.catalog import Catalog, ForeignKey
from sqlparley.sql.joins import written_key
from sqlparley.sql.scopes import Scopes, own_select


def repeated_sums(tree: exp.Expr, catalog: Catalog) -> list[tuple[str, str, str]]:
    """(table, column, the joined table that may hold several rows for each of its own)."""
    scopes, found = Scopes(tree, catalog), []
    for total in tree.find_all(exp.Sum):
        select = own_select(total)
        if select and isinstance(total.this, exp.Column) and (stored := scopes.stored(total.this)):
            table, column = stored
            keys = (written_key(join, scopes, catalog) for join in select.args.get("joins") or [])
            if child := _repeating_table(table.name, list(filter(None, keys)), catalog):
                found.append((table.name, column.name, child))
    return list(dict.fromkeys(found))


def _repeating_table(start: str, keys: list[ForeignKey], catalog: Catalog) -> str | None:
    reached = [start]
    for table in reached:
        for key in keys:
            if key.child == table and key.parent not in reached:
                reached.append(key.parent)
            elif key.parent == table and key.child not in reached:
                if not _is_one_to_one(key, catalog):
                    return key.child
                reached.append(key.child)
    return None


def _is_one_to_one(key: ForeignKey, catalog: Catalog) -> bool:
    child = catalog.table(key.child)
    primary = {column.name for column in child.columns if column.primary_key} if child else set()
    return primary == set(key.child_columns)
