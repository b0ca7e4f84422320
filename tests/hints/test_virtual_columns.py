"""Whatever a small model does with a term's column, the query that runs holds the term's SQL."""

import pytest
from copies import ENGINES, comparable, copy_database
from replies import COMPACT, compact, prompt, scripted
from servers import run_script

import sqlparley

TERMS = {
    "big order": "total > 250",
    "key account": "customers.id in (select customer_id from orders group by customer_id having sum(total) > 900)",
    "core market": "country in ('France', 'Japan')",
    "net revenue": "sum(total) * 0.5",
    "fiscal year": "ordered_on >= '{year-1}-07-01' and ordered_on < '{year}-07-01'",
    "price band": "case when price < 15 then 'low' else 'high' end",
    "bulk order": "exists (select 1 from order_items i where i.order_id = orders.id and i.quantity > 3)",
    "posh line": "order_items.quantity > 1 and products.price > 20",
}
KEY = "(select customer_id from orders group by 1 having sum(total) > 900)"
BULK = "(select order_id from order_items where quantity > 3)"
FISCAL = "cast(strftime('%Y', ordered_on, '+6 months') as integer)"
CASES = [
    ("big orders", "select id from orders where big_order = 1", "select id from orders where total > 250"),
    ("big orders", "select o.id from orders o where o.big_order = 'yes'", "select id from orders where total > 250"),
    ("big orders", "select id from orders where status = 'big order'", "select id from orders where total > 250"),
    ("big orders", "select id from orders where total > 1000", "select id from orders where total > 250"),
    ("big orders under 300", "select id from orders where total < 300", "select id from orders where total > 250 and total < 300"),
    ("orders that aren't big orders", "select id from orders where big_order = 1", "select id from orders where total <= 250"),
    ("how many customers made big orders", "select count(*) from customers", "select count(distinct customer_id) from orders where total > 250"),
    ("how many customers made big orders", "select count(customers.id) from customers where orders.big_order = 1", "select count(distinct customer_id) from orders where total > 250"),
    ("big orders of key accounts", "select id from orders where orders.key_account = 1", f"select id from orders where total > 250 and customer_id in {KEY}"),
    ("share of big orders", "select 100 * sum(big_order) / count(*) from orders where big_order = 1", "select 100 * sum(total > 250) / count(*) from orders"),
    ("customers in each core market", "select core_market, count(*) from customers group by core_market", "select country, count(*) from customers where country in ('France', 'Japan') group by 1"),
    ("net revenue by status", "select status, sum(net_revenue) from orders group by status", "select status, sum(total) / 2 from orders group by 1"),
    ("net revenue by status", "select status, net_revenue from orders", "select status, sum(total) / 2 from orders group by 1"),
    ("net revenue", "select sum(total) from orders", "select sum(total) / 2 from orders"),
    ("avg net revenue", "select avg(net_revenue) from orders", "select avg(total) / 2 from orders"),
    ("customers with net revenue over 500", "select customer_id from orders where net_revenue > 500", "select customer_id from orders group by 1 having sum(total) > 1000"),
    ("orders in FY25", "select count(*) from orders where fiscal_year = '2025'", f"select count(*) from orders where {FISCAL} = 2025"),
    ("orders in fiscal year 2025", "select count(*) from orders where ordered_on >= '2025-01-01' and ordered_on <= '2025-12-31'", f"select count(*) from orders where {FISCAL} = 2025"),
    ("orders by fiscal year", "select strftime('%Y', ordered_on), count(*) from orders group by strftime('%Y', ordered_on)", f"select {FISCAL}, count(*) from orders group by 1"),
    ("products in the low price band", "select id from products where price_band = 'Low'", "select id from products where price < 15"),
    ("products per price band", "select count(*) from products", "select iif(price < 15, 'low', 'high'), count(*) from products group by 1"),
    ("bulk orders", "select o.id from orders o where o.bulk_order = 1", f"select id from orders where id in {BULK}"),
    ("orders excluding big orders and bulk orders", "select id from orders", f"select id from orders where total <= 250 and id not in {BULK}"),
    ("how many orders are big or bulk", "select count(*) from orders", f"select count(*) from orders where total > 250 or id in {BULK}"),
    ("share of net revenue from big orders", "select 100.0 * sum(case when big_order = 1 then 1 else 0 end) / sum(net_revenue) from orders", "select 100.0 * sum(iif(total > 250, total, 0)) / sum(total) from orders"),
    ("posh lines", "select id from order_items where posh_line = 1", "select i.id from order_items i join products p on p.id = product_id where quantity > 1 and price > 20"),
]  # fmt: skip


def briefed(location, *replies, **options):
    db, model = scripted(location, *replies, traits=COMPACT, **options)
    for term, sql in TERMS.items():
        db.teach(term=term, sql=sql)
    return db, model


def check_all(location, shop):
    replies = {}
    db, _ = briefed(
        location,
        lambda request: compact(replies["next"]),
        without=["roles", "rewrites"],
        max_rows=5000,
    )
    with db, sqlparley.connect(shop, max_rows=5000) as reference:
        for question, replies["next"], right in CASES:
            answer, wanted = db.ask(question), reference.run(right).rows
            assert wanted
            assert sorted(comparable(answer.rows)) == sorted(comparable(wanted)), (question, answer)
            assert answer.hints, question


def test_the_final_query_holds_the_strategy(shop):
    check_all(shop, shop)


@pytest.mark.parametrize("dialect", ENGINES)
def test_and_on_every_engine(shop, dialect, request, tmp_path):
    names = {"postgres": "postgres_url", "mysql": "mysql_url"}
    location = request.getfixturevalue(names[dialect]) if dialect in names else str(tmp_path / "shop.duckdb")  # fmt: skip
    copy_database(shop, location, dialect)
    check_all(location, shop)


def test_the_model_sees_a_column_and_no_rule(shop):
    db, model = briefed(shop, compact("select count(*) from orders where fiscal_year = 2025"))
    answer = db.ask("big orders in FY25")
    assert "total real, big_order bool, fiscal_year int)" in prompt(model)
    assert prompt(model).endswith("Question: big orders in fiscal year 2025")
    assert "250" not in prompt(model)
    assert answer.hints[0] == "big order: orders.total > 250"
    assert "'2024-07-01'" in answer.sql


def test_a_question_without_a_term_gets_the_prompt_that_it_always_got(shop):
    reply = compact("select max(total) from orders")
    db, model = briefed(shop, reply)
    plain, plain_model = scripted(shop, reply, traits=COMPACT, without=["hints"])
    assert db.ask("how big is the top order").hints == []
    plain.ask("how big is the top order")
    assert prompt(model) == prompt(plain_model)


def test_a_follow_up_keeps_the_term_or_lets_it_go(shop):
    counts = "select count(*) from orders"
    db, model = briefed(shop, compact(counts), compact(f"{counts} where big_order = 1 and status = 'shipped'"), compact(counts), without=["roles"])  # fmt: skip
    db.conversation("kept").ask("how many big orders")
    talk = db.conversation("kept")
    assert "total > 250" in talk.ask("shipped only").sql
    assert f"Base SQL: {counts} where big_order = 1\n" in prompt(model)
    assert talk.ask("now all of them").hints == []


def test_a_corrected_query_is_folded_for_the_follow_up(shop):
    db, model = scripted(shop, compact("select count(*) from orders"), traits=COMPACT)
    talk = db.conversation()
    talk.ask("how many big orders")
    talk.correct("select count(*) from orders o where o.total > 250")
    talk.ask("shipped only")
    assert "Base SQL: select count(*) from orders where big_order = 1\n" in prompt(model)


def test_a_row_with_a_null_is_among_the_others(make_db):
    path = make_db("create table jobs (id integer primary key, cost); insert into jobs (cost) values (1), (99), (null);")  # fmt: skip
    db, _ = scripted(path, compact("select count(*) from jobs where dear_job = 0", "jobs()"), traits=COMPACT)  # fmt: skip
    db.teach(term="dear job", sql="cost > 50")
    assert db.ask("count non-dear jobs").rows == [[2]]


def test_a_term_that_sounds_like_an_order_is_no_order(shop):
    db, _ = scripted(shop, compact("select sum(drop_rate) from orders"), traits=COMPACT)
    db.teach(term="drop rate", sql="avg(status = 'cancelled')")
    assert db.ask("drop rate of orders").outcome == "answered"


@pytest.mark.parametrize(
    ("question", "reply"),
    [("non-big orders", "select count(*) from orders"), ("avg net revenue", "select avg(net_revenue) from orders"), ("orders by fiscal year", "select count(*) from orders")],
)  # fmt: skip
def test_accepting_an_answer_redefines_no_term(shop, question, reply):
    db, _ = briefed(shop, compact(reply))
    talk = db.conversation()
    assert talk.ask(question).hints
    assert talk.accept().conflicts == []
    assert [len(hint.strategies) for hint in db.hints.list() if hint.kind == "term"] == [1] * len(
        TERMS
    )


def test_a_term_in_another_schema_is_kept_as_sql_that_runs(postgres_url):
    run_script(postgres_url, '''create schema "Billing"; create table "Billing"."Invoices" (id int primary key, "Paid" bool, "Due" date);
        insert into "Billing"."Invoices" values (1, true, '2024-02-01'), (2, false, '2024-09-01')''')  # fmt: skip
    db, _ = scripted(postgres_url, compact("select count(*) from Invoices", "Invoices()"), traits=COMPACT)  # fmt: skip
    with db:
        [hint] = db.teach(term="open invoice", sql='"Paid" = false').hints
        db.teach(term="fiscal year", sql="\"Due\" >= '{year-1}-07-01' and \"Due\" < '{year}-07-01'")
        assert db.run(
            f'select id from "Billing"."Invoices" where {hint.strategies[0].sql}'
        ).rows == [[2]]
        assert db.ask("open invoices by fiscal year").rows == [[2025, 1]]


@pytest.mark.parametrize(
    ("item", "is_followed"), [("upper(status)", True), ("to_char(ordered_on, 'DD Mon YYYY Day')", False)]
)  # fmt: skip
def test_a_correction_is_a_base_only_if_it_survives_translation(
    shop, postgres_url, item, is_followed
):
    copy_database(shop, postgres_url, "postgres")
    db, model = scripted(postgres_url, compact("select id from orders"), traits=COMPACT)
    with db:
        talk = db.conversation()
        talk.ask("show orders")
        talk.correct(f"select {item} from orders order by id")
        warnings = talk.ask("only cancelled ones").warnings
    assert ("Base SQL" in prompt(model), warnings == []) == (is_followed, is_followed)
