"""The Hint Bank's storage, on both backends."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from made_up_hints import hint, put

from sqlparley import UsageError
from sqlparley.folders import store_path
from sqlparley.hints.bank import Statistics
from sqlparley.store.hints import HintStore

pytestmark = pytest.mark.usefixtures("backend")


def triggers(store):
    return sorted(one.trigger for one in store.visible().values())


def test_a_hint_comes_back_whole_whatever_its_text():
    odd = "nul \0 lone \udcff escape \uffff0 %s '; --"
    written = hint(odd, database=odd, user="a\0", means=odd)
    version = put(HintStore(odd, "a\0"), written, summary="nul \0 \uffff0")
    assert HintStore(odd, "a\0").visible() == {written.id: written}
    assert HintStore(odd, "a\0").history() == [version]
    assert HintStore(odd, "a\uffff0").visible() == {}


def test_the_same_object_is_returned_until_a_visible_hint_changes():
    reader, kept = HintStore("db", "ana"), hint("kept")
    assert reader.visible() is reader.visible()
    put(HintStore("db", None), kept)
    before = reader.visible()
    put(HintStore("db", "bo"), hint("private", user="bo"))
    assert reader.visible() is before
    put(HintStore("db", None), hint("new"))
    assert triggers(reader) == ["kept", "new"]
    assert reader.visible()[kept.id] is before[kept.id]
    assert list(before) == [kept.id]


def test_a_change_that_changes_nothing_or_fails_makes_no_version():
    store, one = HintStore("db", None), hint("one")
    put(store, one)
    assert put(store, one) is None
    assert store.change("remove", lambda _: {"unknown": None}) is None
    for foreign in (hint("x", user="bo"), hint("x", database="other")):
        with pytest.raises(UsageError, match="another user or another database"):
            put(store, hint("two"), foreign)
    assert (triggers(store), len(store.history())) == (["one"], 1)


def test_nothing_of_another_user_or_database_is_seen_or_changed():
    ana, secret = HintStore("db", "ana"), hint("marker", user="ana")
    put(ana, secret, summary="marker")
    put(ana, hint("marker 2", user="ana"), hint("general", database=""), summary="marker")
    put(ana, hint("shared"), summary="Taught shared")
    bo, elsewhere = HintStore("db", "bo"), HintStore("other", "ana")
    assert (triggers(bo), triggers(elsewhere)) == (["general", "shared"], ["general"])
    assert [(v.number, v.user, v.summary) for v in bo.history()] == [
        (3, "ana", "Taught shared"),
        (2, "ana", "Changed 1 shared hint"),
    ]
    assert [(v.user, v.summary) for v in elsewhere.history()] == [("", "Changed 1 shared hint")]
    assert bo.change("forget", lambda _: {secret.id: None}) is None
    put(bo, replace(hint("same id"), id=secret.id, user="bo"))
    with pytest.raises(UsageError, match="no version 1"):
        bo.rollback(1)
    elsewhere.rollback(0)
    assert triggers(ana) == ["marker", "marker 2", "shared"]
    bo.rollback(0)
    assert triggers(ana) == ["marker", "marker 2"]


def test_any_version_can_be_restored_even_one_made_by_a_rollback():
    store, chance, states = HintStore("db", "ana"), random.Random(1), {0: {}}
    for _ in range(40):
        one = hint(chance.choice("abc"), user=chance.choice(["", "ana"]))
        action = chance.choice(["put", "put", "remove", "rollback"])
        if action == "rollback":
            expected = states[number := chance.choice(list(states))]
            version = store.rollback(number)
        else:
            wanted = {one.id: one if action == "put" else None}
            expected = {k: v for k, v in (states[max(states)] | wanted).items() if v}
            version = store.change(action, lambda _, wanted=wanted: wanted)
        assert store.visible() == HintStore("db", "ana").visible() == expected
        assert bool(version) == (expected != states[max(states)])
        if version:
            states[version.number] = expected


@pytest.mark.parametrize("number", [-1, 2, 10**30])
def test_an_unknown_version_is_refused(number):
    put(store := HintStore("db", None), hint("one"))
    with pytest.raises(UsageError, match="no version"):
        store.rollback(number)


def test_threads_that_count_together_lose_nothing():
    shared, one = HintStore("db", None), hint("one")
    put(shared, one)

    def counted(hints):
        (strategy,) = hints[one.id].strategies
        counts = Statistics(strategy.statistics.success + 1)
        return {one.id: replace(one, strategies=(replace(strategy, statistics=counts),))}

    def count(number):
        (shared if number % 2 else HintStore("db", None)).change("count", counted)
        shared.visible()

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(count, range(24)))
    assert shared.visible()[one.id].strategies[0].statistics.success == 24


def test_reading_does_not_wait_for_a_writer():
    put(store := HintStore("db", None), hint("one"))

    def edit(_):
        assert triggers(HintStore("db", None)) == triggers(store) == ["one"]
        return {(two := hint("two")).id: two}

    assert store.change("two", edit).number == 2


@pytest.mark.parametrize("backend", ["sqlite"], indirect=True)
def test_a_store_that_was_replaced_is_read_afresh():
    put(reader := HintStore("db", None), hint("old"))
    assert triggers(reader) == ["old"]
    store_path().unlink()
    assert triggers(reader) == []
    put(HintStore("db", None), hint("new"))
    assert triggers(reader) == ["new"]
