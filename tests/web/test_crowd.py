"""Many people at once."""

import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack


def lines(response):
    return map(json.loads, response.iter_lines())


def test_twenty_people_each_get_their_own_answers(serve, shop):
    def by_number(request):
        number = re.findall(r"customer (\d+)", request.messages[-1].content)[-1]
        return f"select id from customers where id = {number}"

    users = [f"user{number}" for number in range(1, 21)]
    site = serve(shop, by_number, users=users)

    def talk(user):
        number = int(user.removeprefix("user"))
        questions = [f"show customer {number}", f"show customer {number + 50}"]
        replies = [site.call("ask", user, question=q, conversation="same") for q in questions]
        assert [reply["answer"]["rows"] for reply in replies] == [[[number]], [[number + 50]]]
        kept = site.read("conversation", user, name="same")
        assert [turn["question"] for turn in kept] == questions

    with ThreadPoolExecutor(len(users)) as pool:
        list(pool.map(talk, users))


def test_a_full_queue_says_busy_and_whoever_leaves_frees_a_place(serve, shop, held):
    site = serve(shop, held, places=3)
    with site.asking("first") as first, ExitStack() as leaver:
        assert held.reached.wait(60)
        second = lines(leaver.enter_context(site.asking("second")))
        assert next(second) == {"ahead": 1}
        with site.asking("third") as response:
            third = lines(response)
            assert next(third) == {"ahead": 2}

            busy = site.post("ask", json={"question": "fourth"})
            assert (busy.status_code, busy.headers["retry-after"]) == (503, "5")
            assert "busy" in busy.json()["error"]
            assert site.call("run", sql="select 5")["answer"]["rows"] == [[5]]

            leaver.close()
            assert next(third) == {"ahead": 1}
            with site.asking("fifth") as fifth:
                held.released.set()
                for news in (lines(first), third, lines(fifth)):
                    assert list(news)[-1]["reply"]["answer"]["rows"] == [[120]]
    kept = site.read("conversation", name="c")
    assert [turn["question"] for turn in kept] == ["first", "third", "fifth"]


def test_a_turn_that_nobody_waits_for_stops_and_is_not_kept(serve, shop, held, caplog):
    site = serve(shop, held)
    with site.asking("first"):
        assert held.reached.wait(60)
    with site.asking("second") as response:
        news = lines(response)
        assert next(news) == {"ahead": 1}
        held.released.set()
        assert list(news)[-1]["reply"]["answer"]["turn"] == 0
    assert [turn["question"] for turn in site.read("conversation", name="c")] == ["second"]
    assert caplog.text == ""


def test_a_client_that_does_not_stream_frees_its_place_too(serve, shop, held):
    site = serve(shop, held)
    with site.asking("first"), socket.create_connection(("127.0.0.1", site.base_url.port)) as raw:
        body = b'{"question": "second"}'
        head = f"POST /api/ask HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
        raw.sendall(head.encode() + body)
        site.read("info")  # by its reply, the server has read what was sent before
        with site.asking("third") as response:
            news = lines(response)
            assert next(news) == {"ahead": 2}
            raw.close()
            assert next(news) == {"ahead": 1}


def test_one_user_cannot_fill_the_queue(serve, shop, held):
    site = serve(shop, held, users=["a", "b"])
    with ExitStack() as stack:
        statuses = [stack.enter_context(site.asking("q", user)).status_code for user in "aaaaab"]
    assert statuses == [200, 200, 200, 200, 429, 200]
