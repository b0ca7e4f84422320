"""The Hint Bank over HTTP."""

from replies import prompt

ORDERS = "select count(*) from orders"
BIG = f"{ORDERS} where total > 300"


def triggers(site, user=None):
    return [hint["trigger"] for hint in site.read("hints", user)]


def test_a_term_is_taught_used_contradicted_forgotten_and_brought_back(serve, shop):
    site = serve(shop, ORDERS)
    first = site.call("teach", term="big order", means="above 300", sql="orders.total > 300")
    assert (first["hints"], first["conflicts"]) == (["big order"], [])
    answer = site.call("ask", question="how many big orders are there?")["answer"]
    assert answer["rows"] == site.call("run", sql=BIG)["answer"]["rows"]
    assert "big order" in answer["hints"][0]

    second = site.call("teach", term="big order", means="above 500", sql="orders.total > 500")
    assert "300" in second["conflicts"][0]
    [hint] = site.read("hints")
    assert [strategy["means"] for strategy in hint["strategies"]] == ["above 500", "above 300"]

    assert (
        site.delete(f"hints/{hint['id']}").json()["number"]
        == site.read("hints/history")[0]["number"]
    )
    assert triggers(site) == []
    site.call("hints/rollback", version=first["version"])
    assert [strategy["means"] for strategy in site.read("hints")[0]["strategies"]] == ["above 300"]


def test_an_earlier_turn_is_corrected_and_a_failing_correction_changes_nothing(serve, shop):
    site = serve(shop, ORDERS, "select count(*) from customers", ORDERS)
    for question in ("how many whopper orders are there?", "how many customers are there?"):
        site.call("ask", question=question, conversation="c")
    before = site.read("conversation", name="c")
    failed = site.call("correct", conversation="c", turn=0, sql="select nope from orders")
    assert failed["answer"]["outcome"] == "failed"
    assert (site.read("conversation", name="c"), triggers(site)) == (before, [])

    rows = site.call("correct", conversation="c", turn=0, sql=BIG)["answer"]["rows"]
    first, second = site.read("conversation", name="c")
    assert (first["sql"], first["accepted"], second) == (BIG, True, before[1])
    again = site.call("ask", question="how many whopper orders are there?")["answer"]
    assert again["rows"] == rows
    assert again["hints"]

    site.call("accept", conversation="c", turn=1)
    assert site.read("conversation", name="c")[1]["accepted"]


def test_what_one_user_says_reaches_another_only_on_purpose(serve, shop):
    site = serve(shop, ORDERS, users=["a", "b"])
    site.call("ask", "a", question="how many marker orders?", conversation="mine")
    site.call("teach", "a", term="big order", means="marker", sql="orders.total > 321")
    [hint], asked = site.read("hints", "a"), len(site.model.requests)

    answer = site.call("ask", "b", question="how many big orders?", conversation="mine")["answer"]
    assert (answer["rows"], answer["hints"]) == ([[1500]], [])
    seen = [prompt(site.model, n) for n in range(asked, len(site.model.requests))]
    seen += [site.read(path, "b") for path in ("hints", "hints/history", "conversations")]
    seen.append(site.read("conversation", "b", name="mine"))
    assert "marker" not in repr(seen)
    assert triggers(site, "b") == site.read("hints/history", "b") == []

    as_b = site.headers_of("b")
    assert site.delete(f"hints/{hint['id']}", headers=as_b).status_code == 400
    site.post("hints/rollback", json={"version": 0}, headers=as_b)
    site.delete("conversation", params={"name": "mine"}, headers=as_b)
    assert site.read("hints", "a") == [hint]
    assert len(site.read("conversations", "a")) == 1

    site.call("teach", "a", term="tiny order", sql="orders.total < 9", means="", scope="database")
    assert triggers(site, "b") == ["tiny order"]
