"""The learning pipeline and attribution, with scripted models."""

import json
import shutil

import pytest
from replies import COMPACT, PLAIN, compact, confirm

import sqlparley
from sqlparley.evaluation.run import evaluate
from sqlparley.learning.run import learn

ALL = "select count(*) from orders"
BIG = f"{ALL} where total > 250"


@pytest.fixture
def labelled(shop, tmp_path):
    shutil.copy(shop, tmp_path / "shop.sqlite")

    def write(*pairs, user=None):
        rows = ({"db_id": "shop", "turns": [{"question": q, "sql": s}], "user": user} for q, s in pairs)  # fmt: skip
        (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, rows)))
        return tmp_path / "set.jsonl", tmp_path

    return write


def small(sql=ALL):
    return sqlparley.ScriptedModel(lambda request: compact(sql), COMPACT)


def bank(tmp_path, user=None):
    return sqlparley.connect(tmp_path / "shop.sqlite", user=user).hints


def test_only_what_helped_is_merged(labelled, tmp_path):
    files = labelled(
        ("how many orders", ALL),
        ("how many big orders", BIG),
        ("largest of the tiny orders", "select max(total) from orders where total < 30"),
        ("broken", "select nope"),
        user="a",
    )
    report = learn(*files, small(), without=PLAIN)
    assert (report.examples, report.skipped) == (3, 1)
    assert (report.candidates, report.passing_before, report.passing_after) == (12, 4, 8)
    [hint] = bank(tmp_path, "a").list()
    [strategy] = hint.strategies
    assert (hint.trigger, hint.scope, strategy.examples[0].wrong_sql) == ("big order", "user", ALL)
    assert (strategy.statistics.success, strategy.statistics.support) == (4, 4)
    assert bank(tmp_path).list() == []


def test_attribution_alone_puts_the_right_rival_first_and_retires_a_harmful_one(labelled, tmp_path):
    files = labelled(
        ("count big orders", BIG), ("count open orders", ALL), ("the open orders", ALL)
    )
    db = sqlparley.connect(tmp_path / "shop.sqlite")
    for term, sql in (("big order", "total > 250"), ("big order", "total > 9"), ("open order", "total < 9")):  # fmt: skip
        db.teach(term=term, sql=sql)
    for _ in range(2):  # the counts are replaced, not added to
        assert learn(*files, small(), learning=False, without=PLAIN).strategies_attributed == 3
    counts = [(s.sql, s.statistics.success, s.statistics.inert) for s in db.hints.get("big order").ranked()]  # fmt: skip
    assert counts == [("orders.total > 250", 4, 0), ("orders.total > 9", 0, 4)]
    [harmful] = db.hints.get("open order").strategies
    assert (harmful.statistics.harm, harmful.retired) == (8, True)


def test_a_general_model_explains_and_its_claims_are_checked(labelled, tmp_path):
    claims = [
        {"phrase": "not said", "right": "orders.total > 250", "reason": "x"},
        {"phrase": "orders", "right": "orders.total > 7", "reason": "not in the right query"},
        {"phrase": "how many", "right": "", "reason": BIG},
        {"phrase": "hefty ones", "right": "orders.total > 250", "reason": "Hefty is over 250."},
    ]

    def script(request):
        if request.messages[0].content.startswith("A query gave the wrong result"):
            return f"<think>[hm]</think>```json\n{json.dumps(claims)}\n```"
        return confirm(BIG if "Hefty is over" in request.messages[1].content else ALL)

    files = labelled(("how many orders are hefty ones", BIG))
    learn(*files, sqlparley.ScriptedModel(script), attribution=False, without=PLAIN)
    [hint] = bank(tmp_path).list()
    assert (hint.trigger, hint.strategies[0].means) == ("hefty ones", "Hefty is over 250.")


def test_a_model_that_cannot_be_reached_stops_the_run(labelled):
    def script(request):
        raise sqlparley.ModelError("no route")

    with pytest.raises(sqlparley.SqlparleyError, match="no route"):
        learn(*labelled(("big orders", BIG)), sqlparley.ScriptedModel(script), without=PLAIN)


def test_eval_uses_each_users_hints_and_warns_of_what_it_has_seen(labelled, tmp_path):
    files = labelled(("count big orders", BIG), ("how many big orders", BIG), user="a")
    sqlparley.connect(tmp_path / "shop.sqlite", user="a").teach(
        question="count big orders", sql=BIG
    )
    model = small()
    model.databases = {"Shop"}
    report = evaluate(*files, model, without=PLAIN)
    assert report.scores["execution_qm"].percent == 100
    assert report.warnings == [
        "The adapter was trained on shop.",
        "The Hint Bank held the very query for 1 turn.",
    ]
    assert evaluate(*files, model, without=[*PLAIN, "hints"]).scores["execution_qm"].percent == 0


def test_a_strategy_that_the_right_query_holds_is_not_blamed(labelled, tmp_path):
    lucky = f"{ALL} where total > 0"
    db = sqlparley.connect(tmp_path / labelled(("count real orders", lucky))[1] / "shop.sqlite")
    db.teach(term="real order", sql="total > 0")
    model = sqlparley.ScriptedModel(
        lambda r: compact("select max(id) + 1 from orders" if "real_order" in r.messages[0].content else ALL), COMPACT
    )  # fmt: skip
    learn(tmp_path / "set.jsonl", tmp_path, model, learning=False, without=PLAIN)
    counts = db.hints.get("real order").strategies[0].statistics
    assert (counts.harm, counts.inert) == (0, 4)
