"""Makes sure that a small model's query uses each term that was said, and uses it properly.

Afterwards a filter is only ever `column = 1` or `column = 0`, and a measure only `sum(column)`.
"""

import re
from collections.abc import Sequence

from sqlglot import exp

from sqlparley.hints.expansion import remove
from sqlparley.hints.fragments import conjuncts, has_aggregate, is_aggregate
from sqlparley.hints.terms import Term
from sqlparley.hints.triggers import trigger_key
from sqlparley.hints.wording import split
from sqlparley.sql import joins
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.paths import connect
from sqlparley.sql.repairs import qualify_columns
from sqlparley.sql.scopes import Scopes, own_columns, own_select

FALSE = frozenset({"0", "false", "f", "no", "n"})
NUMBER = re.compile(r"\d+(?:\.\d+)?")


def place(tree: exp.Expr, terms: Sequence[Term], catalog: Catalog, said: str) -> None:
    """`said` is all that the query may take its constants from."""
    qualify_columns(tree, catalog)
    for term in terms:
        _mend_names(tree, term, catalog)
        if term.kind == "filter":
            _place_filter(tree, term, catalog)
            _drop_guesses(tree, term, said)
        elif term.kind == "measure":
            _place_measure(tree, term, catalog)
        else:
            _place_bucket(tree, term, catalog)
    joins.expand(tree, catalog, commas=False)


def _mend_names(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    """The column on another table, or spelt another way."""
    scopes, key = Scopes(tree, catalog), trigger_key("term", term.use.hint.trigger)
    for column in list(tree.find_all(exp.Column)):
        spelt = trigger_key("term", column.name).removeprefix("is")
        if not scopes.stored(column) and (term.is_column(column) or spelt == key):
            source = scopes.source(column)
            if source is None or source.table:
                column.replace(term.column(_label(column, term, catalog)))


def _place_filter(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    mention = term.use.mention
    for literal in list(tree.find_all(exp.Literal)):
        test = literal.find_ancestor(exp.Predicate)
        if test and test.root() is tree and _names_term(literal, term):
            is_denial = isinstance(test, exp.NEQ) or test.args.get("negate")
            test.replace(term.column(_label(test, term, catalog)).eq(int(not is_denial)))
    for column in term.columns_in(tree):
        _as_test(column)
    tests = [c.parent for c in term.columns_in(tree) if isinstance(c.parent, exp.EQ)]
    if mention and len(tests) == 1 and tests[0] and not _is_under_denial(tests[0]):
        if mention.negated or isinstance(tests[0].parent, exp.Where | exp.And):
            tests[0].set("expression", exp.Literal.number(int(not mention.negated)))
    elif mention and not term.columns_in(tree):
        for select in _main_selects(tree):
            _add_test(select, term, int(not mention.negated), catalog)


def _as_test(column: exp.Column) -> None:
    parent = column.parent
    if isinstance(parent, exp.Predicate) and parent.this is column:
        other = parent.expression
        is_false = isinstance(other, exp.Null) or (other and str(other.this).lower() in FALSE)
        is_true = bool(is_false) == isinstance(parent, exp.NEQ | exp.GT)
        parent.replace(column.eq(int(is_true != bool(parent.args.get("negate")))))
    elif isinstance(parent, exp.Where | exp.Connector | exp.Not | exp.If):
        column.replace(column.eq(1))
    elif isinstance(parent, exp.AggFunc):
        case = exp.Case(ifs=[exp.If(this=column.eq(1), true=exp.Literal.number(1))])
        if not isinstance(parent, exp.Count):
            case.set("default", exp.Literal.number(0))
        column.replace(case)


def _is_under_denial(test: exp.Expr) -> bool:
    return bool(test.find_ancestor(exp.Not, exp.Except))


def _add_test(select: exp.Select, term: Term, value: int, catalog: Catalog) -> None:
    """A join to a table of details would repeat the rows, so those are tested in a subquery."""
    sources = Scopes(select.root(), catalog).sources(select)
    labels = {s.table.name: s.node.alias_or_name for s in reversed(sources) if s.table}
    route = connect(catalog, labels, [term.table.name])
    if not route.complete:
        return
    test: exp.Expr = term.column(labels.get(term.table.name, "")).eq(value)
    down = next((hop.key for hop in route.hops if hop.table == hop.key.child), None)
    if down and len(down.pairs) == 1:
        [(child, parent)] = down.pairs
        rows = exp.select(exp.column(child, down.child)).from_(exp.table_(down.child)).where(test)
        test = exp.column(parent, labels.get(down.parent, down.parent)).isin(query=rows)
    select.where(test, copy=False)


def _drop_guesses(tree: exp.Expr, term: Term, said: str) -> None:
    """Beside the column, a model often writes its own idea of what makes a track long."""
    own = {column.name for column in term.fragment.find_all(exp.Column)}
    has_numbers = NUMBER.search(said) is not None
    for clause in list(tree.find_all(exp.Where, exp.Having)):
        for test in conjuncts(clause):
            numbers = [n for n in test.find_all(exp.Literal) if n.is_number]
            names = {column.name for column in test.find_all(exp.Column)}
            if numbers and names <= own and not has_numbers and not test.find(exp.Query):
                remove(test)


def _place_measure(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    if term.is_said and not term.columns_in(tree):
        for select in _main_selects(tree):
            _replace_totals(select, term, catalog)
    for column in term.columns_in(tree):
        if column.root() is not tree:
            continue
        outer = column.find_ancestor(exp.AggFunc, exp.Select)
        total = exp.Sum(this=column.copy())
        (outer if outer and is_aggregate(outer) else column).replace(total)
        if owner := own_select(total):
            _regroup(owner)


def _replace_totals(select: exp.Select, term: Term, catalog: Catalog) -> None:
    totals = [n for n in select.find_all(exp.AggFunc) if own_select(n) is select]
    chosen = next((n for n in totals if not isinstance(n, exp.Count)), next(iter(totals), None))
    column = term.column(_label(select.expressions[0], term, catalog))
    for total in [total for total in totals if total == chosen]:
        total.replace(exp.Sum(this=column.copy()))
    if not totals:
        select.append("expressions", exp.Sum(this=column))


def _regroup(select: exp.Select) -> None:
    for test in filter(has_aggregate, conjuncts(select.args.get("where"))):
        select.having(test.copy(), copy=False)
        remove(test)
    group = select.args.get("group")
    keys = [key for key in (group.expressions if group else []) if not has_aggregate(key)]
    plain = [item.unalias() for item in select.expressions if not has_aggregate(item)]
    keys = keys or [item.copy() for item in plain if not item.is_star]
    select.set("group", exp.Group(expressions=keys) if keys else None)


def _place_bucket(tree: exp.Expr, term: Term, catalog: Catalog) -> None:
    mention = term.use.mention
    for column in term.columns_in(tree):
        call = column.find_ancestor(exp.TimeToStr, exp.Year)
        if call and term.kind == "period":
            call.replace(column.copy())
    if mention and term.kind == "period" and not term.columns_in(tree):
        dates = {column.name for column in term.fragment.find_all(exp.Column)}
        for call in list(tree.find_all(exp.TimeToStr)):
            if call.text("format") == "%Y" and dates & {c.name for c in call.find_all(exp.Column)}:
                call.replace(term.column(_label(call, term, catalog)))
    for column in term.columns_in(tree) if term.kind == "period" else ():
        test = column.parent if isinstance(column.parent, exp.Predicate) else None
        for literal in test.find_all(exp.Literal) if test else ():
            if year := re.search("[0-9]{4}", literal.name):
                literal.replace(exp.Literal.number(year[0]))
    if mention and mention.year and term.kind == "period":
        _place_year(tree, term, mention.year, catalog)
    elif mention and not term.columns_in(tree):
        for select in _main_selects(tree):
            column = term.column(_label(select.expressions[0], term, catalog))
            select.set("expressions", [column, *select.expressions])
            if any(map(has_aggregate, select.expressions)):
                select.group_by(column.copy(), copy=False)


def _place_year(tree: exp.Expr, term: Term, year: int, catalog: Catalog) -> None:
    """The period takes the place of any other test of that year."""
    for clause in list(tree.find_all(exp.Where)):
        for test in conjuncts(clause):
            is_dated = any(str(year) in node.name for node in test.find_all(exp.Literal))
            if is_dated and not term.columns_in(test) and not test.find(exp.Query):
                remove(test)
    tests = (column.parent for column in term.columns_in(tree))
    if not any(isinstance(test, exp.Predicate) for test in tests):
        for select in _main_selects(tree):
            _add_test(select, term, year, catalog)


def _names_term(literal: exp.Literal, term: Term) -> bool:
    stems = [word.stem for word in split(literal.name)]
    trigger = [word.stem for word in split(term.use.hint.trigger)]
    taught = {node.name for node in term.fragment.find_all(exp.Literal)}
    return literal.is_string and literal.name not in taught and stems in (trigger, trigger[:1])


def _main_selects(tree: exp.Expr) -> list[exp.Select]:
    """Those that read the tables whose rows the answer is about."""
    if isinstance(tree, exp.SetOperation):
        sides = [tree.left, tree.right] if isinstance(tree, exp.Union) else [tree.left]
        return [select for side in sides for select in _main_selects(side.unnest())]
    if not isinstance(tree, exp.Select):
        return []
    source = tree.args.get("from_")
    if source and isinstance(source.this, exp.Subquery):
        return _main_selects(source.this.unnest())
    return [tree] if own_columns(tree) or source else []


def _label(node: exp.Expr, term: Term, catalog: Catalog) -> str:
    select = own_select(node)
    sources = Scopes(node.root(), catalog).sources(select) if select else []
    named = (s for s in sources if s.table and s.table.name == term.table.name)
    return next((source.node.alias_or_name for source in named), "")
