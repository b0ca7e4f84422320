"""Opening the store: its two backends, and its upgrades."""

import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command, config
from made_up_hints import hint, put
from servers import run_script

from sqlparley import UsageError
from sqlparley.dialogue.history import PastTurn
from sqlparley.folders import store_path
from sqlparley.store import opening
from sqlparley.store.conversations import Conversations
from sqlparley.store.hints import HintStore


def test_reading_creates_nothing(backend):
    hints, talks = HintStore("db", None), Conversations("db", None)
    assert hints.visible() == {}
    assert hints.history() == talks.summaries() == talks.load("c") == []
    assert not store_path().exists()
    with opening.Store().reading() as connection:
        assert connection is None


def test_conversations_keep_their_text_and_time(backend, monkeypatch):
    monkeypatch.setenv("PGTZ", "Asia/Tokyo")
    talks = Conversations("caf\udce9.db", "ana")
    turns = [PastTurn("nul \0", "select '\0'", "all", {"t\0": 0.5}), PastTurn("two", anchor=0)]
    talks.append("c\0", turns)
    assert talks.load("c\0") == turns
    (summary,) = talks.summaries()
    assert (summary.name, summary.turns, summary.last_question) == ("c\0", 2, "two")
    assert abs(datetime.now(UTC) - summary.last_used) < timedelta(hours=1)
    talks.accept("c\0", 1)
    assert [turn.accepted for turn in talks.with_accepted_turns()[0]] == [False, True]
    assert talks.delete("c\0")
    assert talks.summaries() == []
    assert store_path().exists() == (backend == "sqlite")


def test_accepting_a_correction_replaces_the_turns_query(backend):
    talks = Conversations("db", None)
    talks.append("c", [PastTurn("q", "select 1", written="select one")] * 2)
    talks.accept("c", 0)
    talks.accept("c", 1, "select 2")
    turns = [(turn.sql, turn.written, turn.accepted) for turn in talks.load("c")]
    assert turns == [("select 1", "select one", True), ("select 2", None, True)]


def test_a_store_of_the_first_format_keeps_its_conversations():
    with sa.create_engine(f"sqlite:///{store_path()}", poolclass=sa.NullPool).begin() as old:
        settings = config.Config(attributes={"connection": old})
        scripts = Path(opening.__file__).with_name("migrations")
        settings.set_main_option("script_location", str(scripts))
        command.upgrade(settings, "0001")
        old.exec_driver_sql(
            "insert into turns values (1, 'db', 'ana', 'c', '2025-01-02 03:04:05.000000', 'q', 'select 1', 'all', '{\"t\": 0.5}', null, 0, 1)"
        )
    assert HintStore("db", "ana").visible() == {}
    talks = Conversations("db", "ana")
    assert talks.load("c") == [PastTurn("q", "select 1", "all", {"t": 0.5}, accepted=True)]
    assert talks.summaries()[0].last_used == datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC)
    assert put(HintStore("db", "ana"), hint("one")).number == 1


def test_the_tables_of_another_program_are_left_alone(postgres_url, monkeypatch):
    run_script(postgres_url, "create table alembic_version as select 'theirs' as version_num")
    monkeypatch.setenv("SQLPARLEY_STORE", postgres_url)
    put(HintStore("db", None), hint("one"))
    assert run_script(postgres_url, "table alembic_version") == [("theirs",)]
    assert run_script(postgres_url, "table sqlparley.alembic_version") == [(opening.FORMAT,)]


def test_a_role_with_no_right_to_the_store_is_told_so(postgres_url, monkeypatch):
    run_script(postgres_url, "create schema sqlparley; create role outsider login password 'pw'")
    monkeypatch.setenv("SQLPARLEY_STORE", postgres_url.replace("postgres@", "outsider:pw@"))
    with pytest.raises(UsageError, match="may not use the schema"):
        HintStore("db", None).visible()
    run_script(postgres_url, "alter schema sqlparley owner to outsider")
    assert put(HintStore("db", None), hint("one")).number == 1


def test_a_dropped_connection_is_replaced(postgres_url, monkeypatch):
    monkeypatch.setenv("SQLPARLEY_STORE", postgres_url)
    version = put(store := HintStore("db", None), hint("one"))
    others = "datname = current_database() and pid <> pg_backend_pid()"
    ending = f"select pg_terminate_backend(pid, 5000) from pg_stat_activity where {others}"
    assert run_script(postgres_url, ending) == [(True,)]
    assert store.history() == [version]


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("postgresql://ana:hunter2@{place}", "authentication failed"),
        ("postgres://ana@{place}?password=hunter2", "authentication failed"),
        ("postgresql://ana:p@hunter2@{place}", "must look like"),
        ("postgresql://ana:hunter2/name", "must look like"),
        ("mysql://ana:hunter2@{place}", "must look like"),
        ("hunter2", "must look like"),
    ],
)
def test_a_bad_address_is_explained_without_its_password(postgres, monkeypatch, address, message):
    monkeypatch.setenv("SQLPARLEY_STORE", address.format(place=postgres.url.partition("@")[2]))
    with pytest.raises(UsageError, match=message) as caught:
        HintStore("db", None).visible()
    assert "hunter2" not in str(caught.value)


def test_a_missing_driver_names_its_extra(postgres_url, monkeypatch):
    monkeypatch.setenv("SQLPARLEY_STORE", postgres_url)
    with monkeypatch.context() as patch, pytest.raises(UsageError, match=r"\[postgresql\]"):
        patch.setitem(sys.modules, "psycopg", None)
        HintStore("db", None)
