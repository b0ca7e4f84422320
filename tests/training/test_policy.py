"""Packing and batched sampling are only shortcuts: each must equal the model run the plain way."""

import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("peft")

from tiny_models import write_model  # noqa: E402

from sqlparley.errors import ContextOverflowError, ModelError  # noqa: E402
from sqlparley.models.embedded.chat import ChatMl  # noqa: E402
from sqlparley.models.protocol import Message, Request, Traits  # noqa: E402
from sqlparley.training import packing  # noqa: E402
from sqlparley.training.options import ModelOptions  # noqa: E402
from sqlparley.training.packing import Sample, packs  # noqa: E402
from sqlparley.training.policy import Policy  # noqa: E402
from sqlparley.training.sampling import Sampler  # noqa: E402

CPU = torch.device("cpu")
KINDS = {
    "llama": {},
    "mistral": {"sliding_window": 6},
    "gpt2": {"bos_token_id": 0, "eos_token_id": 0},
    "lfm2": {"layer_types": ["conv", "full_attention"]},
}
SHARED = list(range(20, 32))
SAMPLES = [
    Sample.of(SHARED, [40, 41, 2]),
    Sample.of([50, 51], [52]),
    Sample.of(SHARED, [40, 42, 43, 2]),
    Sample.of(SHARED, [40, 41, 2]),
    Sample.of([*SHARED, 40, 41, 2, 60], [61, 2]),
    Sample.of(SHARED[:5], [70, 2]),
]


@pytest.fixture(scope="module", params=KINDS)
def policy(request, tmp_path_factory):
    base = write_model(tmp_path_factory.mktemp("m"), ["a b"], request.param, **KINDS[request.param])
    made = Policy(ModelOptions(base, rank=4, precision="fp32", max_tokens=200), CPU, 0)
    for parameter in made.parameters.values():
        parameter.data.normal_(std=0.05)
    assert bool(made.pack_tokens) == (request.param != "lfm2")
    return made


def alone(policy, sample):
    tokens = policy.tensor(sample.tokens)
    scores = policy.model(tokens[None]).logits[0, :-1].log_softmax(-1)
    return scores.gather(1, tokens[1:, None])[sample.given - 1 :, 0]


def test_what_is_shared_is_packed_once():
    [pack] = packs(SAMPLES, 100)
    assert len(pack.tokens) == len(SHARED) + len([40, 41, 2, 60, 61, 42, 43, 70, 50, 51])
    assert all(len(pack.tokens) <= 18 for pack in packs(SAMPLES, 18))


def test_packing_changes_neither_scores_nor_gradients(policy, monkeypatch):
    monkeypatch.setattr(packing, "CPU_BLOCK", 5)
    found = {n: row for part in policy.log_probabilities(SAMPLES) for n, row in part.items()}
    packed = torch.cat([found[n] for n in range(len(SAMPLES))])
    plain = torch.cat([alone(policy, sample) for sample in SAMPLES])
    torch.testing.assert_close(packed, plain, atol=1e-4, rtol=0)
    ours, theirs = (
        torch.autograd.grad(x.sum(), [*policy.parameters.values()]) for x in (packed, plain)
    )
    torch.testing.assert_close(ours, theirs, atol=2e-3, rtol=1e-3)


def test_a_reply_does_not_depend_on_the_rest_of_its_batch(policy):
    sampler = Sampler(policy, Traits("tiny"), at_once=5)
    requests = [
        Request((Message("user", text),), 4 + seed % 3, 0.5, seed=seed, opening="a")
        for seed, text in enumerate(["a b", "a b", "a b", "b a b a b", "a", "a b"])
    ]
    for request, reply in zip(requests, sampler.generate_all(requests), strict=True):
        assert reply.text.startswith("a")
        assert reply.text == sampler.generate(request)[0].text
        expected = alone(policy, reply.sample).sum().item()
        assert reply.log_probability == pytest.approx(expected, abs=1e-3)
    assert (
        len({reply.text for reply in sampler.generate(Request(requests[0].messages, 5, 1, 4))}) > 1
    )
    with pytest.raises(ContextOverflowError):
        sampler.generate(Request(requests[0].messages, 200))


def test_a_models_own_template_agrees_with_the_embedded_one(tmp_path):
    base = write_model(tmp_path, ["user assistant hi"])
    own = Policy(ModelOptions(base), CPU, 0).template
    embedded = ChatMl(tmp_path / "tokenizer.json")
    messages = [Message("user", "hi"), Message("assistant", "é"), Message("user", "hi")]
    assert (own.chat(messages, "x"), own.end) == (embedded.chat(messages, "x"), embedded.end)


def test_a_folder_that_holds_no_model(tmp_path):
    with pytest.raises(ModelError, match="Cannot load"):
        Policy(ModelOptions(str(tmp_path)), CPU, 0)
