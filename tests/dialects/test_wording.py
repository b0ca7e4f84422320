"""What translation writes, what it refuses, and the way back. No engine is needed."""

import pytest

from sqlparley.errors import QueryError
from sqlparley.sql import guard, joins
from sqlparley.sql.catalog import Catalog, Column, ForeignKey, Table
from sqlparley.sql.headings import headings
from sqlparley.sql.inferred_keys import infer_keys
from sqlparley.sql.names import unknown_in_query
from sqlparley.sql.spelling import spell
from sqlparley.sql.translation import to_sqlite, translate

ID = Column("id", "integer", primary_key=True)
SALE = (
    ID,
    Column("customer_id", "integer"),
    Column("Total", "numeric(10,2)"),
    Column("at", "timestamp"),
)
TABLES = (
    Table("Customer", (ID, Column("Name", "text"), Column("age", "integer"))),
    Table("sales.orders", SALE, schema="sales"),
    Table("archive.orders", SALE, schema="archive"),
    Table("sales.refunds", (ID, Column("order_id", "integer")), schema="sales"),
)
KEYS = (ForeignKey("sales.orders", ("customer_id",), "Customer", ("id",)),)


def catalog(dialect):
    return Catalog(TABLES, KEYS, dialect)


def translated(sql, dialect="postgres"):
    return translate(guard.check(sql, "sqlite"), catalog(dialect))


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        (
            "postgres",
            "select name, count(*) from customer where age / 10 = 3 group by id order by count(*) desc",
            'select "Name", count(*) from "Customer" where age / 10 = 3 group by id, "Name" '
            "order by count(*) desc",
        ),
        (
            "postgres",
            "select strftime('%Y', at), sum(total) from \"sales.orders\" where at > '2024-03' group by 1",
            "select to_char(at, 'YYYY'), sum(\"Total\") from sales.orders where at >= '2024-03-01' group by 1",
        ),
        (
            "mysql",
            "select count(*) from \"archive.orders\" where at >= date('now', '-6 months')",
            "select count(*) from archive.orders where at >= cast(now() - interval 6 month as date)",
        ),
        (
            "duckdb",
            "select name from customer where name like 'a%' and age > '30'",
            "select Name from Customer where Name ilike 'a%' and age > 30",
        ),
        (
            "postgres",
            'select "sales.orders".id from "sales.orders" join "archive.orders" using (id), refunds',
            "select sales_orders.id from sales.orders as sales_orders "
            "join archive.orders as archive_orders using (id) cross join sales.refunds",
        ),
        (
            "trino",
            "select strftime('%Y', at) from \"sales.orders\" where id like '1%' limit 1",
            "select date_format(at, '%Y') from sales.orders where cast(id as varchar) like '1%' limit 1",
        ),
        (
            "snowflake",
            "select name from customer where name like 'a%' order by id limit 2",
            'select "Name" from "Customer" where "Name" ilike \'a%\' order by id limit 2',
        ),
    ],
)
def test_only_what_the_types_require_is_rewritten(dialect, sql, expected):
    assert translated(sql, dialect) == expected


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        (
            "date(at, 'last tuesday')",
            "date modifier 'last tuesday' has no equivalent in PostgreSQL",
        ),
        ("date(at, id || ' days')", "date modifier that is computed"),
        ("strftime('%Q', at)", "strftime code %Q"),
        ("typeof(id)", "typeof"),
        ("printf('%x', id)", "printf"),
        ("substr(at, 3, -1)", "negative length"),
        ("date(at" + ", '+1 month'" * 25 + ")", "longer than 100,000 characters"),
    ],
)
def test_what_would_change_its_meaning_is_refused(item, cause):
    with pytest.raises(QueryError, match=cause):
        translated(f'select {item} from "sales.orders"')


def test_an_aggregate_that_sqlite_refuses_is_refused():
    with pytest.raises(QueryError, match="misuse of aggregate: count"):
        translated("select name from customer order by count(*)")


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        (
            "postgres",
            "select date_trunc('month', o.at), sum(o.\"Total\") from sales.orders o "
            "where o.at::date > current_date - interval '2 weeks' group by 1 order by 2 desc",
            "select strftime('%Y-%m', o.at), sum(o.Total) from \"sales.orders\" as o "
            "where date(o.at) > date('now', '-14 days') group by 1 order by 2 desc",
        ),
        (
            "postgres",
            "select extract(year from at), to_char(at, 'YYYY-MM') from sales.orders where orders.id::text ilike '1%'",
            "select cast(strftime('%Y', at) as integer), strftime('%Y-%m', at) from \"sales.orders\" "
            "where cast(\"sales.orders\".id as text) like '1%'",
        ),
        (
            "mysql",
            "select year(at), date_format(at, '%Y-%m'), id div 2, concat(id, 'a\\\\b') from `archive`.`orders`",
            "select cast(strftime('%Y', at) as integer), strftime('%Y-%m', at), id / 2, id || 'a\\b' from \"archive.orders\"",
        ),
        ("duckdb", "select refunds.id from sales.refunds", "select refunds.id from refunds"),
    ],
)
def test_the_way_back(dialect, sql, expected):
    assert to_sqlite(guard.check(sql, dialect), catalog(dialect)) == expected


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        (
            "postgres",
            "select Customer.Name, sum(total) from sales.orders",
            'select "Customer"."Name", sum("Total") from sales.orders '
            'join "Customer" on orders.customer_id = "Customer".id',
        ),
        (
            "mysql",
            "select sales.orders.total from Customer c",
            "select orders.Total from Customer as c join sales.orders on orders.customer_id = c.id",
        ),
    ],
)
def test_joins_are_added_to_native_queries(dialect, sql, expected):
    tree = guard.check(sql, dialect)
    joins.expand(tree, catalog(dialect), commas=False)
    assert spell(tree, dialect) == expected


def test_spelling_keeps_what_a_native_query_means():
    sql = 'SELECT Age, "Name", user, E\'A\\n\' FROM Public."Customer" WHERE age IS NOT NULL'
    assert spell(guard.check(sql, "postgres"), "postgres") == (
        'select age, "Name", user, e\'A\\n\' from public."Customer" where age is not null'
    )


@pytest.mark.parametrize(
    ("sql", "unknown"),
    [
        ('select c.id, to_json(c), user from public."Customer" c', []),
        ("select table_name from information_schema.tables, pg_class", []),
        (
            "select 1 from orders",
            ["no such table: orders (did you mean sales.orders or archive.orders?)"],
        ),
        (
            "select 1 from archive.refunds",
            ["no such table: archive.refunds (did you mean sales.refunds?)"],
        ),
        ('select nme from "Customer"', ['no such column: nme (did you mean "Customer"."Name"?)']),
    ],
)
def test_unknown_names(sql, unknown):
    assert (
        list(map(str, unknown_in_query(guard.check(sql, "postgres"), catalog("postgres"))))
        == unknown
    )


def test_names_that_differ_only_in_case_stay_apart():
    tables = (Table("T", (Column("a"), Column("A"))), Table("t", (Column("b"),)))
    tree = guard.check("select A, a, t.b from T join t", "sqlite")
    assert translate(tree, Catalog(tables, dialect="postgres")) == (
        'select "A", a, t.b from "T" join t on true'
    )


def test_a_key_is_inferred_within_its_own_schema_first():
    found = {(key.child, key.parent) for key in infer_keys(Catalog(TABLES))}
    assert found == {
        ("sales.refunds", "sales.orders"),
        *(("sales.orders", "Customer"), ("archive.orders", "Customer")),
    }


def test_postgres_columns_without_a_name_get_one():
    tree = guard.check('select age > 3, extract(year from now()) from "Customer"', "postgres")
    assert headings(tree, ["?column?", "extract"], catalog("postgres")) == ["age > 3", "year"]
