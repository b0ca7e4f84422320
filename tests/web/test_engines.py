"""Awkward results and unsafe statements, over HTTP, on each engine."""

import json
import logging

import duckdb
import pytest
from servers import run_script
from statements import WRITES, side_effects

from sqlparley.folders import home_folder

SCHEMA = """
create table t (id integer primary key, name varchar(20));
insert into t values (1, 'a'), (2, 'b'), (3, 'c'), (4, 'd'), (5, 'e'), (6, 'f'), (7, 'g'), (8, 'h'), (9, 'i'), (10, 'j');
"""
MILLION = "from t a, t b, t c, t d, t e, t f"
AWKWARD = {
    "sqlite": {"x'00ff'": "0x00ff", "9e999": "Infinity"},
    "duckdb": {"'NaN'::double": "NaN", "[1, 2]": [1, 2], "date '2024-02-29'": "2024-02-29"},
    "postgres": {"'NaN'::float8": "NaN", "array[1, 2]": [1, 2], "0.12345678901234567890": "0.12345678901234567890"},
    "mysql": {"date '2024-02-29'": "2024-02-29", "0.12345678901234567890": "0.12345678901234567890"},
}  # fmt: skip


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mysql"])
def place(request, make_db, tmp_path):
    """(database, a folder that its engine could write to)"""
    if request.param == "sqlite":
        return make_db(SCHEMA), tmp_path
    if request.param == "duckdb":
        with duckdb.connect(tmp_path / "test.duckdb") as connection:
            connection.execute(SCHEMA)
        return tmp_path / "test.duckdb", tmp_path
    url = request.getfixturevalue(f"{request.param}_url")
    run_script(url, SCHEMA)
    return url, request.getfixturevalue(request.param).folder


def test_results_arrive_whole_and_exact_or_say_that_they_are_cut(serve, place):
    site = serve(place[0], "select count(*) from t")

    def run(sql):
        text = site.post("run", json={"sql": sql}).text
        return json.loads(text, parse_constant=pytest.fail)["answer"]

    assert site.call("ask", question="how many rows are in t?")["answer"]["rows"] == [[10]]

    huge = run(f"select a.id {MILLION}")
    assert (len(huge["rows"]), huge["truncated"]) == (1000, True)
    assert run(f"select count(*) {MILLION}")["rows"] == [[1_000_000]]
    assert run(f"select a.id {MILLION} limit 3")["truncated"] is False
    download = site.post("csv", json={"sql": f"select a.id {MILLION}"})
    assert (download.text.count("\n"), download.headers["x-truncated"]) == (1001, "true")

    dialect = site.read("info")["dialect"]
    values = AWKWARD[dialect] | {
        "1234567890123456789": "1234567890123456789",
        "null": None,
        "''": "",
    }
    assert run(f"select {', '.join(values)}")["rows"] == [list(values.values())]
    large = "hex(zeroblob(5000000))" if dialect == "sqlite" else "repeat('0', 10000000)"
    assert run(f"select {large}")["rows"][0][0].endswith("clipped from 10,000,000 characters]")

    twice = "select a.id, b.id, 7 as id_2 from t a, t b where a.id = 1 and b.id = 2"
    assert (run(twice)["columns"], run(twice)["rows"]) == (["id", "id", "id_2"], [[1, 2, 7]])
    assert site.post("csv", json={"sql": twice}).text == "id,id,id_2\r\n1,2,7\r\n"


def test_no_route_lets_a_write_through(serve, place):
    database, folder = place
    site = serve(database, "select count(*) from t", "DELETE FROM t")
    site.call("ask", question="how many rows are in t?", conversation="c")
    for statement in WRITES:
        sql = statement.replace("{folder}", str(folder))
        if "load_extension" in sql.lower() and site.read("info")["dialect"] != "sqlite":
            continue
        assert site.call("run", sql=sql)["answer"]["outcome"] == "refused", sql
        assert site.call("correct", conversation="c", sql=sql)["answer"]["outcome"] == "refused"
        assert site.post("csv", json={"sql": sql}).status_code == 400
        assert site.post("teach", json={"question": "tidy up", "sql": sql}).status_code == 400
    assert site.call("ask", question="which rows are stale?")["answer"]["outcome"] != "answered"
    assert site.call("run", sql="select count(*), min(name) from t")["answer"]["rows"] == [
        [10, "a"]
    ]
    assert [table["name"] for table in site.read("schema")["tables"]] == ["t"]
    assert site.read("hints") == []
    assert not (folder / "out").exists()


def test_a_password_reaches_no_reply_log_or_store(serve, postgres_url, caplog):
    caplog.set_level(logging.INFO)
    run_script(postgres_url, SCHEMA)
    site = serve(postgres_url.replace("@", ":marker-password@"), "select name from t", users=["a"])
    replies = [
        site.call("ask", "a", question="list the names", conversation="c"),
        site.call("accept", "a", conversation="c"),
        site.call("run", "a", sql="select 'marker-value' from nowhere"),
        *(site.read(path, "a") for path in ("info", "schema", "hints", "hints/history")),
    ]
    stored = [path.read_bytes() for path in home_folder().rglob("*") if path.is_file()]
    everything = repr([replies, stored, site.model.requests, caplog.text])
    assert "list the names" in repr(stored)
    assert "marker-password" not in everything
    assert site.token("a") not in everything
    assert "marker" not in caplog.text


def test_a_query_with_a_side_effect_is_refused(serve, place):
    site = serve(place[0])
    for sql in side_effects(site.read("info")["dialect"], place[1]):
        assert site.call("run", sql=sql)["answer"]["outcome"] == "refused", sql
