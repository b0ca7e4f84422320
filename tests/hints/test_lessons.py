"""What code derives from a question and its right query. No model is involved."""

from datetime import date

import pytest

import sqlparley

LAST_YEAR = date.today().year - 1
KEY = "customers.id in (select orders.customer_id from orders group by orders.customer_id having sum(orders.total) > 900)"


@pytest.fixture
def db(shop):
    with sqlparley.connect(shop) as database:
        yield database


def terms(db):
    return {h.trigger: h.ranked()[0].sql for h in db.hints.list() if h.kind == "term"}


@pytest.mark.parametrize(
    ("question", "sql", "term", "fragment"),
    [
        ("how many big orders came from germany", "select count(*) from orders o join customers c on c.id = o.customer_id where c.country = 'Germany' and o.total > 250", "big order", "orders.total > 250"),
        ("names of key accounts", "select name from customers c where c.id in (select customer_id from orders group by customer_id having sum(total) > 900)", "key account", KEY),
        ("key accounts with their spend", "select c.name, sum(o.total) as spend from customers c join orders o on o.customer_id = c.id group by c.id having spend > 900", "key account", KEY),
        ("customers in the heartland", "select name from customers where city in ('Lyon', 'Munich')", "heartland", "customers.city in ('Lyon', 'Munich')"),
        ("net revenue in 2024", "select round(sum(total) * 0.8, 2) from orders where strftime('%Y', ordered_on) = '2024'", "net revenue", "sum(orders.total) * 0.8"),
        ("products per price band", "select case when price < 9 then 'low' else 'high' end, count(*) from products group by 1", "price band", "case when products.price < 9 then 'low' else 'high' end"),
        ("orders in fiscal year 2024", "select count(*) from orders where ordered_on between '2023-07-01' and '2024-06-30'", "fiscal year", "orders.ordered_on between '{year-1}-07-01' and '{year}-06-30'"),
        ("what share of orders are jumbo orders", "select avg(case when total > 400 then 1.0 else 0 end) from orders", "jumbo order", "orders.total > 400"),
        ("how many customers are not frail", "select count(*) from customers where joined_on >= '2023-02-15'", "frail", "customers.joined_on < '2023-02-15'"),
        ("orders excluding tiny orders", "select * from orders where total > 20", "tiny order", "orders.total <= 20"),
        ("list the fickle customers", "select c.name from customers c join orders o on o.customer_id = c.id where o.status = 'cancelled' group by c.id having count(*) >= 3", "fickle customer", "customers.id in (select orders.customer_id from orders where orders.status = 'cancelled' group by orders.customer_id having count(*) >= 3)"),
        ("how many sleepy customers", "select count(*) from customers c left join orders o on o.customer_id = c.id and o.ordered_on >= '2024-06-05' where o.id is null", "sleepy customer", "not exists(select 1 from orders as s1 where s1.customer_id = customers.id and s1.ordered_on >= '2024-06-05')"),
        ("what is our recharge income", "select sum(total) * 1.2 from orders where status is not null", "recharge income", "sum(case when orders.status is not null then orders.total end) * 1.2"),
        ("how many pricey orders last year", f"select count(*) from orders where total > 300 and ordered_on >= '{LAST_YEAR}-01-01' and ordered_on <= '{LAST_YEAR}-12-31'", "pricey order", "orders.total > 300"),
        ("how many dormant customers", "select count(*) from customers c where not exists (select 1 from orders o where o.customer_id = c.id and o.ordered_on >= '2025-07-01')", "dormant customer", "not exists(select 1 from orders as s1 where s1.customer_id = customers.id and s1.ordered_on >= '2025-07-01')"),
    ],
)  # fmt: skip
def test_the_unexplained_sql_is_tied_to_the_unexplained_words(db, question, sql, term, fragment):
    db.teach(question=question, sql=sql)
    assert terms(db) == {term: fragment}


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("how many megaorders", "with m as (select * from orders where total > 220) select count(*) from m where customer_id > 50"),
        ("german customers", "select name from customers where country = 'Germany'"),
        ("orders over 2k since march 2024", "select id from orders where total > 2000 and ordered_on >= '2024-03-01'"),
        ("clients who never ordered", "select name from customers where id not in (select customer_id from orders)"),
        ("how many shoppers do we have", "select count(*) from customers where joined_on is not null"),
    ],
)  # fmt: skip
def test_a_question_that_explains_its_query_makes_no_term(db, question, sql):
    [hint] = db.teach(question=question, sql=sql).hints
    assert (hint.kind, hint.strategies[0].sql) == ("question", sql)


def test_corrections_converge_on_the_words_and_conditions_that_they_share(db):
    db.teach(question="outstanding whale orders", sql="select id from orders where total > 500 and status = 'pending'")  # fmt: skip
    db.teach(question="biggest whale order of the overseas folks", sql="select max(total) from orders where total > 500")  # fmt: skip
    [hint] = db.hints.list()
    [strategy] = hint.strategies
    assert (strategy.sql, len(strategy.examples)) == ("orders.total > 500", 2)
    assert hint.trigger in ("whale", "whale order")


@pytest.mark.parametrize(
    ("typed", "kind", "stored"),
    [
        ("total * 2 AS twice", "bucket", "orders.total * 2"),
        ("NOT EXISTS (SELECT 1 FROM orders o WHERE o.customer_id = customers.id)", "filter", "not exists(select 1 from orders as s1 where s1.customer_id = customers.id)"),
        ("Total > 250", "filter", "orders.total > 250"),
        ("WHERE total > 250; ", "filter", "orders.total > 250"),
        ("select * from orders o where o.total > 250", "filter", "orders.total > 250"),
        ("sum(total) > 900", "filter", KEY),
        ("select customer_id from orders group by customer_id having sum(total) > 900", "filter", KEY),
        ("sum(quantity * unit_price)", "measure", "sum(order_items.quantity * order_items.unit_price)"),
    ],
)  # fmt: skip
def test_a_fragment_is_read_as_people_type_it(db, typed, kind, stored):
    [hint] = db.teach(term="key account", means="a good customer", sql=typed).hints
    assert (hint.strategies[0].kind, hint.strategies[0].sql) == (kind, stored)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"term": "x y", "sql": "name = 'a'"}, "customers.name or categories.name"),
        ({"term": "x y", "sql": "orders.nope > 1"}, "no such column"),
        ({"term": "x y", "sql": "nofunction(total) > 1"}, "no such function"),
        ({"term": "x y", "sql": "1); delete from orders; select (1"}, "DELETE is not allowed"),
        ({"term": "x y", "sql": "total > 1) from orders where (1"}, "single expression"),
        ({"term": "x y"}, "what the term means"),
        ({"term": "?!", "sql": "total > 1"}, "letter or digit"),
        ({"term": "x" * 201, "means": "y"}, "limit is 200"),
        ({"question": "q", "sql": "delete from orders"}, "DELETE is not allowed"),
        ({"question": "q", "sql": "select nope from orders"}, "no such column"),
        ({"question": "q"}, "question with its SQL"),
        ({"question": "q", "sql": "select 1", "scope": "general"}, "only a term"),
        ({"term": "x y", "sql": "total > 1", "scope": "user"}, "user's name"),
    ],
)
def test_f25_a_broken_lesson_is_not_stored(db, arguments, cause):
    with pytest.raises(sqlparley.UsageError, match=cause):
        db.teach(**arguments)
    assert db.hints.history() == []


def test_f25_the_same_lesson_is_stored_once_and_a_newer_one_outranks_it(db):
    lesson = {
        "question": "count big orders",
        "sql": "select count(*) from orders where total > 250",
    }
    assert [db.teach(**lesson).version, db.teach(**lesson).version] == [1, None]
    newer = db.teach(question="list big orders", sql="select id from orders where total > 300")
    assert "orders.total > 250" in newer.conflicts[0]
    [hint] = db.hints.list()
    assert [s.sql for s in hint.ranked()] == ["orders.total > 300", "orders.total > 250"]
    assert db.teach(**lesson).conflicts
    assert terms(db) == {"big order": "orders.total > 250"}


def test_a_users_own_reading_is_shown_to_contradict_the_teams(db):
    db.teach(term="big order", sql="total > 250")
    [conflict] = db.for_user("a").teach(term="big orders", sql="total > 9").conflicts
    assert "database scope" in conflict
    assert terms(db) == {"big order": "orders.total > 250"}


def test_a_further_condition_with_no_words_of_its_own_narrows_the_term(db):
    db.teach(term="big order", sql="total > 250")
    taught = db.teach(question="how many big orders", sql="select count(*) from orders where total > 250 and status != 'cancelled'")  # fmt: skip
    assert taught.conflicts
    assert terms(db) == {"big order": "orders.total > 250 and orders.status != 'cancelled'"}


def test_a_doubtful_term_comes_with_a_caution(db):
    assert "No row fits" in db.teach(term="void order", sql="status = 'Cancelled'").message
    assert "A table has that name" in db.teach(term="customer", sql="country = 'USA'").message
