"""The installed command, run as a user runs it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pexpect
import pytest
from fake_server import FakeServer, error
from prompt_toolkit.document import Document
from replies import PLAIN

import sqlparley
from sqlparley.cli.chat import NameCompleter

COUNT = "select count(*) from customers"
ENDLESS = "with recursive n(i) as (select 1 union all select i + 1 from n) select count(*) from n"
COMMAND = [sys.executable, "-m", "sqlparley"]


def cli(*arguments, stdin="", **environment):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        text=True,
        env=os.environ | environment,
        timeout=300,
    )
    assert "Traceback" not in done.stderr
    return done


def served(server):
    return ["--model", "m", "--base-url", server.url, *(f"--without={stage}" for stage in PLAIN)]


def test_help_loads_no_heavy_library():
    done = cli("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = {line.split("|")[-1].strip().split(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {
        "numpy",
        "onnxruntime",
        "openai",
        "sqlalchemy",
        "sqlglot",
        "tokenizers",
        "torch",
    }


def test_run_prints_a_table_json_or_csv(shop):
    sql = "select id, name from categories"
    assert "│  2 │ Tea       │" in cli("run", shop, sql).stdout
    assert cli("run", shop, "-", "--csv", stdin="\ufeff" + sql).stdout.splitlines()[:2] == [
        "id,name",
        "1,Coffee",
    ]
    answer = json.loads(cli("run", shop, sql, "--json", "--max-rows", 1).stdout)
    assert (answer["rows"], answer["truncated"]) == ([[1, "Coffee"]], True)


def test_sql_may_start_with_a_comment(shop):
    assert cli("run", shop, "-- why\nselect 7 n", "--csv").stdout.split() == ["n", "7"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line(shop):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [*COMMAND, "run", shop, "select count(*) from orders"],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
        )
    account, error = done.stderr.splitlines()
    assert (done.returncode, account) == (1, "The number of orders.")
    assert "No space left" in error


def test_completion_quotes_names_in_sql(make_db):
    completer = NameCompleter(sqlparley.connect(make_db('create table t ("Unit Price")')))
    for typed, expected in [("/sql select Uni", '"Unit Price"'), ("average uni", "Unit Price")]:
        assert [one.text for one in completer.get_completions(Document(typed), None)] == [expected]


def test_truncation_is_said_and_kept_out_of_the_csv(shop):
    done = cli("run", shop, "select id from orders", "--csv", "--max-rows", 2)
    assert done.stdout.split() == ["id", "1", "2"]
    assert "Truncated" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["run", "{shop}", "delete from orders"], 1, "DELETE is not allowed"),
        (["run", "{shop}", "select nope from orders"], 1, "no such column: nope"),
        (["run", "{shop}", ENDLESS, "--timeout", "0.2"], 1, "time limit"),
        (["run", "{shop}", "select 1", "--timeout", "nan"], 2, "time limit"),
        (["run", "{shop}", "select 1", "--json", "--csv"], 2, "not both"),
        (["run", "{shop}.typo", "select 1"], 2, "no database file"),
        (["ask", "{shop}", " "], 2, "empty"),
        (["ask", "{shop}", "x" * 2001], 2, "the limit is 2,000"),
        (["ask", "{shop}", "hi", "--without", "magic"], 2, "no stage 'magic'"),
        (["ask", "{shop}", "hi", "--base-url", "http://localhost/v1"], 2, "--model"),
        (["ask", "{shop}", "hi", "--adapter", "{shop}.typo"], 2, "adapter_config.json"),
        (["ask", "{shop}", "truncate orders"], 1, "only reads"),
    ],
)
def test_failures_name_their_cause_on_stderr(arguments, status, cause, shop):
    done = cli(*(argument.format(shop=shop) for argument in arguments))
    assert (done.returncode, done.stdout) == (status, "")
    assert cause in done.stderr


def test_escapes_and_markup_are_printed_as_text(shop):
    done = cli("run", shop, "select char(27) || '[2J[red]x[/]:smile:' as \"\x1b]0;title\x07\"")
    assert r"\x1b[2J[red]x[/]:smile:" in done.stdout
    assert r"\x1b]0;title\x07" in done.stdout
    assert "\x1b" not in done.stdout + cli("run", shop, 'select "\x1b[2J"').stderr


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://ana:hunter2@db/shop",
        "postgresql://ana:hun@ter2:hunter2@db/shop",
        "postgres:/ana:hunter2@db/shop",
        "ana:hunter2@db/shop",
        "mysql://db/shop?password=hunter2",
        "sqlite:///missing.db?password=hunter2",
        "host=db password=hunter2",
    ],
)
def test_a_password_is_never_echoed(url):
    done = cli("run", url, "select 1")
    assert done.returncode == 2
    assert "hunter2" not in done.stdout + done.stderr


def test_ask_shows_sql_rows_and_the_trace(shop):
    with FakeServer(COUNT) as server:
        done = cli("ask", shop, "how many customers", "--trace", *served(server))
    assert done.returncode == 0
    assert COUNT in done.stdout
    assert "120" in done.stdout
    assert "Confirm" in done.stderr


def test_a_failed_question_shows_its_sql_and_error(shop):
    with FakeServer("select nope from orders") as server:
        done = cli("ask", shop, "what", *served(server))
    assert done.returncode == 1
    assert "select nope from orders" in done.stderr
    assert "no such column: nope" in done.stderr


def test_a_key_is_never_echoed_or_stored(shop, tmp_path):
    with FakeServer(error(401, "Incorrect API key: sk-marker")) as server:
        done = cli(
            "ask",
            shop,
            "what",
            "--json",
            *served(server),
            OPENAI_API_KEY="sk-marker",
            SQLPARLEY_HOME=str(tmp_path),
        )
    assert json.loads(done.stdout)["outcome"] == "failed"
    assert "sk-marker" not in done.stdout + done.stderr + json.dumps(server.bodies)
    assert not any(
        b"sk-marker" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()
    )


def test_a_missing_model_says_where_to_put_it(shop, tmp_path):
    done = cli("ask", shop, "how many customers", HF_HOME=str(tmp_path), HF_HUB_OFFLINE="1")
    assert done.returncode == 1
    assert "model.safetensors" in done.stderr
    assert os.environ["SQLPARLEY_CACHE"] in done.stderr


def test_chat_in_a_terminal(shop):
    def script(body):
        return ENDLESS if "Question: for ever" in body["messages"][1]["content"] else COUNT

    def asked():
        return server.bodies[-1]["messages"][1]["content"]

    def say(keys, expected):
        chat.expect_exact("\x1b[?2004h")  # the prompt is ready for keys
        chat.send(keys + "\r")
        chat.expect_exact(expected)

    environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "NO_COLOR": "1"}
    with FakeServer(script) as server:
        arguments = [*COMMAND[1:], "chat", str(shop), *served(server)]
        chat = pexpect.spawn(COMMAND[0], arguments, env=environment, encoding="utf-8", timeout=120)
        say("how many customers", "120")
        say("for ever", "Running the query")
        chat.sendintr()
        chat.expect_exact("Cancelled")
        say("/why", "Confirm")
        say("/sql", "count")
        say("and now", "120")
        assert f"Last query: {COUNT}" in asked()
        assert "for ever" not in asked()
        say("/new", "New conversation")
        say("\x1b[A\x1b[A", "120")
        assert asked().endswith("Question: and now")
        assert "Last query" not in asked()
        chat.expect_exact("\x1b[?2004h")
        chat.send("count order_i\t")
        chat.expect_exact("tems")
        chat.sendintr()
        say("/quit", "")
        chat.expect(pexpect.EOF)
    assert chat.wait() == 0


def test_chat_reads_a_pipe(shop):
    with FakeServer(COUNT) as server:
        done = cli(
            "chat",
            shop,
            *served(server),
            stdin="/nope\nhow many\n/sql select 7 * 6\n/accept\n/tables\n",
        )
    assert done.returncode == 0
    assert "Only the answer to a question" in done.stderr
    assert "no command /nope" in done.stderr
    assert all(text in done.stdout for text in ("120", "42", "categories: id, name"))


def test_a_conversation_goes_on_across_processes_and_can_be_deleted(shop):
    with FakeServer(COUNT) as server:
        for question in ("how many customers", "by city"):
            cli("ask", shop, question, "--conversation", "c", "--user", "ana", *served(server))
    assert f"Last query: {COUNT}" in server.bodies[-1]["messages"][1]["content"]
    assert cli("conversations", "list", shop, "--user", "ana").stdout.startswith("c\t2 turns\t")
    assert "> by city" in cli("conversations", "show", shop, "c", "--user", "ana").stdout
    statuses = [cli("conversations", "delete", shop, "c", "--user", "ana").returncode for _ in "12"]
    assert statuses == [0, 2]
