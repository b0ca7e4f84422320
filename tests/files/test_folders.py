"""Folders, changing files and the private copy, through the Python API."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from replies import COMPACT, compact, confirm, generate, scripted

import sqlparley
from sqlparley.database.engine import Limits
from sqlparley.database.files import open_files
from sqlparley.database.files.loading import Loader
from sqlparley.errors import DatabaseError, QueryError
from sqlparley.folders import cache_folder

LIMITS = Limits(30, 100)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sales.csv").write_text("id,amount\n1,$5\n2,$7\n")
    (tmp_path / "people.jsonl").write_text('{"id": 1, "name": "Ann"}\n')
    return tmp_path


@pytest.fixture
def parsed(monkeypatch):
    """The names of the files that were really read."""
    names, load = [], Loader.load

    def spy(self, path, table):
        names.append(path.name)
        return load(self, path, table)

    monkeypatch.setattr(Loader, "load", spy)
    return names


def copies():
    return list(cache_folder().glob("files/*/*.duckdb"))


def test_files_of_a_folder_join_and_the_folder_is_not_written(folder):
    for name in (".hidden.csv", "~$sales.xlsx", ".~lock.sales.csv#", "README.txt"):
        (folder / name).write_text("a,b\n1,2\n")
    before = folder.stat().st_mtime_ns, {file: file.read_bytes() for file in folder.iterdir()}
    with sqlparley.connect(folder) as database:
        assert database.tables() == {"people": ["id", "name"], "sales": ["id", "amount"]}
        assert database.run("select name, amount from sales join people using (id)").rows == [
            ["Ann", 5]
        ]
    assert before == (folder.stat().st_mtime_ns, {f: f.read_bytes() for f in folder.iterdir()})


def test_awkward_names_stay_as_they_are(tmp_path):
    names = ["OrderItems", "order", "3pt", "a.b", "unit price", "订单", "it's", 'a"b', "scratch"]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    for name in names:
        (tmp_path / f"{name}.csv").write_text(f"{','.join(quoted)}\n{'$1,' * len(names)}\n")
    with sqlparley.connect(tmp_path) as database:
        assert database.tables() == dict.fromkeys(names, names)
        for name, written in zip(names, quoted, strict=True):
            answer = database.run(f"select {written} from {written}")
            assert (answer.columns, answer.rows) == ([name], [[1]])


def test_files_of_one_name_are_told_apart(folder):
    (folder / "Sales.TSV").write_text("a\tb\n1\t2\n")
    assert set(sqlparley.connect(folder).tables()) == {"people", "sales_csv", "Sales_TSV"}


def test_an_unreadable_file_costs_no_other_and_is_told(folder):
    (folder / "days.csv").write_text("id,day\n1,01/02/2024\n")
    (folder / "gone.csv").symlink_to(folder / "nowhere")
    catalog = open_files(folder, {}).catalog()
    assert [table.name for table in catalog.tables] == ["people", "sales"]
    assert catalog.warnings[0].startswith("Left out days.csv: Column day")
    assert "days.csv:dates=dmy" in catalog.warnings[0]
    assert catalog.warnings[1].startswith("Left out gone.csv: It cannot be opened")
    database = sqlparley.connect(folder, file_options={"dates": "mdy", "days.csv:dates": "dmy"})
    assert database.run("select month(day) from days").rows == [[2]]


def test_an_answer_has_only_the_remarks_on_its_own_files_and_unreadable_ones(folder):
    (folder / "Costs.csv").write_text("id,weight\n1,5 kg\n2,7 kg\n")
    (folder / "empty.csv").touch()

    def told(answer):
        return [warning.partition(":")[0] for warning in answer.warnings]

    for sql, files in {
        "select name from people": [],
        "select id from people where id in (select id from COSTS)": ["Costs.csv"],
        "select amount from sales": ["sales.csv"],
    }.items():
        general, _ = scripted(folder, generate(sql), confirm(sql))
        embedded, _ = scripted(folder, compact(sql, "people()"), traits=COMPACT)
        for answer in (general.run(sql), general.ask("which?"), embedded.ask("which?")):
            assert (answer.outcome, told(answer)) == ("answered", ["Left out empty.csv", *files])
    assert len(told(general.run("select nothing from people"))) == 3


def test_a_turns_own_warning_comes_before_the_remarks_on_files(folder):
    sql = "select amount from sales"
    database, _ = scripted(folder, generate(sql), confirm(sql))
    database._core.finder.warnings.append("Of this turn.")
    assert database.ask("amounts?").warnings == [
        "Of this turn.",
        "sales.csv: Column amount is read as numbers, in $.",
    ]


def test_a_folder_without_data_is_refused(tmp_path):
    with pytest.raises(DatabaseError, match="holds no CSV"):
        sqlparley.connect(tmp_path)


def test_the_next_query_sees_a_changed_added_or_removed_file(folder, parsed):
    engine = open_files(folder, {})
    assert engine.execute("select name from people", LIMITS).rows == [("Ann",)]
    version, people = engine.version(), folder / "people.jsonl"
    written = people.stat()
    people.write_text('{"id": 1, "nick": "Bob"}\n')
    os.utime(people, ns=(written.st_atime_ns, written.st_mtime_ns))
    (folder / "new.csv").write_text("n\n3\n")

    assert engine.version() != version
    assert engine.execute("select nick, n, amount from people, new, sales", LIMITS).rows[0] == (
        "Bob",
        3,
        5,
    )
    assert engine.catalog().table("sales").column("amount").comment == "in $"
    people.unlink()
    assert [table.name for table in engine.catalog().tables] == ["new", "sales"]
    assert parsed == ["people.jsonl", "sales.csv", "new.csv", "people.jsonl"]
    assert len(copies()) == 1


def test_an_unchanged_file_is_parsed_once_and_still_warns(folder, parsed):
    first, again = (open_files(folder / "sales.csv", {}).catalog() for _ in range(2))
    assert parsed == ["sales.csv"]
    assert (
        first.warnings == again.warnings == ("sales.csv: Column amount is read as numbers, in $.",)
    )
    assert (cache_folder() / "files").stat().st_mode & 0o077 == 0


def test_a_damaged_copy_is_made_again(folder):
    engine = open_files(folder, {})
    engine.check()
    copies()[0].write_bytes(b"damaged")
    assert engine.execute("select sum(amount) from sales", LIMITS).rows == [(12,)]


def test_copies_of_removed_and_long_unused_files_go(folder):
    open_files(folder / "sales.csv", {}).check()
    os.utime(copies()[0].with_name("origin"), (0, 0))
    open_files(folder / "people.jsonl", {}).check()
    assert len(copies()) == 1
    (folder / "people.jsonl").unlink()
    open_files(folder, {}).check()
    assert len(copies()) == 1


def test_a_cache_that_cannot_be_written_is_named(folder, monkeypatch):
    monkeypatch.setenv("SQLPARLEY_CACHE", str(folder / "sales.csv"))
    with pytest.raises(DatabaseError, match="SQLPARLEY_CACHE"):
        sqlparley.connect(folder)


def test_two_processes_at_once(folder):
    (folder / "many.csv").write_text("n,d\n" + "1,01/02/2024\n" * 50_000)
    command = [
        sys.executable,
        "-m",
        "sqlparley",
        "run",
        folder,
        "select sum(n) from many",
        "--json",
    ]
    command += ["--file-option", "many.csv:dates=dmy"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    assert [json.loads(p.communicate()[0])["rows"] for p in processes] == [[[50_000]]] * 2
    assert len(copies()) == 1


def test_threads_keep_their_answers_while_a_file_changes(folder):
    engine = open_files(folder, {})

    def ask(turn):
        if turn % 4 == 0:
            (folder / ".next").with_suffix(f".{turn}").write_text(f"n\n{turn}\n")
            (folder / ".next").with_suffix(f".{turn}").replace(folder / "turn.csv")
        return engine.execute("select sum(amount) from sales", LIMITS).rows

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(16))) == [[(12,)]] * 16


def test_sql_reaches_no_file_even_without_the_guard(folder):
    engine, path = open_files(folder, {}), folder / "sales.csv"
    for sql in (
        f"from read_csv('{path}')",
        f"from read_text('{path}')",
        f"from '{path}'",
        f"from glob('{folder}/*')",
        f"copy sales to '{folder}/out.csv'",
        "set enable_external_access = true",
        "delete from sales",
    ):
        with pytest.raises(QueryError):
            engine.execute(sql, LIMITS)
    settings = (
        "select current_setting('enable_external_access'), current_setting('lock_configuration')"
    )
    assert engine.execute(settings, LIMITS).rows == [(False, True)]
    assert engine.execute("select count(*) from sales", LIMITS).rows == [(2,)]
    assert not (folder / "out.csv").exists()


def test_a_huge_result_is_capped_and_a_huge_cell_clipped(tmp_path):
    (tmp_path / "t.csv").write_text(f"n,s\n1,{'x' * 10_000_000}\n" + "1,y\n" * 999_999)
    database = sqlparley.connect(tmp_path / "t.csv", max_rows=5)
    answer = database.run("select * from t")
    assert (len(answer.rows), answer.truncated) == (5, True)
    assert answer.rows[0][1].endswith("[clipped from 10,000,000 characters]")
    assert database.run("select sum(n) from t").rows == [[1_000_000]]


def test_telling_a_data_file_does_not_import_duckdb():
    code = "import sys, sqlparley.database.files; sys.exit('duckdb' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_ctrl_c_while_loading_leaves_nothing_half_made(folder, monkeypatch):
    def endless(loader, *_):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        while True:
            loader.connection.execute("select sum(hash(i)) from range(5000000) r(i)").fetchall()

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Loader, "load", endless)
            sqlparley.connect(folder)
    finally:
        signal.signal(signal.SIGINT, before)
    assert not list(cache_folder().rglob("*.duckdb"))
    assert sqlparley.connect(folder).run("select sum(amount) from sales").rows == [[12]]


def test_a_query_of_ones_own_is_told_what_was_left_out(tmp_path):
    (tmp_path / "t.csv").write_text("item,n\na,1\nb,2\nTotal,3\n")
    answer = sqlparley.connect(tmp_path / "t.csv").run("select sum(n) from t")
    assert answer.rows == [[3]]
    assert '"Total, 3" in line 4 is left out' in answer.warnings[0]
