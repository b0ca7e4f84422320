from collections import Counter
from decimal import Decimal
from itertools import permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sqlparley.errors import QueryError
from sqlparley.evaluation.execution_match import execution_match, rows_match

KINDS = ("spider", "bird", "lenient")
TWO_ROWS = [(1, "a"), (2, "b")]
seeded = settings(derandomize=True, deadline=None)


@pytest.mark.parametrize(
    ("gold", "predicted", "ordered", "spider_bird_lenient"),
    [
        (TWO_ROWS, [(2, "b"), (1, "a")], False, (1, 1, 1)),
        (TWO_ROWS, [(2, "b"), (1, "a")], True, (0, 1, 1)),
        (TWO_ROWS, [("a", 1), ("b", 2)], False, (1, 0, 1)),
        ([(1,), (1,), (2,)], [(1,), (2,)], False, (0, 1, 0)),
        ([(1,), (1,), (2,)], [(1,), (2,), (2,)], False, (0, 1, 0)),
        (TWO_ROWS, [("a", 1), ("b", 2)], True, (1, 0, 1)),
        (TWO_ROWS, [(1, "a"), ("b", 2)], False, (0, 0, 0)),
        (TWO_ROWS, [(1, "b"), (2, "a")], False, (0, 0, 0)),
        (TWO_ROWS, [("b", None, 2), ("a", None, 1)], False, (0, 0, 1)),
        (TWO_ROWS, [(1,), (2,)], False, (0, 0, 0)),
        ([(1, 1), (2, 2)], [(1, 0), (2, 0)], False, (0, 0, 0)),
        ([], [], True, (1, 1, 1)),
        ([], [(None,)], False, (0, 0, 0)),
        ([(3,)], [(3.0,)], False, (1, 1, 1)),
        ([(3,)], [("3",)], False, (0, 0, 0)),
        ([(2 / 3,)], [(0.67,)], False, (0, 0, 1)),
        ([(2 / 3,)], [(0.66,)], False, (0, 0, 0)),
        ([(Decimal("0.667"),)], [(0.67,)], False, (0, 0, 1)),
        ([([1, 2], {"a": 1})], [([1, 2], {"a": 1})], False, (1, 1, 1)),
    ],
)
def test_verdicts(gold, predicted, ordered, spider_bird_lenient):
    assert tuple(rows_match(gold, predicted, k, ordered) for k in KINDS) == spider_bird_lenient


@pytest.mark.parametrize("kind", ["spider", "lenient"])
def test_many_identical_columns(kind):
    gold = [(None,) * 60 + row for row in TWO_ROWS]
    assert rows_match(gold, [row[::-1] for row in gold[::-1]], kind, ordered=False)
    crossed = [(None,) * 60 + row for row in [(1, "b"), (2, "a")]]
    assert not rows_match(gold, crossed, kind, ordered=False)


@pytest.mark.parametrize("kind", ["spider", "lenient"])
def test_many_columns_that_hold_the_same_values(kind):
    flags = [tuple(int(row == column) for column in range(30)) for row in range(30)]
    gold = [(*row, n) for n, row in enumerate(flags)]
    assert rows_match(gold, [row[::-1] for row in gold[::-1]], kind, ordered=False)
    assert not rows_match(flags, [(row[1], *row[1:]) for row in flags], kind, ordered=False)


@st.composite
def results_that_look_alike(draw):
    """The prediction holds the gold's columns, some shuffled on their own, and perhaps others."""
    height = draw(st.integers(1, 5))
    column = st.lists(st.integers(0, 1), min_size=height, max_size=height)
    gold = draw(st.lists(column, min_size=1, max_size=4))
    predicted = [draw(st.just(own) | st.permutations(own)) for own in gold]
    predicted = draw(st.permutations(predicted + draw(st.lists(column, max_size=1))))
    return list(zip(*gold, strict=True)), draw(st.permutations(list(zip(*predicted, strict=True))))


@settings(seeded, max_examples=300)
@given(results_that_look_alike())
def test_the_search_agrees_with_trying_every_choice_of_columns(results):
    gold, predicted = results
    choices = [
        [tuple(row[n] for n in choice) for row in predicted]
        for choice in permutations(range(len(predicted[0])), len(gold[0]))
    ]
    same_bag = Counter(gold) in map(Counter, choices)
    same_width = len(gold[0]) == len(predicted[0])
    assert rows_match(gold, predicted, "lenient", ordered=True) == same_bag
    assert rows_match(gold, predicted, "spider", ordered=False) == (same_width and same_bag)
    assert rows_match(gold, predicted, "spider", ordered=True) == (same_width and gold in choices)


@seeded
@given(st.lists(st.tuples(st.none() | st.text(), st.floats(allow_nan=False))), st.data())
def test_row_order_alone_never_matters_without_order_by(rows, data):
    shuffled = data.draw(st.permutations(rows))
    assert all(rows_match(rows, shuffled, kind, ordered=False) for kind in KINDS)


def queries_run(sql, kind):
    seen = []
    execution_match(sql, sql, kind, lambda text: seen.append(text) or [])
    return seen


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("SELECT DISTINCT a, count(distinct(b)) FROM t", "SELECT  a, count((b)) FROM t"),
        ("SELECT 'é''\r\n', count(DISTINCT a) FROM t", "SELECT 'é''\r\n', count( a) FROM t"),
        ("""SELECT 'distinct', "distinct", [distinct], `distinct`, distinct_a FROM t""", None),
        ("SELECT a FROM t WHERE a IS NOT DISTINCT FROM b", None),
        ("SELECT DISTINCT ON (a) a, b FROM t", None),
        ("SELECT DISTINCT 'unclosed", None),
    ],
)
def test_spider_deletes_distinct_from_both_queries(sql, expected):
    assert queries_run(sql, "spider") == [expected or sql] * 2


@pytest.mark.parametrize("kind", ["bird", "lenient"])
def test_other_kinds_keep_distinct(kind):
    assert queries_run("SELECT DISTINCT a FROM t", kind) == ["SELECT DISTINCT a FROM t"] * 2


def execute(sql):
    if sql == "broken":
        raise QueryError("syntax error")
    return TWO_ROWS[::-1] if "DESC" in sql else TWO_ROWS


def test_only_the_gold_query_makes_row_order_count():
    plain, backwards = "SELECT * FROM t", "SELECT * FROM t Order By a DESC"
    assert execution_match(plain, backwards, "spider", execute)
    assert not execution_match(backwards, plain, "spider", execute)


@pytest.mark.parametrize("kind", KINDS)
def test_a_failing_prediction_misses_and_a_failing_gold_query_raises(kind):
    assert not execution_match("SELECT 1", "broken", kind, execute)
    with pytest.raises(QueryError):
        execution_match("broken", "broken", kind, execute)
