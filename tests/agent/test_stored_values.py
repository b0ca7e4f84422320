"""Queries that run, but not on the data as it is really stored."""

import pytest
from replies import prompt, scripted

IMPORTED = """
create table sales (price text, zip text, day text, country text, blood text, lang text);
insert into sales values
    ('9.5', '02134', '3/14/2024', 'USA', 'AB-', 'C'),
    ('1200.00', '10001', '11/2/2023', 'usa', 'O+', 'C'),
    ('15', '94110', '3/20/2024', 'France', 'A+', 'Go'),
    ('', '60601', '1/1/2024', 'France', 'A+', 'Go');
"""


@pytest.fixture
def ask(make_db):
    path = make_db(IMPORTED)
    return lambda sql, question="anything": scripted(path, sql)[0].ask(question)


@pytest.mark.parametrize(
    ("sql", "value"),
    [
        ("select max(price) from sales", 1200),
        ("select min(price) from sales", 9.5),
        ("select price from sales order by price desc limit 1", "1200.00"),
        ("select count(*) from sales where price > 9", 3),
        ("select count(*) from sales where price between '10' and '100'", 1),
    ],
)
def test_numbers_stored_as_text_are_compared_as_numbers(ask, sql, value):
    answer = ask(sql)
    assert answer.rows == [[value]]
    assert "sales.price holds numbers as text" in answer.message


def test_codes_that_sort_well_keep_their_zeros(ask):
    assert ask("select min(zip) from sales").rows == [["02134"]]


@pytest.mark.parametrize(
    "sql",
    ["select count(*) from sales where strftime('%Y', day) = '2024'", "select max(day) from sales"],
)
def test_dates_in_a_local_spelling_raise_a_doubt(ask, sql):
    answer = ask(sql)
    assert not answer.confirmed
    assert "YYYY-MM-DD" in answer.message


def test_other_spellings_are_pointed_out(ask):
    assert "also holds 'usa'" in ask("select count(*) from sales where country = 'USA'").message


def test_a_sign_is_never_changed(ask):
    answer = ask("select zip from sales where blood = 'AB+'", "who has blood type AB+?")
    assert (answer.rows, answer.confirmed) == ([], False)


def test_a_value_without_the_typed_sign_is_not_offered(make_db):
    database, model = scripted(make_db(IMPORTED), "select zip from sales where lang = 'C++'")
    answer = database.ask("who has lang 'C++'")
    assert "Values:" not in prompt(model, 0)
    assert "That value is in" not in answer.message


def test_respelling_a_value_leaves_casts_alone(ask):
    answer = ask(
        "select cast(price as numeric) / 2, cast(day as date) from sales where country = 'france'"
    )
    assert answer.rows[0] == [7, 3]


def test_a_repair_that_changes_what_is_counted_raises_a_doubt(shop):
    answer = scripted(shop, "select count(*) from customers where total > 1")[0].ask("how many")
    assert not answer.confirmed
    assert "counts rows of orders" in answer.message
    assert (
        scripted(shop, "select count(*) from orders where city = 'Lyon'")[0]
        .ask("how many")
        .confirmed
    )
