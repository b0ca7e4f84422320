"""Joins, tests and columns that cannot be what was meant."""

import re
from itertools import permutations

from sqlglot import exp

from sqlparley.agent.turn import Turn
from sqlparley.sql import joins
from sqlparley.sql.catalog import Column, Table
from sqlparley.sql.fan_out import repeating_table
from sqlparley.sql.parts import become, conjuncts, remove
from sqlparley.sql.repairs import qualify_columns
from sqlparley.sql.scopes import Scopes, own_columns
from sqlparley.sql.spelling import quote
from sqlparley.text import words
from sqlparley.vocabulary import stems

ID_WORDS = frozenset({"code", "id", "ids", "identifier", "key", "number"})
NARROWING = re.compile(r"(now |and )?((only|just|of) (those|the ones|these|them)|how many of th)")
OR_BEYOND = re.compile(r"\bor (more|less|fewer|over|under|above|below|older|younger|later)")


def drop_idle_joins(select: exp.Select, turn: Turn) -> str | None:
    """A link table that nobody named and nothing reads, which only repeats the rows of a sum."""
    scopes, written = Scopes(select, turn.catalog), select.args.get("joins") or []
    sources = scopes.sources(select)
    is_plain = all(s.table and not s.node.alias for s in sources) and not select.find(exp.Star)
    if not (is_plain and select.find(exp.Sum, exp.Avg)) or select.find(exp.Subquery):
        return None
    if any(j.side or not joins.written_key(j, scopes, turn.catalog) for j in written):
        return None
    said = set(stems(" ".join([*turn.earlier, turn.question])))
    columns = (column for column in own_columns(select) if not column.find_ancestor(exp.Join))
    read = [stored[0].name for column in columns if (stored := scopes.stored(column))]
    named = [s.table.name for s in sources if s.table and said >= {*stems(s.table.stored_name)}]
    if not read:
        return None
    lean = select.copy()
    qualify_columns(lean, turn.catalog)
    lean.set("joins", None)
    lean.set("from_", exp.From(this=exp.table_(read[0])))
    joins.expand(lean, turn.catalog)
    had, has = ({table.name for table in tree.find_all(exp.Table)} for tree in (select, lean))
    if not (has < had and has.issuperset(named)):
        return None
    link = turn.catalog.table(repeating_table(sorted(has), select, scopes, turn.catalog) or "")
    # A table with columns of its own may be what is being added up, as orders are for a discount.
    if not (link and all(turn.catalog.identity(link.name, c.name) for c in link.columns)):
        return None
    become(select, lean)
    return f"Left out {', '.join(map(quote, sorted(had - has)))}, which only repeated the rows."


def split_impossible_tests(select: exp.Select, turn: Turn) -> str | None:
    """No order is from both 2024 and 2025, so `and` must be about whoever placed them."""
    scopes = Scopes(select, turn.catalog)
    tests = [t for t in conjuncts(select.args.get("where")) if isinstance(t, exp.EQ | exp.NEQ)]
    for one, other in permutations(tests, 2):
        are_constants = all(isinstance(t.expression, exp.Literal) for t in (one, other))
        if not (isinstance(one, exp.EQ) and are_constants) or one.expression == other.expression:
            continue
        column, shown = one.this.find(exp.Column), select.expressions[0].find(exp.Column)
        if one.this != other.this or not column or not shown:
            continue
        tested, subject = scopes.stored(column), scopes.stored(shown)
        if tested and subject and (key := _key_to(tested[0], *subject, turn)):
            inner = other.this.transform(lambda n: exp.column(n.name) if n.key == "column" else n)
            rows = exp.select(exp.column(key)).from_(exp.table_(tested[0].name))
            rows = rows.where(inner.eq(other.expression))
            test: exp.Expr = exp.column(key, column.table or None).isin(query=rows)
            remove(other)
            select.where(exp.Not(this=test) if isinstance(other, exp.NEQ) else test, copy=False)
            return f"One row has one {quote(tested[1].name)}, so the second test looks at others."
    return None


def narrow_down(select: exp.Select, turn: Turn) -> str | None:
    """After "only those of 10 kg or more" there are fewer rows; that "or" joins no tests."""
    where, text = select.args.get("where"), OR_BEYOND.sub("", turn.question.lower())
    if not (where and isinstance(where.this, exp.Or) and NARROWING.match(text)):
        return None
    base = turn.parse_base()
    before, either = base and base.args.get("where"), where.this
    if not before or before.this != either.left or "or" in words(text):
        return None
    where.set("this", exp.and_(either.left, either.right))
    return "The new test narrows the last one."


def _key_to(table: Table, owner: Table, shown: Column, turn: Turn) -> str | None:
    """The column of `table` that points to the thing which is shown."""
    thing = turn.catalog.referenced(owner.name, shown.name) or (owner.name, "")
    keys = [k for k in turn.catalog.keys_of(table.name) if k.child == table.name != k.parent]
    fitting = [k.child_columns for k in keys if k.parent == thing[0] and len(k.pairs) == 1]
    return fitting[0][0] if len(fitting) == 1 else None


def show_names_for_ids(select: exp.Select, turn: Turn) -> str | None:
    """A breakdown by genre should show genres, unless their ids were asked for."""
    scopes, group = Scopes(select, turn.catalog), select.args.get("group")
    said = set(stems(" ".join([*turn.earlier, turn.question]).replace("number of", "")))
    shown = [item for item in select.expressions if isinstance(item, exp.Column)]
    if not group or len(shown) != 1 or shown[0] not in group.expressions or said & ID_WORDS:
        return None
    stored = scopes.stored(shown[0])
    target = stored and turn.catalog.referenced(stored[0].name, stored[1].name)
    parent = turn.catalog.table(target[0]) if target else None
    if (
        not (stored and parent)
        or parent.name == stored[0].name
        or "int" not in stored[1].type.lower()
    ):
        return None
    keys = [k for k in turn.catalog.keys_of(parent.name) if k.child == stored[0].name]
    titles = [c for c in parent.columns if stems(c.name)[-1:] == ["name"]]
    titles = titles or [c for c in parent.columns if stems(c.name)[-1:] == ["title"]]
    titles = [c for c in titles if said >= {*stems(c.name)}] or titles
    is_joined = any(source.table is parent for source in scopes.sources(select))
    if not 0 < len(titles) <= 2 or len(keys) != 1 or is_joined:
        return None
    qualify_columns(select, turn.catalog)
    place = next(n for n, item in enumerate(select.expressions) if item is shown[0])
    names = [exp.column(column.name, parent.name) for column in titles]
    select.set(
        "expressions", [*select.expressions[:place], *names, *select.expressions[place + 1 :]]
    )
    joins.expand(select, turn.catalog, commas=False)
    return f"Names from {quote(parent.name)} stand in for the ids."
