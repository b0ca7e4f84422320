import sqlite3
import tomllib
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sqlparley.cli.commands import app
from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.errors import UsageError
from sqlparley.linking.comments import Comments
from sqlparley.models.protocol import Traits
from sqlparley.models.scripted import ScriptedModel
from sqlparley.sql.comments import LONGEST_COMMENT, comment_text

SCHEMA = """
    create table Cust (
        Ctry text, -- billing country
        Seg text
    );
    insert into Cust values ('Peru', 'gold');
    create table "a.b" ("unit ""price" real, 订单 text);
"""
REPLY = (
    '<think>{"*": "draft"}</think>```json\n{"*": "customers", "ctry": "land", "Seg": "tier"}\n```'
)


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("SQLPARLEY_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SQLPARLEY_CACHE", str(tmp_path / "cache"))
    with closing(sqlite3.connect(tmp_path / "data.db")) as connection:
        connection.executescript(SCHEMA)
    return tmp_path / "data.db"


@pytest.fixture
def snapshot(path):
    return Snapshot(SqliteEngine(path))


@pytest.fixture
def comments(snapshot):
    comments = Comments(snapshot.engine.identity)
    comments.path.parent.mkdir(parents=True)
    return comments


def shown(comments: Comments, snapshot: Snapshot) -> list[str]:
    snapshot.annotate(comments.apply)
    table = snapshot.catalog.tables[0]
    return [item.comment for item in (table, *table.columns)]


def test_the_template_has_every_name_and_is_never_overwritten(path, comments, snapshot, capsys):
    app(["comments", str(path)], standalone_mode=False)
    assert capsys.readouterr().out == f"{comments.path}\n"
    assert tomllib.loads(comments.path.read_text("utf-8")) == {
        "Cust": {"*": "", "Ctry": "", "Seg": ""},
        "a.b": {"*": "", 'unit "price': "", "订单": ""},
    }
    assert shown(comments, snapshot) == ["", "billing country", ""]
    comments.path.write_text("# mine")
    app(["comments", str(path)], standalone_mode=False)
    assert comments.path.read_text() == "# mine"


def test_two_databases_of_one_name_have_a_file_each(path):
    assert Comments("/a/data.db").path != Comments("/b/data.db").path


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_edit_wins_over_the_database(comments, snapshot, encoding):
    before = comments.version()
    comments.path.write_bytes('[CUST]\r\n"*" = "buyers"\r\nctry = "país"\r\n'.encode(encoding))
    assert comments.version() != before
    assert shown(comments, snapshot) == ["buyers", "país", ""]
    comments.path.write_text('[Cust]\nCtry = "-"')
    assert shown(comments, snapshot) == ["", "", ""]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"[Cust]\nSeg = tier", "line 2"),
        (b'[Cust]\n\nSeg = "tier', "line 3"),
        (b'[Cust]\nSeg = "pa\xeds"', "line 2: not UTF-8"),
        ('[Cust]\nSeg = "tier"'.encode("utf-16"), "line 1: not UTF-8"),
        (b"[Cust]\nSeg = 3", "Cust.Seg must be one text"),
        (b'Seg = "tier"', "heading"),
    ],
)
def test_a_mistake_is_pointed_out(comments, snapshot, content, complaint):
    comments.path.write_bytes(content)
    with pytest.raises(UsageError, match=complaint) as caught:
        shown(comments, snapshot)
    assert str(comments.path) in str(caught.value)


def test_unknown_names_cost_a_warning(comments, snapshot):
    comments.path.write_text('[Cust]\nSeg = "tier"\nGone = "x"\nUnused = ""\n[Old]\na = "y"')
    assert shown(comments, snapshot)[2] == "tier"
    [warning] = snapshot.warnings
    assert warning.endswith("Cust.Gone, Old.")


def test_a_model_fills_the_gaps_once(comments, snapshot):
    model, tables = ScriptedModel([REPLY]), snapshot.catalog.tables[:1]
    before = comments.version()
    assert comments.describe(tables, snapshot, model)
    assert comments.version() != before
    assert not comments.describe(tables, snapshot, model)
    assert "Peru" in model.requests[0].messages[-1].content
    later = Comments(snapshot.engine.identity)
    assert later.describe([], snapshot, model)
    assert shown(later, snapshot) == ["customers", "billing country", "tier"]
    assert len(model.requests) == 1
    other_model = ScriptedModel([], Traits("other"))
    assert not Comments(snapshot.engine.identity).describe([], snapshot, other_model)


def test_a_changed_table_is_described_again(path, comments, snapshot):
    model = ScriptedModel([REPLY, '{"Seg": "segment"}'])
    comments.describe(snapshot.catalog.tables[:1], snapshot, model)
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("alter table Cust add column Age int")
    snapshot = Snapshot(snapshot.engine)
    snapshot.annotate(comments.apply)
    assert comments.describe(snapshot.catalog.tables[:1], snapshot, model, rows=False)
    assert shown(comments, snapshot)[2] == "segment"
    assert "Peru" not in model.requests[1].messages[-1].content


@pytest.mark.parametrize("replies", [[], [""], ["Sure!"], ['{"Seg": 3, "x": "y"}'], ['{"Seg": "t']])
def test_a_useless_reply_costs_a_warning(comments, snapshot, replies):
    model = ScriptedModel(replies)
    for _ in range(2):
        assert not comments.describe(snapshot.catalog.tables[:1], snapshot, model)
    assert len(snapshot.warnings) == len(model.requests) == 1


def test_the_embedded_model_is_not_asked(comments, snapshot):
    model = ScriptedModel([REPLY], Traits("small", "compact"))
    assert not comments.describe(snapshot.catalog.tables, snapshot, model)
    assert model.requests == []


@settings(derandomize=True)
@given(st.text("*/ \n\x1b\u202ea", max_size=200))
def test_a_comment_stays_inside_its_marks(text):
    comment = comment_text(text)
    assert "*/" not in comment
    assert "/*" not in comment
    assert comment.isprintable()
    assert len(comment) <= LONGEST_COMMENT
