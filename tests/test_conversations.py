"""Conversations that are kept, and the dialogue stages as the pipeline wires them."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from replies import COMPACT, compact, feedback, prompt, scripted

import sqlparley
from sqlparley.folders import store_path
from sqlparley.linking.comment_file import comment_path
from sqlparley.models import embedder

FRANCE = "select count(*) from customers where country = 'France'"
PRICES = "select avg(price) from products"


def test_a_named_conversation_goes_on_in_another_connection(shop):
    scripted(shop, FRANCE)[0].conversation("q1").ask("customers in france")
    scripted(shop, "select zzz", max_turns=1)[0].conversation("q1").ask("by zzz")
    database, model = scripted(shop, "select 1")
    database.conversation("q1").ask("by city")
    assert f"Last query: {FRANCE}" in prompt(model)
    assert database.conversation("q1").turns() == [
        ("customers in france", FRANCE),
        ("by zzz", None),
        ("by city", "select 1"),
    ]


def test_conversations_are_listed_and_deleted_for_good(shop):
    database, _ = scripted(shop, "select 1")
    for name, question in [("a", "first marker"), ("b'; --", "second"), ("a", "third")]:
        database.conversation(name).ask(question)
    listed = [(one.name, one.turns, one.last_question) for one in database.conversations()]
    assert listed == [("a", 2, "third"), ("b'; --", 1, "second")]
    assert database.delete_conversation("a")
    assert not database.delete_conversation("a")
    assert [one.name for one in database.conversations()] == ["b'; --"]
    assert b"marker" not in store_path().read_bytes()


def test_another_user_or_another_file_of_the_same_name_sees_nothing(make_db, tmp_path):
    (tmp_path / "other").mkdir()
    first, second = (make_db("create table t (a)", name) for name in ("d.db", "other/d.db"))
    scripted(first, "select 1", user="ana")[0].conversation("c").ask("marker")
    assert len(sqlparley.connect(f"sqlite:///{first}", user="ana").conversations()) == 1
    for path, user in [(first, "bo"), (first, None), (second, "ana")]:
        assert sqlparley.connect(path, user=user).conversations() == []


def test_a_conversation_with_no_name_stores_nothing(shop):
    scripted(shop, "select 1")[0].ask("anything")
    assert not store_path().exists()


def test_writers_that_start_together_lose_nothing(shop):
    def ask(number):
        scripted(shop, "select 1")[0].conversation("shared").ask(f"question {number}")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(ask, range(8)))
    assert len(sqlparley.connect(shop).conversation("shared").turns()) == 8


def test_a_newer_or_damaged_store_is_named_and_left_alone(shop):
    database, _ = scripted(shop, "select 1")
    database.conversation("c").ask("one")
    with closing(sqlite3.connect(store_path())) as store, store:
        store.execute("update alembic_version set version_num = '9999'")
    with pytest.raises(sqlparley.UsageError, match="newer sqlparley"):
        database.conversations()
    store_path().write_text("junk " * 100)
    with pytest.raises(sqlparley.UsageError, match="cannot be used"):
        database.conversations()
    assert store_path().read_text() == "junk " * 100


def test_there_must_be_an_answer_to_accept(shop):
    with pytest.raises(sqlparley.UsageError, match="no answer"):
        sqlparley.connect(shop).conversation().accept()


def test_the_next_question_sees_a_changed_schema_and_drops_a_stale_base(make_db):
    path = make_db("create table pets as select cast('Rex' as text) name")
    database, model = scripted(path, "select count(name) from pets", "select 1")
    talk = database.conversation()
    talk.ask("how many names")
    make_db("alter table pets rename name to title; create table vets (id int)")
    talk.ask("and now")
    assert "pets(title text)\nvets(id int)" in prompt(model)
    assert "Last query" not in prompt(model)


def test_an_edited_comment_reaches_the_next_prompt(make_db):
    path = make_db("create table t (amt real, -- net amount\n ctry text)")
    model = sqlparley.ScriptedModel(lambda _: compact("select 1"), COMPACT)
    database = sqlparley.connect(path, model=model, without=["sese", "sace"])
    database.ask("one")
    file = comment_path(str(path.resolve()))
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text('[t]\nctry = "country"\n')
    database.ask("two")
    assert "t(amt real /* net amount */, ctry text /* country */)" in prompt(model)


def test_without_the_embedding_model_it_answers_and_says_so(shop, monkeypatch):
    def missing(texts):
        raise sqlparley.ModelError("It is not on this machine.")

    monkeypatch.setattr(embedder, "embed", missing)
    answer = sqlparley.connect(shop, model=sqlparley.ScriptedModel(["select 1"])).ask("one")
    assert answer.rows == [[1]]
    assert "not on this machine" in answer.warnings[0]


def test_a_query_that_departs_from_its_declared_roles_goes_back_once(shop):
    reply = "<plan>Count them.</plan><roles>select, condition</roles>" + PRICES
    database, model = scripted(shop, reply)
    assert database.ask("average price of tea").sql == PRICES
    assert "The ten roles" in prompt(model, 0)
    assert "-condition" in feedback(model, 1)
    assert len(model.requests) == 2
    database, model = scripted(shop, reply, without=["roles"])
    database.ask("average price of tea")
    assert len(model.requests) == 1
    assert "The ten roles" not in prompt(model)


def test_a_query_that_departs_from_its_declared_roles_has_half_a_vote(shop):
    replies = ["<roles>select, group</roles>select 1", "<roles>select</roles>select 2"]
    assert scripted(shop, *replies, votes=2, without=["repair"])[0].ask("pick").rows == [[2]]


@pytest.mark.parametrize(
    ("question", "wrong", "doubt"),
    [
        (
            "orders that shipped",
            "select count(*) from orders where total > 100",
            "100, which nobody said",
        ),
        ("orders in 2024", "select count(*) from orders where total", "does not use 2024"),
    ],
)
def test_a_doubtful_query_is_asked_for_afresh_and_else_flagged(shop, question, wrong, doubt):
    right = "select count(*) from orders where ordered_on like '2024%'"
    options = {"traits": COMPACT, "without": ["rewrites"]}
    wrong, right_reply = (compact(sql, roles="select, condition") for sql in (wrong, right))
    database, model = scripted(shop, compact(PRICES), wrong, right_reply, **options)
    talk = database.conversation()
    talk.ask("average price")
    answer = talk.ask(question)
    assert (answer.sql, answer.confirmed) == (right, True)
    assert "Base SQL" in prompt(model, 1)
    assert "Base SQL" not in prompt(model, 2)
    answer = scripted(shop, wrong, **options)[0].ask(question)
    assert not answer.confirmed
    assert doubt in answer.message


def test_a_second_opinion_may_not_drop_a_filter_that_was_asked_for(shop):
    empty = "select name from customers where city = 'Atlantis'"
    replies = [compact(empty, roles="select, condition"), compact("select name from customers")]
    answer = scripted(shop, *replies, traits=COMPACT)[0].ask("customers in atlantis")
    assert (answer.sql, answer.rows) == (empty, [])


def test_a_name_compared_with_a_key_is_looked_up_where_the_key_points(shop):
    answer = scripted(shop, "select count(*) from products where category_id = 'tea'")[0].ask(
        "how many tea products"
    )
    assert answer.rows == [[4]]
    assert "categories.name = 'Tea'" in answer.sql


class Embedding(sqlparley.ScriptedModel):
    def embed(self, texts):
        return embedder.embed(texts)


@pytest.mark.real_model
def test_returning_to_a_topic_and_starting_a_new_one(shop):
    model = Embedding(
        [compact(FRANCE), compact(PRICES), compact("select 1"), compact("select 2")],
        COMPACT,
    )
    talk = sqlparley.connect(shop, model=model).conversation()
    for question in ("how many customers are in france", "what is the average product price"):
        talk.ask(question)
    talk.ask("back to the customers, by city")
    assert f"Base SQL: {FRANCE}" in prompt(model)
    assert "average product price" not in prompt(model)
    talk.ask("new topic: count the categories")
    assert "Earlier" not in prompt(model)
    assert "Base SQL" not in prompt(model)


@pytest.mark.real_model
def test_an_accepted_answer_is_an_example_for_its_user_alone(shop):
    def first_prompt(**options):
        model = Embedding(lambda _: "select 1")
        sqlparley.connect(shop, model=model, **options).ask("how many french clients are there")
        return prompt(model)

    talk = scripted(shop, FRANCE, user="ana")[0].conversation()
    talk.ask("how many french clients do we have")
    talk.accept()
    assert talk.name.startswith("accepted-")
    assert FRANCE in first_prompt(user="ana")
    assert FRANCE not in first_prompt(user="bo")
    assert FRANCE not in first_prompt(user="ana", held_out=["shop"])


@pytest.mark.real_model
def test_the_embedded_model_replaces_a_month_and_lets_a_topic_go(shop):
    database = sqlparley.connect(shop)
    talk = database.conversation()
    talk.ask("total of orders in January 2024 from France")
    february = (
        "select sum(total) from orders o join customers c on c.id = o.customer_id "
        "where country = 'France' and ordered_on like '2024-02%'"
    )
    assert talk.ask("and February?").rows == database.run(february).rows
    assert talk.ask("how many products are there?").rows == [[16]]


@pytest.mark.real_model
@pytest.mark.parametrize(("likelihood", "winner"), [(-0.5, 1), (-1.7, 0)])
def test_a_retry_is_steered_to_what_was_left_out_and_wins_only_if_likelier(
    shop, likelihood, winner
):
    queries = ["select count(*) from categories", "select city from customers"]
    replies = [
        sqlparley.Reply(compact(sql), log_probability=p)
        for sql, p in zip(queries, (-2.0, likelihood), strict=True)
    ]
    database, model = scripted(shop, *replies, traits=COMPACT, enable=["sese"])
    assert database.ask("what is the city of each customer?").sql == queries[winner]
    assert model.requests[1].opening == "propose: customers(city"


@pytest.mark.real_model
def test_the_linkers_weights_can_be_chosen(shop, tmp_path):
    database, _ = scripted(shop, "select 1", enable=["sese"], linker=tmp_path / "mine.safetensors")
    with pytest.raises(sqlparley.UsageError, match=r"mine\.safetensors"):
        database.ask("how many customers?")
