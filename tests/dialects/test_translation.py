"""A translated query gives SQLite's rows, on real engines."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from copies import comparable
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.sql import guard
from sqlparley.sql.spelling import spell
from sqlparley.sql.translation import translate

LINES = Path(__file__).with_name("same_rows.sql").read_text().splitlines()
LIMITS = Limits(seconds=30, rows=1000)


@pytest.fixture(scope="module")
def assert_same_rows(club, club_copy):
    with closing(open_engine(club)) as sqlite, closing(open_engine(club_copy)) as engine:
        catalog = engine.catalog()

        def run(sql):
            tree = guard.check(sql, "sqlite")
            before = tree.copy()
            native = translate(tree, catalog)
            assert tree == before
            # Hints and repairs read the native SQL and write it again.
            respelt = spell(guard.check(native, catalog.dialect), catalog.dialect)
            arrange = list if tree.args.get("order") else Counter
            expected = arrange(comparable(sqlite.execute(sql, LIMITS).rows))
            for text in dict.fromkeys((native, respelt)):
                assert arrange(comparable(engine.execute(text, LIMITS).rows)) == expected, text

        yield run


@pytest.mark.parametrize("sql", [line for line in LINES if line and not line.startswith("--")])
def test_same_rows(assert_same_rows, sql):
    assert_same_rows(sql)


def expressions(depth):
    """(numbers, texts, moments, conditions), mixed in the ways that only SQLite allows."""
    numbers = one_of("id", '"order"', "score", "team_id", "active", "0", "2", "-3", "0.5")
    texts = one_of("name", "shirt", "joined", "'o'", "'10'")
    moments = one_of("born", "seen", "'2024-01-31'")
    conditions = one_of("active", "score", "name is null")
    if not depth:
        return numbers, texts, moments, conditions
    number, text, moment, condition = expressions(depth - 1)
    whole = one_of("id", '"order"', "active", "3")
    order = one_of("<", "<=", ">", ">=", "=", "!=")
    numbers |= (
        filled("({} {} {})", number, one_of("+", "-", "*", "/"), number)
        | filled("{} % {}", whole, whole)
        | filled("cast({} as {})", number | text, one_of("integer", "real"))
        | filled("({})", condition)
        | filled("coalesce({}, {})", whole, whole)
        | filled("iif({}, {}, {})", condition, whole, whole)
        | filled("round({}, 1)", one_of("score", "fee", "id / 4.0"))
        | filled("length({})", text)
        | filled("(strftime('{}', {}) + 0)", one_of("%Y", "%m", "%w", "%W", "%j"), moment)
    )
    texts |= (
        filled("({} || {})", text | whole | moment, text | whole)
        | filled("substr({}, {}, {})", text | moment, st.integers(-6, 6), st.integers(0, 4))
        | filled("coalesce({}, {})", moment, text)
        | filled("strftime('%Y-%m', {})", moment)
    )
    steps = one_of("+1 month", "-13 months", "+1 year", "-30 days", "start of month", "weekday 3")
    moments |= filled("{}({}, '{}', '{}')", one_of("date", "datetime"), moment, steps, steps)
    bounds = one_of("'2024-03'", "'2024-03-01'", "'1999-01-03'", "'2024-01-01 08:00:00'")
    conditions |= (
        filled("{} {} {}", number, order, number)
        | filled("{} {} {}", moment, order, moment | bounds)
        | filled("{} {}between {} and {}", moment, one_of("", "not "), bounds, bounds | moment)
        | filled(
            "{} {}like {}", text | moment, one_of("", "not "), one_of("'%B%'", "'_0%'", "'%\\%'")
        )
        | filled("{} in ({}, {})", number, number, number)
        | filled("({} {} {})", condition, one_of("and", "or"), condition)
        | filled("not {}", condition)
    )
    return numbers, texts, moments, conditions


def one_of(*choices):
    return st.sampled_from(choices)


def filled(template, *parts):
    return st.builds(template.format, *parts)


NUMBER, TEXT, MOMENT, CONDITION = expressions(3)
QUERIES = filled(
    "select {}, {}, {}, iif({}, 1, 0) from player order by id", NUMBER, TEXT, MOMENT, CONDITION
) | filled(
    "select {} as k, name, {}({}) from player where {} or id > 2 group by k",
    *(NUMBER | MOMENT, one_of("sum", "avg", "count"), NUMBER, CONDITION),
)


@settings(max_examples=40, phases=[Phase.generate])
@given(sql=QUERIES)
def test_same_rows_for_generated_queries(assert_same_rows, sql):
    assert_same_rows(sql)
