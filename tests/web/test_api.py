"""Answers over HTTP, from a scripted model on a real server."""

import json
import re
from pathlib import Path

import pytest
from replies import prompt

BY_COUNTRY = "select country, count(*) as n from customers group by country order by n desc"
COUNT = "select count(*) from customers"


def test_an_answer_comes_with_its_chart_and_its_place(serve, shop):
    site = serve(shop, BY_COUNTRY)
    reply = site.call("ask", question="customers by country", conversation="c")
    answer = reply["answer"]
    assert (answer["outcome"], sum(n for _, n in answer["rows"])) == ("answered", 120)
    assert (answer["turn"], reply["kinds"]) == (0, ["text", "number"])
    assert reply["layout"].split() == answer["sql"].split()
    [chart] = reply["charts"]
    assert chart["labels"] == [country for country, _ in answer["rows"]]
    assert site.call("chart.json", chart=chart)["mark"]["type"] == "bar"
    image = site.post("chart.svg", json={"chart": chart, "theme": "dark"})
    assert image.headers["content-type"] == "image/svg+xml"
    assert ">Germany<" in image.text


def test_phases_arrive_before_the_model_has_answered(serve, shop, held):
    with serve(shop, held).asking("how many customers?") as response:
        lines = map(json.loads, response.iter_lines())
        assert {"phase": "Finding the tables"} in lines
        assert next(lines) == {"phase": "Writing the query"}
        held.released.set()
        running, *_, last = lines
    assert running == {"phase": "Running the query"}
    assert last["reply"]["answer"]["rows"] == [[120]]


def test_a_stream_ends_with_the_error_if_there_is_one(serve, make_db):
    with serve(make_db("create table t (a); drop table t")).asking("how many?") as response:
        assert "no tables" in json.loads(list(response.iter_lines())[-1])["error"]


def test_a_bug_ends_the_stream_with_an_error_and_frees_the_queue(serve, shop):
    site = serve(shop, lambda request: 1 / 0, COUNT, places=1)
    with site.asking("how many customers?") as response:
        error = next(
            news["error"] for news in map(json.loads, response.iter_lines()) if "error" in news
        )
    assert "The server's log" in error
    assert site.call("ask", question="how many customers?")["answer"]["rows"] == [[120]]


def test_a_conversation_is_followed_listed_and_deleted(serve, shop):
    site, name = serve(shop, COUNT, f"{COUNT} where country = 'Germany'"), "../a b/#?%"
    questions = ["how many customers?", "delete all customers", "just germany"]
    turns = [site.call("ask", question=q, conversation=name)["answer"]["turn"] for q in questions]
    assert turns == [0, None, 1]
    assert "how many customers?" in prompt(site.model)
    site.call("ask", question="how many customers?")
    assert [(c["name"], c["turns"]) for c in site.read("conversations")] == [(name, 2)]
    kept = site.read("conversation", name=name)
    assert [turn["question"] for turn in kept] == questions[::2]
    assert "'Germany'" in kept[1]["sql"]
    assert site.delete("conversation", params={"name": name}).status_code == 204
    assert site.get("conversation", params={"name": name}).status_code == 404


def test_a_query_that_cannot_be_repaired_shows_its_sql_and_error(serve, shop):
    site = serve(shop, "select zorble(name) from customers")
    answer = site.call("ask", question="zorble the customers")["answer"]
    assert answer["outcome"] == "failed"
    assert "zorble" in answer["sql"].lower()
    assert "no such function" in answer["message"]
    assert len(site.model.requests) <= 4


def test_code_in_a_reply_never_runs(serve, shop, tmp_path):
    marker = tmp_path / "marker"
    for code in (
        f"open({str(marker)!r}, 'w')",
        f"$(touch {marker})",
        f"require('fs').writeFileSync('{marker}', '')",
    ):
        assert serve(shop, code).call("ask", question="chart it")["answer"]["outcome"] != "answered"
    assert not marker.exists()


def test_the_schema_has_types_and_keys(serve, shop):
    schema = serve(shop).read("schema")
    [orders] = [table for table in schema["tables"] if table["name"] == "orders"]
    assert [(c["name"], c["primary_key"]) for c in orders["columns"][:2]] == [
        ("id", True),
        ("customer_id", False),
    ]
    assert ("orders", "customers") in [
        (key["child"], key["parent"]) for key in schema["foreign_keys"]
    ]


def test_csv_is_defused_unless_raw(serve, shop):
    site, sql = serve(shop), "select '=1+1' as \"@a\", -5 as b, null as c, '' as d"
    assert site.post("csv", json={"sql": sql}).text == "'@a,b,c,d\r\n'=1+1,-5,,\"\"\r\n"
    assert site.post("csv", json={"sql": sql, "raw": True}).text == '@a,b,c,d\r\n=1+1,-5,,""\r\n'


CHART = {"kind": "bar", "x_title": "", "y_title": "", "points": [[0, 1, 0], [1, 2, 0]]}
FAULTY = [
    ("ask", {"question": "x" * 2001}, "The question has 2,001 characters; the limit is 2,000."),
    ("ask/stream", {"question": "x" * 2001}, "the limit is 2,000"),
    ("ask", {"question": " "}, "The question is empty."),
    ("ask", {"question": "\ud800"}, "question: "),
    ("ask", {"question": "hi", "conversation": " "}, "name is empty"),
    ("ask", {"questoin": "hi"}, "question: Field required"),
    ("ask", ["hi"], "must be a JSON object"),
    ("ask", b"{", "must be a JSON object"),
    ("ask", b"\xff\xfe{", "body"),
    ("ask", b"[" * 100_000, "body"),
    ("run", {"sql": "select 1", "\ud800": 1}, "."),
    ("run", {"sql": " " * 100_001}, "the limit is 100,000"),
    ("csv", {"sql": "select nope from customers"}, "no such column"),
    ("accept", {"conversation": "none"}, "no "),
    ("correct", {"conversation": "none", "turn": 10**30, "sql": "select 1"}, "no "),
    ("teach", {}, "term"),
    ("hints/rollback", {"version": 99}, "99"),
    ("chart.svg", {"chart": CHART | {"data": {"url": "x"}, "kind": "image"}}, "chart.kind"),
    ("chart.svg", {"chart": CHART | {"y_title": {"signal": "1"}}}, "chart.y_title"),
    ("chart.svg", {"chart": CHART | {"points": [[float("nan"), 1, 0]] * 2}}, "chart.points"),
    ("chart.svg", {"chart": CHART, "width": 10**6}, "width"),
]


def test_a_faulty_request_gets_its_cause(serve, shop):
    site = serve(shop)
    for path, body, cause in FAULTY:
        content = body if isinstance(body, bytes) else json.dumps(body)
        response = site.post(path, content=content, headers={"content-type": "application/json"})
        assert (path, response.status_code) == (path, 400), response.text
        assert cause in response.json()["error"]
    assert site.model.requests == []
    nested = site.call("run", sql="select " + "(" * 5000 + "1" + ")" * 5000)["answer"]
    assert nested["outcome"] == "refused"
    assert str(site.read("info")["limits"]["sql_nesting"]) in nested["message"]


@pytest.mark.parametrize("kind", ["bar", "line", "scatter"])
def test_a_chart_that_no_result_would_give_is_still_drawn(serve, shop, kind):
    chart = CHART | {
        "kind": kind,
        "points": [[-1e100, 1e100, 7], [86_400_000 * 2**40, 0, 0]],
        "series": ["a"],
    }
    assert serve(shop).post("chart.svg", json={"chart": chart}).text.startswith("<svg")


def test_the_manual_lists_every_route_and_no_page_needs_a_cdn(serve, shop):
    site = serve(shop)
    paths = site.read("openapi.json")["paths"]
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text()
    listed = set(re.findall(r"^\| `(\w+) (/api/[^`?]+)", manual, re.MULTILINE))
    assert listed == {(method.upper(), path) for path in paths for method in paths[path]}
    assert [site.get(site.url + path).status_code for path in ("/docs", "/redoc")] == [404, 404]
    assert "default-src 'none'" in site.get(site.url).headers["content-security-policy"]
