"""What a FROM clause comes to: what its rows are, and which of its tests need saying."""

from dataclasses import dataclass, field

from sqlglot import exp

from sqlparley.sql.account.teller import Teller
from sqlparley.sql.parts import conjuncts, has_only
from sqlparley.sql.scopes import Source

STRICT_TESTS = ("eq", "neq", "gt", "gte", "lt", "lte", "like", "ilike", "between", "in")


@dataclass(frozen=True)
class Link:
    child: Source
    parent: Source


@dataclass
class Joined:
    rows: list[Source]
    """There is a row for each of these. The others are only looked up."""
    tests: list[exp.Expr] = field(default_factory=list)
    """Those of WHERE and of inner joins, but for any that follow a foreign key."""
    optional: dict[Source, list[exp.Expr]] = field(default_factory=dict)
    """Left joins, each with its tests."""
    absent: dict[Source, list[exp.Expr]] = field(default_factory=dict)
    """Left joins that must find nothing."""
    partners: dict[Source, Source] = field(default_factory=dict)
    """For each source joined along a key, the source at its other end."""
    unusual: list[exp.Join] = field(default_factory=list)


def read_joins(select: exp.Select, teller: Teller) -> Joined:
    sources, where = teller.scopes.sources(select), select.args.get("where")
    joined, links = Joined([]), list[Link]()
    filters = conjuncts(where.this) if where else []
    joins = select.args.get("joins") or []
    demands = [*filters, *(t for j in joins if not j.side for t in conjuncts(j.args.get("on")))]
    for source, join in zip(sources[1:], joins, strict=False):
        tests = [test for test in conjuncts(join.args.get("on")) if test != exp.true()]
        found, others = _without_keys(tests, select, teller)
        is_usual = join.kind in ("", "INNER", "CROSS", "OUTER") and join.side in ("", "LEFT")
        if not (is_usual and has_only(join, "this", "on", "kind", "side", "using")):
            joined.unusual.append(join)
            continue
        if join.args.get("using"):
            if not (link := _shared_key(join, source, sources, teller)):
                joined.unusual.append(join)
                continue
            found = [link]
        if not join.side or any(_needs(test, source, teller) for test in demands):
            joined.tests += others
        elif proof := _proof_of_absence(source, tests, filters, teller):
            joined.absent[source] = others
            filters = [test for test in filters if test is not proof]
        else:
            joined.optional[source] = others
        for link in found:
            if source in (link.child, link.parent):
                joined.partners[source] = link.parent if link.child is source else link.child
        if source not in joined.absent:
            links += found + _links_said_aloud(others, teller)
    found, others = _without_keys(filters, select, teller)
    joined.tests += others
    parents = {link.parent for link in (*links, *found, *_links_said_aloud(others, teller))}
    present = [source for source in sources if source not in joined.absent]
    joined.rows = [source for source in present if source not in parents] or present[:1]
    return joined


def followed_key(tests: list[exp.Expr], teller: Teller, *, any_key: bool = False) -> Link | None:
    """The foreign key that these tests spell out, if there is no other that it could be."""
    ends = [(teller.source(t.this), teller.source(t.expression)) for t in tests if t.key == "eq"]
    if len(ends) < len(tests) or not ends or not (ends[0][0] and ends[0][1]):
        return None
    written = {
        frozenset((teller.source(side), side.name.lower()) for side in (test.this, test.expression))
        for test in tests
    }
    first, second = ends[0][0], ends[0][1]
    if not (first.table and second.table) or first is second:
        return None
    names = {first.table.name, second.table.name}
    keys = {k for k in teller.catalog.keys_of(first.table.name) if {k.child, k.parent} == names}
    if not any_key and (len(keys) > 1 or len(names) == 1):
        return None
    for key in keys:
        for child, parent in ((first, second), (second, first)):
            pairs = {frozenset([(child, a.lower()), (parent, b.lower())]) for a, b in key.pairs}
            if child.table and child.table.name == key.child and pairs == written:
                return Link(child, parent)
    return None


def _without_keys(
    tests: list[exp.Expr], select: exp.Select, teller: Teller
) -> tuple[list[Link], list[exp.Expr]]:
    def is_obvious(link: Link) -> bool:
        tables = [source.table for source in teller.scopes.sources(select)]
        ends = (link.child, link.parent)
        return all(end.select is select and tables.count(end.table) == 1 for end in ends)

    if len(tests) > 1 and (link := followed_key(tests, teller)) and is_obvious(link):
        return [link], []
    links, others = [], []
    for test in tests:
        if (link := followed_key([test], teller)) and is_obvious(link):
            links.append(link)
        else:
            others.append(test)
    return links, others


def _links_said_aloud(tests: list[exp.Expr], teller: Teller) -> list[Link]:
    links = filter(None, (followed_key([test], teller, any_key=True) for test in tests))
    return [link for link in links if link.child.select is link.parent.select]


def _shared_key(
    join: exp.Join, source: Source, sources: list[Source], teller: Teller
) -> Link | None:
    """The key that USING follows."""
    names = {name.name.lower() for name in join.args["using"]}
    earlier = sources[: sources.index(source)]
    holders = [s for s in earlier if not s.table or any(map(s.table.column, names))]
    if not (source.table and len(holders) == 1 and holders[0].table):
        return None
    ends = {source.table.name: source, holders[0].table.name: holders[0]}
    for key in teller.catalog.keys_of(source.table.name):
        is_same = {(a.lower(), b.lower()) for a, b in key.pairs} == {(n, n) for n in names}
        if is_same and len(ends) == 2 and {key.child, key.parent} == set(ends):
            return Link(ends[key.child], ends[key.parent])
    return None


def _needs(test: exp.Expr, source: Source, teller: Teller) -> bool:
    """Whether a test drops the rows in which a left join found nothing."""
    return (
        test.key in STRICT_TESTS and teller.source(test.this) is source and not test.find(exp.Query)
    )


def _proof_of_absence(
    source: Source, tests: list[exp.Expr], filters: list[exp.Expr], teller: Teller
) -> exp.Expr | None:
    """An IS NULL on a column that no matching row could leave empty."""
    sides = [side for test in tests if test.key == "eq" for side in (test.this, test.expression)]
    filled = {side.name.lower() for side in sides if teller.source(side) is source}
    filled |= {
        c.name.lower() for c in (source.table.columns if source.table else ()) if c.primary_key
    }
    for test in filters:
        is_null = test.key == "is" and test.expression.key == "null" and not test.args.get("negate")
        if is_null and teller.source(test.this) is source and test.this.name.lower() in filled:
            return test
    return None
