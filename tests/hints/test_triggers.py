import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlparley.hints.triggers import Triggers, trigger_key

TERMS = Triggers(
    ["key account", "big order", "fiscal year", "micro stop", "IT", "wave 2", "first pass yield"],
    periods=["fiscal year"],
)


@pytest.mark.parametrize(
    ("question", "term"),
    [
        ("Who are our KEY ACCOUNTS?", "key account"),
        ("key-account revenue", "key account"),
        ("# key accts per city", "key account"),
        ("key acounts in spain", "key account"),
        ("big Canadian orders", "big order"),
        ("which orders are big", "big order"),
        ("share of accounts that are now key", "key account"),
        ("microstops by week", "micro stop"),
        ("sales in FY24", "fiscal year"),
        ("fiscal 2023 total", "fiscal year"),
        ("fpy by crew", "first pass yield"),
        ("spend of IT", "IT"),
        ("wave2 enrolment", "wave 2"),
    ],
)
def test_a_term_is_found_as_people_type_it(question, term):
    assert [mention.key for mention in TERMS.find(question)] == [trigger_key("term", term)]


@pytest.mark.parametrize(
    "question",
    [
        "what is the primary key of accounts",
        "how big are orders from spain",
        "biggest order this year",
        "big customers with no orders",
        "the product called big order",
        "big discount orders",
        "sort it by year",
        "wave 3 enrolment",
        "first order of each customer",
    ],
)
def test_a_shared_word_is_not_the_term(question):
    assert TERMS.find(question) == []


@pytest.mark.parametrize(
    ("question", "negated"),
    [
        ("non-key accounts", True),
        ("customers who aren't key accounts", True),
        ("revenue outside our key accounts", True),
        ("revenue excluding key accounts", True),
        ("key accounts that are not in spain", False),
        ("not cancelled orders of key accounts", False),
    ],
)
def test_denial(question, negated):
    assert [mention.negated for mention in TERMS.find(question)] == [negated]


@pytest.mark.parametrize(
    ("one", "other"),
    [("total > 5", "total < 5"), ("blood type A+", "blood type A-"), ("over 1.5", "over 1 5")],
)
def test_questions_that_differ_in_a_sign_are_not_the_same(one, other):
    assert trigger_key("question", one) != trigger_key("question", other)
    assert trigger_key("question", one) == trigger_key("question", f" {one.upper()} ?")


@given(st.lists(st.sampled_from(["key", "account", "big", "order", "fy", "24", "-"]) | st.text()))
def test_mentions_never_overlap_or_leave_the_question(parts):
    question = " ".join(parts)
    edges = [edge for found in TERMS.find(question) for edge in (found.start, found.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(question) for edge in edges)
