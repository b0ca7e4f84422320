import math

import pytest
from made_up_vectors import use_made_up_vectors
from typer.testing import CliRunner

from sqlparley.cli.train import app
from sqlparley.database.snapshot import Snapshot
from sqlparley.database.sqlite import SqliteEngine
from sqlparley.linking.linker import Linker
from sqlparley.linking.sese.features import Candidate, Request, features
from sqlparley.linking.sese.network import Network
from sqlparley.linking.sese.schema import Schema
from sqlparley.linking.sese.weights import SHIPPED, Weights
from sqlparley.linking.values import ValueMatch
from sqlparley.models.vector_cache import VectorCache

torch = pytest.importorskip("torch")
pytest.importorskip("accelerate")

from sqlparley.training import run  # noqa: E402
from sqlparley.training.linker import TORCH, as_tensors, focal_loss  # noqa: E402

NOUNS = ("boat", "horse", "lamp", "desk", "coin", "tent", "drum", "kite", "oven", "rope", "sofa")
FIELDS = ("colour", "weight", "maker", "origin")


@pytest.fixture(autouse=True)
def made_up_vectors(monkeypatch):
    use_made_up_vectors(monkeypatch)


def write_files(folder, count):
    for number in range(count):
        nouns = NOUNS[number : number + 3]
        lines = [f"{noun}({', '.join(f'{field} text' for field in FIELDS)})" for noun in nouns]
        lines += [f"\n{f} of each {n} => select {n}.{f} from {n}" for n in nouns for f in FIELDS]
        (folder / f"{number}.txt").write_text("\n".join(lines))


def train(folder, out, *options):
    return CliRunner().invoke(app, ["linker", str(folder), "--out", str(folder / out), *options])


def test_focal_loss():
    logits = torch.logit(torch.tensor([[0.8, 0.4, 0.5]]))
    used, counted = torch.tensor([[1.0, 0, 1]]), torch.tensor([1.0, 1, 0])
    expected = -0.75 * 0.2**2 * math.log(0.8) - 0.25 * 0.4**2 * math.log(0.6)
    assert focal_loss(logits, used, counted).item() == pytest.approx(expected, rel=1e-4)


def test_numpy_and_torch_agree(catalog):
    cache, layers = VectorCache(), Weights.read(SHIPPED).layers
    values = [Candidate(ValueMatch("customers", c, "Paris"), True) for c in ("city", "name")]
    requests = [
        Request("in Paris", ["sales"], {"orders": ["total"]}, "", values),
        Request("prices"),
    ]
    inputs = features(Schema(catalog, catalog.tables, cache), requests, cache)
    theirs = Network(as_tensors(layers), TORCH._replace(dropout=lambda x: x))(as_tensors(inputs))
    for ours, tensor in zip(Network(layers)(inputs), theirs, strict=True):
        assert ours == pytest.approx(tensor.numpy(), abs=1e-3)


def test_what_is_learnt_carries_over_to_another_database(tmp_path, shop):
    write_files(tmp_path, 8)
    result = train(tmp_path, "weights", "--epochs", "10")
    assert "96 turns on 8 databases" in result.stdout
    linker = Linker(Snapshot(SqliteEngine(shop)), weights=tmp_path / "weights")
    for table, column in [("customers", "city"), ("products", "price"), ("orders", "status")]:
        links = linker.link(f"{column} of each {table}")
        assert links.tables[0].name == table
        assert max(links.column_scores, key=links.column_scores.get) == (table, column)


def test_the_seed_fixes_the_weights(tmp_path):
    write_files(tmp_path, 3)
    for out, seed in [("a", "1"), ("b", "1"), ("c", "2")]:
        assert train(tmp_path, out, "--epochs", "1", "--seed", seed).exit_code == 0
    a, b, c = ((tmp_path / out).read_bytes() for out in "abc")
    assert a == b != c


def test_bad_calls_fail_before_training(tmp_path):
    write_files(tmp_path, 1)
    assert "at least two databases" in str(train(tmp_path, "weights").exception)
    assert "Cannot write" in str(train(tmp_path, "absent/weights").exception)


def test_a_resumed_run_equals_an_unbroken_one(tmp_path, monkeypatch):
    write_files(tmp_path, 3)
    train(tmp_path, "whole")
    keep, kept = run.Run.keep, []

    def dying(self):
        keep(self)
        kept.append(len(self.curve))
        if kept == [1, 2]:
            raise InterruptedError

    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(run.Run, "keep", dying)
    assert [train(tmp_path, "broken").exit_code for _ in range(2)] == [1, 0]
    assert kept[:4] == [1, 2, 3, 4]
    assert (tmp_path / "broken").read_bytes() == (tmp_path / "whole").read_bytes()
    assert len((tmp_path / "broken.run" / run.CURVE).read_text().splitlines()) == len(kept)
