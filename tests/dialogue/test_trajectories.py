import json
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from sqlparley.cli.trajectories import app
from sqlparley.dialogue import knowledge
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.index import TrajectoryIndex, shipped_dialogues
from sqlparley.dialogue.trajectories import from_history, from_pairs
from sqlparley.errors import UsageError
from sqlparley.sql import guard
from sqlparley.sql.roles import ROLES, role_state

TOY_SCHEMAS = {
    "toy_tea_stall": "tea(id, name, kind, price); buyer(id, name, town); "
    "sale(id, tea_id, buyer_id, sold_on, packets, amount)",
    "toy_climbing_gym": "climber(id, name, plan, joined_on); wall(id, name, height_cm); "
    "visit(id, climber_id, wall_id, visited_on, seconds)",
    "toy_apiary": "site(id, name, region); hive(id, site_id, label, breed); "
    "harvest(id, hive_id, taken_on, grams)",
}
PLAIN = "select a from b"
KITES = [
    ("list every kite made", "select name from kite"),
    ("only crimson", "select name from kite where colour = 'crimson'"),
    ("which pilots hold a licence", "select id from pilot where licensed"),
    ("back to the kites, per size", "select size from kite where colour = 'crimson' group by size"),
]
ASKED = "list every kite made; only crimson"


def run_on(tables, sql):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript("".join(f"create table {table};" for table in tables.split(";")))
        return connection.execute(sql).description


@pytest.fixture
def model(stand_in):
    return stand_in()


@pytest.fixture
def index(model):
    TrajectoryIndex().add([from_pairs(KITES, "kites", 4)], model.embed)
    return TrajectoryIndex()


def kites(found):
    return [one.turn.question for one in found if "kite" in one.turn.sql]


@pytest.mark.parametrize(
    "dialogue", shipped_dialogues(), ids=lambda d: d.trajectories[0].standalone
)
def test_shipped_dialogues_compile_and_hang_together(dialogue):
    opening, *follow_ups = dialogue.trajectories
    assert opening.anchor is None
    assert follow_ups
    assert all(one.anchor for one in follow_ups)
    assert all(run_on(TOY_SCHEMAS[dialogue.db_id], one.turn.sql) for one in dialogue.trajectories)


@pytest.mark.parametrize("role", ROLES)
def test_each_role_has_an_example_that_plays_it(role):
    sql = knowledge.ROLE_EXAMPLES[role][1]
    assert role in role_state(guard.check(sql, "sqlite")).names
    assert run_on(knowledge.TOY_SCHEMA.replace("), ", ");"), sql)
    assert sql in knowledge.role_knowledge()


def test_anchors_come_from_the_right_queries():
    found = from_pairs(KITES, "kites", 4).trajectories
    assert [one.anchor and one.anchor.sql for one in found] == [
        None,
        KITES[0][1],
        None,
        KITES[1][1],
    ]
    assert [one.changed for one in found] == [(), ("+condition",), (), ("+group",)]
    assert found[3].anchor.question == ASKED


def test_a_query_that_is_no_read_is_left_out_with_its_follow_up():
    pairs = [KITES[0], ("get rid of every kite", "delete from kite"), KITES[1]]
    assert [one.turn.sql for one in from_pairs(pairs, "kites", 4).trajectories] == [KITES[0][1]]


def test_only_accepted_turns_become_trajectories(model):
    first = PastTurn(*KITES[0], accepted=True)
    second = PastTurn(*KITES[1], ASKED, anchor=0, accepted=True)
    assert len(from_history([first, replace(second, accepted=False)], "own", 4).trajectories) == 1
    assert not from_history([replace(first, accepted=False), second], "own", 4).trajectories
    extra = [from_history([first, second], "own", 4)]
    assert kites(TrajectoryIndex().search(ASKED, PLAIN, 4, model, 1, extra)) == ["only crimson"]


def test_the_anchors_state_must_match(index, model):
    assert kites(index.search(ASKED, PLAIN, 4, model, 1)) == ["only crimson"]
    assert kites(index.search(ASKED, f"{PLAIN} where c", 4, model, 1)) == [KITES[3][0]]
    assert kites(index.search(ASKED, f"{PLAIN} order by a", 4, model, 9)) == []


def test_without_an_anchor_each_dialogue_gives_one_plain_example(index, model):
    found = index.search(ASKED, None, 4, model, 100)
    assert len(found) == len(shipped_dialogues()) + 1
    assert found[0].turn.question == KITES[0][0]
    assert not any(one.anchor for one in found)


@pytest.mark.parametrize(("tables", "fits"), [(1, False), (2, True), (8, True), (9, False)])
def test_the_schemas_size_must_be_near(index, model, tables, fits):
    assert bool(kites(index.search(ASKED, PLAIN, tables, model, 2))) == fits


@pytest.mark.parametrize("anchor", ["not sql", f"{PLAIN} union {PLAIN} except {PLAIN}"])
def test_nothing_is_embedded_when_nothing_can_be_found(index, stand_in, anchor):
    model = stand_in()
    assert index.search(ASKED, anchor, 4, model, 2) == []
    assert not model.embedded


def test_databases_under_evaluation_can_be_excluded(index, model):
    assert index.databases() == {"kites": 1}
    assert not kites(TrajectoryIndex(exclude_databases=["Kites"]).search(ASKED, PLAIN, 4, model, 2))


def test_a_dialogue_is_stored_once_and_keeps_its_table_count(index, stand_in):
    model = stand_in()
    assert index.add([from_pairs(KITES, "kites", None)] * 2, model.embed) == 0
    assert not model.embedded
    assert index.databases() == {"kites": 1}
    assert not kites(index.search(ASKED, PLAIN, 100, model, 2))


def test_two_writers_keep_each_others_dialogues(index, model):
    assert index.databases() == {"kites": 1}
    TrajectoryIndex().add([from_pairs(KITES, "other", 4)], model.embed)
    index.add([from_pairs(KITES, "third", 4)], model.embed)
    assert list(TrajectoryIndex().databases()) == ["kites", "other", "third"]


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:200],
        lambda text: "[]",
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"1000000000"', '"10"'),
        lambda text: text.replace('"table_count": 4', '"table_count": "4"'),
        lambda text: text.replace('"vectors": "', '"vectors": "' + "A" * 32),
    ],
)
def test_a_damaged_file_is_named_and_can_be_cleared(index, model, damage):
    index.path.write_text(damage(index.path.read_text()))
    with pytest.raises(UsageError, match=r"trajectories\.json"):
        index.search(ASKED, PLAIN, 4, model, 2)
    index.clear()
    assert TrajectoryIndex().databases() == {}


def test_trajectories_as_prompt_text():
    follow_up = from_pairs(KITES, "kites", 4).trajectories[1]
    assert knowledge.trajectory_text([follow_up]).splitlines()[1:] == [
        "- list every kite made [roles: select] => select name from kite",
        f"  then (changed: +condition): only crimson [roles: select, condition] => {KITES[1][1]}",
    ]
    too_long = replace(follow_up, turn=replace(follow_up.turn, sql="x" * 1000))
    assert knowledge.trajectory_text([too_long]) == ""


def test_the_commands(model, make_db, tmp_path, monkeypatch):
    monkeypatch.setattr("sqlparley.models.embedder.embed", model.embed)
    make_db("create table kite(name); create table pilot(id)", "kites.sqlite")
    file = tmp_path / "talks.jsonl"
    turns = [{"question": question, "sql": sql} for question, sql in KITES]
    file.write_text(json.dumps({"db_id": "kites", "turns": turns}))

    def command(*arguments):
        return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    with pytest.raises(UsageError, match="none of the file's databases"):
        command("add", file, "--databases", tmp_path / "elsewhere")
    assert command("add", file, "--databases", tmp_path) == "Added 1 new dialogue.\n"
    assert command("add", file) == "Added 0 new dialogues.\n"
    assert command("list") == "kites\t1\n"
    assert kites(TrajectoryIndex().search(ASKED, PLAIN, 4, model, 1))
    assert not kites(TrajectoryIndex().search(ASKED, PLAIN, 5, model, 1))
    command("clear")
    assert command("list") == ""
