import json

import pytest

from sqlparley.errors import UsageError
from sqlparley.evaluation import datasets
from sqlparley.evaluation.datasets import Dialogue, Turn, find_database, read_dialogues

QUESTION, SQL = "Which goats live in Zürich?", "SELECT name FROM goat"
TURN = {"question": QUESTION, "sql": SQL}
LINE = json.dumps({"db_id": "farm", "turns": [TURN]}, ensure_ascii=False)
DIALOGUE = Dialogue("farm", (Turn(QUESTION, SQL),))


@pytest.fixture
def read(tmp_path):
    def read(content):
        if isinstance(content, list):
            content = json.dumps(content, indent=2)
        path = tmp_path / "questions.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_dialogues(path)

    return read


def test_a_conversation_keeps_its_turns_in_order(read):
    turns = [TURN, {"question": "Kids?", "sql": "SELECT 1", "evidence": "age < 1", "note": 3}]
    assert read(json.dumps({"db_id": "farm", "turns": turns, "user": None})) == [
        Dialogue("farm", (Turn(QUESTION, SQL), Turn("Kids?", "SELECT 1", "age < 1")))
    ]


@pytest.mark.parametrize(
    "item",
    [
        {"db_id": "farm", "question": QUESTION, "query": SQL, "sql": {"select": []}},
        {"db_id": "farm", "SpiderQuestion": "?", "SpiderSynQuestion": QUESTION, "query": SQL},
        {"db_id": "farm", "question_id": 0, "question": QUESTION, "evidence": None, "SQL": SQL},
        {
            "database_id": "farm",
            "interaction": [{"utterance": QUESTION, "query": SQL, "sql": {"select": []}}],
            "final": {"utterance": "?", "query": "SELECT 1"},
        },
    ],
    ids=["spider", "spider-syn", "bird", "sparc-and-cosql"],
)
def test_benchmark_files(read, item):
    assert read([item, item]) == [DIALOGUE, DIALOGUE]


def test_a_dialogue_with_no_turns_is_left_out(read):
    assert read('{"database_id": "farm", "interaction": []}\n' + LINE) == [DIALOGUE]


def test_split_operators_are_closed_up_outside_quotes(read):
    sql = """a > = 1, b <  = 'it''s > = 2', c ! = "< >", d < > 4"""
    [dialogue] = read([{"db_id": "farm", "question": QUESTION, "query": sql}])
    assert dialogue.turns[0].sql == """a >= 1, b <= 'it''s > = 2', c != "< >", d <> 4"""


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize(
    "text",
    [
        f"{LINE}\r\n{LINE}\r\n",
        f"{LINE}\r{LINE}",
        f"\n{LINE}\n \n\n  {LINE}\n\n",
        f"\r\n[{LINE},\r\n{LINE}]",
        f"{LINE}\n{LINE}".replace("db_id", "DB_ID").replace("turns", "Turns"),
        f"{LINE}\n{LINE}".replace('"turns"', '"note": "a\u2028b", "turns"'),
    ],
)
def test_the_way_a_file_is_saved_does_not_matter(read, text, encoding):
    assert read(text.encode(encoding)) == [DIALOGUE, DIALOGUE]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "holds no questions"),
        ([], "holds no questions"),
        (f"{LINE}\n\n{LINE[:-1]}\n{LINE}", r"line 3, column \d+: not valid JSON"),
        (f"\n[{LINE},\n]", r"line 3, column 1: not valid JSON"),
        (f"\n{LINE}".encode("cp1252"), "line 2: not valid UTF-8"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        pytest.param("9" * 5000, "line 1: expected a JSON object", id="long number"),
        ([TURN], 'item 1: "db_id" is missing'),
        ([{"db_id": 7, **TURN}], 'item 1: "db_id" must be text'),
        ([{"db_id": "farm", "turns": TURN}], '"turns" must be a list'),
        ([{"db_id": "farm", "turns": [TURN, "Hi"]}], "item 1, turn 2: expected a JSON object"),
        ([{"db_id": "farm", "question": QUESTION, "SQL": " "}], '"sql" is missing or empty'),
        ([{"db_id": "farm", "question": "\ud83d", "sql": SQL}], "surrogate"),
    ],
)
def test_bad_input_is_refused_with_its_place_and_cause(read, content, message):
    with pytest.raises(UsageError, match=rf"questions\.json.*{message}"):
        read(content)


def test_a_file_over_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(datasets, "MAX_FILE_MEGABYTES", 1)
    at_the_limit = LINE.encode().ljust(1_000_000)
    assert read(at_the_limit) == [DIALOGUE]
    with pytest.raises(UsageError, match="limit of 1 MB"):
        read(at_the_limit + b" ")


@pytest.mark.parametrize("name", ["missing.json", ""])
def test_a_path_that_is_no_file_is_refused(tmp_path, name):
    with pytest.raises(UsageError, match="Cannot read"):
        read_dialogues(tmp_path / name)


@pytest.mark.parametrize("name", ["v1.2/v1.2.sqlite", "v1.2/v1.2.db", "v1.2.sqlite3"])
def test_a_database_is_found_in_either_layout(tmp_path, name):
    path = tmp_path / name
    path.parent.mkdir(exist_ok=True)
    path.touch()
    assert find_database(tmp_path, "v1.2") == path
    assert find_database(tmp_path, "v1") is None


def test_the_search_never_leaves_the_folder(tmp_path):
    folder = tmp_path / "databases"
    folder.mkdir()
    for name in ("outside.sqlite", "...sqlite"):
        (tmp_path / name).touch()
    (folder / "link.sqlite").symlink_to(tmp_path / "outside.sqlite")
    for db_id in ("../outside", str(tmp_path / "outside"), "..", "link", "", "a\0b"):
        assert find_database(folder, db_id) is None


def test_an_id_that_the_file_system_refuses_is_reported(tmp_path):
    with pytest.raises(UsageError, match="Cannot look for"):
        find_database(tmp_path, "x" * 5000)
