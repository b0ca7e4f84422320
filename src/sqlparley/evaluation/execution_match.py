"""Whether a predicted query returns what the gold query returns.

| Kind    | Row order           | Repeated rows | Columns                  | DISTINCT | Numbers  |
|---------|---------------------|---------------|--------------------------|----------|----------|
| spider  | under gold ORDER BY | count         | any order                | deleted  | exact    |
| bird    | ignored             | ignored       | same order               | kept     | exact    |
| lenient | ignored             | count         | any order, extra allowed | kept     | 2 places |
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from itertools import pairwise
from typing import Literal

from sqlglot import TokenType, tokenize
from sqlglot.errors import TokenError

from sqlparley.errors import QueryError

MatchKind = Literal["spider", "bird", "lenient"]
Rows = Sequence[Sequence[object]]
_Values = tuple[Hashable, ...]


def execution_match(
    gold_sql: str, predicted_sql: str, kind: MatchKind, execute: Callable[[str], Rows]
) -> bool:
    """A failing prediction is a miss. A failing gold query is bad data: its QueryError escapes."""
    if kind == "spider":
        gold_sql, predicted_sql = _without_distinct(gold_sql), _without_distinct(predicted_sql)
    gold_rows = execute(gold_sql)
    try:
        predicted_rows = execute(predicted_sql)
    except QueryError:
        return False
    # The official test is on the text, so it also fires on a subquery's ORDER BY.
    return rows_match(gold_rows, predicted_rows, kind, ordered="order by" in gold_sql.lower())


def rows_match(gold_rows: Rows, predicted_rows: Rows, kind: MatchKind, ordered: bool) -> bool:
    """`ordered` says that the gold query sorts its rows, which only Spider's rule heeds."""
    gold, predicted = _comparable(gold_rows, kind), _comparable(predicted_rows, kind)
    if kind == "bird":
        return set(gold) == set(predicted)
    if len(gold) != len(predicted):
        return False
    gold_columns = Counter(zip(*gold, strict=True))
    predicted_columns = Counter(zip(*predicted, strict=True))
    if kind == "spider" and gold_columns.total() != predicted_columns.total():
        return False
    if gold_columns <= predicted_columns:
        return True
    if kind == "spider" and ordered:
        return False
    return _match_in_any_row_order(gold_columns, predicted_columns)


def _without_distinct(sql: str) -> str:
    try:
        tokens = tokenize(sql, read="sqlite")
    except TokenError:
        return sql  # The database has the last word on it.
    for token, following in reversed(list(pairwise(tokens))):
        # IS DISTINCT FROM and DISTINCT ON would no longer be SQL without the word.
        needed = following.token_type in (TokenType.FROM, TokenType.ON)
        if token.token_type == TokenType.DISTINCT and not needed:
            sql = sql[: token.start] + sql[token.end + 1 :]
    return sql


def _comparable(rows: Rows, kind: MatchKind) -> list[_Values]:
    def comparable(value: object) -> Hashable:
        if kind == "lenient" and isinstance(value, float | Decimal):
            return round(float(value), 2)
        # Arrays and JSON arrive from some drivers as lists and dicts.
        return value if isinstance(value, Hashable) else repr(value)

    return [tuple(map(comparable, row)) for row in rows]


def _match_in_any_row_order(gold: Counter[_Values], predicted: Counter[_Values]) -> bool:
    """Whether each gold column has a predicted partner such that the bags of rows are equal.

    Identical columns count as one. The search fixes one pair at a time, and only where pairing
    off the columns that look alike does not settle the matter.
    """
    pending: list[dict[_Values, _Values]] = [{}]
    while pending:
        fixed = pending.pop()
        offered = _lookalikes(predicted, list(fixed.values()))
        groups = [(own, offered[look]) for look, own in _lookalikes(gold, list(fixed)).items()]
        guess = {
            column: partner
            for own, partners in groups
            for column, partner in zip(own, partners, strict=False)
            if gold[column] <= predicted[partner]
        }
        pairs = fixed | guess
        if len(pairs) < len(gold):
            continue
        if Counter(zip(*pairs, strict=True)) == Counter(zip(*pairs.values(), strict=True)):
            return True
        (column, *_), partners = min(groups, key=lambda group: len(group[1]))
        pending += [fixed | {column: p} for p in partners if gold[column] <= predicted[p]]
    return False


def _lookalikes(columns: Counter[_Values], fixed: list[_Values]) -> dict[Hashable, list[_Values]]:
    """The other columns, most repeated first, by the bag of rows each makes with the fixed ones."""
    groups: dict[Hashable, list[_Values]] = defaultdict(list)
    for column, _ in columns.most_common():
        if column not in fixed:
            groups[frozenset(Counter(zip(column, *fixed, strict=True)).items())].append(column)
    return groups
