"""The protocol in the embedded model's format, scripted."""

import pytest
from replies import COMPACT, SHORT, compact, prompt, scripted

from sqlparley.agent.intent import asks_for_a_change

LIBRARY = """
create table Author (Id integer primary key, Name text, Tier text, Born date);
create table Book (Id integer primary key, AuthorId int references Author, "List Price" real);
insert into Author values (1, 'Ode', 'gold', '1970-01-02'), (2, 'Kite', 'gold', '1980-03-04'),
    (3, 'Lark', 'gold', null), (4, 'Wren', 'tin', null);
insert into Book values (1, 1, 5), (2, 1, 6), (3, 2, 7);
"""


def test_the_prompt_has_the_layout_that_the_adapter_was_trained_on(make_db):
    database, model = scripted(
        make_db(LIBRARY), compact("SELECT COUNT(*) AS n FROM book b"), traits=COMPACT
    )
    talk = database.conversation()
    talk.ask("how many books")
    talk.ask("only  by\nkite", evidence="cheap: under 6; dear: over 6")
    assert prompt(model).split("\n") == [
        "Tables:",
        "Author(Id int pk, Name text, Tier text ['gold','tin'], Born date ['1980-03-04',..])",
        'Book(Id int pk, AuthorId int -> Author.Id, "List Price" real)',
        "Values: Author.Name = 'Kite'",
        "Hints:",
        "- cheap: under 6",
        "- dear: over 6",
        "Earlier:",
        "how many books",
        "Base SQL: select count(*) from Book",
        "Question: only by kite",
    ]


def test_a_short_adapter_reads_and_writes_short_sql(make_db):
    short = "select count(*) from Book where Author.Name = 'Ode'"
    database, model = scripted(make_db(LIBRARY), compact(short), traits=SHORT)
    talk = database.conversation()
    answer = talk.ask("books by ode")
    assert answer.rows == [[2]]
    assert "join Author on Book.AuthorId = Author.Id" in answer.sql
    assert answer.candidates[0].repairs == 0
    talk.ask("and kite")
    assert f"Base SQL: {short}\n" in prompt(model)


def test_a_cross_join_in_short_sql_stays_one(make_db):
    reply = compact("select count(*) from Book cross join Author")
    assert scripted(make_db(LIBRARY), reply, traits=SHORT)[0].ask("all pairs").rows == [[12]]


def test_an_error_goes_back_once_and_then_it_samples_afresh(shop):
    wrong = compact("select zzz from customers")
    database, model = scripted(shop, wrong, wrong, wrong, compact("select 1"), traits=COMPACT)
    assert database.ask("names").rows == [[1]]
    first, second, _, third = model.requests
    assert [m.content for m in second.messages[1:]] == [wrong, "Error: no such column: zzz"]
    assert third.messages == first.messages
    assert (first.temperature, third.opening) == (0, "propose:")
    assert third.temperature > 0


def test_a_table_that_it_asks_for_is_shown_in_a_fresh_prompt(make_db):
    columns = ", ".join(f"c{n} int" for n in range(20))
    path = make_db("".join(f"create table t{n} ({columns});" for n in range(10)))
    database, model = scripted(
        path, "explore: t9", compact("select count(*) from t9"), traits=COMPACT
    )
    assert database.ask("how many in t1").rows == [[0]]
    assert "t9(" not in prompt(model, 0)
    assert "t9(" in prompt(model, 1)
    assert len(model.requests[1].messages) == 1


def test_a_refusal_is_put_in_plain_words_and_leaves_no_history(shop):
    database, model = scripted(shop, "refuse", traits=COMPACT)
    talk = database.conversation()
    answer = talk.ask("tell me a joke")
    assert answer.outcome == "refused"
    assert "this database can answer" in answer.message
    talk.ask("hello")
    assert "joke" not in prompt(model)


def test_a_failed_turn_keeps_the_last_good_query(shop):
    good = "select count(*) from orders where status = 'shipped' and total > 9"
    database, model = scripted(shop, compact(good), compact("select zzz"), traits=COMPACT)
    talk = database.conversation()
    talk.ask("big shipped orders")
    assert talk.ask("by area").outcome == "failed"
    talk.ask("by city")
    assert f"Base SQL: {good}" in prompt(model)


def test_a_request_to_change_data_is_declined_without_asking_the_model(shop):
    database, model = scripted(shop, compact("select 1"), traits=COMPACT)
    answer = database.ask("Please delete all cancelled orders")
    assert (answer.outcome, model.requests) == ("refused", [])
    assert "only reads" in answer.message


@pytest.mark.parametrize(
    ("question", "as_opening", "as_follow_up"),
    [
        ("delete the customers in lyon", True, True),
        ("can you update the price of chai to 8", True, True),
        ("DROP TABLE orders", True, True),
        ("insert a product called mocha", True, True),
        ("remove the cancelled orders", True, False),
        ("set the minimum to 5", True, False),
        ("delete that filter", True, False),
        ("drop the year filter", True, False),
        ("I'd like to delete Bob", True, True),
        ("mark order 1 as shipped", True, True),
        ("empty the customers table", True, True),
        ("create table foo as select 1", True, True),
        ("cancel order 2", True, False),
        ("remove duplicates and list the countries", False, False),
        ("Add a count of orders for every customer", False, False),
        ("update frequency compared to last year", False, False),
        ("delete requests per month", False, False),
        ("drop in sales by month", False, False),
        ("change in revenue from 2023 to 2024", False, False),
        ("add up the totals", False, False),
        ("update me on sales to france", False, False),
        ("deleted accounts per month", False, False),
        ("which orders were updated today", False, False),
    ],
)
def test_what_counts_as_a_request_for_a_change(question, as_opening, as_follow_up):
    assert asks_for_a_change(question, is_follow_up=False) is as_opening
    assert asks_for_a_change(question, is_follow_up=True) is as_follow_up


def test_a_column_is_named_by_one_of_its_values(shop):
    reply = compact("select avg(country = 'Germany') from customers")
    answer = scripted(shop, reply, traits=COMPACT)[0].ask("what fraction hails from Germany?")
    assert (answer.outcome, answer.message) == ("answered", "")


def test_a_column_that_was_asked_for_and_does_not_exist_is_declined(shop):
    database, model = scripted(shop, compact("select email from customers"), traits=COMPACT)
    answer = database.ask("emails of our customers")
    assert (answer.outcome, len(model.requests)) == ("refused", 2)
    assert "no column like email" in answer.message


@pytest.mark.parametrize(
    ("question", "message"),
    [
        (
            "average product rating",
            "You did not name products.price; check that it is what you meant.",
        ),
        ("average of the product prices", ""),
    ],
)
def test_a_stand_in_for_something_missing_is_pointed_out(shop, question, message):
    database, _ = scripted(shop, compact("select avg(price) from products"), traits=COMPACT)
    assert database.ask(question).message == message
