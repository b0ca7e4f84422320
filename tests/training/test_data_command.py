"""`sqlparley train data`, as a user runs it."""

import json
import subprocess
import sys

import pytest
from replies import COMPACT, PLAIN, compact, scripted
from typer.testing import CliRunner

from sqlparley.cli.commands import app
from sqlparley.errors import UsageError
from sqlparley.evaluation.datasets import read_dialogues

SIMPLE = [part for stage in PLAIN for part in ("--without", stage)]


def run(*arguments):
    arguments = ["train", "data", *map(str, arguments), *SIMPLE]
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_generated_examples_and_dialogues_without_pytorch(shop, tmp_path):
    out, dialogues = tmp_path / "out.jsonl", tmp_path / "dialogues.jsonl"
    arguments = ["--generate", shop, "--size", "12", "--sql-form", "short"]
    code = "import sys; sys.modules['torch'] = None; from sqlparley.cli import main; main()"
    command = [sys.executable, "-c", code, "train", "data", *arguments, *SIMPLE]
    done = subprocess.run(
        [*command, "--out", out, "--dialogues", dialogues], capture_output=True, text=True
    )
    assert "Wrote 12 examples on 1 database" in done.stdout, done.stderr
    assert {(r["database"], r["format"], r["sql_form"]) for r in read(out)} == {
        ("shop", "compact", "short")
    }
    assert {r["messages"][-1]["role"] for r in read(out)} == {"assistant"}
    assert {dialogue.db_id for dialogue in read_dialogues(dialogues)} == {"shop"}

    run(*arguments, "--out", tmp_path / "again.jsonl")
    assert (tmp_path / "again.jsonl").read_bytes() == out.read_bytes()


def test_a_dialogue_file_with_text_in_double_quotes(shop, tmp_path):
    turn = {"question": "who is in Lyon", "sql": 'SELECT name FROM customers WHERE city = "Lyon"'}
    broken = {"question": "colours", "sql": "select colour from products"}
    lines = [json.dumps({"db_id": "shop", "turns": [each]}) for each in (turn, broken)]
    (tmp_path / "in.jsonl").write_text("\n".join(lines))
    out = tmp_path / "out.jsonl"
    said = run(tmp_path / "in.jsonl", "--databases", shop.parent, "--keep-names", "--out", out)
    assert "Left out 1 turn: the query does not run." in said
    assert read(out)[0]["messages"][-1]["content"].endswith("from customers where city = 'Lyon'")


def test_only_what_this_user_accepted_or_taught(shop, tmp_path):
    queries = [f"select count(*) from {table}" for table in ("orders", "products", "customers")]
    db, _ = scripted(shop, *map(compact, queries), traits=COMPACT, user="ann")
    talk = db.conversation("mine")
    talk.ask("how many orders")
    talk.ask("and products")
    talk.accept()
    theirs = db.for_user("bob").conversation("theirs")
    theirs.ask("how many customers")
    theirs.accept()
    db.teach(question="the dearest price", sql="select max(price) from products")
    db.hints.import_('[[hint]]\nquestion = "the best city"\nmeans = "Advice has no query."')

    run("--accepted", shop, "--user", "ann", "--out", tmp_path / "out.jsonl")
    prompts = {
        r["messages"][-1]["content"].partition("\nsql: ")[2]: r["messages"][0]["content"]
        for r in read(tmp_path / "out.jsonl")
    }
    assert set(prompts) - {""} == {queries[1], "select max(price) from products"}
    assert "how many orders" in prompts[queries[1]].lower()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("--generate SHOP", "Say where to write"),
        ("--out out.jsonl", "Name a file to read"),
        ("--generate SHOP --out SHOP", "must end in .jsonl"),
        ("--generate SHOP --out no/out.jsonl", "Cannot write"),
        ("in.jsonl --databases . --out in.jsonl", "is also read"),
        ("--generate SHOP --out out.jsonl --dialogues out.jsonl", "named twice"),
        ("in.jsonl --out out.jsonl", "needs --databases"),
        ("some.db --out out.jsonl", "is a database"),
        ("in.jsonl --databases . --out out.jsonl", "has none of the databases"),
        ("--accepted SHOP --out out.jsonl", "nothing was accepted or taught"),
        ("--generate SHOP --format general --sql-form short --out out.jsonl", "Short SQL"),
    ],
)
def test_bad_requests_name_the_cause_and_write_nothing(
    shop, tmp_path, monkeypatch, arguments, complaint
):
    monkeypatch.chdir(tmp_path)
    line = '{"db_id": "other", "question": "q", "sql": "select 1"}'
    (tmp_path / "in.jsonl").write_text(line)
    with pytest.raises(UsageError, match=complaint):
        run(*(shop if word == "SHOP" else word for word in arguments.split()))
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"in.jsonl": line}
