"""Whole queries: what is shown, for each what, where, and in which order."""

import re

from sqlglot import exp

from sqlparley.sql.account.conditions import all_of
from sqlparley.sql.account.english import bare, column_name, humanised, listed, plural
from sqlparley.sql.account.measures import rows, sorting
from sqlparley.sql.account.sources import Joined, read_joins
from sqlparley.sql.account.teller import Teller, step_name
from sqlparley.sql.parts import has_only
from sqlparley.sql.scopes import Source, own_select

ENDING = ("with_", "order", "limit", "offset")
CLAUSES = ("expressions", "distinct", "from_", "joins", "where", "group", "having", "qualify")
COMBINATIONS = {
    "union": "all of ({}) together with ({})",
    "intersect": "what is both in ({}) and in ({})",
    "except": "all of ({}) except for ({})",
}


def query(node: exp.Expr, teller: Teller) -> str | None:
    if isinstance(node, exp.Select) and has_only(node, *CLAUSES, *ENDING):
        body = _select(node, teller)
    elif node.key in COMBINATIONS and has_only(node, "this", "expression", "distinct", *ENDING):
        body = COMBINATIONS[node.key].format(teller.query(node.this), teller.query(node.expression))
        body += "" if node.args.get("distinct") else ", keeping repeats"
    elif isinstance(node, exp.Subquery) and has_only(node, "this", "alias"):
        return teller.query(node.this)
    else:
        return None
    ending = ", ".join(filter(None, (_order(node, teller), *_cut(node, teller))))
    return body and "; ".join(filter(None, (body, ending, *_steps(node, teller))))


def _select(select: exp.Select, teller: Teller) -> str | None:
    group, distinct = select.args.get("group"), select.args.get("distinct")
    if (group and not has_only(group, "expressions")) or (distinct and not has_only(distinct)):
        return None
    if not all(_is_plain(source) for source in teller.scopes.sources(select)):
        return None
    joined = read_joins(select, teller)
    if not joined.unusual:
        teller.rows[id(select)] = joined.rows
        if not joined.optional.keys().isdisjoint(joined.rows):
            teller.padded.add(id(select))
    parts = [_shown(select, teller), *_joins(select, joined, teller)]
    if distinct:
        parts.insert(1, "without repeats")
    filters = [f"there is no {_match(source, joined, teller)}" for source in joined.absent]
    if joined.tests:
        words = all_of(joined.tests, teller)
        is_loose = filters and len(joined.tests) == 1 and joined.tests[0].find(exp.Or)
        filters.append(f"({words})" if is_loose else words)
    if filters:
        parts.append(f"where {' and '.join(filters)}")
    for name in ("having", "qualify"):
        if clause := select.args.get(name):
            parts.append(f"keeping those where {teller.condition(clause.this)}")
    return ", ".join(parts)


def _is_plain(source: Source) -> bool:
    node, alias = source.node, source.node.args.get("alias")
    if alias and alias.args.get("columns"):
        return False
    if isinstance(node, exp.Table):
        return isinstance(node.this, exp.Identifier) and has_only(node, "this", "db", "alias")
    return isinstance(node, exp.Subquery) and has_only(node, "this", "alias")


def _shown(select: exp.Select, teller: Teller) -> str:
    group, each = select.args.get("group"), rows(select, teller)
    keys = [_output(key, select, teller) for key in group.expressions] if group else []
    said = {teller.value(key) for key in keys}
    items = [_item(item, select, teller) for item in select.expressions]
    items = [item for item in items if item not in said]
    words = listed([*items[:1], *(bare(item) for item in items[1:])]) or "nothing"
    if not select.args.get("from_"):
        return words
    if keys:
        groups = listed((items and teller.thing(key)) or bare(teller.value(key)) for key in keys)
        words = f"{words} for each {groups}" if items else f"each {groups}"
    elif not (select.args.get("having") or any(_is_measure(i, select) for i in select.expressions)):
        return _listing(select, words, teller)
    is_named = re.search(rf"(?<!\w)({re.escape(each)}|{re.escape(plural(each))})(?!\w)", words)
    return words if is_named else f"{words} across {plural(each)}"


def _listing(select: exp.Select, words: str, teller: Teller) -> str:
    each = rows(select, teller)
    if "`" in words and any(item.find(exp.Anonymous) for item in select.expressions):
        return f"{words} from {plural(each)}"  # an unknown function may be an aggregate
    if words in ("everything", f"everything about the {each}"):
        return f"everything about each {each}"
    if all(_is_own(item, each, teller) for item in select.expressions):
        return f"the {listed(column_name(item.name) for item in select.expressions)} of each {each}"
    return f"{words} {'of' if len(teller.scopes.sources(select)) == 1 else 'for'} each {each}"


def _is_own(item: exp.Expr, each: str, teller: Teller) -> bool:
    source = teller.source(item)
    return bool(source and teller.noun(source) == each and not item.is_star)


def _item(item: exp.Expr, select: exp.Select, teller: Teller) -> str:
    if isinstance(item, exp.Star) and has_only(item):
        return "everything"
    words = teller.value(item)
    is_step = select.find_ancestor(exp.CTE, exp.From, exp.Join)
    is_renamed = item.alias and humanised(item.alias) != bare(words)
    return f"{words} (as {step_name(item)})" if is_step and is_renamed else words


def _is_measure(item: exp.Expr, select: exp.Select) -> bool:
    calls = [call for call in item.find_all(exp.AggFunc) if own_select(call) is select]
    return any(not call.find_ancestor(exp.Window) for call in calls)


def _joins(select: exp.Select, joined: Joined, teller: Teller) -> list[str]:
    clauses = []
    for source in joined.optional:
        partner, match = joined.partners.get(source), _match(source, joined, teller)
        whose = f"each {teller.noun(partner)}" if partner else "those"
        clauses.append(f"including {whose} with no {match}")
    if joined.unusual:
        tables = listed(plural(teller.noun(source)) for source in teller.scopes.sources(select))
        clauses.append(f"from {tables} combined by {listed(map(teller.sql, joined.unusual))}")
    return clauses


def _match(source: Source, joined: Joined, teller: Teller) -> str:
    tests = (joined.optional | joined.absent)[source]
    noun = f"matching {teller.noun(source)}" if source in joined.partners else teller.noun(source)
    return f"{noun} (where {all_of(tests, teller)})" if tests else noun


def _output(key: exp.Expr, node: exp.Expr, teller: Teller) -> exp.Expr:
    """What a key of GROUP BY or ORDER BY stands for. A number is a place in the result."""
    outputs = node.expressions if isinstance(node, exp.Select) else []
    places = {str(place): item for place, item in enumerate(outputs, 1)}
    if key.is_int and key.name in places and not any(item.is_star for item in outputs):
        key = places[key.name]
    return teller.meant(key)


def _order(node: exp.Expr, teller: Teller) -> str:
    if not (order := node.args.get("order")):
        return ""
    keys = [(key, _output(key.this, node, teller)) for key in order.expressions]
    if any(by.is_int or isinstance(by, exp.Var) for _, by in keys):
        return teller.sql(order)
    measures = [
        teller.value(item)
        for item in node.expressions
        if isinstance(node, exp.Select) and _is_measure(item, node)
    ]
    return ", then ".join(
        sorting(key, by, teller, is_named=len(keys) > 1 or measures != [teller.value(by)])
        for key, by in keys
    )


def _cut(node: exp.Expr, teller: Teller) -> list[str]:
    limit, offset, parts = node.args.get("limit"), node.args.get("offset"), []
    if offset:
        parts.append(f"skipping the first {teller.value(offset.expression)}")
    if not limit:
        return parts
    count, options = limit.expression or limit.args.get("count"), limit.args.get("limit_options")
    is_plain = has_only(limit, "expression", "count", "direction", "limit_options")
    if not (is_plain and count and count.is_int and count.key == "literal") or (
        options and not has_only(options, "rows")
    ):
        return [*parts, teller.sql(limit)]
    if count.name == "1" and (not offset or offset.expression.name.isdecimal()):
        return [f"only place {int(offset.expression.name) + 1}" if offset else "only the first"]
    order = node.args.get("order")
    is_top = order and order.expressions[0].args.get("desc")
    return [*parts, f"{'next' if offset else 'top' if is_top else 'only the first'} {count.name}"]


def _steps(node: exp.Expr, teller: Teller) -> list[str]:
    """The named results that the query reads from."""
    with_ = node.args.get("with_")
    sources = teller.scopes.sources(node) if isinstance(node, exp.Select) else []
    steps = [source.node for source in sources if isinstance(source.node, exp.Subquery)]
    clauses = []
    for step in (*steps, *(with_.expressions if with_ else ())):
        names = listed(humanised(name) for name in step.alias_column_names)
        called = f", with columns called {names}" if names else ""
        clauses.append(f"{step_name(step)} is ({teller.query(step.this)}){called}")
    return clauses
