"""What each tool tells an assistant."""

import json

import pytest
from replies import COMPACT, compact, prompt, scripted

from sqlparley.mcp.results import RESULT_CHARACTERS
from sqlparley.mcp.server import Server

BIG = {"term": "big order", "means": "worth over 500", "sql": "total > 500"}


@pytest.fixture
def assistant(assist, shop):
    return assist(shop)


@pytest.fixture
def warehouse(make_db):
    filler = ", ".join(f"figure_{n} int" for n in range(20))
    script = "".join(
        f"create table ledger_{n} (id integer primary key, {filler});" for n in range(150)
    )
    return make_db(
        f"""{script}
        create table zoos (id integer primary key, city text);
        create table penguins (id integer primary key, zoo_id int references zoos, species text);
        insert into zoos values (1, 'Oslo');
        insert into penguins values (1, 1, 'Gentoo');"""
    )


def test_the_tools_say_what_they_do_and_which_only_read(assistant):
    tools = assistant.tools()
    reading = {name for name, tool in tools.items() if tool.annotations.read_only_hint}
    assert reading == {"explore", "recall_hints", "propose", "run"}
    assert tools.keys() - reading == {"ask", "teach"}
    for tool in tools.values():
        assert tool.title and tool.description and tool.output_schema["properties"]
        assert all(field["description"] for field in tool.input_schema["properties"].values())
    assert "dialect is sqlite" in assistant.client.instructions


def test_explore_gives_keys_and_the_spelling_of_values(assistant):
    found = assistant.call("explore", question="orders from sao paulo")
    assert found["values"] == ["customers.city = 'São Paulo'"]
    assert "customer_id int -> customers.id" in "\n".join(found["tables"])
    assert (len(found["tables"]), found["other_tables"], found["warnings"]) == (5, [], [])
    named = assistant.call("explore", tables=["Categories"])
    assert named["tables"] == ["categories(id int pk, name text)"]
    assert "did you mean customers" in assistant.error("explore", tables=["custmers"])


def test_explore_keeps_to_its_budget_and_says_what_it_left_out(assist, warehouse):
    assistant = assist(warehouse)
    found = assistant.call("explore", question="gentoo penguins in each zoo", budget=10)
    shown = "\n".join(found["tables"])
    assert "penguins(id int pk, zoo_id int -> zoos.id, species text)" in shown
    assert shown.count(",") + len(found["tables"]) <= 10
    assert found["values"] == ["penguins.species = 'Gentoo'"]
    assert len(found["other_tables"]) == 10
    assert found["warnings"][-1].endswith("more tables went unlisted.")

    narrow = assistant.call("explore", tables=["ledger_7"], budget=5)
    assert narrow["warnings"] == ["Columns that the budget leaves out: 16 of ledger_7."]
    overview = assistant.call("explore", budget=200)
    assert len(overview["tables"]) + len(overview["other_tables"]) == 152


def test_explore_shows_the_table_that_a_hint_needs(assist, warehouse):
    assistant = assist(warehouse)
    assistant.call("teach", term="overdrawn", sql="ledger_99.figure_17 < 0")
    found = assistant.call("explore", question="how many are overdrawn?", budget=8)
    assert any(line.startswith("ledger_99(") and "figure_17" in line for line in found["tables"])


def test_long_names_and_comments_do_not_flood_the_context(assist, make_db):
    columns = ",\n".join(f"c{n}_{'x' * 120} int /* {'word ' * 50} */" for n in range(250))
    assistant = assist(make_db(f"create table t (\n{columns}\n)"), without=())
    found = assistant.call("explore", budget=500)
    assert "/* word word" in found["tables"][0]
    assert RESULT_CHARACTERS / 4 < len(json.dumps(found, ensure_ascii=False)) <= RESULT_CHARACTERS


def test_propose_gives_a_join_path_that_runs(assistant):
    path = assistant.call("propose", tables={"customers": ["country"], "products": ["name"]})
    assert (path["added_tables"], path["warnings"]) == (["orders", "order_items"], [])
    joined = assistant.call("run", sql=f"select count(*) {path['sql']}")
    assert joined["rows"] == assistant.call("run", sql="select count(*) from order_items")["rows"]
    assert "did you mean orders.total" in assistant.error("propose", tables={"orders": ["totl"]})
    assert "at least one table" in assistant.error("propose", tables={})


def test_propose_takes_names_as_shown_and_admits_doubt(assist, make_db):
    assistant = assist(
        make_db("""
            create table "air port" (id integer primary key, "full name" text);
            create table "group" (origin int references "air port", goal int references "air port");
            create table notes (body text);""")
    )
    path = assistant.call(
        "propose", tables={'"group"': [], '"air port"': ['"full name"'], "notes": []}
    )
    assert path["sql"].startswith('from "group" join "air port" on "group".')
    assert path["warnings"][0] == 'No key joins notes to "group".'
    assert path["warnings"][1].startswith("Another path")


def test_a_taught_term_is_recalled_and_a_query_is_held_to_it(assistant):
    question = "how many big orders are there?"
    assert assistant.call("recall_hints", question=question) == {"hints": [], "warnings": []}
    assert assistant.call("teach", **BIG)["version"] == 1
    assert assistant.call("teach", **BIG)["version"] is None

    (hint,) = assistant.call("recall_hints", question=question)["hints"]
    assert (hint["sql"], hint["means"]) == ("orders.total > 500", "worth over 500")
    assert assistant.call("explore", question=question)["hints"] == [hint]
    assert assistant.call("recall_hints", question="how many customers?")["hints"] == []

    guess = assistant.call(
        "run", sql="select count(*) from orders where total > 9", question=question
    )
    assert guess["warnings"] == [
        "The query does not follow the hint big order: orders.total > 500."
    ]
    right = assistant.call(
        "run", sql="select count(*) from orders o where o.total > 500", question=question
    )
    assert (right["hints"], right["warnings"]) == (["big order: orders.total > 500"], [])


def test_teaching_shows_conflicts_and_checks_the_sql(assistant):
    assistant.call("teach", **BIG)
    (conflict,) = assistant.call("teach", term="big order", sql="total > 900")["conflicts"]
    assert "total > 500" in conflict
    assert "no such column" in assistant.error("teach", term="odd", sql="orders.weight > 1")
    assert "not stored" in assistant.error("teach", question="tidy up", sql="delete from orders")
    assert "scope" in assistant.error("teach", **BIG, scope="general")
    assistant.call("teach", term="churn", means="no order in a year")
    (advice,) = assistant.call("recall_hints", question="what is our churn?")["hints"]
    assert (advice["kind"], advice["means"]) == ("advice", "no order in a year")


def test_a_period_is_recalled_with_the_dates_of_the_year_that_was_asked(assistant):
    sql = "ordered_on >= '{year-1}-07-01' and ordered_on < '{year}-07-01'"
    assistant.call("teach", term="fiscal year", sql=sql)
    (hint,) = assistant.call("recall_hints", question="orders in fiscal year 2024")["hints"]
    assert hint["sql"] == "orders.ordered_on >= '2023-07-01' and orders.ordered_on < '2024-07-01'"


def test_null_is_an_argument_left_out_and_a_query_needs_no_table(assist, make_db):
    assistant = assist(make_db("pragma user_version = 1"))
    assert assistant.call("run", sql="select 0 where 1", question=None)["rows"] == [[0]]
    assert "no tables" in assistant.error("explore")


def test_a_taught_question_comes_back_with_its_query(assistant):
    sql = "select name from products order by price desc limit 1"
    assistant.call("teach", question="what is the flagship?", sql=sql)
    first = assistant.call("recall_hints", question="What is the flagship")["hints"][0]
    assert (first["kind"], first["sql"]) == ("query", sql)


@pytest.mark.parametrize(
    ("sql", "warning"),
    [
        ("select count(*) from customers where country = 'germany'", "is stored as 'Germany'"),
        ("select id from orders where status = 'canceled'", "'cancelled'"),
        ("select sum(total) from orders o join order_items i on i.order_id = o.id", "too large"),
        ("select count(*) from orders o join products p on p.id = o.customer_id", "different things"),
    ],
)  # fmt: skip
def test_run_warns_of_a_query_that_runs_wrongly(assistant, sql, warning):
    (found,) = assistant.call("run", sql=sql)["warnings"]
    assert warning in found


def test_a_failed_query_names_its_cause(assist, shop):
    assistant = assist(shop, timeout=0.2)
    assert "did you mean orders.total" in assistant.error("run", sql="select totl from orders")
    endless = "with recursive n(i) as (select 1 union all select i + 1 from n) select max(i) from n"
    assert "time limit" in assistant.error("run", sql=endless)
    assert assistant.call("run", sql="select 1")["rows"] == [[1]]


def test_wide_and_long_results_fit_a_context(assistant):
    long = assistant.call("run", sql="select hex(zeroblob(500)) from orders")
    assert long["truncated"] and 0 < len(long["rows"]) < 100
    assert long["message"].startswith(f"Truncated: {len(long['rows'])} of more than 100 rows")
    wide = assistant.call("run", sql="select " + ", ".join(["hex(zeroblob(900))"] * 200))
    assert (len(wide["rows"][0]), wide["truncated"]) == (200, False)
    assert all(len(json.dumps(found["rows"])) < RESULT_CHARACTERS for found in (long, wide))


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        *((tool, {"question": "x" * 2001}, "limit is 2,000") for tool in ("ask", "explore", "recall_hints")),
        ("run", {"sql": "select 1", "question": "x" * 2001}, "limit is 2,000"),
        ("run", {"sql": "select 1" + " " * 100_000}, "longer than 100,000"),
        ("run", {"sql": "select " + "(" * 99 + "1" + ")" * 99}, "nests too deeply"),
        ("run", {"sql": "select 1", "max_rows": 0}, "max_rows: "),
        ("run", {"sql": "select 1", "user": "b"}, "no argument 'user'"),
        ("run", {}, "sql: Field required"),
        ("explore", {"budget": 501}, "budget: "),
        ("explore", {"tables": [f"t{n}" for n in range(31)]}, "at most 30 tables"),
        ("recall_hints", {"question": " "}, "empty"),
        ("teach", {}, "Teach a term"),
        ("drop", {}, "no tool 'drop'"),
    ],
)  # fmt: skip
def test_bad_input_is_refused_briefly(assistant, tool, arguments, cause):
    message = assistant.error(tool, **arguments)
    assert cause in message
    assert len(message) < 200


def test_ask_follows_a_named_conversation(attach, shop, stack):
    first = "select count(*) from customers"
    second = f"{first} where country = 'Germany'"
    database, model = scripted(shop, compact(first), compact(second), traits=COMPACT)
    assistant = attach(Server(stack.enter_context(database)))
    assistant.call("ask", question="how many customers?", conversation="sales")
    reply = assistant.call("ask", question="just germany", conversation="sales")
    assert (reply["sql"], reply["rows"]) == (second, database.run(second).rows)
    assert first in prompt(model)
    assert "only reads" in assistant.error("ask", question="delete all cancelled orders")


def test_calls_past_the_rate_are_refused(attach, open_database, shop):
    assistant = attach(Server(open_database(shop), calls_a_minute=1))
    assistant.call("run", sql="select 1")
    assert "limit is 1 request a minute" in assistant.error("run", sql="select 1")
