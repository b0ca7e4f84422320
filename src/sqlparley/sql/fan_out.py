"""Finds a sum or count over rows that a join repeats, as line items repeat their order."""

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
            if child := repeating_table([table.name], select, scopes, catalog):
                found.append((table.name, column.name, child))
    return list(dict.fromkeys(found))


def newly_counted(before: exp.Expr, after: exp.Expr, catalog: Catalog) -> list[str]:
    """Tables that a repair brought in, and that now repeat the rows which count(*) counts."""
    if not isinstance(after, exp.Select) or not any(
        isinstance(count.this, exp.Star) and own_select(count) is after
        for count in after.find_all(exp.Count)
    ):
        return []
    scopes = Scopes(after, catalog)
    written = [scopes.table(node) for node in before.find_all(exp.Table)]
    written += map(scopes.named, before.find_all(exp.Column))
    named = {table.name for table in written if table}
    tables = [source.table.name for source in scopes.sources(after) if source.table]
    child = repeating_table([t for t in tables if t in named], after, scopes, catalog)
    return [child] if child else []


def repeating_table(
    start: list[str], select: exp.Select, scopes: Scopes, catalog: Catalog
) -> str | None:
    joins = select.args.get("joins") or []
    keys = [key for join in joins if (key := written_key(join, scopes, catalog))]
    reached = list(start)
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
    primary = set(child.key_names if child else ())
    return primary == set(key.child_columns)
