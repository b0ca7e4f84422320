import random
import re

import pytest

from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table
from sqlparley.sql.inferred_keys import infer_keys, with_inferred_keys


def tables(schema: str) -> tuple[Table, ...]:
    """`*` marks a primary key, and `:` gives a type."""

    def column(text: str) -> Column:
        name, _, kind = text.partition(":")
        return Column(name.rstrip("*"), kind, name.endswith("*"))

    found = re.findall(r"(\w+)\((.*?)\)", schema)
    return tuple(Table(name, tuple(map(column, inner.split()))) for name, inner in found)


def inferred(schema: str, *declared: ForeignKey) -> list[str]:
    keys = infer_keys(Catalog(tables(schema), declared))
    return [f"{k.child}.{k.child_columns[0]} {k.parent}.{k.parent_columns[0]}" for k in keys]


@pytest.mark.parametrize(
    ("schema", "key"),
    [
        ("customers(id*) o(customer_id)", "o.customer_id customers.id"),
        ("Customer(CustomerId*) o(CustomerID)", "o.CustomerID Customer.CustomerId"),
        ("customers(id*) o(customerid)", "o.customerid customers.id"),
        ("customers(id*) o(fk_customer)", "o.fk_customer customers.id"),
        ("customers(id*) o(customer_ref)", "o.customer_ref customers.id"),
        ("customers(id*) o(id_customer)", "o.id_customer customers.id"),
        ("categories(id*) o(category_id)", "o.category_id categories.id"),
        ("statuses(id*) o(status_id)", "o.status_id statuses.id"),
        ("people(id*) o(person_id)", "o.person_id people.id"),
        ("OrderItems(id*) r(order_item_id)", "r.order_item_id OrderItems.id"),
        ("client(cust_no*) o(cust_no)", "o.cust_no client.cust_no"),
        ("books(isbn*) loans(isbn)", "loans.isbn books.isbn"),
        ("customers(id name) o(id customer_id)", "o.customer_id customers.id"),
        ("users(user_id) o(user_id)", "o.user_id users.user_id"),
        ("dim_user(user_key) fact(user_key)", "fact.user_key dim_user.user_key"),
        ("a_users(id*) b_users(id*) a_posts(user_id)", "a_posts.user_id a_users.id"),
        ("order_status(id*) order(status_id)", "order.status_id order_status.id"),
        ("addresses(id*) o(billing_address_id)", "o.billing_address_id addresses.id"),
        ("hosts(uid*:int name:text) stays(host:int)", "stays.host hosts.uid"),
        ("nodes(id* parent_id)", "nodes.parent_id nodes.id"),
        ("users(id*) user_profiles(user_id*)", "user_profiles.user_id users.id"),
    ],
)
def test_a_key_is_inferred(schema, key):
    assert inferred(schema) == [key]


@pytest.mark.parametrize(
    "schema",
    [
        "a(id*) b(id*) c(id)",
        "a(name*) b(name)",
        "a(year*) b(year)",
        "user(id*) users(id*) o(user_id)",
        "a(cust_no*) b(cust_no*) o(cust_no)",
        "users(id*:integer) o(user_id:text)",
        "orders(id*) parcels(order_number)",
        "orders(id*) parcels(external_order_id)",
        "users(id* user_id)",
        "order_items(id*) stock(item_id)",
        "terms(year* season*) o(term_id)",
        "users(id*) o(user)",
        "ratings(id*:int rating:int) films(rating:int)",
        "hosts(id*:int name:text) towns(hosts:int)",
        "hosts(id*:int name:text) stays(host:text)",
        "user(user_id*) users(user_id*)",
        "_(_) __(id)",
    ],
)
def test_nothing_is_inferred(schema):
    assert inferred(schema) == []


def test_a_declared_key_stands():
    declared = ForeignKey("o", ("user_id",), "staff", ("id",))
    catalog = Catalog(tables("users(id*) staff(id*) o(user_id) x(a) y(a)"), (declared,))
    assert with_inferred_keys(catalog).foreign_keys == (declared,)


def test_a_schema_that_declares_its_keys_needs_an_exact_name():
    declared = ForeignKey("o", ("buyer",), "users", ("id",))
    schema = "users(id*) o(buyer) log(user_id last_user_id)"
    assert inferred(schema, declared) == ["log.user_id users.id"]


def test_the_order_of_tables_changes_nothing():
    parts = [
        "users(id*)",
        "user(id*)",
        "teams(id*)",
        "games(id* home_team_id user_id)",
        "p(game_id)",
    ]
    chance = random.Random(0)
    for _ in range(20):
        chance.shuffle(parts)
        assert sorted(inferred(" ".join(parts))) == [
            "games.home_team_id teams.id",
            "p.game_id games.id",
        ]
