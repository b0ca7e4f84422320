"""Spider's exact set match: two queries agree clause by clause, whatever their literal values."""

from collections import Counter
from dataclasses import replace

from sqlparley.evaluation.spider_grammar import (
    ColumnId,
    Condition,
    Operand,
    Query,
    Term,
    read_query,
)
from sqlparley.sql.catalog import Catalog


def exact_match(gold_sql: str, predicted_sql: str, catalog: Catalog) -> bool:
    """A query outside Spider's grammar matches nothing, not even itself."""
    gold, predicted = read_query(gold_sql, catalog), read_query(predicted_sql, catalog)
    if gold is None or predicted is None:
        return False
    try:
        return _signature(gold, catalog) == _signature(predicted, catalog)
    except RecursionError:
        return False


def _signature(query: Query, catalog: Catalog) -> list[object]:
    # As in the official evaluator, the first branch's tables decide for all the branches.
    stand_ins = {
        column: stand_in
        for column, stand_in in _key_stand_ins(catalog).items()
        if column[0] in query.sources
    }
    signature: list[object] = []
    branch: Query | None = _without_values(query)
    while branch:
        signature.append(_clauses(branch, stand_ins))
        branch = branch.next_branch
    return signature


def _clauses(query: Query, stand_ins: dict[ColumnId, ColumnId]) -> dict[str, object]:
    """What is compared of one branch. Subqueries stay whole trees, where every detail counts."""

    def term(term: Term) -> Term:
        return Term(stand_ins.get(term.column, term.column), term.aggregate)

    def operand(operand: Operand) -> Operand:
        return replace(operand, terms=tuple(map(term, operand.terms)))

    def condition(condition: Condition) -> Condition:
        return replace(condition, operand=operand(condition.operand))

    return {
        "select": Counter((aggregate, operand(item)) for aggregate, item in query.select),
        "from": Counter(query.sources),
        "where": Counter(replace(condition(item), connector="") for item in query.where),
        "connectors": {item.connector for item in query.where},
        "group by": [term(item).column for item in query.group_by],
        "having": [condition(item) for item in query.having],
        "order by": ([operand(item) for item in query.order_by], query.descending),
        "limit": query.limited,
        "keywords": _keywords(query.on + query.where + query.having),
        "set operator": query.set_operator,
    }


def _keywords(conditions: tuple[Condition, ...]) -> set[str]:
    """All that is compared of the join conditions."""
    words = {word for item in conditions for word in (item.connector, item.operator)}
    return words & {"or", "in", "like"} | {"not" for item in conditions if item.negated}


def _without_values(query: Query) -> Query:
    """Blanks each condition's right side, unless it is a subquery. FROM subqueries keep theirs."""

    def blanked(conditions: tuple[Condition, ...]) -> tuple[Condition, ...]:
        return tuple(replace(item, values=tuple(map(blank, item.values))) for item in conditions)

    def blank(value: object) -> Query | None:
        return _without_values(value) if isinstance(value, Query) else None

    return replace(
        query,
        on=blanked(query.on),
        where=blanked(query.where),
        having=blanked(query.having),
        next_branch=blank(query.next_branch),
    )


def _key_stand_ins(catalog: Catalog) -> dict[ColumnId, ColumnId]:
    """Columns linked by foreign keys count as one: the first of them in the catalog."""
    linked: dict[ColumnId, set[ColumnId]] = {}
    for key in catalog.foreign_keys:
        for child, parent in key.pairs:
            ends = {(key.child, child), (key.parent, parent)}
            family = ends.union(*(linked.get(end, ()) for end in ends))
            linked.update(dict.fromkeys(family, family))
    stand_ins: dict[ColumnId, ColumnId] = {}
    for table in catalog.tables:
        for column in table.columns:
            for member in linked.get((table.name, column.name), ()):
                stand_ins.setdefault(member, (table.name, column.name))
    return stand_ins
