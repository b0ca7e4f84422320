"""Hints put straight into the store, for tests of what comes after learning."""

from sqlparley.hints.bank import Example, Hint, Strategy, hint_id


def hint(term, database="db", user="", means="a meaning"):
    strategy = Strategy("s", "advice", means=means, examples=(Example("q", "select 1"),))
    key = hint_id("term", term, "sqlite", database, user)
    return Hint(key, "term", term, "sqlite", (strategy,), database, user)


def put(store, *hints, summary="put"):
    return store.change(summary, lambda _: {one.id: one for one in hints})
