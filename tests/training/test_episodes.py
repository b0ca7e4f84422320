"""Episodes through the loop, their rewards, and a teacher's examples. None of it needs PyTorch."""

import json
import threading
from functools import partial

import pytest
from replies import COMPACT, PLAIN, compact, confirm, explore, generate, propose
from typer.testing import CliRunner

from sqlparley import ScriptedModel
from sqlparley.cli.train import app
from sqlparley.errors import ModelError
from sqlparley.evaluation.datasets import Turn
from sqlparley.models import choice
from sqlparley.models.protocol import Reply, Traits
from sqlparley.settings import Settings
from sqlparley.training.episodes import play
from sqlparley.training.rewards import Rewards, checkpoint, rewards
from sqlparley.training.tasks import Arena, Task
from sqlparley.training.transcripts import read_transcripts

GOLD, WRONG = "select name from pets where age > 5", "select name from pets"
GENERAL = Traits("scripted")
LOOK, EXACT = explore("select sql from sqlite_master"), propose(PETS=["name", "Age"])


@pytest.fixture
def task(make_db):
    path = make_db(
        "create table pets (name text, age int); insert into pets values ('Rex', 3), ('Tab', 9)",
        "pets.db",
    )
    return Task("pets", path, Turn("names of pets older than 5", GOLD), ())


def played(task, scripts, traits=GENERAL, without=("linking",)):
    """Episode n has the seed 100 n, and says its script's next reply, or else the last."""
    model, rounds = ScriptedModel([], traits), []
    arena = Arena(model, Settings(frozenset([*PLAIN, *without]), max_turns=5), "bird")

    def answer(requests):
        rounds.append(len(requests))
        places = [divmod(request.seed, 100) for request in requests]
        said = [scripts[n][min(move, len(scripts[n]) - 1)] for n, move in places]
        return [Reply(one) if isinstance(one, str) else one for one in said]

    seeds = [100 * n for n in range(len(scripts))]
    episodes = play([arena.turn(task)] * len(scripts), seeds, model, answer, 0.8)
    paid = [rewards(one, traits, GOLD, partial(arena.is_right, task)) for one in episodes]
    return episodes, paid, rounds


def test_rewards_in_the_general_format(task):
    run, done = generate(GOLD), confirm(GOLD)
    cases = [
        ([LOOK, EXACT, run, done], Rewards(1, 0.1, True)),
        ([LOOK, EXACT, propose(pets=["name"]), run, done], Rewards(1, 0.1, False)),
        ([LOOK, EXACT, generate(WRONG), confirm(WRONG)], Rewards(0.2, 0.1, True)),
        ([EXACT, run, done], Rewards(1, 0, True)),
        ([explore("select ("), EXACT, run, done], Rewards(1, 0, True)),
        ([LOOK + EXACT, EXACT, run, done], Rewards(1, 0, True)),
        ([done], Rewards(1, 0, False)),
        ([LOOK, EXACT, run], Rewards(0, 0, True)),
        ([confirm("drop table pets")], Rewards(0, 0, False)),
    ]
    episodes, paid, rounds = played(task, [script for script, _ in cases])
    assert paid == [expected for _, expected in cases]
    assert rounds == [9, 7, 7, 6, 2]
    assert [checkpoint(episodes[n]) for n in (0, 1, 6)] == [1, 2, None]
    assert "CREATE TABLE pets" in episodes[0].moves[1].request.messages[-1].content


def test_rewards_in_the_compact_format(task):
    right = compact(GOLD, "pets(name, age)", "select, condition")
    scripts = [[right], [compact(GOLD, "pets(name)")], ["hm", right], ["refuse"]]
    assert played(task, scripts, COMPACT, ["roles"])[1] == [
        *(Rewards(1, 0.1, True), Rewards(1, 0.1, False)),
        *(Rewards(1, 0, True), Rewards(0, 0, False)),
    ]


def test_a_model_error_aborts_only_its_episode(task):
    episodes, _, _ = played(task, [[LOOK, ModelError("no")], [confirm(GOLD)]])
    assert [one.ending and one.ending.outcome for one in episodes] == [None, "answered"]


def test_a_crash_leaves_no_thread_waiting(task):
    before = threading.active_count()
    with pytest.raises(IndexError):
        played(task, [[LOOK], []])
    assert threading.active_count() == before


def test_a_follow_up_sees_the_gold_history(task):
    follow_up = Task("pets", task.path, Turn("only the old ones", GOLD), (Turn("pets", WRONG),))
    [episode], _, _ = played(follow_up, [[confirm(GOLD)]])
    assert f"Last query: {WRONG}" in episode.moves[0].request.messages[1].content


def test_only_a_teachers_good_episodes_are_kept(task, tmp_path, monkeypatch):
    good = [EXACT, generate(GOLD), confirm(GOLD)]
    # The four episodes take turns: a good one, a wrong one, a hasty one, and the good one again.
    replies = [EXACT, EXACT, confirm(GOLD), EXACT, good[1], generate(WRONG), good[1]]
    teacher = ScriptedModel([*replies, good[2], confirm(WRONG), good[2]])
    monkeypatch.setattr(choice, "choose_model", lambda **_: teacher)
    questions, out = tmp_path / "questions.jsonl", tmp_path / "examples.jsonl"
    questions.write_text(json.dumps({"db_id": "pets", **vars(task.gold)}))
    command = ["episodes", str(questions), "--databases", str(tmp_path), "--out", str(out)]
    command += [f"--without={stage}" for stage in PLAIN]

    assert "Wrote 1 episode of 4" in CliRunner().invoke(app, command).stdout
    transcripts = read_transcripts([out])
    assert [t.messages[n].content for t in transcripts for n in t.learned] == good
    assert {(t.database, t.format) for t in transcripts} == {("pets", "general")}
    assert "File exists" in str(CliRunner().invoke(app, command).exception)
