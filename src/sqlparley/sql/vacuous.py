"""Parts of a query that run, but do not depend on the rows as they seem to."""

from sqlglot import exp

from sqlparley.sql.catalog import Catalog
from sqlparley.sql.fan_out import repeating_table
from sqlparley.sql.joins import written_key
from sqlparley.sql.parts import conjuncts
from sqlparley.sql.scopes import Scopes, own_select


def counted_singly(tree: exp.Expr, catalog: Catalog) -> list[str]:
    """Tables whose rows are counted in groups that can each hold only one of them."""
    scopes, found = Scopes(tree, catalog), []
    for count in tree.find_all(exp.Count):
        select = own_select(count)
        if not select or not (group := select.args.get("group")):
            continue
        if count.find_ancestor(exp.Window) or not _is_keyed(select, scopes, catalog):
            continue
        keys = [scopes.stored(key) for key in group.expressions if isinstance(key, exp.Column)]
        for table in {stored[0] for stored in keys if stored}:
            grouped = {stored[1].name for stored in keys if stored and stored[0] is table}
            is_whole_key = table.key_names and grouped.issuperset(table.key_names)
            if is_whole_key and not repeating_table([table.name], select, scopes, catalog):
                found.append(table.name)
    return sorted(set(found))


def missing_keys(tree: exp.Expr, catalog: Catalog) -> list[tuple[str, str]]:
    """Each (table, primary key) that has to be NULL, though no outer join can make it so."""
    scopes, found = Scopes(tree, catalog), []
    for select in tree.find_all(exp.Select):
        for test in conjuncts(select.args.get("where")):
            is_null_test = isinstance(test, exp.Is) and isinstance(test.expression, exp.Null)
            if not (is_null_test and isinstance(test.this, exp.Column)) or test.args.get("negate"):
                continue
            stored = scopes.stored(test.this)
            if stored and stored[1].primary_key and _is_keyed(select, scopes, catalog):
                found.append((stored[0].name, stored[1].name))
    return found


def compares_counts(tree: exp.Expr) -> bool:
    """EXCEPT or INTERSECT of two lone counts takes nothing from the things that they count."""
    return any(
        all(_is_one_count(side.unnest()) for side in (both.left, both.right))
        for both in tree.find_all(exp.Except, exp.Intersect)
    )


def _is_one_count(query: exp.Expr) -> bool:
    is_count = [type(item.unalias()) for item in query.expressions] == [exp.Count]
    return is_count and not query.args.get("group")


def _is_keyed(select: exp.Select, scopes: Scopes, catalog: Catalog) -> bool:
    """It reads different stored tables, in inner joins along their keys."""
    tables = [source.table and source.table.name for source in scopes.sources(select)]
    joins = select.args.get("joins") or []
    are_distinct = all(tables) and len(set(tables)) == len(tables)
    return are_distinct and all(not j.side and written_key(j, scopes, catalog) for j in joins)
