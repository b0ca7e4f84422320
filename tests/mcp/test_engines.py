"""The phases, awkward results and unsafe statements, over HTTP, on each engine."""

import logging

import pytest
from servers import run_script
from sites import DIALECTS, new_site
from statements import EVERYWHERE, side_effects

from sqlparley.folders import home_folder

ROWS = [(n, "Oslo" if n < 4 else "Lima") for n in range(1, 11)]
SCHEMA = f"""
create table t (id integer primary key, name varchar(20));
create table visits (t_id integer, guests integer, foreign key (t_id) references t (id));
insert into t values {", ".join(map(str, ROWS))};
insert into visits values (1, 5), (9, 7)
"""
MILLION = "from t a, t b, t c, t d, t e, t f"
EXACT = {"0.12345678901234567890": "0.12345678901234567890", "date '2024-02-29'": "2024-02-29"}
AWKWARD = {
    "sqlite": {"x'00ff'": "0x00ff", "9e999": "Infinity"},
    "duckdb": {"'NaN'::double": "NaN", "[1, 2]": [1, 2], **EXACT},
    "postgres": {"'NaN'::float8": "NaN", "array[1, 2]": [1, 2], **EXACT},
    "mysql": {"x'00ff'": "0x00ff", **EXACT},
}
CREATING = [
    *("SELECT id INTO @v FROM t", "SELECT * FROM t INTO OUTFILE '{folder}/out'"),
    *("SELECT 1 INTO DUMPFILE '{folder}/out'", "COPY t TO '{folder}/out'"),
    *("EXPORT DATABASE '{folder}/out'", "select 1 /*! into outfile '{folder}/out' */ (", "%%"),
]


@pytest.fixture(params=[*DIALECTS, "csv"])
def place(request, tmp_path):
    """(database, a folder that its engine could write to)"""
    if request.param == "csv":
        (tmp_path / "t.csv").write_text("id,name\n" + "".join(f"{n},{name}\n" for n, name in ROWS))
        (tmp_path / "visits.csv").write_text("t_id,guests\n1,5\n9,7\n")
        yield tmp_path, tmp_path
        return
    with new_site(request.param, request, tmp_path) as site:
        site.run(SCHEMA)
        yield site.location, site.folder


@pytest.fixture
def assistant(place, open_database, serve, over_http):
    return over_http(serve(open_database(place[0])))


def test_an_assistant_works_through_the_phases(assistant):
    question = "guests of crowded visits in lima"
    assistant.call("teach", term="crowded", sql="guests > 6")
    found = assistant.call("explore", question=question)
    assert found["values"] == ["t.name = 'Lima'"]
    path = assistant.call("propose", tables={"visits": ["guests"], "t": ["name"]})
    sql = f"select guests {path['sql']} where {found['values'][0]}"
    assert "crowded" in assistant.call("run", sql=sql, question=question)["warnings"][-1]
    answer = assistant.call("run", sql=f"{sql} and {found['hints'][0]['sql']}", question=question)
    assert (answer["rows"], answer["hints"]) == ([[7]], ["crowded: visits.guests > 6"])


def test_results_arrive_whole_and_exact_or_say_that_they_are_cut(assistant):
    def run(sql, **options):
        return assistant.call("run", sql=sql, **options)

    for options, count in (({}, 100), ({"max_rows": 10**9}, 1000)):
        huge = run(f"select a.id {MILLION}", **options)
        assert (len(huge["rows"]), huge["truncated"]) == (count, True)
    assert run(f"select count(*) {MILLION}")["rows"] == [[1_000_000]]
    few = run(f"select a.id {MILLION} limit 3")
    assert (len(few["rows"]), few["truncated"]) == (3, False)

    dialect = assistant.call("explore")["dialect"]
    large = "hex(zeroblob(5000000))" if dialect == "sqlite" else "repeat('0', 10000000)"
    assert run(f"select {large}")["rows"] == [["0" * 2000 + "… [clipped]"]]
    values = AWKWARD[dialect] | {
        "1234567890123456789": "1234567890123456789",
        "null": None,
        "''": "",
    }
    assert run(f"select {', '.join(values)}")["rows"] == [list(values.values())]
    twice = run("select a.id, b.id, 7 as id_2 from t a, t b where a.id = 1 and b.id = 2")
    assert (twice["columns"], twice["rows"]) == (["id", "id", "id_2"], [[1, 2, 7]])


def test_no_tool_writes(assistant, place):
    before = assistant.call("explore")
    for statement in (*EVERYWHERE, *CREATING):
        sql = statement.format(folder=place[1])
        assert assistant.error("run", sql=sql).startswith("Refused: "), sql
        assert "not stored" in assistant.error("teach", question="tidy up", sql=sql), sql
        assistant.error("teach", term="tidy", sql=sql)
    assert assistant.call("run", sql="select * from t order by id")["rows"] == [[*r] for r in ROWS]
    assert assistant.call("explore") == before
    assert not (place[1] / "out").exists()
    assert assistant.call("recall_hints", question="tidy up")["hints"] == []


def test_a_password_reaches_no_reply_log_or_store(postgres_url, assist, caplog):
    caplog.set_level(logging.DEBUG)
    name = postgres_url.rpartition("/")[2]
    run_script(postgres_url, f"{SCHEMA}; create role {name} login password 'marker-secret'")
    run_script(postgres_url, f"grant select on t, visits to {name}")
    assistant = assist(postgres_url.replace("postgres@", f"{name}@") + "?password=marker-secret")
    assistant.call("explore", question="visits in lima")
    assistant.call("teach", term="crowded", sql="guests > 6")
    assistant.error("run", sql="select nothing from t")

    run_script(postgres_url, f"alter role {name} password 'other'")
    run_script(postgres_url, f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where usename = '{name}'")  # fmt: skip
    assert "password" in assistant.error("run", sql="select 1")
    said = [*assistant.heard, assistant.client.instructions, caplog.text]
    assert "marker-secret" not in "".join(said)
    stored = [path.read_bytes() for path in home_folder().rglob("*") if path.is_file()]
    assert stored and not any(b"marker-secret" in content for content in stored)


def test_a_query_with_a_side_effect_is_refused(assistant, place):
    for sql in side_effects(assistant.call("explore")["dialect"], place[1]):
        assert assistant.error("run", sql=sql).startswith("Refused: "), sql
