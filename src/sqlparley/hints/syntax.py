"""Syntax hints: SQL that an engine refused, and what was written in its place.

`year(:a)` is written `strftime('%Y', :a)`. A rule that holds nothing of a user's is general.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from string import ascii_lowercase

from sqlglot import exp

from sqlparley.errors import QueryError
from sqlparley.hints import fragments
from sqlparley.hints.recall import Use
from sqlparley.sql import guard
from sqlparley.sql.catalog import Catalog
from sqlparley.sql.names import unknown_columns
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import spell
from sqlparley.vocabulary import stems

LONGEST_RULE = 200
# Formats, units of time and punctuation: constants that can say nothing about anybody's data.
NEUTRAL = re.compile(
    r"(%\w|\W|[0-9]\b|now|start of|(year|quarter|month|week|day|hour|minute|second)s?)*", re.I
)


@dataclass(frozen=True)
class Rule:
    wrong: str
    right: str
    is_general: bool


@dataclass(frozen=True)
class Repair:
    """A query that failed, and the one that the model wrote once it was told the error."""

    failed: str
    error: str
    repaired: exp.Expr
    catalog: Catalog

    def rule(self) -> Rule | None:
        tree = guard.parsed(self.failed, self.catalog.dialect)
        return derive(tree, self.repaired, self.error, self.catalog) if tree else None


def derive(failed: exp.Expr, repaired: exp.Expr, error: str, catalog: Catalog) -> Rule | None:
    """Only where one thing changed, wherever it stood, and the error names that thing."""
    changes = _changes(failed, repaired)
    if not changes or any(change != changes[0] for change in changes):
        return None
    wrong, right = changes[0]
    if isinstance(wrong, exp.Identifier) and wrong.parent and right.parent:
        wrong, right = wrong.parent, right.parent
    if isinstance(wrong, exp.Column):
        rule = _renaming(wrong, right, catalog)
    else:
        rule = _rewriting(wrong, right, catalog.dialect)
    blamed = rule and (wrong.name if isinstance(wrong, exp.Column) else rule.wrong.split("(")[0])
    if rule and blamed and blamed.lower() in error.lower():
        return rule if len(rule.wrong + rule.right) <= LONGEST_RULE else None
    return None


def rewrite(tree: exp.Expr, uses: Sequence[Use], catalog: Catalog) -> list[Use]:
    """Changes the tree, and gives the hints that did so."""
    applied = []
    for use in uses:
        try:
            wrong = fragments.parse(use.hint.trigger, catalog.dialect)
            right = fragments.parse(use.strategy.sql, catalog.dialect)
        except QueryError:
            continue  # an imported rule in words is only for a general model's prompt
        if isinstance(wrong, exp.Column):
            changed = _rename(tree, wrong, right, catalog)
        else:
            changed = _replace(tree, wrong, right)
        applied += [use] * changed
    return applied


def _changes(old: exp.Expr, new: exp.Expr) -> list[tuple[exp.Expr, exp.Expr]]:
    if old == new:
        return []
    olds, news = list(old.iter_expressions()), list(new.iter_expressions())
    if not _is_same_node(old, new) or not olds:
        return [(old, new)]
    return [change for pair in zip(olds, news, strict=True) for change in _changes(*pair)]


def _is_same_node(one: exp.Expr, other: exp.Expr) -> bool:
    def outline(node: exp.Expr) -> object:
        values = {
            k: str(v).lower() for k, v in node.args.items() if v and isinstance(v, str | bool)
        }
        values.pop("quoted", None)
        return type(node), values, sorted(str(part.arg_key) for part in node.iter_expressions())

    if isinstance(one, exp.Literal):
        return one == other
    return outline(one) == outline(other)


def _renaming(wrong: exp.Column, right: exp.Expr, catalog: Catalog) -> Rule | None:
    table, lifted = _meant_table(wrong, catalog), fragments.lift(right, catalog)
    is_unknown = any(
        c is wrong for c in unknown_columns(wrong.root(), Scopes(wrong.root(), catalog))
    )
    is_own = isinstance(lifted, exp.Column) and fragments.free_tables(lifted, catalog) == [
        catalog.table(table)
    ]
    # Any column would have made the query run. Only the same kind of thing is a respelling.
    if lifted and is_own and is_unknown and stems(wrong.name)[-1:] == stems(lifted.name)[-1:]:
        misnamed = lifted.copy()
        misnamed.set("this", wrong.this.copy())
        return Rule(
            spell(misnamed, catalog.dialect), spell(lifted, catalog.dialect), is_general=False
        )
    return None


def _rewriting(wrong: exp.Expr, right: exp.Expr, dialect: str) -> Rule | None:
    if not isinstance(wrong, exp.Func) or wrong.find(exp.Query) or right.find(exp.Query):
        return None
    wrong, right, slots = wrong.copy(), right.copy(), iter(ascii_lowercase)
    for part in list(wrong.walk())[1:]:
        twins = [node for node in right.walk() if node == part]
        is_value = isinstance(part, exp.Column | exp.Literal | exp.Binary | exp.Anonymous)
        if is_value and twins and part.root() is wrong and (slot := next(slots, "")):
            part.replace(exp.Placeholder(this=slot))
            for twin in twins:
                filled = twin.replace(exp.Placeholder(this=slot))
                right = filled if twin is right else right
    if wrong.find(exp.Column) or right.find(exp.Column):
        return None
    constants = [node.name for side in (wrong, right) for node in side.find_all(exp.Literal)]
    texts = [_with_slots(side, dialect) for side in (wrong, right)]
    is_general = all(map(NEUTRAL.fullmatch, constants))
    return Rule(texts[0], texts[1], is_general) if texts[0] != texts[1] else None


def _with_slots(node: exp.Expr, dialect: str) -> str:
    """Each dialect has its own way to write a placeholder, but all of them read `:a`."""
    named = exp.Paren(this=node).transform(
        lambda part: exp.Var(this=f":{part.name}") if isinstance(part, exp.Placeholder) else part
    )
    return spell(named.this, dialect)


def _replace(tree: exp.Expr, wrong: exp.Expr, right: exp.Expr) -> bool:
    changed = False
    for node in reversed(list(tree.find_all(type(wrong)))):
        slots: dict[str, exp.Expr] = {}
        if _matches(wrong, node, slots):
            filled = exp.Paren(this=right.copy())
            for slot in list(filled.find_all(exp.Placeholder)):
                value = slots.get(slot.name, slot).copy()
                slot.replace(exp.Paren(this=value) if isinstance(value, exp.Binary) else value)
            node.replace(filled if isinstance(filled.this, exp.Binary) else filled.this)
            changed = True
    return changed


def _matches(pattern: exp.Expr, node: exp.Expr, slots: dict[str, exp.Expr]) -> bool:
    if isinstance(pattern, exp.Placeholder):
        return slots.setdefault(pattern.name, node) == node
    pairs = zip(pattern.iter_expressions(), node.iter_expressions(), strict=False)
    return _is_same_node(pattern, node) and all(_matches(a, b, slots) for a, b in pairs)


def _rename(tree: exp.Expr, wrong: exp.Column, right: exp.Expr, catalog: Catalog) -> bool:
    unknown = unknown_columns(tree, Scopes(tree, catalog))
    found = [c for c in unknown if c.name.lower() == wrong.name.lower()]
    names = [table.name for table in fragments.free_tables(wrong, catalog)]
    found = [column for column in found if _meant_table(column, catalog) in names]
    for column in found:
        column.set("this", right.this.copy())
    return bool(found)


def _meant_table(column: exp.Column, catalog: Catalog) -> str:
    scopes = Scopes(column.root(), catalog)
    sources = [scopes.source(column)] if column.table else list(scopes.visible(column))
    only = sources[0] if len(sources) == 1 else None
    return only.table.name if only and only.table else ""
