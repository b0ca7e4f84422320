"""How the scorer is put together. test_sese_shipped.py tests what it has learnt."""

import numpy as np
import pytest
from made_up_vectors import use_made_up_vectors
from safetensors.numpy import save_file

from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import UsageError
from sqlparley.folders import cache_folder
from sqlparley.linking.linker import Linker
from sqlparley.linking.sese.features import Request, features
from sqlparley.linking.sese.network import Network
from sqlparley.linking.sese.schema import Schema
from sqlparley.linking.sese.scorer import FINALISTS
from sqlparley.linking.sese.shortlist import MOST_TABLES, Shortlist
from sqlparley.linking.sese.weights import SHIPPED, Weights
from sqlparley.linking.sese.wording import alike_in_spelling, name_words
from sqlparley.models.vector_cache import VectorCache


@pytest.fixture(autouse=True)
def embedded(monkeypatch):
    return use_made_up_vectors(monkeypatch)


def open_linker(path, **options):
    return Linker(Snapshot(SqliteEngine(path)), **options)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("InvoiceLineID", "invoice line id"),
        ("address_line2", "address line"),
        ("HTTPStatus", "http status"),
        ("Größe (cm)", "grosse cm"),
    ],
)
def test_names_are_read_as_words(name, expected):
    assert " ".join(name_words(name)) == expected


def test_spelling_sees_typos_and_words_run_together():
    alike = alike_in_spelling(["custmer", "language"], ["customers", "countrylanguage"])
    assert (alike > 0).tolist() == [[True, False], [False, True]]


def test_every_table_column_and_star_gets_a_probability(shop, catalog):
    links = open_linker(shop).link("orders by country")
    names = {t.name for t in catalog.tables} | {f"{t.name}.*" for t in catalog.tables}
    names |= {f"{t.name}.{column.name}" for t in catalog.tables for column in t.columns}
    assert links.probabilities().keys() == names
    assert all(0 <= p <= 1 for p in links.probabilities().values())
    scores = [links.table_scores[table.name] for table in links.tables]
    assert scores == sorted(scores, reverse=True)


def test_a_schema_is_embedded_once_and_questions_never_reach_the_disk(shop, embedded):
    open_linker(shop).link("hello")
    assert "quantity" in embedded
    embedded.clear()
    open_linker(shop).link("hello")
    assert {*embedded} - {""} == {"hello"}


def test_a_damaged_cache_changes_no_score(shop):
    before = open_linker(shop).link("orders").probabilities()
    (file,) = cache_folder().glob("vectors-*")
    file.write_text("not a database" * 100)
    assert open_linker(shop).link("orders").probabilities() == before


def test_without_names_nothing_is_embedded_or_ranked(shop, catalog, embedded):
    links = open_linker(shop).link("customers in Germany", names=False)
    assert (links.tables, links.kept, embedded) == (catalog.tables, {}, [])
    assert [match.value for match in links.values] == ["Germany"]


def test_without_values_no_row_is_read(shop, monkeypatch):
    monkeypatch.delattr(Snapshot, "samples")
    assert open_linker(shop).link("customers in Germany", values=False).values == ()


def test_a_request_scores_the_same_alone_and_beside_a_longer_one(catalog):
    cache, network = VectorCache(), Network(Weights.read(SHIPPED).layers)
    schema = Schema(catalog, catalog.tables, cache)
    short, long = Request("all orders"), Request("what does each product cost", ["by city"])
    alone = network(features(schema, [short], cache)).items[0]
    beside = network(features(schema, [long, short], cache)).items[1]
    assert beside == pytest.approx(alone, abs=1e-3)


@pytest.mark.parametrize("question", ["", "?!", "订单", "the of", "orders " * 2000, "a\x00b"])
def test_any_question_keeps_a_table(make_db, question):
    small = make_db('create table "1"("?", "*", "名")', "small.db")
    big = make_db("".join(f"create table t{n}(x);" for n in range(MOST_TABLES + 1)), "big.db")
    for path in (small, big):
        links = open_linker(path).link(question, ["", "?"], {"gone": ["x"], "1": ["gone"]})
        assert links.kept
        assert np.isfinite([*links.probabilities().values()]).all()


def test_a_big_schema_scores_a_shortlist_with_history_and_join_partners(make_db):
    filler = "".join(f"create table log{n}(id integer primary key, note text);" for n in range(200))
    path = make_db(f"""begin; {filler}
        create table zzz(id integer primary key);
        create table parcel(id integer primary key, weight real, z references zzz); commit""")
    snapshot, asked = Snapshot(SqliteEngine(path)), ("heaviest parcels", ["notes"], {"log150": []})
    chosen, others = Shortlist(snapshot.catalog, VectorCache()).choose(Request(*asked))
    assert (len(chosen), len(others)) == (MOST_TABLES, 202 - MOST_TABLES)
    assert {table.name for table in chosen} >= {"parcel", "zzz", "log150"}
    links = Linker(snapshot).link(*asked)
    assert len({table.name for table in links.tables}) == len(links.tables) == 202
    assert len(links.table_scores) == FINALISTS
    assert "log150" in links.table_scores


def test_unusable_weights_are_named(shop, tmp_path):
    (tmp_path / "text").write_text("not weights")
    save_file({"other": np.zeros(3)}, tmp_path / "other")
    causes = {"absent": "Cannot read", "text": "not a safetensors", "other": "does not hold"}
    for name, cause in causes.items():
        with pytest.raises(UsageError, match=cause):
            open_linker(shop, weights=tmp_path / name).link("orders")


def test_an_unknown_scorer_is_refused(shop):
    with pytest.raises(UsageError, match="sese or simple"):
        open_linker(shop, scorer="best")
