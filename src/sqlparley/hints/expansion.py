"""From virtual columns to the SQL that was taught for them, and back."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from sqlparley.hints import fragments, periods
from sqlparley.hints.terms import Term
from sqlparley.sql import joins
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parts import conjuncts, is_aggregate, label, labels, remove
from sqlparley.sql.repairs import qualify_columns
from sqlparley.sql.scopes import Scopes, own_select
from sqlparley.sql.spelling import spell
from sqlparley.sql.stored_names import use_stored_names

NEED_NO_PARENTHESES = (exp.Where, exp.Having, exp.If, exp.Select, exp.Alias, exp.Ordered, exp.Group)


def spell_out_years(tree: exp.Expr, terms: Sequence[Term], catalog: Catalog) -> None:
    """Where a period is not simply one year's. This is SQLite's, and so precedes translation."""
    for term in terms:
        if year := term.year_of_row():
            for column in term.columns_in(tree):
                if _one_year(column) is None:
                    _put(year, column, column, catalog)


def expand(tree: exp.Expr, terms: Sequence[Term], catalog: Catalog) -> None:
    """`catalog` has the virtual columns, and `hints.placing` has put them in their usual forms."""
    qualify_columns(tree, catalog)
    for term in sorted(terms, key=lambda term: term.kind != "measure"):
        for column in term.columns_in(tree):
            fragment, place, test = term.fragment, column.parent, None
            if term.kind == "measure":
                place = column.find_ancestor(exp.AggFunc)
                fragment = _averaged(fragment) if isinstance(place, exp.Avg) else fragment
                test = column.parent.this if isinstance(column.parent, exp.If) else None
            elif term.kind == "period":
                fragment = periods.of_year(fragment, _one_year(column) or 0)
            elif term.kind == "bucket" or not isinstance(place, exp.EQ):
                place = column
            elif place.expression.name == "0":
                fragment = _negated(fragment)
            _put(fragment, place or column, column, catalog, test)
    use_stored_names(tree, catalog)


def fold(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    """Puts the virtual column where a query spells the term out."""
    for nodes in list(_occurrences(tree, term.fragment, catalog)):
        column: exp.Expr = term.column(label(nodes[0], term.table, catalog))
        forms = {"filter": column.eq(1), "measure": exp.Sum(this=column.copy())}
        nodes[0].replace(forms.get(term.kind, column))
        for node in nodes[1:]:
            remove(node)


def cut(tree: exp.Expr, term: Term, catalog: Catalog) -> bool:
    """Takes the term's own SQL out of a query. False if the query does not spell it out."""
    found = list(_occurrences(tree, _as_said(term), catalog))
    for node in (node for nodes in found for node in nodes):
        if isinstance(term.fragment, fragments.CONDITIONS):
            remove(node)
        else:
            node.replace(exp.null())
    return bool(found)


def spells_out(tree: exp.Expr, term: Term, catalog: Catalog) -> bool:
    return any(_occurrences(tree, _as_said(term), catalog))


def holds(tree: exp.Expr, term: Term, catalog: Catalog) -> bool:
    return has_all(tree, _as_said(term), catalog)


def has_all(tree: exp.Expr, fragment: exp.Expr, catalog: Catalog) -> bool:
    """Whether a query has every column and constant of a fragment, in whatever arrangement."""
    wanted = {c for c in _constants(fragment) if fragments.YEAR not in c}
    query = fragments.as_query(fragment, catalog)
    stored = filter(None, map(Scopes(query, catalog).stored, query.find_all(exp.Column)))
    names = {c.name.lower() for t, c in stored if not catalog.identity(t.name, c.name)}
    written = {column.name.lower() for column in tree.find_all(exp.Column)}
    return wanted <= _constants(tree) and names <= written


def _as_said(term: Term) -> exp.Expr:
    year = term.use.mention and term.use.mention.year
    return periods.of_year(term.fragment, year) if year else term.fragment


def _occurrences(tree: exp.Expr, fragment: exp.Expr, catalog: Catalog) -> Iterator[list[exp.Expr]]:
    parts = [spell(part, catalog.dialect) for part in conjuncts(fragment)]
    if isinstance(fragment, fragments.CONDITIONS):
        groups = [conjuncts(node.this) for node in tree.find_all(exp.Where, exp.If)]
    else:
        groups = [[node] for node in tree.find_all(type(fragment))]
    for group in groups:
        spelt = {fragments.spelling(node, catalog): node for node in group}
        found = [spelt.get(part) for part in parts]
        if all(found):
            yield [node for node in found if node]


def _constants(tree: exp.Expr) -> set[str]:
    return {n.name.removesuffix(".0") for n in tree.find_all(exp.Literal)} - {"0", "1"}


def _one_year(column: exp.Column) -> int | None:
    test = column.parent
    is_one = isinstance(test, exp.EQ) and test.expression.is_int
    return int(test.expression.name) if test and is_one else None


def _averaged(measure: exp.Expr) -> exp.Expr:
    return measure.transform(lambda n: exp.Avg(this=n.this) if isinstance(n, exp.Sum) else n)


def _negated(test: exp.Expr) -> exp.Expr:
    """A row for which the test gives NULL is not one of them, so it must count among the others."""
    if isinstance(test, exp.Not) and isinstance(test.this, exp.In | exp.Exists):
        return test.this
    return exp.Not(this=exp.Coalesce(this=test.copy(), expressions=[exp.false()]))


def _put(
    fragment: exp.Expr,
    place: exp.Expr,
    column: exp.Column,
    catalog: Catalog,
    test: exp.Expr | None = None,
) -> None:
    """`column` is the term's, and is in `place`. A measure covers the rows that pass `test`."""
    if select := own_select(column):
        joins.join_in(select, [t.name for t in fragments.free_tables(fragment, catalog)], catalog)
    names, source = labels(column, catalog), Scopes(column.root(), catalog).source(column)
    if source and source.table:
        names[source.table.name] = source.node.alias_or_name
    copy = fragment.copy()
    for free in fragments.free_columns(copy, catalog):
        if table := catalog.table(free.table, free.db):
            is_aliased = names.get(table.name, table.name) not in (table.name, table.stored_name)
            fragments.pin(free, table, names[table.name] if is_aliased else "")
    copy = fragments.within(copy, test) if test else copy
    is_loose = isinstance(copy, exp.Binary | exp.Predicate | exp.Not) and not is_aggregate(copy)
    is_safe = isinstance(place.parent, NEED_NO_PARENTHESES) or (
        isinstance(place.parent, exp.And) and not isinstance(copy, exp.Or)
    )
    place.replace(exp.Paren(this=copy) if is_loose and not is_safe else copy)
