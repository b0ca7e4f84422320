"""A filter, shown to a small model as a flag: what it tends to do with one, and the cures."""

from collections.abc import Sequence
from itertools import pairwise

from sqlglot import exp

from sqlparley.hints.explained import Said
from sqlparley.hints.terms import Term
from sqlparley.hints.wording import split
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.fan_out import repeating_table
from sqlparley.sql.parts import conjuncts, label, labels, main_selects, remove
from sqlparley.sql.paths import connect
from sqlparley.sql.scopes import Scopes, own_select

FALSE = frozenset({"0", "false", "f", "no", "n"})


def place_filter(tree: exp.Expr, term: Term, catalog: Catalog, said: Said) -> None:
    for literal in list(tree.find_all(exp.Literal)):
        test = literal.find_ancestor(exp.Predicate)
        if test and test.root() is tree and _spells_term(literal, term):
            is_denial = isinstance(test, exp.NEQ) or test.args.get("negate")
            test.replace(term.column(label(test, term.table, catalog)).eq(int(not is_denial)))
    for column in term.columns_in(tree):
        _as_test(column)
    if not (mention := term.use.mention):
        return

    columns = term.columns_in(tree)
    tests = [c.parent for c in columns if c.parent and _only_filters(c.parent)]
    if said.compares and len(columns) > len(tests):
        for needless in tests:  # a share of the whole, so the whole must stay
            remove(needless)
    elif not tests:
        for column in columns:
            _as_subject(column, term)
        for select in main_selects(tree):
            add_test(select, term, int(not mention.negated), catalog)
    elif len(tests) == 1 and not tests[0].find_ancestor(exp.Not, exp.Except):
        is_plain = mention.negated or not said.denies  # or else the model may have read it better
        value = exp.Literal.number(int(not mention.negated)) if is_plain else tests[0].expression
        tests[0].set("expression", value)
    _drop_guesses(tree, term, said)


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


def allow_either(tree: exp.Expr, terms: Sequence[Term]) -> None:
    """Each flag was placed as a condition of its own, though the question may have said "or"."""
    for one, other in pairwise(terms):
        mention = other.use.mention
        tests = [c.parent for term in (one, other) for c in term.columns_in(tree) if c.parent]
        where = tests[0].find_ancestor(exp.Where) if len(tests) == 2 else None
        if mention and mention.after == "or" and not mention.negated and where:  # noqa: SIM102
            if all(test in conjuncts(where) for test in tests):
                remove(tests[1])
                tests[0].replace(exp.paren(exp.or_(*tests)))


def count_things_once(tree: exp.Expr, catalog: Catalog) -> None:
    """A flag on a table of details brings in a join that repeats the things being counted."""
    scopes = Scopes(tree, catalog)
    for count in tree.find_all(exp.Count):
        stored = scopes.stored(count.this) if isinstance(count.this, exp.Column) else None
        if stored and stored[1].primary_key and (select := own_select(count)):  # noqa: SIM102
            if repeating_table([stored[0].name], select, scopes, catalog):
                count.set("this", exp.Distinct(expressions=[count.this]))


def _only_filters(test: exp.Expr) -> bool:
    clause = test.find_ancestor(exp.Where, exp.Join, exp.Case, exp.Select)
    return isinstance(test, exp.EQ) and isinstance(clause, exp.Where | exp.Join)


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


def _as_subject(column: exp.Column, term: Term) -> None:
    """ "Each core market" is one row for each country, not one for yes and one for no."""
    fragment, is_key = term.fragment, isinstance(column.parent, exp.Group)
    if not is_key and not isinstance(column.parent, exp.Select | exp.Alias):
        return
    is_list = isinstance(fragment, exp.In) and fragment.expressions
    if is_list and isinstance(fragment.this, exp.Column):
        names = [fragment.this.name]
    else:
        keys = term.table.key_names
        titles = [
            each.name for each in term.table.columns if each.name.lower() in ("name", "title")
        ]
        names = keys + titles if is_key else titles + keys
    if names:
        column.set("this", exp.to_identifier(names[0]))


def _drop_guesses(tree: exp.Expr, term: Term, said: Said) -> None:
    """Beside the flag, a model often writes its own idea of what makes a track long."""
    own = {column.name for column in term.fragment.find_all(exp.Column)}
    for test in [t for clause in tree.find_all(exp.Where, exp.Having) for t in conjuncts(clause)]:
        is_invented = any(literal.is_number for literal in said.unsaid(test))
        names = {column.name for column in test.find_all(exp.Column)}
        if is_invented and names <= own and not said.has_numbers and not test.find(exp.Query):
            remove(test)


def _spells_term(literal: exp.Literal, term: Term) -> bool:
    stems = [word.stem for word in split(literal.name)]
    trigger = [word.stem for word in split(term.use.hint.trigger)]
    taught = {node.name for node in term.fragment.find_all(exp.Literal)}
    return literal.is_string and literal.name not in taught and stems in (trigger, trigger[:1])
