import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sqlparley.database.snapshot import SAMPLE_ROWS, Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.linking import values
from sqlparley.linking.values import ValueFinder, ValueMatch
from sqlparley.vocabulary import stems

TITLES = ["Time", "Come Back", "One", "Us", "Stairway To Heaven", "Kashmir", "Ana", "Money"]
TITLES += ["The Harvest", "Metallica"]
COLUMNS = {
    ("track", "name"): TITLES + [f"Opus {n}" for n in range(600)],
    ("artist", "name"): ["Led Zeppelin", "AC/DC", "The Rolling Stones", "Motörhead", "Metallica"],
    ("album", "title"): ["Nucleus"] + [f"Volume {n}" for n in range(100)],
    ("genre", "name"): ["Rock", "Rock & Roll", "TV Shows", "Comedy", "Hip Hop"],
    ("customer", "country"): ["USA", "Germany", "United Kingdom", "Brazil", "India"],
    ("office", "state"): ["CA", "IN", "OR", "ME", "Texas"],
    ("branch", "city"): ["São Paulo", "New York", "York"],
    ("employee", "first_name"): ["Jane", "O'Neil"],
    ("school", "name"): ["Massachusetts Institute of Technology", "UCLA"],
    ("ticket", "priority"): ["High", "Low"],
    ("donor", "blood"): ["AB+", "AB-"],
    ("pupil", "gender"): ["F", "M"],
}


def make(path: Path, columns: dict[tuple[str, str], list[str]]) -> Snapshot:
    with closing(sqlite3.connect(path)) as connection, connection:
        for (table, column), texts in columns.items():
            connection.execute(f"create table {table} ({column} text)")
            connection.executemany(f"insert into {table} values (?)", zip(texts))
    return Snapshot(SqliteEngine(path))


def finder_for(snapshot: Snapshot) -> ValueFinder:
    names = [item.name for table in snapshot.catalog.tables for item in (table, *table.columns)]
    return ValueFinder(snapshot, set(stems(" ".join(names))))


@pytest.fixture(scope="module")
def find(tmp_path_factory):
    snapshot = make(tmp_path_factory.mktemp("values") / "shop.db", COLUMNS)
    finder = finder_for(snapshot)
    return lambda question: finder.find(question, snapshot.catalog.tables)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("branches in sao paulo", ["São Paulo"]),
        ("anything by MOTORHEAD", ["Motörhead"]),
        ("new york only", ["New York"]),
        ("albums by acdc", ["AC/DC"]),
        ("rolling stones tracks", ["The Rolling Stones"]),
        ("rock and roll", ["Rock & Roll"]),
        ("hiphop", ["Hip Hop"]),
        ("how many comedies", ["Comedy"]),
        ("longest tv show", ["TV Shows"]),
        ("jane's customers", ["Jane"]),
        ("janes customers", ["Jane"]),
        ("sales of oneil", ["O'Neil"]),
        ("led zepelin or metalica", ["Led Zeppelin", "Metallica"]),
        ("just germnay", ["Germany"]),
        ("customers in the US", ["USA"]),
        ("customers in the us", ["USA"]),
        ("US customers", ["USA"]),
        ("u.s. customers", ["USA"]),
        ("and the united states?", ["USA"]),
        ("america vs uk", ["USA", "United Kingdom"]),
        ("german customers", ["Germany"]),
        ("how many brazilians", ["Brazil"]),
        ("nyc", ["New York"]),
        ("offices in california", ["CA"]),
        ("offices in tx", ["Texas"]),
        ("offices in OR", ["OR"]),
        ("who went to MIT", ["Massachusetts Institute of Technology"]),
        ("alumni of University of California Los Angeles", ["UCLA"]),
        ("how many women", ["F"]),
        ("high priority tickets", ["High"]),
        ("donors with ab+", ["AB+"]),
        ("who bought stairway to heaven", ["Stairway To Heaven"]),
        ("nucleus sales", ["Nucleus"]),
        ("who bought kashmir", ["Kashmir"]),
        ("who bought 'time'", ["Time"]),
        ("who bought Come Back", ["Come Back"]),
        ("the track called money", ["Money"]),
    ],
)
def test_finds_what_is_meant(find, question, expected):
    assert [match.value for match in find(question)] == expected


@pytest.mark.parametrize(
    "question",
    [
        "total revenue, all time",
        "TOTAL REVENUE FOR ALL TIME",
        "Time spent by each employee",
        "who didnt come back",
        "which tracks come back",
        "only the ones that sold",
        "show us sales in march or tell me why",
        "who got an a",
        "sales during harvest",
        "our nucleus markets",
        "sort from high to low",
        "which track made the most money",
        "customers in canada",
        "i'm after the total",
        "",
    ],
)
def test_offers_nothing_for_ordinary_words(find, question):
    assert find(question) == []


def test_a_match_keeps_the_words_typed(find):
    [match] = find("only German ones")
    assert match == ValueMatch("customer", "country", "Germany")
    assert match.phrase == "German"


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from([*TITLES, "uk", "'", "ß", "\u0345"]) | st.text(max_size=5)))
def test_whatever_is_offered_is_stored(find, parts):
    matches = find(" ".join(parts))
    assert len(matches) <= values.MOST
    assert all(match.value in COLUMNS[match.table, match.column] for match in matches)


@pytest.fixture
def long_table(tmp_path):
    names = [f"Person {n}" for n in range(SAMPLE_ROWS)] + ["Zelda McQuillan"]
    return make(tmp_path / "long.db", {("customer", "name"): names})


def test_a_name_beyond_the_sample_is_searched_for_once(long_table, monkeypatch):
    finder, tables = finder_for(long_table), long_table.catalog.tables
    questions = ["orders of zelda mcquillan", "orders of ulysses", "count the customers"]
    first = [finder.find(question, tables) for question in questions]
    assert first == [[ValueMatch("customer", "name", "Zelda McQuillan")], [], []]
    monkeypatch.setattr(long_table.engine, "execute", lambda *_: pytest.fail("read again"))
    assert [finder.find(question, tables) for question in questions] == first


def test_the_search_ends_with_its_budget(long_table, monkeypatch):
    monkeypatch.setattr(values, "SEARCH_SECONDS", 0)
    assert finder_for(long_table).find("zelda mcquillan", long_table.catalog.tables) == []
