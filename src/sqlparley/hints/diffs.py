"""Atomic diffs, derived in code: the piece of a right query that its question does not explain
and the wrong query lacks, tied to the words that the schema does not explain."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqlparley.hints import expansion, fragments, naming, periods
from sqlparley.hints.bank import StrategyKind
from sqlparley.hints.explained import Said
from sqlparley.hints.fragments import lift
from sqlparley.hints.terms import Term
from sqlparley.hints.triggers import Triggers
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parts import conjuncts, has_aggregate, is_aggregate
from sqlparley.sql.scopes import Scopes, output_aliases
from sqlparley.sql.spelling import spell

ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div)


@dataclass(frozen=True)
class Diff:
    phrases: tuple[str, ...]
    """The words that may have called for it, the likeliest first."""
    kind: StrategyKind
    sql: str
    reason: str = ""
    is_guess: bool = False
    """The question has other words that some of the SQL may be due to."""


def derive(
    said: Said, right: exp.Expr, wrong: exp.Expr | None, known: Sequence[Term], catalog: Catalog
) -> list[Diff]:
    """`known` holds the terms that the question says. One that the query keeps to is confirmed,
    and one that it departs from is read anew."""
    rest, diffs, departed = right.copy(), [], []
    for term in known:
        if expansion.cut(rest, term, catalog):
            diffs.append(
                Diff((term.use.hint.trigger,), term.use.strategy.kind, term.use.strategy.sql)
            )
        else:
            departed.append(term)
    # What the wrong query got right needs no lesson, unless it had that from a hint.
    had = set() if wrong is None or departed else _parts(wrong, catalog)
    tests = [test for test in _conditions(rest, said, catalog) if test not in had]
    values = [value for value in _values(rest, said, catalog, wrong) if value not in had]

    spans = [(m.start, m.end) for term in known if (m := term.use.mention)]
    phrases = others = naming.candidates(said, right, spans, catalog)
    # A term of an earlier turn that the query lacks was left behind, not misread.
    latest = said.question.rfind("; ")
    departed = [
        term
        for term in departed
        if (term.use.mention and term.use.mention.start > latest) or not others
    ]
    if departed:
        phrases = [departed[0].use.hint.trigger]
    if not (phrases and (fragment := _likeliest(tests, values, said, phrases[0]))):
        return diffs
    mentions = Triggers(phrases).find(said.question)
    year = next((mention.year for mention in mentions if mention.year), None)
    year = departed[0].use.mention.year if departed and departed[0].use.mention else year
    fragment = (year and periods.generalised(fragment, year)) or fragment
    kind = fragments.kind_of(fragment)
    if kind == "period" and not periods.year_of_row(fragment):
        return diffs
    if not departed:
        phrases = naming.ranked(said, right, spans, fragment, catalog)
        is_synonym = wrong is not None and kind == "measure"
        if not (said.unsaid(fragment) or is_synonym):
            phrases = [p for p in phrases[:1] if not naming.is_mere_noun(p, said, right)]
    if not phrases:
        return diffs
    is_guess = any({*other.split()}.isdisjoint(phrases[0].split()) for other in others)
    return [*diffs, Diff(tuple(phrases), kind, spell(fragment, catalog.dialect), "", is_guess)]


def all_conditions(tree: exp.Expr, catalog: Catalog) -> exp.Expr | None:
    return _all_of(list(_conditions(tree, Said("", {}), catalog)))


def _all_of(tests: list[exp.Expr]) -> exp.Expr | None:
    distinct = list(dict.fromkeys(tests))
    return exp.and_(*distinct) if len(distinct) > 1 else next(iter(distinct), None)


def _likeliest(
    tests: list[exp.Expr], values: list[exp.Expr], said: Said, phrase: str
) -> exp.Expr | None:
    """A constant that nobody said is the surest mark of a house rule."""
    test = _all_of(tests)
    value = max(values, key=lambda node: len(said.unsaid(node)), default=None)
    if not (test and value):
        return test or value
    if bool(said.unsaid(test)) != bool(said.unsaid(value)):
        return test if said.unsaid(test) else value
    return value if naming.is_quantity(phrase) or isinstance(value, exp.Case) else test


def _conditions(tree: exp.Expr, said: Said, catalog: Catalog) -> Iterator[exp.Expr]:
    for select in _selects(tree):
        tests = conjuncts(select.args.get("where"))
        for join in select.args.get("joins") or ():
            tests += [test for test in conjuncts(join.args.get("on")) if test.find(exp.Literal)]
        if said.compares:
            cases = (case for item in select.expressions for case in item.find_all(exp.If))
            tests += [test for case in cases for test in conjuncts(case.this)]
        for test in tests:
            yield from _unexplained(test, said, catalog)
        for test in conjuncts(select.args.get("having")):
            if said.unsaid(test) and not _compares_a_value(test, said):
                yield from filter(None, [_per_row(test, select, catalog)])


def _unexplained(test: exp.Expr, said: Said, catalog: Catalog) -> Iterator[exp.Expr]:
    if said.explains(test) or _compares_a_value(test, said) or _is_join(test, catalog):
        return
    inner = test.find(exp.Select)
    is_denial = isinstance(test, exp.Not) and said.denies
    if inner and is_denial and not inner.args.get("having"):  # "machines with no microstops"
        yield from _conditions(inner, said, catalog)
    elif (lifted := lift(test, catalog)) and fragments.free_columns(lifted, catalog):
        yield lifted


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


def _per_row(test: exp.Expr, select: exp.Select, catalog: Catalog) -> exp.Expr | None:
    """A HAVING condition, as a test of the grouped thing's key."""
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
    grouped = fragments.grouped_filter(exp.column(name, owner), lifted, counted, catalog)
    return lift(fragments.as_query(grouped, catalog).expressions[0], catalog)


def _values(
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


def _parts(wrong: exp.Expr, catalog: Catalog) -> set[exp.Expr]:
    nodes = wrong.find_all(exp.Predicate, exp.Connector, exp.Not, exp.Func, *ARITHMETIC)
    return set(filter(None, (lift(node, catalog) for node in nodes)))
