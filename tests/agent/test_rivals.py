"""Rival readings, and the confidence, with the likelihoods that a script gives."""

from math import log

import pytest
from replies import COMPACT, compact, scripted

from sqlparley import Reply
from sqlparley.agent.confidence import CONFIDENT
from sqlparley.agent.rivals import MOST_RIVALS
from sqlparley.agent.voting import result_key
from sqlparley.database.engine import Result
from sqlparley.models.protocol import Fork

CUSTOMERS = "select count(*) from customers"
ORDERS = "select count(*) from orders"
BROKEN = "select nothing_like_it from customers"


def hesitating(shop, sql, chance, rivals=(), **options):
    """A model that writes `sql`, and nearly wrote each of `rivals`: (query, chance)."""
    nearly = {f"propose: {n}": rival for n, rival in enumerate(rivals)}
    forks = tuple(Fork(text, log(p)) for text, (_, p) in nearly.items())

    def script(request):
        if request.opening in nearly:
            return Reply(compact(nearly[request.opening][0]), log_probability=0.0)
        return Reply(compact(sql), log_probability=log(chance), forks=forks)

    return scripted(shop, script, traits=COMPACT, **options)


def test_a_likely_answer_is_confident_and_costs_one_reply(shop):
    database, _ = hesitating(shop, CUSTOMERS, 0.99, [(ORDERS, 0.01)])
    answer = database.ask("how many customers?")
    assert (answer.confident, answer.rival, answer.usage.replies) == (True, None, 1)
    assert answer.account == "The number of customers."


def test_a_close_call_says_so_and_offers_the_other_reading(shop):
    database, _ = hesitating(shop, CUSTOMERS, 0.5, [(ORDERS, 0.4)])
    answer = database.ask("how many?")
    assert (answer.sql, answer.confident) == (CUSTOMERS, False)
    assert 0 < answer.confidence < CONFIDENT
    assert (answer.rival.sql, answer.rival.account) == (ORDERS, "The number of orders.")


def test_a_far_fetched_rival_is_not_offered(shop):
    answer = hesitating(shop, CUSTOMERS, 0.02, [(f"{ORDERS} where id < 0", 0.004)])[0].ask(
        "how many?"
    )
    assert (answer.confident, answer.rival, answer.usage.replies) == (False, None, 2)


def test_replies_with_the_same_rows_add_up(shop):
    same = [(ORDERS, 0.3), ("select count(id) from orders", 0.3)]
    answer = hesitating(shop, CUSTOMERS, 0.35, same)[0].ask("how many?")
    assert (answer.sql, answer.rival.sql) == (ORDERS, CUSTOMERS)
    assert [candidate.sql for candidate in answer.candidates] == [ORDERS]


def test_a_rival_stands_in_for_a_query_that_never_runs(shop):
    answer = hesitating(shop, BROKEN, 0.9, [(CUSTOMERS, 0.02)])[0].ask("how many?")
    assert (answer.outcome, answer.sql, answer.confident) == ("answered", CUSTOMERS, False)


def test_no_rival_wins_by_dropping_a_filter_that_was_asked_for(shop):
    nobody = f"{CUSTOMERS} where country = 'Atlantis'"
    answer = hesitating(shop, nobody, 0.5, [(CUSTOMERS, 0.49)])[0].ask("customers in Atlantis")
    assert (answer.rows, answer.confident) == ([[0]], False)


def test_a_rival_that_writes_is_never_run_or_offered(shop):
    answer = hesitating(shop, CUSTOMERS, 0.5, [("delete from orders", 0.4)])[0].ask("how many?")
    assert (answer.sql, answer.rival) == (CUSTOMERS, None)


@pytest.mark.parametrize(("without", "replies"), [((), 1 + MOST_RIVALS), (("rivals",), 1)])
def test_the_number_of_rivals_is_bounded(shop, without, replies):
    many = [(f"{ORDERS} where id > {n}", 0.1) for n in range(7)]
    answer = hesitating(shop, CUSTOMERS, 0.3, many, without=without)[0].ask("how many?")
    assert answer.usage.replies == replies


@pytest.mark.parametrize("is_on", [True, False])
def test_only_rivals_are_held_to_the_schema(shop, is_on):
    without = () if is_on else ("constraints",)
    database, model = hesitating(shop, CUSTOMERS, 0.5, [(ORDERS, 0.4)], without=without)
    database.ask("how many?")
    first, rival = (dict(request.names) for request in model.requests)
    assert (first, rival.get("categories")) == ({}, ("id", "name") if is_on else None)


@pytest.mark.parametrize("name", [None, "stored"])
def test_a_follow_up_inherits_a_doubt_until_the_answer_is_accepted(shop, name):
    def follow_up(first_chance, *, accept=False):
        german = f"{CUSTOMERS} where country = 'Germany'"
        first = Reply(compact(CUSTOMERS), log_probability=log(first_chance))
        second = Reply(compact(german), log_probability=log(0.9))
        database, _ = scripted(shop, first, second, traits=COMPACT, without=["learning"])
        talk = database.conversation(name and f"{name} {first_chance} {accept}")
        talk.ask("how many customers?")
        if accept:
            talk.accept()
        return talk.ask("just germany").confidence

    assert follow_up(0.1) < follow_up(0.99) <= follow_up(0.1, accept=True)


def test_a_model_without_likelihoods_gives_an_account_and_no_confidence(shop):
    answer = scripted(shop, compact(CUSTOMERS), traits=COMPACT)[0].ask("how many customers?")
    assert (answer.confidence, answer.confident) == (None, None)
    assert answer.account == "The number of customers."


def test_results_are_the_same_in_any_order_and_may_hold_lists():
    def key(*rows):
        return result_key(Result([], list(rows), truncated=False))

    assert key(("a", [1]), ("b", {"k": 2})) == key(({"k": 2}, "b"), ([1], "a"))
    assert key(("a", 1), ("b", 2)) != key(("a", 2), ("b", 1))
