"""Spelling, layout, joins and headings, as pairs of input and output on the demo's schema."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sqlparley.database.engine import Limits
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.sql import guard, joins
from sqlparley.sql.canonical import canonical
from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table
from sqlparley.sql.fan_out import repeated_sums
from sqlparley.sql.headings import headings
from sqlparley.sql.layout import lay_out
from sqlparley.sql.names import unknown_in_proposal, unknown_in_query
from sqlparley.sql.parsing import tokenize
from sqlparley.sql.paths import connect
from sqlparley.sql.repairs import repair_joins
from sqlparley.sql.spelling import spell

TO_CUSTOMERS = "join customers on orders.customer_id = customers.id"
TO_ORDERS = "join orders on order_items.order_id = orders.id"
TO_PRODUCTS = "join products on order_items.product_id = products.id"


def parsed(sql):
    return guard.check(sql, "sqlite")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            "SELECT C.NAME AS n FROM Customers c ORDER BY n ASC",
            "select name from customers order by name",
        ),
        (
            "SELECT c.city, SUM(total) s FROM orders o INNER JOIN customers c ON o.customer_id = c.id "
            "WHERE c.country <> 'USA' GROUP BY 1 HAVING s > 5",
            f"select customers.city, sum(orders.total) from orders {TO_CUSTOMERS} "
            "where customers.country != 'USA' group by 1 having sum(orders.total) > 5",
        ),
        (
            "select id from customers where not id in (1) and not city is null and name not like 'A%'",
            "select id from customers where id not in (1) and city is not null and name not like 'A%'",
        ),
        (
            "select name from customers c where exists (select 1 from orders where customer_id = c.id)",
            "select t1.name from customers as t1 where "
            "exists(select 1 from orders as t2 where t2.customer_id = t1.id)",
        ),
        (
            "select price + 1 as p from products order by p * 2",
            "select price + 1 from products order by (price + 1) * 2",
        ),
    ],
)
def test_canonical_spelling(sql, expected, catalog):
    assert canonical(parsed(sql), catalog) == expected


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("select orders.total from orders", "select orders.total from orders"),
        (
            "select customers.city, count(*) from orders group by customers.city",
            f"select customers.city, count(*) from orders {TO_CUSTOMERS} group by customers.city",
        ),
        (
            "select sum(order_items.quantity) from order_items where customers.city = 'a.b'",
            f"select sum(order_items.quantity) from order_items {TO_ORDERS} {TO_CUSTOMERS} "
            "where customers.city = 'a.b'",
        ),
        ("select count(*) from orders, customers", f"select count(*) from orders {TO_CUSTOMERS}"),
        (
            "select orders.id from orders where orders.total > "
            "(select avg(orders.total) from orders where customers.city = 'Lyon')",
            "select orders.id from orders where orders.total > "
            f"(select avg(orders.total) from orders {TO_CUSTOMERS} where customers.city = 'Lyon')",
        ),
    ],
)
def test_short_sql_expands_and_shortens(short, full, catalog):
    tree = parsed(short)
    joins.expand(tree, catalog)
    assert spell(tree, "sqlite") == full
    assert canonical(parsed(full), catalog, short=True) == short


def test_a_left_join_stays_in_short_sql(catalog):
    sql = (
        "select customers.name from customers left join orders on orders.customer_id = customers.id"
    )
    assert canonical(parsed(sql), catalog, short=True) == sql


@given(st.data())
def test_shortening_and_expanding_keeps_the_rows(shop, catalog, data):
    columns = [f"{t.name}.{c.name}" for t in catalog.tables for c in t.columns]
    picked = data.draw(st.lists(st.sampled_from(columns), min_size=1, max_size=3))
    start = data.draw(st.sampled_from(catalog.tables)).name
    full = parsed(f"select count(*), {', '.join(f'max({c})' for c in picked)} from {start}")
    joins.expand(full, catalog)
    again = parsed(canonical(full, catalog, short=True))
    joins.expand(again, catalog)
    first, second = (
        SqliteEngine(shop).execute(spell(t, "sqlite"), Limits(30, 1)) for t in (full, again)
    )
    assert first.rows == second.rows


@pytest.mark.parametrize(
    ("broken", "repaired"),
    [
        (
            "select customers.city from order_items join customers "
            "on order_items.customer_id = customers.id",
            f"select customers.city from order_items {TO_ORDERS} {TO_CUSTOMERS}",
        ),
        ("select OrderedOn from orders", "select orders.ordered_on from orders"),
        (
            "select id from orders where customers.city = 'Lyon'",
            f"select orders.id from orders {TO_CUSTOMERS} where customers.city = 'Lyon'",
        ),
        (
            "select p.name, o.total from orders o join products p on o.product_id = p.id",
            "select p.name, o.total from orders as o join order_items on order_items.order_id = o.id "
            "join products as p on order_items.product_id = p.id",
        ),
        (
            "select sum(orders.total) from orders where orders.country = 'USA'",
            f"select sum(orders.total) from orders {TO_CUSTOMERS} where customers.country = 'USA'",
        ),
        (
            "select customers.name, count(*) from customers join orders on customers.id = orders.cid",
            "select customers.name, count(*) from customers "
            "join orders on orders.customer_id = customers.id",
        ),
        (
            f"select orders.total from orders {TO_CUSTOMERS} {TO_CUSTOMERS} where customers.id = 1",
            f"select orders.total from orders {TO_CUSTOMERS} where customers.id = 1",
        ),
    ],
)
def test_joins_are_rebuilt_from_the_keys(broken, repaired, catalog):
    assert spell(repair_joins(parsed(broken), catalog), "sqlite") == repaired


@pytest.mark.parametrize(
    "sql",
    [
        "select orders.id from orders join customers on orders.cid = customers.id and customers.id > 3",
        "select customers.id from customers left join orders on orders.cid = customers.id",
        "select orders.name from orders",
    ],
)
def test_a_repair_never_drops_a_filter_or_guesses(sql, catalog):
    assert spell(repair_joins(parsed(sql), catalog), "sqlite") == sql


@pytest.mark.parametrize(
    ("on", "contradicts"),
    [("o.id = c.id", True), ("o.customer_id = c.id", False), ("o.ordered_on = c.joined_on", False)],
)
def test_a_join_between_the_ids_of_different_things_is_noticed(on, contradicts, catalog):
    tree = parsed(f"select 1 from orders o join customers c on {on}")
    assert joins.contradicts_keys(tree, catalog) is contradicts


@pytest.mark.parametrize(
    ("summed", "expected"),
    [
        ("orders.total", [("orders", "total", "order_items")]),
        ("order_items.quantity", []),
        ("order_items.quantity * products.price", []),
    ],
)
def test_a_sum_that_a_join_repeats_is_noticed(summed, expected, catalog):
    tree = parsed(f"select sum({summed}) from order_items {TO_ORDERS} {TO_PRODUCTS}")
    assert repeated_sums(tree, catalog) == expected


def keyed(*keys):
    names = dict.fromkeys(name for child, _, parent in keys for name in (child, parent))
    tables = tuple(Table(name, (Column("id"),)) for name in names)
    return Catalog(tables, tuple(ForeignKey(c, (column,), p, ("id",)) for c, column, p in keys))


def test_two_keys_to_one_table_are_a_tie():
    route = connect(keyed(("trip", "start", "stop"), ("trip", "end", "stop")), ["trip"], ["stop"])
    assert route.tied
    assert route.hops[0].key.child_columns == ("start",)


def test_a_path_search_ends_on_a_dense_graph():
    dense = keyed(("x", "k", "y"), *((f"t{a}", "k", f"t{b}") for a in range(60) for b in range(a)))
    assert not connect(dense, ["t0"], ["x"]).complete


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("select 1 from customer", "no such table: customer (did you mean customers?)"),
        (
            "select contry from customers",
            "no such column: contry (did you mean customers.country?)",
        ),
        ('select "Berlin" from customers', "no such column: Berlin"),
        ("select o.city from orders o", "no such column: o.city (did you mean customers.city?)"),
        ("select zzz as zzz from orders", "no such column: zzz"),
    ],
)
def test_invented_names_come_back_with_near_matches(sql, expected, catalog):
    assert [str(name) for name in unknown_in_query(parsed(sql), catalog)] == [expected]


@pytest.mark.parametrize(
    "sql",
    [
        "select rowid, total * 2 as twice from orders where twice > 1 order by twice",
        "with big as (select id as n from orders) select n, big.n from big",
        "select x.n from (select count(*) n from orders) x",
        "select name from customers union select name from products order by name",
        "select value from customers, json_each('[1]')",
        "select c.* from main.customers c where exists (select 1 from orders where customer_id = c.id)",
        "select name from sqlite_master",
        "select o.id from (orders o join customers c on c.id = o.customer_id)",
    ],
)
def test_valid_names_are_never_called_unknown(sql, shop, catalog):
    SqliteEngine(shop).execute(sql, Limits(30, 1))
    assert unknown_in_query(parsed(sql), catalog) == []


def test_a_proposal_is_checked_whatever_its_letter_case(catalog):
    unknown = unknown_in_proposal({"ORDERS": ["Total", "*", "totl"], "clients": []}, catalog)
    assert [name.name for name in unknown] == ["ORDERS.totl", "clients"]


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        (
            "count(*), count(distinct city), avg(total)",
            ["count", "count of distinct city", "average total"],
        ),
        ("strftime('%Y', ordered_on), sum(total), max(total) as top", ["year", "total", "top"]),
        (
            "orders.id, customers.id, round(min(total) / 2, 1)",
            ["orders.id", "customers.id", "min total / 2"],
        ),
        (
            "sum(total - 1) * 2, round(total + 1) * 2, sum(status = 'x')",
            ["(total (total - 1)) * 2", "(total + 1) * 2", "sum(status = 'x')"],
        ),
        ("sum(total), total", ["sum(total)", "orders.total"]),
    ],
)
def test_headings(items, expected, shop, catalog):
    sql = f"select {items} from orders {TO_CUSTOMERS}"
    reported = SqliteEngine(shop).execute(sql, Limits(30, 1)).columns
    assert headings(parsed(sql), reported, catalog) == expected


def test_layout_changes_only_white_space():
    sql = (
        "select a, rank() over (order by b) from t left join u on t.id = u.id "
        "where c = ' from  x' and d in (select d from v) order by 1"
    )
    assert lay_out(sql, "sqlite").split("\n") == [
        "select a, rank() over (order by b)",
        "from t",
        "left join u on t.id = u.id",
        "where c = ' from  x' and d in (",
        "  select d",
        "  from v)",
        "order by 1",
    ]
    before, after = ([t.text for t in tokenize(s, "sqlite")] for s in (sql, lay_out(sql, "sqlite")))
    assert before == after
