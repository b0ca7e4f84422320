import json

import pytest

from sqlparley.errors import UsageError
from sqlparley.linking.values import ValueMatch
from sqlparley.training.corpus import read_domains, read_gold

FILE = """\
client(id int pk, name text ['O''Hara Ltd',..], tier text ['gold','silver'])
sale(id int pk, client_id int -> client.id, total real [84.5,310,..])

gold sales => select sum(sale.total) from sale where client.tier = 'gold'
now Zenwick => select sum(sale.total) from sale where client.name = 'Zenwick'

TERM big one | a sale of over 500 | sale.total > 500
big ones => select count(*) from sale where sale.total > 500

!the biggest one => select max(sale.total) from sale
"""


@pytest.mark.parametrize(
    ("sql", "used"),
    [
        ("select name from products", {"products": ["name"]}),
        ("select count(*) from orders, products", {"orders": ["*"], "products": ["*"]}),
        ("select o.* from orders o, products", {"orders": ["*"], "products": []}),
    ],
)
def test_labels(catalog, sql, used):
    assert read_gold(sql, catalog).used == used


@pytest.mark.parametrize("sql", ["select from where", "select 1", "delete from orders"])
def test_a_query_that_reads_nothing_has_no_labels(catalog, sql):
    assert read_gold(sql, catalog) is None


def test_a_value_is_meant_only_in_a_column_that_the_query_names(catalog):
    gold = read_gold('select id from customers where city = "paris"', catalog)
    assert gold.means(ValueMatch("customers", "city", "Paris"))
    assert not gold.means(ValueMatch("customers", "name", "Paris"))
    assert not gold.means(ValueMatch("customers", "city", "Lyon"))


def test_a_text_file_gives_joins_values_and_terms(tmp_path):
    (tmp_path / "sales.txt").write_text(FILE)
    (domain,) = read_domains([tmp_path], None)
    (first, second), (term,), (plain,) = domain.dialogues
    assert {table: {*columns} for table, columns in first.gold.used.items()} == {
        "sale": {"total", "client_id"},
        "client": {"id", "tier"},
    }
    assert [(c.match.value, c.repeats) for c in first.candidates] == [("gold", True)]
    assert [(c.match.value, c.repeats) for c in second.candidates] == [("Zenwick", False)]
    assert term.evidence.startswith("big one: ")
    assert (plain.question, plain.evidence) == ("the biggest one", "")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("t(a blob)", "line 1: cannot read 'a blob'"),
        ("t(a int)\nwhat now", "line 2: expected a table"),
        ("t(a int)", "needs a line for each table"),
        ("t(a int, a int)\nq => select 1", "cannot be created"),
    ],
)
def test_a_bad_text_file_is_named(tmp_path, text, cause):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(UsageError, match=cause):
        list(read_domains([tmp_path / "bad.txt"], None))


def test_dialogue_files_need_their_databases(tmp_path, shop):
    file = tmp_path / "turns.jsonl"
    file.write_text(json.dumps({"db_id": "shop", "question": "q", "sql": "select id from orders"}))
    (domain,) = read_domains([file], shop.parent)
    assert domain.dialogues[0][0].gold.used == {"orders": ["id"]}
    for paths, folder, cause in [
        ([file], None, "needs --databases"),
        ([file], tmp_path, "none of the databases"),
        ([tmp_path], None, "no .txt file"),
    ]:
        with pytest.raises(UsageError, match=cause):
            list(read_domains(paths, folder))
