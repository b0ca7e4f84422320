"""Listing, finding and forgetting hints."""

import json
from pathlib import Path

import pytest

from sqlparley import UsageError
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.hint_book import version_view

TEAM = Path(__file__).with_name("team.toml").read_text("utf-8")
OWN = '[[hint]]\nterm = "{}"\nscope = "user"\nmeans = "marker"\n'


@pytest.fixture(autouse=True)
def imported(book):
    book.import_(TEAM)


def triggers(book, search=""):
    return [hint.trigger for hint in book.list(search)]


def test_a_search_looks_at_triggers_meanings_and_sql(book):
    assert triggers(book, "TOTAL") == ["big order", "takings"]
    assert triggers(book, "café takings") == ["takings"]
    assert triggers(book, "%") == []


def test_a_hint_is_found_by_trigger_id_or_prefix(book):
    hint = book.get(" Takings ")
    assert book.get(hint.id) == book.get(hint.id[:6]) == book.get(hint.strategies[1].id) == hint
    assert book.get("who are our first customers").kind == "question"
    for name in ("", hint.id[:2], "order"):
        with pytest.raises(UsageError, match="no hint"):
            book.get(name)


def test_a_name_that_fits_two_hints_lists_their_ids(book):
    book.import_('[[hint]]\nterm = "takings"\ndialect = "postgres"\nmeans = "other"')
    with pytest.raises(UsageError, match="more than one") as caught:
        book.forget("takings")
    assert [hint.id in str(caught.value) for hint in book.list("takings")] == [True, True]


def test_forgetting_takes_one_strategy_or_the_hint_and_can_be_undone(book):
    before = book.get("takings")
    book.forget(before.strategies[0].id)
    assert book.get("takings").strategies == before.strategies[1:]
    book.forget(before.strategies[1].id)
    assert book.forget("big order").summary == 'Forgot the database hint "big order"'
    assert triggers(book, "sum") == triggers(book, "big") == []
    assert book.rollback(1).number == 5
    assert book.get("takings") == before


def test_a_trigger_names_the_users_own_hint_before_the_shared_one(book, book_for):
    (ana := book_for("ana")).import_(OWN.format("takings"))
    assert (ana.get("takings").scope, book.get("takings").scope) == ("user", "database")
    ana.forget("takings")
    assert ana.get("takings").scope == "database"


@pytest.mark.parametrize("who", [("bo", "shop"), (None, "shop"), ("ana", "other")])
def test_a_users_marker_reaches_no_one_else(book_for, who):
    ana, other = book_for("ana"), book_for(*who)
    ana.import_(OWN.format("marker") + OWN.format("marker two"))
    ana.forget("marker two")
    secret = ana.get("marker")
    seen = [other.views(), other.export(), list(map(version_view, other.history()))]
    assert "marker" not in json.dumps(seen)
    for name in (secret.id, secret.strategies[0].id, "marker"):
        with pytest.raises(UsageError, match="no hint"):
            other.forget(name)
    other.import_('[[hint]]\nterm = "marker"\nmeans = "theirs"')
    other.rollback(0)
    assert ana.get("marker") == secret


def test_the_view_has_statistics_and_puts_a_retired_strategy_last(book):
    view = json.loads(json.dumps(book.view(book.get("takings"))))
    best, retired = view["strategies"]
    assert (view["scope"], best["sql"], best["support"]) == ("database", "sum(orders.total)", 10)
    assert best["rank"] == pytest.approx(5 / 12)
    assert best["examples"][0]["question"] == "takings by status"
    assert (best["retired"], retired["retired"]) == (False, True)


def test_a_strategy_that_names_a_vanished_column_is_withheld(book, book_for, make_db):
    assert [book.problems(hint) for hint in book.list()] == [{}] * 5
    changed = book_for(catalog=SqliteEngine(make_db("create table orders (amount)")).catalog())
    hint = changed.get("big order")
    ((key, reason),) = changed.problems(hint).items()
    assert key == hint.strategies[0].id
    assert "total" in reason
    assert changed.view(hint)["strategies"][0]["withheld"] == reason
