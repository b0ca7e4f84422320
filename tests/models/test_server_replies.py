"""The client gets the replies it was asked for out of servers that differ."""

import asyncio
import sys
from types import SimpleNamespace

import pytest
from fake_server import FakeServer, Response, choice, completion, error

from sqlparley.errors import ContextOverflowError, ModelError
from sqlparley.models.protocol import Message, Model, Request, Traits
from sqlparley.models.server import ServerModel

MESSAGES = (Message("system", "Write SQL."), Message("user", "How many orders?"))
GREEDY = Request(MESSAGES, max_tokens=100)
THREE_SAMPLES = Request(MESSAGES, max_tokens=100, temperature=0.7, count=3, seed=5)
CUT_OFF = completion(choice("SELECT * FROM", "length"), prompt_tokens=40)
STILL_THINKING = completion(choice(None, "length", reasoning="Hmm"), prompt_tokens=40)


def connect(server, **options) -> Model:
    return ServerModel("m", server.url, sleep=lambda _: pytest.fail("waited"), **options)


def texts(replies):
    return [reply.text for reply in replies]


def caps(server):
    return [body.get("max_tokens", body.get("max_completion_tokens")) for body in server.bodies]


def refusing(field, refusal):
    return lambda body: refusal if field in body else "SELECT 1"


def test_a_greedy_request_sends_only_what_it_needs():
    with FakeServer(completion("SELECT 1", prompt_tokens=20, completion_tokens=3)) as server:
        model = connect(server)
        [reply] = model.generate(GREEDY)
    assert server.requests[0].path == "/v1/chat/completions"
    assert server.bodies == [
        {
            "model": "m",
            "messages": [
                {"role": "system", "content": "Write SQL."},
                {"role": "user", "content": "How many orders?"},
            ],
            "max_tokens": 100,
            "temperature": 0,
            "seed": 0,
        }
    ]
    assert (reply.text, reply.complete, reply.warnings) == ("SELECT 1", True, ())
    assert (reply.prompt_tokens, reply.reply_tokens) == (20, 3)
    assert model.traits == Traits(f"m at {server.url}", "general", context_tokens=4096)


def test_samples_come_in_one_request_and_share_its_cost():
    with FakeServer(
        completion("a", "b", "c", "d", prompt_tokens=20, completion_tokens=7)
    ) as server:
        replies = connect(server).generate(THREE_SAMPLES)
    assert texts(replies) == ["a", "b", "c"]
    assert [(body["n"], body["logprobs"]) for body in server.bodies] == [(3, True)]
    assert sum(reply.prompt_tokens for reply in replies) == 20
    assert sum(reply.reply_tokens for reply in replies) == 7


def test_an_ignored_n_is_topped_up_with_repeatable_unrelated_seeds():
    with FakeServer(lambda body: str(body["seed"])) as server:
        model = connect(server)
        seeds = texts(model.generate(THREE_SAMPLES))
        assert texts(model.generate(THREE_SAMPLES)) == seeds
    assert seeds[0] == "5"
    assert len({*seeds, "6", "7"}) == 5


def test_n_is_never_sent_without_sampling():
    with FakeServer("a", "b") as server:
        assert texts(connect(server).generate(Request(MESSAGES, count=2))) == ["a", "b"]
    assert not any("n" in body for body in server.bodies)


@pytest.mark.parametrize(
    ("field", "refusal"),
    [
        ("n", error(400, "Invalid value", param="n")),
        ("n", error(400, "'n' : number must be at most 1", param=None)),
        ("n", error(500, "Only one completion choice is allowed")),
        ("n", error(400, "n_cmpl cannot be greater than the number of slots")),
        ("logprobs", error(403, "You are not allowed to request logprobs from this model")),
        ("logprobs", Response({"object": "error", "message": "logprobs is not enabled"}, 400)),
        ("logprobs", Response([{"error": {"message": 'Unknown name "logprobs"'}}], 400)),
        ("temperature", error(400, "Unsupported value: 'temperature' does not support 0.7")),
        ("seed", Response({"detail": [{"loc": ["body", "seed"], "msg": "Extra input"}]}, 422)),
        ("seed", Response({"error": "seed is not supported"}, 400)),
    ],
)
def test_a_refused_field_is_dropped_and_remembered(field, refusal):
    with FakeServer(refusing(field, refusal)) as server:
        model = connect(server)
        assert texts(model.generate(THREE_SAMPLES)) == ["SELECT 1"] * 3
        model.generate(THREE_SAMPLES)
    first, second, *later = server.bodies
    assert first.keys() - second.keys() == {field}
    assert not any(field in body for body in later)


def test_a_field_that_was_named_by_chance_is_sent_again():
    with FakeServer(error(400, "No table called seed")) as server:
        model = connect(server)
        with pytest.raises(ModelError, match="No table called seed"):
            model.generate(GREEDY)
        server.script("SELECT 1")
        model.generate(GREEDY)
    assert ["seed" in body for body in server.bodies] == [True, False, True]


def test_a_model_that_refuses_several_fields_is_learned_in_one_call():
    def strict(body):
        for field in ("max_tokens", "temperature", "logprobs"):
            if field in body:
                return error(400, f"Unsupported parameter: '{field}'", param=field)
        return completion("a", "b", "c")

    with FakeServer(strict) as server:
        model = connect(server)
        model.generate(THREE_SAMPLES)
        assert texts(model.generate(THREE_SAMPLES)) == ["a", "b", "c"]
    assert len(server.bodies) == 5
    assert server.bodies[-1].keys() == {"model", "messages", "max_completion_tokens", "seed", "n"}
    assert caps(server) == [100] * 5


@pytest.mark.parametrize(
    ("logprobs", "total"),
    [([-0.5, -0.25, 0], -0.75), (None, None), ([-1, -9999], None), ([-1, None], None)],
)
def test_log_probability_is_the_sum_or_nothing(logprobs, total):
    with FakeServer(completion(choice("a", logprobs=logprobs))) as server:
        [reply] = connect(server).generate(Request(MESSAGES, temperature=1))
    assert reply.log_probability == total


@pytest.mark.parametrize(
    ("sent", "text"),
    [
        (choice("final", reasoning_content="draft"), "final"),
        (choice(None, reasoning="draft"), ""),
        (choice("<think>draft</think>final"), "<think>draft</think>final"),
        (
            choice([{"type": "thinking", "text": "draft"}, {"type": "text", "text": "final"}]),
            "final",
        ),
    ],
)
def test_text_comes_from_content_alone(sent, text):
    with FakeServer(completion(sent)) as server:
        assert texts(connect(server).generate(GREEDY)) == [text]


@pytest.mark.parametrize(
    ("first", "window", "raised_cap"),
    [
        (CUT_OFF, None, 400),
        (CUT_OFF, 300, 260),
        (STILL_THINKING, None, 8292),
        (STILL_THINKING, 4096, 4056),
        (completion(choice("<think>Hmm", "length")), None, 8292),
        (completion(choice("", "length")), None, 8292),
        (error(400, "Could not finish the message because max_tokens was reached"), None, 8292),
    ],
)
def test_a_cut_off_reply_is_asked_for_again_with_more_room(first, window, raised_cap):
    with FakeServer(first, "SELECT 1") as server:
        [reply] = connect(server, context_tokens=window).generate(GREEDY)
    assert (reply.text, reply.complete) == ("SELECT 1", True)
    assert caps(server) == [100, raised_cap]


@pytest.mark.parametrize(("window", "expected_caps"), [(None, [100, 400]), (145, [100])])
def test_the_cap_is_raised_at_most_once(window, expected_caps):
    with FakeServer(CUT_OFF) as server:
        [reply] = connect(server, context_tokens=window).generate(GREEDY)
    assert (reply.text, reply.complete) == ("SELECT * FROM", False)
    assert caps(server) == expected_caps
    assert reply.prompt_tokens == 40 * len(expected_caps)


def test_only_the_cut_off_samples_are_made_again():
    with FakeServer(completion("a", choice("cut", "length"), "c"), "d") as server:
        assert texts(connect(server).generate(THREE_SAMPLES)) == ["a", "c", "d"]
    assert [body.get("n") for body in server.bodies] == [3, None]


def test_a_filtered_reply_is_incomplete_and_not_repeated():
    with FakeServer(completion(choice("SELECT", "content_filter"))) as server:
        [reply] = connect(server).generate(GREEDY)
    assert not reply.complete
    assert len(server.bodies) == 1


def test_a_model_seen_to_reason_gets_room_from_the_start():
    usage = {"completion_tokens_details": {"reasoning_tokens": 60}}
    with FakeServer(completion("SELECT 1", **usage)) as server:
        model = connect(server)
        model.generate(GREEDY)
        model.generate(GREEDY)
    assert caps(server) == [100, 8292]


def test_a_raised_cap_shrinks_to_a_window_that_it_reveals():
    too_large = error(
        400,
        "'max_tokens' or 'max_completion_tokens' is too large: 8292. "
        "This model's maximum context length is 2048 tokens and your request has 40 input tokens",
        param="max_tokens",
    )
    with FakeServer(STILL_THINKING, too_large, "SELECT 1") as server:
        assert texts(connect(server).generate(GREEDY)) == ["SELECT 1"]
    assert caps(server) == [100, 8292, 2008]


def test_a_raised_cap_shrinks_to_the_models_longest_reply():
    too_large = error(
        400,
        "max_tokens is too large: 8292. This model supports at most 4096 completion tokens",
        param="max_tokens",
    )
    with FakeServer(STILL_THINKING, too_large, "SELECT 1") as server:
        model = connect(server)
        model.generate(GREEDY)
        model.generate(GREEDY)
    assert caps(server) == [100, 8292, 4096, 4096]


def test_added_room_is_given_up_before_overflow_is_reported():
    thought = completion(choice("SELECT 1", reasoning="Hmm"))
    with FakeServer(thought, error(400, "The prompt is too long")) as server:
        model = connect(server)
        model.generate(GREEDY)
        with pytest.raises(ContextOverflowError):
            model.generate(GREEDY)
    assert caps(server) == [100, 8292, 100]


@pytest.mark.parametrize(
    ("overflow", "window"),
    [
        (error(400, "This model's maximum context length is 8192 tokens. You sent 9000."), 8192),
        (
            error(
                400,
                "Input tokens exceed the configured limit of 272,000 tokens.",
                code="context_length_exceeded",
            ),
            272_000,
        ),
        (Response({"object": "error", "message": "maximum context length is 6048"}, 400), 6048),
        (error(400, "Prompt (length 3000) is longer than the maximum model length of 2048."), 2048),
        (error(500, "Try increasing it", type="exceed_context_size_error", n_ctx=1024), 1024),
        (error(400, "request (2031 tokens) exceeds the available context size (512 tokens)"), 512),
        (error(400, "Requested tokens (3000) exceed context window of 2048"), 2048),
        (error(500, "Context size has been exceeded."), 4096),
        (Response("<html>Request Entity Too Large</html>", 413), 4096),
    ],
)
def test_overflow_is_reported_at_once_and_teaches_the_window(overflow, window):
    with FakeServer(overflow) as server:
        model = connect(server)
        with pytest.raises(ContextOverflowError, match="context window"):
            model.generate(GREEDY)
    assert len(server.bodies) == 1
    assert model.traits == Traits(f"m at {server.url}", context_tokens=window)


@pytest.mark.parametrize(("given", "learned"), [(1000, 1000), (9000, 2048)])
def test_a_given_window_can_only_shrink(given, learned):
    with FakeServer(error(400, "maximum context length is 2048 tokens")) as server:
        model = connect(server, context_tokens=given)
        assert model.traits.context_tokens == given
        with pytest.raises(ContextOverflowError):
            model.generate(GREEDY)
    assert model.traits.context_tokens == learned


@pytest.mark.parametrize(
    ("characters", "reported", "warns"),
    [(24_000, 2048, True), (24_000, 5000, False), (24_000, 0, False), (90, 5, False)],
)
def test_a_prompt_that_seems_cut_earns_a_warning(characters, reported, warns):
    with FakeServer(completion("SELECT 1", prompt_tokens=reported)) as server:
        [reply] = connect(server).generate(Request((Message("user", "x" * characters),)))
    assert any("cut the prompt" in warning for warning in reply.warnings) == warns


def test_undecodable_bytes_in_a_question_are_replaced():
    with FakeServer("SELECT 1") as server:
        connect(server).generate(Request((Message("user", "订单 caf\udce9"),)))
    assert server.bodies[0]["messages"][0]["content"] == "订单 caf?"


def test_it_works_inside_a_running_event_loop():
    async def notebook_cell(model):
        return model.generate(GREEDY)

    with FakeServer("SELECT 1") as server:
        assert texts(asyncio.run(notebook_cell(connect(server)))) == ["SELECT 1"]


def test_scoring_and_embedding_leave_the_server_alone(monkeypatch):
    embedder = SimpleNamespace(embed=lambda texts: [[float(len(text))] for text in texts])
    monkeypatch.setitem(sys.modules, "sqlparley.models.embedder", embedder)
    with FakeServer("SELECT 1") as server:
        model = connect(server)
        assert model.score(MESSAGES, "SELECT 1") is None
        assert model.embed(["a", "bc"]) == [[1.0], [2.0]]
    assert server.requests == []
