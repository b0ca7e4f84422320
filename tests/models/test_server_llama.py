"""The client against a real llama.cpp server."""

import pytest
from llama_server import PROGRAM, llama_server, smollm_gguf

from sqlparley.errors import ContextOverflowError, ModelError
from sqlparley.models.protocol import Message, Request
from sqlparley.models.server import ServerModel

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(PROGRAM is None, reason="llama-server is not on PATH"),
]

KEY = "key-of-the-test-server"
SLOTS = 2
WINDOW = 512


@pytest.fixture(scope="module")
def url():
    # One thread: llama.cpp's threads spin, and crawl when other work shares the cores.
    options = f"--ctx-size {SLOTS * WINDOW} --parallel {SLOTS} --threads 1 --api-key {KEY}"
    with llama_server(smollm_gguf(), *options.split()) as address:
        yield address


@pytest.fixture
def model(url):
    return ServerModel("smollm", url, KEY)


def asking(question, **settings):
    return Request((Message("system", "Be brief."), Message("user", question)), **settings)


def test_a_greedy_reply(model):
    [reply] = model.generate(asking("What is the capital of France?"))
    assert "Paris" in reply.text
    assert (reply.complete, reply.log_probability, reply.warnings) == (True, None, ())
    assert reply.prompt_tokens > reply.reply_tokens > 0


@pytest.mark.parametrize(("count", "requests"), [(SLOTS, 1), (SLOTS + 1, SLOTS + 1)])
def test_samples_differ_and_have_log_probabilities(url, count, requests):
    # A one-token window leaves no room to raise the cap, so the prompt's cost counts the requests.
    model = ServerModel("smollm", url, KEY, context_tokens=1)
    [single] = model.generate(asking("Invent a name.", max_tokens=1))
    replies = model.generate(asking("Invent a name.", max_tokens=5, temperature=2, count=count))
    assert len({reply.text for reply in replies}) == count
    assert all(reply.log_probability < 0 for reply in replies)
    assert sum(reply.prompt_tokens for reply in replies) == requests * single.prompt_tokens


def test_a_reply_cut_off_twice_is_incomplete(model):
    [reply] = model.generate(asking("List the twelve months of the year.", max_tokens=2))
    assert not reply.complete
    assert reply.reply_tokens == 2 + 8


def test_overflow_teaches_the_window(model):
    with pytest.raises(ContextOverflowError):
        model.generate(asking("word " * 2 * WINDOW))
    assert model.traits.context_tokens == WINDOW


def test_a_wrong_key(url):
    with pytest.raises(ModelError, match="rejected the credentials"):
        ServerModel("smollm", url, "another key").generate(asking("Hello"))


def test_a_wrong_path(url):
    with pytest.raises(ModelError, match="no chat API at that path"):
        ServerModel("smollm", url + "/wrong", KEY).generate(asking("Hello"))
