"""A meaning in words becomes SQL for the embedded model."""

import subprocess
import sys

import pytest
from replies import COMPACT, compact, scripted

import sqlparley


@pytest.mark.parametrize(
    ("term", "means", "reply", "sql"),
    [
        ("home market", "The home markets are France and Spain (not Germany).", "", "customers.country in ('France', 'Spain')"),
        ("cold spell", "orders from November to February", "", "strftime('%m', orders.ordered_on) in ('11', '12', '01', '02')"),
        ("tax year", "Starts on 6 April, named for the year in which it starts.", "", "orders.ordered_on >= '{year}-04-06' and orders.ordered_on < '{year+1}-04-06'"),
        ("big order", "A big order is an order with a total above 250.", "select id from orders where total > 250", "orders.total > 250"),
        ("big order", "an order with a total above 250", "select id from orders where total > 25", ""),
        ("old order", "has no date on or after 1 April 2025", "select id from orders where ordered_on >= '2025-04-01'", ""),
        ("new order", "ordered on or after 1 April 2025", "select id from orders where ordered_on >= '2025-04-01'", "orders.ordered_on >= '2025-04-01'"),
        ("far client", "a customer not from Lyon or Paris", "select id from customers where city != 'Lyon' or city != 'Paris'", ""),
        ("big order", "an order above 250 that is not cancelled", "select id from orders where total > 250", ""),
    ],
)  # fmt: skip
def test_only_a_faithful_reading_is_kept(shop, term, means, reply, sql):
    db, _ = scripted(shop, compact(reply), traits=COMPACT)
    taught = db.teach(term=term, means=means)
    assert taught.hints[0].strategies[0].sql == sql
    assert ("worked out from your words" if sql else "It has no SQL") in taught.message


@pytest.mark.parametrize(
    ("means", "start"),
    [
        ("the 12 months from July", "07-01"),
        ("12 months that start on the 6th of April", "04-06"),
        ("52 weeks, starting October 15th", "10-15"),
        ("starts in February, as in February 2024", "02-01"),
        ("refers to the year from 1 July to 30 June", "07-01"),
        ("starts on 1 APR\u0130L", None),
        ("starts on 31 June", None),
        ("the year ending 30 June", None),
        ("the 12 months to March", None),
    ],
)
def test_a_year_starts_on_the_day_beside_its_month_and_never_on_its_last(shop, means, start):
    db, _ = scripted(shop, "refuse", traits=COMPACT)
    sql = db.teach(term="fiscal year", means=means).hints[0].strategies[0].sql
    period = f"orders.ordered_on >= '{{year-1}}-{start}' and orders.ordered_on < '{{year}}-{start}'"
    assert sql == (period if start else "")


@pytest.mark.real_model
def test_the_embedded_model_uses_what_it_was_taught_on_new_questions(shop):
    def command(*arguments, stdin=""):
        line = [sys.executable, "-m", "sqlparley", *map(str, arguments)]
        return subprocess.run(line, input=stdin, capture_output=True, text=True, check=True).stdout

    taught = command("teach", shop, "--question", "how many big orders", "--sql", "select count(*) from orders where total > 250")  # fmt: skip
    assert taught == "Learned big order: orders.total > 250\n"
    lines = (
        "/teach cheap product = a product with a price under 8",
        "/teach home market = country in ('France', 'Spain')",
        "how many loyal customers",
        "/correct select count(*) from customers where joined_on < '2023-03-01'",
        "/hints",
    )
    assert "loyal customer: customers.joined_on < '2023-03-01'" in command("chat", shop, stdin="\n".join(lines))  # fmt: skip
    with sqlparley.connect(shop) as db:
        for question, right in (
            ("average total of big orders", "select avg(total) from orders where total > 250"),
            ("names of cheap products", "select name from products where price < 8"),
            ("count loyal customers in the home market", "select count(*) from customers where joined_on < '2023-03-01' and country in ('France', 'Spain')"),
        ):  # fmt: skip
            assert db.ask(question).rows == db.run(right).rows != []


def test_a_number_in_the_wrong_unit_is_no_reading(make_db):
    path = make_db("create table calls (id integer primary key, seconds int); insert into calls values (1, 900)")  # fmt: skip
    for bound, sql in ((7, ""), (420, "calls.seconds > 420")):
        db, _ = scripted(path, compact(f"select id from calls where seconds > {bound}", "calls()"), traits=COMPACT, without=["rewrites"])  # fmt: skip
        taught = db.teach(term="long call", means="a call of more than 7 minutes")
        assert taught.hints[0].strategies[-1].sql == sql
