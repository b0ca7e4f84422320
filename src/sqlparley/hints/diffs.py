"""Atomic diffs, derived in code: the piece of a right query that its question does not explain
and the wrong query lacks, tied to the words that the schema does not explain."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from sqlparley.hints import expansion, fragments, naming, periods, pieces
from sqlparley.hints.bank import StrategyKind
from sqlparley.hints.explained import Said
from sqlparley.hints.terms import Term
from sqlparley.hints.triggers import Mention, Triggers
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.parts import has_aggregate
from sqlparley.sql.spelling import spell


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
    rest = right.copy()
    kept = [term for term in known if expansion.cut(rest, term, catalog)]
    confirmed = [Diff((t.use.hint.trigger,), t.use.strategy.kind, t.use.strategy.sql) for t in kept]
    mentions = {term: term.use.mention for term in known if term.use.mention}
    spans = [(mention.start, mention.end) for mention in mentions.values()]
    others = naming.ranked(said, right, spans, None, catalog)
    # A term of an earlier turn that the query lacks was left behind, not misread.
    latest = said.question.rfind("; ") if others else -1
    departed = [t for t, mention in mentions.items() if t not in kept and mention.start > latest]

    # What the wrong query got right needs no lesson, unless it had that from a hint.
    had = set() if wrong is None or departed else pieces.parts(wrong, catalog)
    if (found := pieces.conditions(rest, said, catalog)) is None:
        return confirmed
    tests = [test for test in found if test not in had]
    values = [value for value in pieces.values(rest, said, catalog, wrong) if value not in had]

    if departed:
        name, mention = departed[0].use.hint.trigger, mentions[departed[0]]
        fragment = _likeliest(tests, values, said, name, is_alone=not others)
        return confirmed + _diffs([name], fragment, tests, mention, catalog, bool(others))
    if not others:
        return _narrowed(kept, tests, said, catalog) or confirmed
    is_guess = any({*other.split()}.isdisjoint(others[0].split()) for other in others)
    if not (fragment := _likeliest(tests, values, said, others[0], is_alone=not is_guess)):
        return confirmed
    phrases = naming.ranked(said, right, spans, fragment, catalog)
    if not (said.unsaid(fragment) or (wrong and fragments.kind_of(fragment) == "measure")):
        phrases = [p for p in phrases[:1] if not naming.is_mere_noun(p, said, right)]
    named = Triggers(phrases[:1]).find(said.question)
    return confirmed + (
        _diffs(phrases, fragment, tests, named[0], catalog, is_guess) if named else []
    )


def _diffs(
    phrases: list[str],
    fragment: exp.Expr | None,
    tests: list[exp.Expr],
    mention: Mention,
    catalog: Catalog,
    is_guess: bool,
) -> list[Diff]:
    if fragment is None:
        return []
    is_turned = mention.negated and not any(test.meta.get(pieces.UNDER_DENIAL) for test in tests)
    if is_turned and fragments.kind_of(fragment) == "filter":
        fragment = fragments.opposite(fragment)
    fragment = (mention.year and periods.generalised(fragment, mention.year)) or fragment
    kind = fragments.kind_of(fragment)
    if kind == "period" and not periods.year_of_row(fragment):
        return []
    return [Diff(tuple(phrases), kind, spell(fragment, catalog.dialect), "", is_guess)]


def _narrowed(kept: list[Term], tests: list[exp.Expr], said: Said, catalog: Catalog) -> list[Diff]:
    """With no other words to put them down to, further conditions belong to the one term."""
    if (
        len(kept) != 1
        or kept[0].kind != "filter"
        or said.denies
        or not any(map(said.unsaid, tests))
    ):
        return []
    sql = spell(exp.and_(kept[0].fragment, *tests), catalog.dialect)
    return [Diff((kept[0].use.hint.trigger,), "filter", sql)]


def _likeliest(
    tests: list[exp.Expr], values: list[exp.Expr], said: Said, phrase: str, *, is_alone: bool
) -> exp.Expr | None:
    """A constant that nobody said is the surest mark of a house rule."""
    test = pieces.all_of(tests)
    value = max(values, key=lambda node: len(said.unsaid(node)), default=None)
    if not (test and value):
        return test or value
    if bool(said.unsaid(test)) != bool(said.unsaid(value)):
        is_value = bool(said.unsaid(value))
    else:
        is_value = naming.is_quantity(phrase) or isinstance(value, exp.Case)
    if is_value and is_alone and has_aggregate(value):
        return fragments.within(value, test)
    return value if is_value else test
