"""Counts, sums and rankings, and the orders that rows come in."""

from sqlglot import Dialect, exp

from sqlparley.sql.account.dates import date_part, is_date
from sqlparley.sql.account.english import bare, listed, plural
from sqlparley.sql.account.teller import Teller
from sqlparley.sql.parts import has_only
from sqlparley.sql.scopes import own_select

AGGREGATES = {
    **{"sum": "the sum of", "avg": "the average", "max": "the highest", "min": "the lowest"},
    **{"median": "the median", "stddev": "the standard deviation of"},
    **{"variance": "the variance of", "groupconcat": "the list of each"},
}
OF_DATES = {"max": "the latest", "min": "the earliest"}
RANKINGS = {"rownumber": "the position", "rank": "the rank", "denserank": "the rank without gaps"}
NEIGHBOURS = {"lag": "the previous row's", "lead": "the next row's"}


def rows(select: exp.Select | None, teller: Teller) -> str:
    """What one row of a SELECT is, before any grouping."""
    nouns = [teller.noun(source) for source in teller.rows.get(id(select), [])]
    return nouns[0] if len(nouns) == 1 else f"{listed(nouns)} combination" if nouns else "row"


def aggregate(node: exp.Expr, teller: Teller) -> str | None:
    if isinstance(node, exp.Filter):
        return f"{teller.value(node.this)} (only where {teller.condition(node.expression.this)})"
    if not has_only(node, "this", "big_int", "separator", "null_separator_is_empty"):
        return None
    inner = node.this
    is_distinct = isinstance(inner, exp.Distinct)
    if is_distinct and len(inner.expressions) != 1:
        return None
    inner = inner.expressions[0] if is_distinct else inner
    if not is_distinct and (test := _counted_test(node, inner)):
        each = plural(rows(own_select(node), teller))
        return f"the number of {each} (only where {teller.condition(test)})"
    if isinstance(node, exp.Count):
        return _count(node, inner, is_distinct, teller)
    if node.key not in AGGREGATES or inner is None:
        return None
    opening = (is_date(inner, teller) and OF_DATES.get(node.key)) or AGGREGATES[node.key]
    words = bare(teller.value(inner))
    is_plain = isinstance(teller.meant(inner), exp.Column | exp.Case | exp.Count)
    words = f"{opening} {words}" if is_plain else f"{opening} ({words})"
    if is_distinct:
        return f"{words} (each different value once)"
    return words if node.key in OF_DATES else words + _repetition(node, teller)


def window(node: exp.Window, teller: Teller) -> str | None:
    if not has_only(node, "this", "partition_by", "order", "over"):
        return None
    call, order = node.this, node.args.get("order")
    select = own_select(node)
    is_grouped = bool(select and select.args.get("group"))
    if call.key in RANKINGS and has_only(call):
        words = RANKINGS[call.key]
    elif call.key in NEIGHBOURS and has_only(call, "this"):
        words = f"{NEIGHBOURS[call.key]} {bare(teller.value(call.this))}"
    elif isinstance(call, exp.Count) and is_grouped:
        return None  # it counts groups
    elif measure := aggregate(call, teller):
        words = (
            f"{measure} so far"
            if order
            else f"{measure} over all {'groups' if is_grouped else 'rows'}"
        )
    else:
        return None
    if parts := node.args.get("partition_by"):
        words += f" within each {listed(bare(teller.value(part)) for part in parts)}"
    if order:
        words += f" ({', then '.join(sorting(key, key.this, teller) for key in order.expressions)})"
    return words


def sorting(key: exp.Expr, by: exp.Expr, teller: Teller, *, is_named: bool = True) -> str:
    is_falling, name = bool(key.args.get("desc")), bare(teller.value(by))
    part, kind = date_part(by, teller), teller.column_type(by)
    if isinstance(by, exp.Rand):
        return "in random order"
    if "char" in kind or "text" in kind:
        words = f"by {name} in {'reverse ' if is_falling else ''}alphabetical order"
    else:
        is_time = is_date(by, teller) or (part and part[0] in ("year", "year and month", "day"))
        end = (("lowest", "highest"), ("earliest", "latest"))[bool(is_time)][is_falling]
        words = f"{end} {name} first" if is_named else f"{end} first"
    nulls = Dialect.get_or_raise(teller.catalog.dialect).NULL_ORDERING
    usual = {"nulls_are_small": not is_falling, "nulls_are_large": is_falling}.get(nulls, False)
    if key.args.get("nulls_first", usual) != usual:
        words += f" (missing values {'last' if usual else 'first'})"
    return words


def _count(node: exp.Count, inner: exp.Expr | None, is_distinct: bool, teller: Teller) -> str:
    each = plural(rows(own_select(node), teller))
    if inner is None or (not is_distinct and isinstance(inner, exp.Star | exp.Literal)):
        is_padded = id(own_select(node)) in teller.padded
        return f"the number of {each}{' (having none counts as one)' if is_padded else ''}"
    thing, source, words = teller.thing(inner), teller.source(inner), bare(teller.value(inner))
    if is_distinct:
        things = plural(thing or words) if source else f"values of ({words})"
        return f"the number of different {things}"
    if thing and source and thing == teller.noun(source):
        return f"the number of {plural(thing)}{_repetition(node, teller)}"
    return f"the number of {each} with a value for {words}"


def _counted_test(node: exp.Expr, inner: exp.Expr | None) -> exp.Expr | None:
    """The test of sum(case when ... then 1 else 0 end), and of its like."""
    if not (isinstance(inner, exp.Case) and not inner.this and len(inner.args["ifs"]) == 1):
        return None
    branch, other, number = inner.args["ifs"][0], inner.args.get("default"), exp.Literal.number
    counts = isinstance(node, exp.Count) and not other
    adds = isinstance(node, exp.Sum) and other in (None, number(0))
    return branch.this if (counts or adds) and branch.args["true"] == number(1) else None


def _repetition(node: exp.Expr, teller: Teller) -> str:
    """A join may hand the same value to a sum many times."""
    select = own_select(node)
    finest = teller.rows.get(id(select), [])
    used = {teller.source(column) for column in node.find_all(exp.Column)}
    if not used or used.issuperset(finest) or node.this.find(exp.AggFunc):
        return ""
    return f" (once for each {rows(select, teller)})"
