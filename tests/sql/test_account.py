"""A query's account in English."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sqlparley
from sqlparley.sql import guard
from sqlparley.sql.account import CUT_SHORT, LONGEST, TOO_LONG, account

DIALECTS = ("sqlite", "postgres", "mysql", "duckdb")
CASES = re.findall(
    r"^(?:(\w+): )?(\w.*)\n-- (.*)", Path(__file__).with_name("accounts.sql").read_text(), re.M
)
PLACES = st.sampled_from(
    [
        "select * from orders where {}",
        "select count(*) from orders o join customers c on c.id = o.customer_id and ({})",
        "select name from customers c left join orders o on o.customer_id = c.id and ({})",
        "select name from customers c right join orders o on {}",
        "select name from customers where id in (select customer_id from orders where {})",
        "select name from customers where not exists (select 1 from orders where {})",
        "select status from orders group by status having {}",
        "select sum(case when {} then 1 else 0 end) from orders",
        "select max(total) filter (where {}) from orders",
        "with few as (select * from orders where {}) select count(*) from few",
        "select id from customers except select customer_id from orders where {}",
    ]
)
OPERATORS = ("=", "<>", "<", "<=", ">", ">=")
NUMBERS, WORDS = st.integers(100, 999), st.text("xyz", min_size=3, max_size=3)
TESTS = st.one_of(
    st.builds("total {} {}".format, st.sampled_from(OPERATORS), NUMBERS),
    st.builds("total between {} and {}".format, NUMBERS, NUMBERS),
    st.builds("sqrt(total) - {} > {}".format, NUMBERS, NUMBERS),
    st.builds("status in ('{}', '{}')".format, WORDS, WORDS),
    st.builds("status not like '%{}'".format, WORDS),
    st.builds("coalesce(status, '{}') = '{}'".format, WORDS, WORDS),
)
FILTERS = st.recursive(
    TESTS,
    lambda inner: (
        st.builds("({} {} {})".format, inner, st.sampled_from(["and", "or"]), inner)
        | st.builds("not ({})".format, inner)
    ),
    max_leaves=4,
)


def told(sql, catalog, dialect="sqlite"):
    return account(guard.check(sql, dialect), replace(catalog, dialect=dialect))


@pytest.mark.parametrize(("dialect", "sql", "expected"), CASES, ids=range(len(CASES)))
def test_wording(dialect, sql, expected, catalog):
    assert told(sql, catalog, dialect or "sqlite") == expected


@settings(max_examples=60)
@given(PLACES, FILTERS, st.sampled_from(DIALECTS))
def test_every_literal_of_a_filter_appears(catalog, place, test, dialect):
    words = told(place.format(test), catalog, dialect)
    assert [each for each in re.findall(r"\d{3}|[xyz]{3}", test) if each not in words] == []


@settings(max_examples=15)
@given(PLACES, TESTS, st.sampled_from(DIALECTS))
def test_queries_that_differ_in_an_operator_get_different_accounts(catalog, place, test, dialect):
    variants = [
        *(f"{test} and total {operator} 7" for operator in OPERATORS),
        *(f"{test} or total = 7", f"not ({test} or total = 7)", f"not ({test}) and total = 7"),
        *(f"({test} or total = 7) and total is null", f"{test} or total = 7 and total is null"),
    ]
    assert len({told(place.format(each), catalog, dialect) for each in variants}) == len(variants)


@pytest.mark.parametrize("key", ["total", "status", "ordered_on", "count(*)", "2", "sqrt(total)"])
def test_direction_limit_and_offset_each_change_the_account(key, catalog):
    queries = [
        f"select status, count(*) from orders group by 1 order by {key} {direction} {cut}"
        for direction in ("asc", "desc", "desc nulls first")
        for cut in ("", "limit 2", "limit 3", "limit 2 offset 3", "limit 2, 3")
    ]
    assert len({told(sql, catalog) for sql in queries}) == len(queries)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_no_call_raises_whatever_its_arguments(dialect, catalog):
    names = ("if", "count", "sum", "round", "date", "year", "date_part", "date_trunc", "strftime")
    names += ("substr", "coalesce", "concat", "greatest", "lag", "date_sub", "trim", "julianday")
    for name in names:
        for arguments in ("", "*", "total", "'year', total", "distinct id, total", "1, 2, 3"):
            sql = f"select {name}({arguments}) from orders"
            if guard.parsed(sql, dialect):
                assert told(sql, catalog, dialect).endswith(".")


def test_the_tree_is_left_as_it_was(catalog):
    for dialect, sql, _ in CASES:
        tree = guard.check(sql, dialect or "sqlite")
        account(tree, replace(catalog, dialect=dialect or "sqlite"))
        assert tree == guard.check(sql, dialect or "sqlite")


def test_a_long_account_says_that_it_is_cut(catalog):
    def query(count):
        return "select 1 from orders where " + " or ".join(f"id = {n}" for n in range(count))

    words = told(query(100), catalog)
    assert (len(words), words.endswith(CUT_SHORT)) == (LONGEST, True)
    assert told(query(600), catalog) == TOO_LONG


def test_a_value_stays_one_value_on_one_line(catalog):
    words = told("select id from orders where status = 'a\" or \"b\n\x1b[2J'", catalog)
    assert words == 'The id of each order, where the status is "a"" or ""b\\n\\x1b[2J".'


def test_sql_of_ones_own_has_an_account_that_follows_the_schema(make_db):
    with sqlparley.connect(make_db("create table people (Name text)")) as database:
        answer = database.run("select Name from people")
        assert (answer.account, answer.confident) == ("The name of each person.", None)
        make_db("create table Pets (OwnerName text references people (Name))")
        sql = "select count(*) from people join Pets on OwnerName = Name"
        assert database.phases.run(sql).account == "The number of pets."
        assert database.run("select nothing_here").account == ""
