"""Who may call the server over HTTP, as whom, and how much."""

import threading

import httpx2
import pytest
from mcp import MCPError
from replies import COMPACT, compact, prompt, scripted

from sqlparley.access import MAX_REQUEST_BYTES
from sqlparley.mcp import server

A, B = "a" * 24, "b" * 24
TOKENS = {A: "a", B: "b"}
COUNT = "select count(*) from customers"
CALL = {"name": "run", "arguments": {"sql": "select 41 + 1"}}
REQUEST = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": CALL}


def post(url, body=REQUEST, **headers):
    headers = {"accept": "application/json, text/event-stream", **headers}
    return httpx2.post(url, json=body, headers=headers, trust_env=False, timeout=60)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_clients_of_either_protocol_get_answers_and_progress(mode, shop, stack, serve, over_http):
    database, _ = scripted(shop, compact(COUNT), traits=COMPACT)
    assistant, phases = over_http(serve(stack.enter_context(database)), mode=mode), []

    async def note(_, __, message):
        phases.append(message)

    async def ask():
        arguments = {"question": "how many customers?"}
        return await assistant.client.call_tool("ask", arguments, progress_callback=note)

    assert assistant.portal.call(ask).structured_content["rows"] == database.run(COUNT).rows
    assert "Finding the tables" in phases


def test_it_answers_only_its_own_site(shop, open_database, serve):
    url = serve(open_database(shop))
    for host in ("localhost", "[::1]:80", "127.0.0.1"):
        reply = post(url, host=host, origin=f"http://{host}")
        assert "[[42]]" in reply.text
        assert "access-control-allow-origin" not in reply.headers
    for headers in (
        {"host": "evil.test"},
        {"host": "evil.test", "origin": "http://evil.test"},
        *({"origin": origin} for origin in ("http://evil.test", "null", "")),
    ):
        assert post(url, **headers).status_code == 403, headers


def test_tokens_names_size_and_rate(shop, open_database, serve):
    url = serve(open_database(shop), tokens=TOKENS, names=["data.test"], requests_a_minute=2)
    assert post(url).status_code == post(url, authorization=f"Bearer {'c' * 24}").status_code == 401
    assert "[[42]]" in post(url, authorization=f"Bearer {A}", host="data.test").text
    assert post(url, "x" * MAX_REQUEST_BYTES, authorization=f"Bearer {A}").status_code == 413
    assert post(url, authorization=f"Bearer {A}").status_code == 429
    assert post(url, authorization=f"Bearer {B}").status_code == 200


def test_a_client_is_told_why_it_was_turned_away(shop, open_database, serve, over_http):
    assistant = over_http(serve(open_database(shop)))
    with pytest.raises(MCPError, match="larger than 256 KiB"):
        assistant.call("run", sql="x" * MAX_REQUEST_BYTES)
    assert assistant.call("run", sql="select 1")["rows"] == [[1]]


def test_a_cancelled_question_is_not_kept(shop, stack, attach):
    started, may_end = threading.Event(), threading.Event()

    def slowly(_):
        started.set()
        may_end.wait(60)
        return compact(COUNT)

    database = stack.enter_context(scripted(shop, slowly, traits=COMPACT)[0])
    assistant = attach(server.Server(database))
    arguments = {"question": "count customers", "conversation": "sales"}
    asking = assistant.portal.start_task_soon(assistant.client.call_tool, "ask", arguments)
    assert started.wait(60)
    asking.cancel()
    assistant.call("run", sql="select 1")
    may_end.set()
    assistant.call("explore")  # waits for the turn to end
    assert database.conversations() == []


def test_a_token_fixes_whose_lessons_and_conversations_are_used(shop, stack, serve, over_http):
    database, model = scripted(shop, compact(COUNT), traits=COMPACT)
    url = serve(stack.enter_context(database), tokens=TOKENS)
    a, b = over_http(url, A), over_http(url, B)
    question = "how many key customers?"
    a.call("ask", question="count the marker customers", conversation="same")
    a.call("teach", term="key customer", sql="city = 'marker'")
    assert a.call("recall_hints", question=question)["hints"][0]["scope"] == "user"

    asked = len(model.requests)
    b.call("explore", question=question)
    b.call("recall_hints", question=question)
    b.call("run", sql=COUNT, question=question)
    b.call("ask", question=question, conversation="same")
    assert b.call("teach", term="key customer", sql="city = 'Lyon'")["conflicts"] == []
    prompts = [prompt(model, number) for number in range(asked, len(model.requests))]
    assert prompts and "marker" not in "".join([*b.heard, *prompts])

    a.call("teach", term="big order", sql="total > 500", scope="database")
    assert b.call("recall_hints", question="big orders")["hints"][0]["scope"] == "database"


def test_files_of_one_name_share_no_lessons(assist, make_db, tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
    one, other = (assist(make_db("create table t (n int)", f"{f}/data.db")) for f in "ab")
    one.call("teach", term="large", sql="n > 7")
    assert one.call("recall_hints", question="the large ones")["hints"]
    assert not other.call("recall_hints", question="the large ones")["hints"]


def test_calls_under_way_are_bounded(shop, stack, serve, over_http, monkeypatch):
    monkeypatch.setattr(server, "CALLS_EACH", 1)
    started, may_end = threading.Event(), threading.Event()

    def slowly(_):
        started.set()
        may_end.wait(60)
        return compact(COUNT)

    url = serve(stack.enter_context(scripted(shop, slowly, traits=COMPACT)[0]), tokens=TOKENS)
    a, b = over_http(url, A), over_http(url, B)
    stack.callback(may_end.set)
    asking = a.portal.start_task_soon(a.client.call_tool, "ask", {"question": "count customers"})
    assert started.wait(60)
    assert "under way" in a.error("run", sql=COUNT)
    assert b.call("run", sql="select 1")["rows"] == [[1]]
    monkeypatch.setattr(server, "QUEUE_PLACES", 1)
    assert "busy" in b.error("run", sql=COUNT)
    may_end.set()
    assert asking.result().structured_content["rows"] == a.call("run", sql=COUNT)["rows"]
