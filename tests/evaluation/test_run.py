import json

import pytest
from replies import PLAIN, compact, prompt

import sqlparley
from sqlparley.cli.scoreboard import print_report
from sqlparley.errors import ModelError, UsageError
from sqlparley.evaluation.reply_cache import ModelUnavailableError
from sqlparley.evaluation.run import evaluate

TRAITS = sqlparley.Traits("scripted", format="compact")
GOLD = {
    "one": "select count(*) from customers",
    "two": 'select count(*) from customers where country = "Japan"',
    "three": "select max(price) from products",
    "broken": "select nope from products",
}
PREDICTED = {
    "one": "select count(id) from customers",
    "two": "select count(*) from customers where country = 'Spain' and id < 3",
    "three": "select max(price) from products",
    "broken": "select 1",
}


def answer(request):
    question = request.messages[0].content.rpartition("Question: ")[2]
    return sqlparley.Reply(
        compact(PREDICTED[question]), prompt_tokens=10, reply_tokens=4, seconds=50
    )


@pytest.fixture
def run(shop, tmp_path):
    talks = [("shop", "one", "two"), ("shop", "three"), ("absent", "one"), ("shop", "broken")]
    lines = [
        {"db_id": db, "turns": [{"question": q, "sql": GOLD[q]} for q in qs]} for db, *qs in talks
    ]
    (tmp_path / "set.jsonl").write_text("\n".join(map(json.dumps, lines)))

    def run(script=answer, **options):
        model = sqlparley.ScriptedModel(script, TRAITS)
        return evaluate(tmp_path / "set.jsonl", shop.parent, model, without=PLAIN, **options), model

    return run


def test_scores(run, tmp_path, capsys):
    report, _ = run(predictions=tmp_path / "out.jsonl")
    counts = {name: (share.count, share.total) for name, share in report.scores.items()}
    assert counts["execution_qm"] == (2, 3)
    assert counts["execution_im"] == (1, 2)
    assert counts["exact_qm"] == (1, 3)
    assert counts["syntax_pass_rate"] == (4, 4)
    assert (report.turns_without_database, report.turns_with_broken_gold) == (1, 1)
    assert report.per_turn["mean_reply_tokens"] == 4
    first = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0])
    assert [turn["execution"] for turn in first["turns"]] == [True, False]
    print_report(report, as_json=False)
    assert "66.7" in capsys.readouterr().out


def test_history_is_predicted_and_not_gold(run):
    _, model = run()
    assert "Base SQL: select count(id) from customers" in prompt(model, 1)


def test_a_stopped_run_resumes_without_asking_again(run):
    def dies_at_three(request):
        if request.messages[0].content.endswith("three"):
            raise ModelError("The server is gone.")
        return answer(request)

    with pytest.raises(ModelUnavailableError, match="resume"):
        run(dies_at_three)
    report, model = run()
    assert (report.replayed_replies, len(model.requests)) == (2, 2)
    assert report.scores["execution_qm"].count == 2
    assert run()[0].per_turn["median_seconds"] >= 50
    assert len(run(fresh=True)[1].requests) == 4


def test_pass_at_k_counts_candidates(run):
    wrong = compact("select 0.5")
    report, _ = run(
        [wrong, wrong, wrong, compact(GOLD["one"])] * 2, votes=4, only=["shop"], every=3
    )
    assert report.scores["execution_qm"].count == 0
    assert [report.scores[name].count for name in ("pass_rate", "pass@2", "pass@4")] == [
        0.25,
        0.5,
        1,
    ]


def test_birds_evidence_goes_in_as_background(shop, tmp_path):
    item = {
        "db_id": "shop",
        "question": "three",
        "evidence": "dearest means max",
        "SQL": GOLD["three"],
    }
    (tmp_path / "dev.json").write_text(json.dumps([item]))
    model = sqlparley.ScriptedModel(answer, TRAITS)
    report = evaluate(tmp_path / "dev.json", shop.parent, model, match="bird", without=PLAIN)
    assert report.scores["execution_qm"].percent == 100
    assert "- dearest means max" in prompt(model)


def test_predictions_never_overwrite_an_input(run, shop, tmp_path):
    for path in (shop, tmp_path / "set.jsonl"):
        with pytest.raises(UsageError, match="overwrite"):
            run(predictions=path)


def test_the_wrong_folder_of_databases_is_named(run, tmp_path):
    with pytest.raises(UsageError, match=r"shop/shop\.sqlite"):
        evaluate(tmp_path / "set.jsonl", tmp_path, sqlparley.ScriptedModel([]))
