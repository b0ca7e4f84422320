"""`sqlparley hints`, through the command line's own parser."""

import json
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sqlparley import UsageError
from sqlparley.cli.commands import app

TEAM = Path(__file__).with_name("team.toml")


@pytest.fixture
def db(make_db):
    return make_db("create table orders (status, total); create table order_items (quantity)")


@pytest.fixture
def hints(db):
    def run(command, *arguments, db=db):
        words = ["hints", command, *map(str, (db, *arguments))]
        done = CliRunner().invoke(app, words, catch_exceptions=False)
        assert done.exit_code == 0, done.output
        return done.stdout

    assert run("import", TEAM) == "Version 1: Imported a file of 5 hints.\n"
    return run


def test_withheld_and_retired_strategies_are_flagged(hints, make_db):
    rows = [line.split("\t")[1:] for line in hints("list").splitlines()]
    assert rows[0] == ["database", "big order", "orders.total > 100"]
    assert rows[2] == ["database", "takings", "sum(orders.total)", "1 more, retired"]
    shown = hints("show", "takings")
    assert "success 6, harm 1, inert 3, support 10" in shown
    assert "; retired\n" in shown
    make_db("alter table orders drop total")
    assert "\twithheld: " in hints("list", "--search", "big")
    assert "total" in json.loads(hints("show", "big order", "--json"))["strategies"][0]["withheld"]


def test_forget_history_and_rollback(hints):
    assert hints("forget", "takings", "--user", "ana").startswith("Version 2: Forgot")
    assert len(json.loads(hints("list", "--json"))) == 4
    assert hints("history").split("\t")[2] == "ana"
    assert hints("rollback", 1) == "Version 3: Rolled back to version 1.\n"
    assert hints("rollback", 1) == "Nothing changed.\n"
    assert [one["number"] for one in json.loads(hints("history", "--json"))] == [3, 2, 1]


def test_an_export_goes_to_another_database_and_never_over_one(hints, db, shop, tmp_path):
    hints("export", tmp_path / "out.toml")
    assert "takings" not in hints("list", db=shop)
    hints("import", tmp_path / "out.toml", db=shop)
    assert hints("export", db=shop) == (tmp_path / "out.toml").read_text("utf-8")
    with pytest.raises(UsageError, match="not an export"):
        hints("export", db)
    with pytest.raises(UsageError, match="Cannot read"):
        hints("import", tmp_path / "missing.toml")


def test_a_users_own_hint_needs_their_name_and_its_text_stays_text(hints, tmp_path):
    path = tmp_path / "own.toml"
    path.write_text('[[hint]]\nterm = "red\\u001b[31m"\nscope = "user"\nmeans = "a\\nb\\u202e"')
    hints("import", path, "--user", "ana")
    assert "red" not in hints("list", "--search", "31m")
    line = hints("list", "--search", "31m", "--user", "ana")
    assert line.endswith("\tuser\tred\\x1b[31m\ta b\\u202e\n")
    for command in ("show", "forget"):
        assert "red\\x1b[31m" in hints(command, line.split()[0], "--user", "ana")
