"""Awkward names (F7), several schemas (F8) and stored values, through both formats."""

import uuid
from contextlib import closing

import pytest
from copies import owner, seeing
from hypothesis import given, settings
from hypothesis import strategies as st
from replies import COMPACT, SHORT, compact, confirm, explore, feedback, prompt, propose, scripted

from sqlparley.database.engine import Limits
from sqlparley.database.opening import open_engine
from sqlparley.database.snapshot import Snapshot
from sqlparley.sql import guard
from sqlparley.sql.spelling import always_quote, literal, quote, spell

LIMITS = Limits(seconds=30, rows=2000)
AWKWARD = ("OrderItems", "order", "from", "3pt", "a.b", "unit price", "订单", 'say "hi"', "it`s")
SLY = "x\\' or 1=1 -- "
SALES, ARCHIVE = (f"{name}_{uuid.uuid4().hex[:6]}" for name in ("sales", "archive"))
KEYWORDS = {
    "postgres": "select word from pg_get_keywords() where catcode in ('R', 'T')",
    "duckdb": "select keyword_name from duckdb_keywords() where keyword_category != 'unreserved'",
    "mysql": "select lower(word) from information_schema.keywords",
}
ODD_TYPES = {
    "postgres": ("appointment_status", "uuid", "integer[]", "'{1,2}'"),
    "mysql": ("enum('Booked', 'print')", "uuid", "json", "'[1,2]'"),
    "duckdb": ("enum('Booked', 'print')", "uuid", "integer[]", "[1,2]"),
}


@pytest.fixture(scope="module")
def url(location, dialect):
    status, token, numbers, some = ODD_TYPES[dialect]
    statements = [
        "create table customers (id integer primary key, name varchar(40))",
        f"insert into customers values (1, 'Ann'), (2, {literal(SLY, dialect)})",
        f"create table visits (status {status}, token {token}, numbers {numbers}, paid boolean, "
        "day date, price varchar(9))",
        *(
            f"insert into visits values ('Booked', '{uuid.UUID(int=7)}', {some}, true, "
            f"'2024-03-01', '{price}')"
            for price in ("9.5", "1200.25")
        ),
    ]
    if dialect == "postgres":
        statements.insert(0, "create type appointment_status as enum ('Booked', 'print')")
    for name in (always_quote(name, dialect) for name in AWKWARD):
        statements.append(f"create table {name} ({name} varchar(9))")
        statements.append(f"insert into {name} values ('Paris'), ('Paris')")
    for schema, total in ((SALES, 10), (ARCHIVE, 3)):
        statements += [
            f"create schema {schema}",
            f"create table {schema}.orders (id integer primary key, customer_id integer, total integer)",
            f"insert into {schema}.orders values (1, 1, {total})",
        ]
    statements.append(f"create table {SALES}.refunds (order_id integer, amount integer)")
    statements.append(f"insert into {SALES}.refunds values (1, 7)")
    with owner(location) as run:
        for statement in statements:
            run(statement)
    yield seeing(location, SALES, ARCHIVE)
    with owner(location) as run:
        for schema in (SALES, ARCHIVE) if dialect == "mysql" else ():
            run(f"drop schema {schema}")


@pytest.fixture(scope="module")
def engine(url):
    with closing(open_engine(url)) as engine:
        yield engine


def ask(url, question, *replies, **options):
    database, model = scripted(url, *replies, **options)
    with database:
        return database.conversation().ask(question), model


def test_no_keyword_is_left_bare(engine, dialect):
    words = sorted({word for (word,) in engine.execute(KEYWORDS[dialect], LIMITS).rows})
    inner = ", ".join(f"{n} as {always_quote(word, dialect)}" for n, word in enumerate(words))
    sql = f"select {', '.join(quote(word, dialect) for word in words)} from (select {inner}) as t"
    assert engine.execute(sql, LIMITS).rows == [tuple(range(len(words)))]


@settings(max_examples=15)
@given(texts=st.lists(st.text("'\"\\`%_$:;-/*\n\x1a nZ0é", max_size=8), min_size=5, max_size=5))
def test_a_text_never_leaves_its_literal(engine, dialect, texts):
    sql = "select " + ", ".join(literal(text, dialect) for text in texts)
    for written in (sql, spell(guard.check(sql, dialect), dialect)):
        assert engine.execute(written, LIMITS).rows == [tuple(texts)]


@pytest.mark.parametrize("traits", [COMPACT, None], ids=["compact", "general"])
def test_awkward_names_are_listed_sampled_queried_and_shown(url, dialect, traits):
    def reply(request):
        name = quote(current, "sqlite" if traits else dialect)
        assert f"{name}({name} text ['Paris'])" in request.messages[-1].content
        sql = f"select {name} from {name} where {name}.{name} = 'paris'"
        return compact(sql, f"{name}({name})") if traits else confirm(sql)

    database, _ = scripted(url, reply, traits=traits)
    with database:
        for current in AWKWARD:
            answer = database.conversation().ask("which cities are there")
            assert (answer.columns, answer.rows) == ([current], [["Paris"], ["Paris"]])


def test_the_embedded_model_sees_a_schema_only_where_it_tells_tables_apart(url):
    sql = (
        f'select customers.name, "{SALES}.orders".total / 3, refunds.amount, old.total '
        f'from "{SALES}.orders" join "{ARCHIVE}.orders" as old on old.id = "{SALES}.orders".id'
    )
    answer, model = ask(url, "orders with their refunds", compact(sql), traits=SHORT)
    assert f'\nrefunds(order_id int -> "{SALES}.orders".id, amount int)' in prompt(model, 0)
    assert answer.rows == [["Ann", 3, 7, 3]]


def test_a_general_model_joins_across_schemas(url):
    sql = (
        f"select customers.name, {SALES}.orders.total - {ARCHIVE}.orders.total from {SALES}.orders "
        f"join {ARCHIVE}.orders on {ARCHIVE}.orders.id = {SALES}.orders.id"
    )
    listing = "select count(*) as n from information_schema.tables where table_name = 'visits'"
    proposal = propose(**{f'{SALES}."orders"': ["total"], "`customers`": ["name"]})
    answer, model = ask(url, "how did orders change", explore(listing), proposal, confirm(sql))
    assert f"\n{SALES}.refunds(order_id int -> {SALES}.orders.id, amount int)" in prompt(model, 0)
    assert "information_schema.columns" in prompt(model, 0)
    assert "sqlite" not in prompt(model, 0).lower()
    assert feedback(model, 1).startswith("Result (1 row):\nn\n1")
    assert "no such" not in feedback(model, 2)
    assert answer.rows == [["Ann", 7]]


def test_values_of_any_type_are_sampled_as_sqlite_would_hold_them(engine):
    snapshot = Snapshot(engine)
    samples = snapshot.samples(snapshot.catalog.table("visits"))
    assert {name: (s.kind, *s.values) for name, s in samples.items() if name != "numbers"} == {
        "status": ("text", "Booked"),
        "token": ("text", str(uuid.UUID(int=7))),
        "paid": ("bool", 1),
        "day": ("date", "2024-03-01"),
        "price": ("text", "9.5", "1200.25"),
    }
    assert not snapshot.warnings


def test_probes_keep_a_sly_value_in_its_literal(engine):
    snapshot = Snapshot(engine)
    table = snapshot.catalog.table("customers")
    assert snapshot.spellings(table, table.column("name"), SLY + "y") == []
    assert snapshot.search(table, table.column("name"), [SLY.upper()], float("inf")) == [SLY]


def test_an_enum_is_respelt_and_compared_with_any_text(url):
    sql = (
        "select count(*) from visits where status = 'booked' and status != 'gone' and paid = 'true'"
    )
    answer, _ = ask(url, "how many booked visits", compact(sql, "visits()"), traits=COMPACT)
    assert answer.rows == [[2]]


@pytest.mark.parametrize("traits", [COMPACT, None], ids=["compact", "general"])
def test_numbers_stored_as_text_keep_their_fraction(url, traits):
    sql = "select max(price) from visits"
    answer, _ = ask(
        url, "top price", compact(sql, "visits()") if traits else confirm(sql), traits=traits
    )
    assert answer.rows == [[1200.25]]
