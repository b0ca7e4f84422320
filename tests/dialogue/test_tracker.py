import json
from dataclasses import asdict, replace

import pytest

from sqlparley.dialogue import gda, sace
from sqlparley.dialogue.history import PastTurn
from sqlparley.dialogue.tracker import Context, Tracker
from sqlparley.models.protocol import Reply
from sqlparley.models.scripted import ScriptedModel

SCHEMA = "Tables:\nalbum(title text)"
ALBUMS, SALES, STAFF = ({name: 0.9, f"{name}.id": 0.5} for name in ("album", "sale", "staff"))
HISTORY = (
    PastTurn("list the albums with titles", "albums", probabilities=ALBUMS),
    PastTurn("only rock", "rock albums", probabilities=ALBUMS, anchor=0),
    PastTurn("January sales in France", "sales", probabilities=SALES),
    PastTurn("by city", "sales by city", probabilities=SALES, anchor=2),
)
WHOLE_QUESTION = "a question of several words"


def track(model, question, history=HISTORY, probabilities=None, *, sace=True, gda=False):
    tracker = Tracker(model, sace=sace, gda=gda)
    return tracker.track(question, probabilities or {}, history, lambda: SCHEMA)


def named(*probabilities):
    return dict(zip("abcd", probabilities, strict=True))


def test_a_turn_survives_json():
    assert [PastTurn(**json.loads(json.dumps(asdict(t)))) for t in HISTORY] == list(HISTORY)


def test_sace_worked_example(stand_in):
    current = named(0.9, 0.1, 0.8, 0.2)
    first, second = named(0.8, 0.2, 0.9, 0.1), named(0.1, 0.9, 0.1, 0.9)
    assert sace.score(0.6, current, first) == pytest.approx(1.5856, abs=1e-4)
    assert sace.score(0.7, current, second) == pytest.approx(1.2358, abs=1e-4)

    model = stand_in(cosines={"one": 0.6, "two": 0.7})
    one = PastTurn("one", "sql 1", probabilities=first)
    two = PastTurn("two", "sql 2", probabilities=second)
    assert track(model, WHOLE_QUESTION, [one, two], current).base_sql == "sql 1"
    assert track(model, WHOLE_QUESTION, [replace(one, sql=None), two], current).base_sql == "sql 2"


def test_names_left_out_count_as_zero():
    assert sace.overlap(ALBUMS, SALES) == pytest.approx(0, abs=1e-6)
    assert sace.overlap(ALBUMS, {**ALBUMS, "sale": 0}) == pytest.approx(1)
    assert sace.overlap(ALBUMS, {"sale": 0}) is None


def test_gda_worked_example(stand_in):
    model = stand_in(form="general", perplexities={"": 40, "one": 16, "two": 44, "three": 28})
    questions = ["one", "two", "three"]
    strengths = gda.strengths(model, SCHEMA, WHOLE_QUESTION, dict(enumerate(questions)))
    assert strengths == pytest.approx({0: 0.6, 1: 0, 2: 0.3})
    assert gda.dependency_scores(strengths, 3) == pytest.approx({0: 0.4, 1: 0, 2: 0.3})

    history = [PastTurn(question, f"sql {question}") for question in questions]
    context = track(model, WHOLE_QUESTION, history, sace=False, gda=True)
    assert (context.anchor, context.base_sql, context.earlier) == (0, "sql one", ("one", "three"))
    assert set(model.scored) == {SCHEMA}


def test_gda_without_a_gain_is_a_new_topic(stand_in):
    model = stand_in(perplexities={"": 40, "one": 39})
    assert track(model, WHOLE_QUESTION, [PastTurn("one", "x")], sace=False, gda=True).anchor is None


def test_a_gain_keeps_a_context_that_sace_would_drop(stand_in):
    model = stand_in(perplexities={"": 40, "one": 10})
    history = [PastTurn("one", "sql", probabilities=ALBUMS)]
    assert track(model, WHOLE_QUESTION, history, STAFF).base_sql is None
    assert track(model, WHOLE_QUESTION, history, STAFF, gda=True).base_sql == "sql"


def test_gda_falls_back_on_embeddings_and_says_so(stand_in):
    context = track(stand_in(), "which albums have long titles", sace=False, gda=True)
    assert context.anchor == 0
    assert any("embedding similarity" in note for note in context.notes)


def test_with_both_off_the_last_good_query_is_the_base_and_no_model_is_called():
    history = [*HISTORY, PastTurn("gibberish")]
    context = Tracker(ScriptedModel([]), sace=False, gda=False).track("x", {}, history, pytest.fail)
    assert context.earlier == tuple(turn.question for turn in history)
    assert (context.base_sql, context.notes) == ("sales by city", ())


def test_a_first_turn_calls_no_model():
    model = ScriptedModel([])
    assert track(model, "by city", [], gda=True) == Context((), None, None, "by city")
    assert not model.requests


def test_a_fragment_leans_on_the_latest_turn_whatever_it_resembles(stand_in):
    context = track(stand_in(), "only rock albums", probabilities=ALBUMS)
    assert (context.anchor, context.base_sql) == (3, "sales by city")
    assert context.earlier == ("January sales in France", "by city")
    assert context.standalone == "January sales in France; by city; only rock albums"


def test_returning_to_a_topic_picks_its_latest_turn(stand_in):
    context = track(stand_in(), "back to the albums, how many?", probabilities=ALBUMS)
    assert (context.anchor, context.base_sql) == (1, "rock albums")
    assert context.earlier == ("list the albums with titles", "only rock")


def test_returning_does_not_follow_an_anchor_into_another_topic(stand_in):
    history = [replace(turn, anchor=n - 1 if n else None) for n, turn in enumerate(HISTORY)]
    assert track(stand_in(), "back to the albums", history, ALBUMS).anchor == 1


@pytest.mark.parametrize("question", ["how many people work here", "new question: sales by city"])
def test_a_new_topic_inherits_nothing(stand_in, question):
    context = track(stand_in(), question, probabilities=STAFF)
    assert replace(context, notes=()) == Context((), None, None, question)


def test_a_whole_question_on_the_same_tables_keeps_the_context(stand_in):
    assert track(stand_in(), "What was the largest amount?", probabilities=SALES).anchor == 3


@pytest.mark.parametrize("anchor", [3, None])
def test_a_failed_turn_does_not_erase_the_context(stand_in, anchor):
    context = track(stand_in(), "and February?", [*HISTORY, PastTurn("qwerty", anchor=anchor)])
    assert context.base_sql == "sales by city"
    assert context.earlier == ("January sales in France", "by city", "qwerty")


@pytest.mark.parametrize(
    ("doubtful", "accepted", "base"),
    [({3}, (), "sales"), ({2, 3}, (), None), ({2, 3}, {3}, "sales by city")],
)
def test_a_doubtful_query_is_no_base(stand_in, doubtful, accepted, base):
    history = [
        replace(turn, doubtful=n in doubtful, accepted=n in accepted)
        for n, turn in enumerate(HISTORY)
    ]
    context = track(stand_in(), "top 3", history)
    assert (context.base_sql, context.earlier) == (base, ("January sales in France", "by city"))


def test_without_embeddings_the_latest_turn_is_used():
    context = track(ScriptedModel([]), WHOLE_QUESTION)
    assert context.base_sql == "sales by city"
    assert "cannot be compared" in context.notes[0]


def test_work_is_bounded_and_an_old_topic_stays_in_reach(stand_in):
    later = [PastTurn(f"in {n}", "x", probabilities=SALES, anchor=n - 1) for n in range(4, 500)]
    history = [*HISTORY, *later]
    model = stand_in(perplexities={"": 40} | {turn.question: 40 for turn in history})
    tracker = Tracker(model, sace=True, gda=True)

    assert tracker.track("which albums have long titles", ALBUMS, history, str).anchor == 0
    assert len(model.embedded) < 50
    assert len(model.scored) <= 6
    assert tracker.track("back to the albums", {}, history, str).base_sql == "rock albums"
    assert len(model.embedded) == len(set(model.embedded))
    assert len(tracker.track("top 3", {}, history, str).earlier) == 10


@pytest.mark.parametrize(
    "reply",
    [
        "Top 3 cities by sales?",
        '<think>\nHm.\n</think>\nRewritten question: "Top 3 cities by sales?"',
    ],
)
def test_a_general_model_rewrites_each_question_once(stand_in, reply):
    model = stand_in([reply], form="general")
    tracker = Tracker(model, sace=True, gda=True)
    for _ in range(2):
        context = tracker.track("top 3", {}, HISTORY, lambda: SCHEMA)
        assert context.standalone == "Top 3 cities by sales?"
    [request] = model.requests
    assert request.messages[-1].content.startswith(SCHEMA)


@pytest.mark.parametrize(
    "replies",
    [
        *([], [""], ["SELECT city FROM sale"], ["<think>still going"], ["Sure!\nHere it is."]),
        *([Reply("Top 3 cities by", complete=False)], ["word " * 200], ['{"a": "b c"}']),
    ],
)
def test_a_bad_rewrite_falls_back_on_code(stand_in, replies):
    context = track(stand_in(replies, form="general"), "top 3", gda=True)
    assert context.standalone == "January sales in France; by city; top 3"


def test_the_embedded_model_is_not_asked_to_rewrite(stand_in):
    model = stand_in(["never read"])
    assert track(model, "top 3", gda=True).standalone.endswith("by city; top 3")
    assert not model.requests
