"""Results that do not have one row for each of the things that they show."""

import re

from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.sql.fan_out import repeating_table
from sqlparley.sql.joins import written_key
from sqlparley.sql.parts import has_aggregate
from sqlparley.sql.scopes import Scopes
from sqlparley.sql.spelling import quote
from sqlparley.text import words
from sqlparley.vocabulary import stems

ABOUT_NAMES = re.compile(r"\b(by|common|each|per|popular|same) (\w+ )?names?\b")


def group_by_what_is_shown(select: exp.Select, turn: Turn) -> str | None:
    """Shown through one key and grouped by another, a name is that of any row in its group."""
    scopes, group = Scopes(select, turn.catalog), select.args.get("group")
    grouped = group.expressions[0] if group and len(group.expressions) == 1 else None
    if not isinstance(grouped, exp.Column) or not (stored := scopes.stored(grouped)):
        return None
    child, column = stored[0].name, stored[1].name
    shown = _shown_table([item for item in select.expressions if not has_aggregate(item)], scopes)
    target = turn.catalog.referenced(child, column)
    if not target or target[0] != shown or shown == child or select.find(exp.Min, exp.Max):
        return None
    keys = [written_key(join, scopes, turn.catalog) for join in select.args.get("joins") or []]
    used = [key.child_columns for key in keys if key and (key.child, key.parent) == (child, shown)]
    if len(used) != 1 or len(used[0]) != 1 or used[0] == (column,):
        return None
    grouped.replace(exp.column(used[0][0], grouped.table or None))
    return f"The rows are grouped by {quote(used[0][0])}, which is what is shown."


def keep_namesakes_apart(select: exp.Select, turn: Turn) -> str | None:
    """Grouped by name, two people who share one would have their orders counted together."""
    scopes, group = Scopes(select, turn.catalog), select.args.get("group")
    table = turn.catalog.table(_shown_table(group.expressions, scopes) or "") if group else None
    if not (group and table and repeating_table([table.name], select, scopes, turn.catalog)):
        return None
    key = table.key_names
    own = {"name", "first", "last", "full", *stems(table.stored_name)}
    names = [stems(column.name) for column in group.expressions]
    is_label = all(name[-1:] == ["name"] and own >= {*name} for name in names)
    if len(key) != 1 or not is_label or ABOUT_NAMES.search(turn.question.lower()):
        return None
    # One name that nobody asked for may be a kind of thing, as with the phases of many projects.
    is_asked = "name" in stems(turn.question) and {"first", "last"}.isdisjoint(names[0])
    if not (len(names) > 1 or is_asked) or stems(key[0]) in names:
        return None
    group.append("expressions", exp.column(key[0], group.expressions[0].table or None))
    return f"Rows of {quote(table.name)} with the same name are kept apart."


def show_the_groups(select: exp.Select, turn: Turn) -> str | None:
    """A column of averages says nothing without the year of each."""
    group = select.args.get("group")
    if not group or select.args.get("limit") or select.args.get("having"):
        return None
    if {"by", "each", "every", "per"}.isdisjoint(words(turn.question)):
        return None
    if not all(map(has_aggregate, select.expressions)) or any(k.is_int for k in group.expressions):
        return None
    select.set("expressions", [*(key.copy() for key in group.expressions), *select.expressions])
    return "Each row shows its group."


def list_each_once(select: exp.Select, turn: Turn) -> str | None:
    """A join that only filters repeats each genre for every track. Only for rows that repeat."""
    scopes, order = Scopes(select, turn.catalog), select.args.get("order")
    sorted_by = [item.this for item in order.expressions] if order else []
    shown = _shown_table(select.expressions, scopes)
    if not shown or any(select.args.get(part) for part in ("distinct", "group", "limit")):
        return None
    is_repeated = repeating_table([shown], select, scopes, turn.catalog)
    if not is_repeated or any(item not in select.expressions for item in sorted_by):
        return None
    select.distinct(copy=False)
    return "Rows that a join repeated are listed once."


def _shown_table(items: list[exp.Expr], scopes: Scopes) -> str | None:
    """The one table whose plain columns these are."""
    found = [scopes.stored(item) if isinstance(item, exp.Column) else None for item in items]
    names = {stored[0].name if stored else None for stored in found}
    return names.pop() if len(names) == 1 else None
