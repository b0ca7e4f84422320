"""Makes sure that a small model's query uses each term that was said, and uses it properly.

Afterwards a filter is only ever `column = 1` or `column = 0`, and a measure stands in an aggregate.
"""

import re
from collections.abc import Sequence

from sqlglot import exp

from sqlparley.hints.explained import Said
from sqlparley.hints.flags import add_test, allow_either, count_things_once, place_filter
from sqlparley.hints.terms import Term
from sqlparley.hints.triggers import trigger_key
from sqlparley.sql import joins
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parts import conjuncts, has_aggregate, is_aggregate, label, main_selects, remove
from sqlparley.sql.repairs import qualify_columns
from sqlparley.sql.scopes import Scopes, own_select


def place(tree: exp.Expr, terms: Sequence[Term], catalog: Catalog, said: Said) -> None:
    qualify_columns(tree, catalog)
    for term in terms:
        _mend_names(tree, term, catalog)
        if term.kind == "filter":
            place_filter(tree, term, catalog, said)
        elif term.kind == "measure":
            _place_measure(tree, term, catalog, said)
        elif term.kind == "period":
            _place_period(tree, term, catalog)
        else:
            _place_bucket(tree, term, catalog)
    allow_either(tree, terms)
    joins.expand(tree, catalog, commas=False)
    count_things_once(tree, catalog)


def _mend_names(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    """The column on another table, or spelt another way."""
    scopes, key = Scopes(tree, catalog), trigger_key("term", term.use.hint.trigger)
    for column in list(tree.find_all(exp.Column)):
        spelt = trigger_key("term", column.name).removeprefix("is")
        if not scopes.stored(column) and (term.is_column(column) or spelt == key):
            source = scopes.source(column)
            if source is None or source.table:
                column.replace(term.column(label(column, term.table, catalog)))


def _place_measure(tree: exp.Expr, term: Term, catalog: Catalog, said: Said) -> None:
    if term.is_said and not term.columns_in(tree):
        for select in main_selects(tree):
            _replace_totals(select, term, catalog)
    for share in tree.find_all(exp.Div) if said.compares else ():
        counted = [branch for branch in share.left.find_all(exp.If) if branch.args["true"].is_int]
        for branch in counted if term.columns_in(share.right) else ():
            branch.set("true", term.columns_in(share.right)[0].copy())  # like over like
    for column in term.columns_in(tree):
        outer = column.find_ancestor(exp.AggFunc, exp.Select)
        if column.root() is not tree or not outer:
            continue
        if column.arg_key == "true" and isinstance(outer, exp.Sum):
            continue  # of some rows only
        keeps_function = term.only_sum() and type(outer) is exp.Avg and said.asks_for(outer)
        total = (exp.Avg if keeps_function else exp.Sum)(this=column.copy())
        (outer if is_aggregate(outer) else column).replace(total)
        if owner := own_select(total):
            _regroup(owner)


def _replace_totals(select: exp.Select, term: Term, catalog: Catalog) -> None:
    totals = [n for n in select.find_all(exp.AggFunc) if own_select(n) is select]
    chosen = next((n for n in totals if not isinstance(n, exp.Count)), next(iter(totals), None))
    column = term.column(label(select.expressions[0], term.table, catalog))
    for total in [total for total in totals if total == chosen]:
        total.set("this", column.copy())
    if not totals:
        select.append("expressions", column)


def _regroup(select: exp.Select) -> None:
    for test in filter(has_aggregate, conjuncts(select.args.get("where"))):
        select.having(test.copy(), copy=False)
        remove(test)
    group = select.args.get("group")
    keys = [key for key in (group.expressions if group else []) if not has_aggregate(key)]
    plain = [item.unalias() for item in select.expressions if not has_aggregate(item)]
    keys = keys or [item.copy() for item in plain if not item.is_star]
    select.set("group", exp.Group(expressions=keys) if keys else None)


def _place_period(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    """The period takes the place of the calendar year."""
    dates = {column.name for column in term.fragment.find_all(exp.Column)}
    stands_in = dates if term.is_said and not term.columns_in(tree) else set()
    for call in list(tree.find_all(exp.TimeToStr, exp.Year)):
        names = {column.name for column in call.find_all(exp.Column)}
        if term.name in names or (names & stands_in and call.text("format") in ("%Y", "")):
            call.replace(term.column(label(call, term.table, catalog)))
    tests = [c.parent for c in term.columns_in(tree) if isinstance(c.parent, exp.Predicate)]
    for literal in [literal for test in tests for literal in test.find_all(exp.Literal)]:
        if digits := re.search("[0-9]{4}", literal.name):
            literal.replace(exp.Literal.number(digits[0]))

    if not (year := term.use.mention and term.use.mention.year):
        return _place_bucket(tree, term, catalog)
    for test in [test for where in tree.find_all(exp.Where) for test in conjuncts(where)]:
        is_dated = any(str(year) in node.name for node in test.find_all(exp.Literal))
        if is_dated and not term.columns_in(test) and not test.find(exp.Query):
            remove(test)
    for select in main_selects(tree) if not tests else ():
        add_test(select, term, year, catalog)
    return None


def _place_bucket(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    for select in main_selects(tree) if term.is_said and not term.columns_in(tree) else ():
        column = term.column(label(select.expressions[0], term.table, catalog))
        select.set("expressions", [column, *select.expressions])
        if any(map(has_aggregate, select.expressions)):
            select.group_by(column.copy(), copy=False)
