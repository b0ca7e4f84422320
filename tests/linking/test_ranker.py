import pytest

from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.linking.linker import Linker
from sqlparley.linking.links import MOST_KEPT_COLUMNS, keep
from sqlparley.linking.values import ValueMatch
from sqlparley.sql.catalog import Catalog, Column, Table


@pytest.fixture
def linker(shop):
    return Linker(Snapshot(SqliteEngine(shop)), "simple")


def test_names_rank_tables_and_columns(linker):
    links = linker.link("the city of each customer")
    assert links.tables[0].name == "customers"
    assert "city" in links.kept["customers"]
    assert links.probabilities()["customers"] == 1
    assert all(0 < score <= 1 for score in links.probabilities().values())


def test_a_value_brings_in_its_table(linker):
    links = linker.link("only Germany")
    assert links.values == (ValueMatch("customers", "country", "Germany"),)
    assert links.tables[0].name == "customers"


def test_earlier_questions_count_for_less(linker):
    links = linker.link("and the customers?", ["list the categories"])
    assert links.table_scores["customers"] > links.table_scores["categories"] > 0


def test_kept_tables_are_joined_through_their_keys(catalog):
    tables = {"customers": 0.9, "products": 0.6, "orders": 0.1, "categories": 0.1}
    columns = {("products", "name"): 0.8, ("products", "price"): 0.1, ("categories", "name"): 0.9}
    assert keep(catalog, tables, columns, 0.3, 0.3) == {
        "customers": ["id"],
        "orders": ["customer_id", "id"],
        "order_items": ["order_id", "product_id"],
        "products": ["name", "id"],
    }


def test_the_best_table_is_kept_however_unlikely(catalog):
    assert keep(catalog, {"orders": 0.01, "products": 0.02}, {}, 0.3, 0.3) == {"products": []}


def test_the_star_is_outside_the_cap_on_columns():
    names = [f"c{n}" for n in range(20)]
    catalog = Catalog((Table("t", tuple(map(Column, names))),))
    columns = {("t", name): 0.9 - n / 100 for n, name in enumerate([*names, "*"])}
    assert keep(catalog, {"t": 1}, columns, 0.3, 0.3) == {"t": [*names[:MOST_KEPT_COLUMNS], "*"]}
