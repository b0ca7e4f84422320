"""The demo's shop, grown in one direction. Each function is given the shop's file and a size.

The conversation and the hints go to the store in SQLPARLEY_HOME.
"""

import random
import sqlite3
from contextlib import closing
from itertools import cycle, islice, product
from pathlib import Path

import sqlparley
from sqlparley.demo import NAME_ENDS, NAME_STARTS, PLACES
from sqlparley.models import embedder
from sqlparley.models.protocol import Traits
from sqlparley.models.scripted import ScriptedModel

CONVERSATION = "long"
SHOP_TABLES = 5
SUBJECTS = (
    "warehouse supplier employee vehicle campaign contract ticket project account machine "
    "office carrier vendor lease policy training device permit survey budget"
)
ASPECTS = "audits events notes reviews costs plans documents contacts incidents schedules"
FILLER_ROWS = 200
ORDERS_A_CUSTOMER = 10
NUMBERS = "with recursive numbers(n) as (select ? union all select n + 1 from numbers where n < ?)"


def with_tables(shop: Path, count: int) -> None:
    """Each new one has eight columns, some rows, and a key to an earlier one."""
    chance, made = random.Random(0), ["customers"]
    names = product(ASPECTS.split(), SUBJECTS.split())
    with closing(sqlite3.connect(shop)) as connection, connection:
        for aspect, subject in islice(names, count - SHOP_TABLES):
            table, parent = f"{subject}_{aspect}", chance.choice(made)
            connection.execute(
                f"create table {table} (id integer primary key, "
                f"{parent}_id integer references {parent}, {subject}_code text, title text, "
                "state text, amount real, opened_on date, remark text)"
            )
            connection.execute(
                f"{NUMBERS} insert into {table} select n, 1 + n % 100, '{subject}-' || n, "
                f"'{aspect} ' || n, iif(n % 3, 'open', 'closed'), n * 1.5, "
                "date('2024-01-01', n || ' days'), 'seen ' || n || ' times' from numbers",
                (1, FILLER_ROWS),
            )
            made.append(table)


def with_rows(shop: Path, count: int) -> None:
    """That many orders, and a tenth as many customers, each with a name of its own."""
    customers = count // ORDERS_A_CUSTOMER
    with closing(sqlite3.connect(shop)) as connection, connection:
        [(had_customers,)] = connection.execute("select count(*) from customers")
        [(had_orders,)] = connection.execute("select count(*) from orders")
        connection.execute(
            f"{NUMBERS} insert into customers select n, name || ' ' || n, city, country, joined_on "
            f"from numbers join customers on id = 1 + n % {had_customers}",
            (had_customers + 1, customers),
        )
        connection.execute(
            f"{NUMBERS} insert into orders select n, 1 + n * 7919 % {customers}, ordered_on, "
            f"status, total from numbers join orders on id = 1 + n % {had_orders}",
            (had_orders + 1, count),
        )


class Scribe(ScriptedModel):
    """Gives the earlier turns' queries. All else about them is the product's own work."""

    def embed(self, texts):
        return embedder.embed(texts)


def with_turns(shop: Path, count: int) -> None:
    turns = list(islice(earlier_turns(), count))
    queries = dict(turns)

    def reply(request) -> str:
        question = request.messages[0].content.rpartition("Question: ")[2]
        return f"propose:\nsql: {queries[question]}"

    with sqlparley.connect(shop, model=Scribe(reply, Traits("scribe", "compact"))) as database:
        talk = database.conversation(CONVERSATION)
        for question, _ in turns:
            answer = talk.ask(question)
            assert answer.outcome == "answered", answer.message


def earlier_turns():
    for number, (city, _) in enumerate(cycle(PLACES), 1):
        orders = f"from orders where total > {number}"
        yield f"list the customers in {city}", f"select name from customers where city = '{city}'"
        yield f"how many orders have a total over {number}?", f"select count(*) {orders}"
        yield "by status", f"select status, count(*) {orders} group by status"
        yield (
            f"which products cost over {number}?",
            f"select name from products where price > {number}",
        )


def with_hints(shop: Path, count: int) -> None:
    """Terms, of which the benchmark's questions use one."""
    words = product(SUBJECTS.split(), NAME_STARTS, NAME_ENDS)
    terms = ["big order", *(" ".join(three).lower() + " order" for three in words)][:count]
    hints = (
        f'[[hint]]\nterm = "{term}"\nsql = "orders.total > {100 + number}"'
        for number, term in enumerate(terms)
    )
    with sqlparley.connect(shop) as database:
        database.hints.import_("\n".join(["format = 1", *hints]))
        assert len(database.hints.list()) == count
