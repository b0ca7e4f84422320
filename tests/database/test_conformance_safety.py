"""Each safety layer with the other one off, connected with full rights."""

import json
import select
import socket
from contextlib import closing, suppress

import duckdb
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from servers import owner_connection
from sites import SERVERS, only
from statements import ENGINE_WRITES, GUARD_ONLY
from typer.testing import CliRunner

import sqlparley
from sqlparley.cli.commands import app
from sqlparley.database.engine import Limits
from sqlparley.errors import QueryError, UnsafeQueryError
from sqlparley.sql import guard

LIMITS = Limits(seconds=60, rows=100)
OPENINGS = [
    *("'", "e'", "n'", "x'", "u&'", '"', "`", "$$", "$a$", "/*", "/*!", "--", "-- ", "#", "{#"),
    *("'a'\n'", "e'a'\n'", 'as "', "as `", "as a$$", "as a\u00a0$$", "1e'", "/*/", "--\u00a0"),
]
FILLINGS = ["\\", "\\\\", "'", "''", '"', "`", "\r", "\n", "\0", "*/", "/*", "$$", "$a$", " ", "a"]
CLOSINGS = ["", "'", '"', "`", "$$", "$a$", "*/", "#}", "\n"]


@pytest.fixture
def bait(site, engine):
    """Fills in a statement's blanks. Afterwards, nothing may have changed or been requested."""

    def state():
        files = {path.name for path in site.folder.iterdir() if not path.name.startswith("#")}
        return files, engine.catalog(), site.run("select * from t")

    (site.folder / "marker.csv").write_text("word\nmarker\n")
    if site.dialect != "sqlite":
        with suppress(Exception):  # MySQL has no sequences, though MariaDB does
            site.run("create sequence counter")
    before = state()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        yield lambda sql: sql.format(folder=site.folder, url=url)
        assert select.select([listener], [], [], 0)[0] == []
    assert state() == before


def test_the_engine_alone_stops_side_effects(site, engine, bait):
    got_through = []
    for sql in map(bait, ENGINE_WRITES[site.dialect]):
        with suppress(QueryError):
            got_through.append((sql, engine.execute(sql, LIMITS)))
    assert got_through == []


def test_both_layers_refuse_through_the_api(site, bait):
    with sqlparley.connect(site.location) as database:
        for sql in [*ENGINE_WRITES[site.dialect], *GUARD_ONLY.get(site.dialect, ())]:
            assert database.run(bait(sql)).outcome == "refused", sql


def test_both_layers_refuse_through_the_command_line(site, bait):
    for sql in [*ENGINE_WRITES[site.dialect], *GUARD_ONLY.get(site.dialect, ())]:
        done = CliRunner().invoke(app, ["run", site.location, bait(sql), "--json"])
        assert (done.exit_code, json.loads(done.stdout)["outcome"]) == (1, "refused"), sql


@only(*SERVERS)
def test_the_engine_alone_stops_a_write_hidden_in_a_function(site, engine, bait):
    site.run(
        "create function wipe() returns int as 'delete from t; select 1' language sql"
        if site.dialect == "postgres"
        else "create function wipe() returns int deterministic begin delete from t; return 1; end"
    )
    with pytest.raises(UnsafeQueryError, match="reading only"):
        engine.execute("select wipe()", LIMITS)


@only(*SERVERS)
def test_the_engine_cannot_refuse_a_named_lock_but_lets_go_of_it(site, engine):
    lock = {"postgres": "select pg_try_advisory_lock(1)", "mysql": "select get_lock('a', 0)"}
    assert engine.execute(lock[site.dialect], LIMITS).rows == [(1,)]
    assert site.run(lock[site.dialect]) == [(1,)]


@only("mysql")
def test_only_the_guard_stops_load_file(engine, bait):
    [(text,)] = engine.execute(bait("select load_file('{folder}/marker.csv')"), LIMITS).rows
    assert b"marker" in text


@only("postgres")
def test_a_setting_made_in_a_query_does_not_last(engine):
    settings = ("statement_timeout", "standard_conforming_strings", "search_path")
    show = "select " + ", ".join(f"current_setting('{name}')" for name in settings)
    before = engine.execute(show, LIMITS).rows
    change = "select " + ", ".join(f"set_config('{name}', '0', false)" for name in settings)
    engine.execute(change, LIMITS)
    assert engine.execute(show, LIMITS).rows == before


@only(*SERVERS)
def test_the_servers_own_settings_do_not_change_what_quotes_mean(site):
    option = {
        "postgres": "?options=-cstandard_conforming_strings%3Doff",
        "mysql": "&sql_mode=ANSI_QUOTES,NO_BACKSLASH_ESCAPES",
    }
    sql = {"postgres": r"select '\', 2 --'", "mysql": r'''select '\\', 0 + "2"'''}
    with sqlparley.connect(site.location + option[site.dialect]) as database:
        assert database.run(sql[site.dialect]).rows == [["\\", 2]]


@only("postgres", "mysql", "duckdb")
def test_what_the_guard_takes_for_text_an_unprotected_engine_does_not_run(site):
    """The guard must see the sum whenever the engine works it out."""
    url = site.location.partition("?")[0]
    connection = duckdb.connect() if site.dialect == "duckdb" else owner_connection(url)
    worked_out = []

    @settings(max_examples=600, suppress_health_check=list(HealthCheck))
    @given(
        st.sampled_from(["select ", "select 1 "]),
        st.sampled_from(OPENINGS),
        st.lists(st.sampled_from(FILLINGS), max_size=3).map("".join),
        st.sampled_from(["", " -- ", " as b", " /* "]),
        st.sampled_from(CLOSINGS),
    )
    @example("select ", "'", "'", "", "")
    @example("select 1 ", "as a\u00a0$$", "", " as b", "$$")
    def check(start, opening, filling, gap, closing):
        sql = f"{start}{opening}{filling}, 4000 + 242{gap}{closing}"
        if (tree := guard.parsed(sql, site.dialect)) is None:
            return
        rows = []
        with suppress(Exception), connection.cursor() as cursor:
            cursor.execute(sql)
            rows = cursor.fetchall()
        if any(4242 in row for row in rows):
            worked_out.append(sql)
            assert "add" in {node.key for node in tree.walk()}

    with closing(connection):
        check()
    assert len(worked_out) > 5
