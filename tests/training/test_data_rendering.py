"""Examples are what the product would send and read, to the letter."""

import json
from collections import Counter
from random import Random

import pytest
from replies import PLAIN, SHORT, scripted

import sqlparley
from sqlparley.database.opening import open_engine
from sqlparley.hints.recall import Recall
from sqlparley.models import embedder
from sqlparley.settings import Settings
from sqlparley.sql import guard
from sqlparley.sql.spelling import spell
from sqlparley.training.data import casting, noise, rehearsal, terms
from sqlparley.training.data.build import Recipe, build
from sqlparley.training.data.inputs import Inputs
from sqlparley.training.data.mixing import quotas
from sqlparley.training.data.rehearsal import Rehearsal, UnfitError
from sqlparley.training.data.renaming import draw_renaming
from sqlparley.training.data.sources import GoldTurn, Source
from sqlparley.training.workplace import HouseTerm

SIMPLE = Settings(without=frozenset(PLAIN))
BY_COUNTRY = (
    "select c.country, sum(o.total) from orders o join customers c on o.customer_id = c.id {}"
    "group by c.country"
)
TALK = (
    GoldTurn("sales by country", BY_COUNTRY.format("")),
    GoldTurn("only shipped ones", BY_COUNTRY.format("where o.status = 'shipped' ")),
)
LOCAL = HouseTerm("local order", "from Germany", "customers.country = 'Germany'")
LOCAL_ORDERS = (
    "select {} from orders join customers on orders.customer_id = customers.id "
    "where customers.country = 'Germany'"
)


def play(path, talk, hints=(), **options):
    staging = Recipe(**{"settings": SIMPLE, "noisy": False, **options}).staging
    return Rehearsal("shop", open_engine(path), dict(hints), staging, Random(1)).play(talk)


def replies_of(example):
    return [message.content for message in example.messages if message.role == "assistant"]


@pytest.mark.parametrize(
    ("format", "sql_form"), [("compact", "full"), ("compact", "short"), ("general", "full")]
)
def test_serving_sends_the_same_prompts_and_reads_the_replies_as_the_gold(shop, format, sql_form):
    examples = [play(shop, TALK[:n], format=format, sql_form=sql_form)[0] for n in (1, 2)]
    said = [reply for example in examples for reply in replies_of(example)]
    db, model = scripted(shop, *said, traits=examples[0].traits)
    talk = db.conversation()
    for turn, example in zip(TALK, examples, strict=True):
        answer = talk.ask(turn.question)
        assert model.requests[-1].messages == example.messages[:-1]
        assert answer.confirmed
        assert answer.rows == db.run(turn.sql).rows


@pytest.mark.real_model
def test_so_it_does_with_every_default_stage(shop):
    examples = [play(shop, TALK[:n], sql_form="short", settings=Settings())[0] for n in (1, 2)]

    class Model(sqlparley.ScriptedModel):
        embed = staticmethod(embedder.embed)

    model = Model([example.messages[-1].content for example in examples] * 2, SHORT)
    talk = sqlparley.connect(shop, model=model, without=["repair"]).conversation()
    for turn in TALK:
        talk.ask(turn.question)
    assert [r.messages for r in model.requests] == [e.messages[:-1] for e in examples]


def test_the_compact_reply(shop):
    [example] = play(shop, TALK[:1], sql_form="short")
    assert example.messages[-1].content == (
        "propose: orders(total), customers(country)\nroles: select, join, group\n"
        "sql: select customers.country, sum(orders.total) from orders group by customers.country"
    )


def test_a_term_is_a_column_as_it_is_for_a_user_who_taught_it(shop, catalog, monkeypatch):
    monkeypatch.setattr(terms, "IN_WORDS_ONLY", 0)
    hints = terms.as_hints([LOCAL], catalog, None, Random(0))
    talk = (
        GoldTurn("how many local orders", LOCAL_ORDERS.format("count(*)"), term=LOCAL.name),
        GoldTurn("and their total", LOCAL_ORDERS.format("sum(total)"), term=LOCAL.name),
    )
    examples = [play(shop, talk[:n], hints, sql_form="short")[0] for n in (1, 2)]
    said = [example.messages[-1].content for example in examples]
    assert said[1].endswith("select sum(orders.total) from orders where customers.local_order = 1")

    db, model = scripted(shop, *said, traits=SHORT)
    db.teach(term=LOCAL.name, means=LOCAL.means, sql=LOCAL.sql)
    served = db.conversation()
    for turn, example in zip(talk, examples, strict=True):
        assert served.ask(turn.question).rows == db.run(turn.sql).rows
        assert model.requests[-1].messages == example.messages[:-1]


def test_a_join_that_only_a_term_needed_is_left_out(catalog):
    term = HouseTerm("big local", "", "orders.total > 9 and customers.country = 'Germany'")
    recall = Recall(terms.as_hints([term], catalog, None, Random(0)))
    tree = guard.check(LOCAL_ORDERS.format("count(*)") + " and total > 9", "sqlite")
    folded = terms.folded(tree, terms.terms_in(["big locals"], recall, catalog), catalog)
    assert spell(folded, "sqlite") == "select count(*) from orders where orders.big_local = 1"


@pytest.mark.parametrize(
    ("turn", "reason"),
    [
        (GoldTurn("colours", "select colour from products"), "does not run"),
        (GoldTurn("tidy up", "delete from orders"), "does not run"),
        (GoldTurn("the usual", "select id from customers where city = 'Lyon'"), "does not hold"),
        (GoldTurn("the nearby ones", LOCAL_ORDERS.format("1"), term=LOCAL.name), "not recalled"),
        (GoldTurn("delete all orders", None), "declined before"),
    ],
)
def test_turns_that_would_teach_the_wrong_thing(shop, turn, reason):
    with pytest.raises(UnfitError, match=reason):
        play(shop, (turn,))


@pytest.mark.parametrize("format", ["compact", "general"])
def test_a_repair_has_the_real_error_and_no_loss_on_the_mistake(shop, monkeypatch, format):
    monkeypatch.setattr(rehearsal, "REPAIRS", 1)
    monkeypatch.setattr(rehearsal, "misnamed", lambda *_: guard.check(wrong, "sqlite"))
    wrong, turn = "select moniker from products", GoldTurn("products", "select name from products")
    [example] = play(shop, (turn,), format=format, noisy=True)
    messages = json.loads(example.to_json())["messages"]
    [place] = [n for n, message in enumerate(messages) if message.get("train") is False]
    assert wrong in messages[place]["content"]
    assert messages[place + 1]["content"].startswith("Error: no such column: moniker")
    assert turn.sql in messages[-1]["content"]


def test_a_table_that_is_not_shown_is_asked_for_and_then_used(make_db):
    wide = "".join(f"create table t{n} (id, a{n}, b{n}, c{n});" for n in range(30))
    path = make_db(wide + "create table zoo (keeper); insert into zoo values (1)")
    asking, answering = play(path, (GoldTurn("who looks after a1 and b2", "select * from zoo"),))
    assert "zoo(" not in asking.messages[0].content
    assert replies_of(asking) == ["explore: zoo"]
    assert "zoo(keeper" in answering.messages[0].content
    assert replies_of(answering)[0].endswith("sql: select * from zoo")


@pytest.mark.parametrize("seed", range(6))
def test_a_renamed_query_gives_the_same_rows_on_the_renamed_copy(shop, catalog, tmp_path, seed):
    renaming = draw_renaming(catalog, Random(seed))
    renaming.copy(open_engine(shop), tmp_path / "copy.db")
    old, new = sqlparley.connect(shop), sqlparley.connect(tmp_path / "copy.db")
    assert old.tables() != new.tables()
    assert len(new.catalog().foreign_keys) == len(catalog.foreign_keys)
    nested = "select name from products where id not in (select product_id from order_items)"
    for sql in (TALK[1].sql, LOCAL_ORDERS.format("orders.*"), nested):
        renamed = spell(renaming.apply(guard.check(sql, "sqlite")), "sqlite")
        assert new.run(renamed).outcome == "answered"
        assert new.run(renamed).rows == old.run(sql).rows


def test_a_slip_never_touches_a_value_that_the_query_quotes(monkeypatch):
    monkeypatch.setattr(noise, "SLIP", 1)
    typings = {
        noise.typed("shipped purchases", "status = 'shipped'", Random(n)).lower() for n in range(20)
    }
    assert {text.split()[0] for text in typings} == {"shipped"}
    assert "shipped purchases" not in typings


def test_a_workplace_file_with_every_kind_of_noise(tmp_path, monkeypatch):
    monkeypatch.setattr(casting, "RENAMED", 1)
    monkeypatch.setattr(casting, "REFUSALS", 1)
    monkeypatch.setattr(terms, "IN_WORDS_ONLY", 0)
    (tmp_path / "sales.txt").write_text(
        "client(id int pk, tier text ['gold','silver'])\n"
        "sale(id int pk, client_id int -> client.id, total real)\n\n"
        "gold sales => select sum(sale.total) from sale where client.tier = 'gold'\n\n"
        "TERM whale | a sale of over 500 | sale.total > 500\n"
        "whales => select count(*) from sale where sale.total > 500\n"
    )
    with Inputs([tmp_path]).open() as sources:
        built = build(sources, Recipe(settings=SIMPLE, seed=3))
    last_lines = sorted(e.messages[-1].content.rpartition("\n")[2] for e in built.examples)
    assert last_lines[:2] == ["refuse", "refuse"]
    assert last_lines[2].lower().endswith("where whale = 1")
    assert " join " in last_lines[3]
    assert "sale.total" not in last_lines[3]


def test_quotas_put_the_user_first_and_pass_on_what_a_source_lacks():
    def source(kind, turns):
        return Source("x", kind, None, [TALK[:1]] * turns)

    sources = [source("accepted", 20), source("workplace", 5000), source("dialogues", 5000)]
    accepted, workplace, dialogues = quotas(sources, 1020, Random(0))
    assert (accepted, workplace + dialogues) == (20, 1000)
    assert 170 < dialogues < 230
    scarce = [source("workplace", 3), source("dialogues", 50)]
    assert quotas(scarce, 40, Random(0)) == [3, 37]
    assert quotas(scarce, 99, Random(0)) == [3, 50]


def test_reasons_are_counted(shop):
    talks = [TALK, (GoldTurn("colours", "select colour from products"),)]
    built = build(
        [Source("shop", "dialogues", open_engine(shop), talks)],
        Recipe(settings=SIMPLE, noisy=False),
    )
    assert (len(built.examples), built.left_out) == (2, Counter({"the query does not run": 1}))
