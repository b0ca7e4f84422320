"""A schema that one process has read is not read again by the next."""

import numpy as np
import pytest

from sqlparley import Message
from sqlparley.models.embedded import EmbeddedModel, openings

pytestmark = pytest.mark.real_model

PETS = "Tables:\npet(id int pk, name text, age int)\nQuestion: "


@pytest.fixture
def runtime(tmp_path, monkeypatch):
    monkeypatch.setattr(openings, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(openings, "FEWEST_TOKENS", 1)
    return EmbeddedModel().load()


def next_scores(runtime, prompt):
    runtime.log_probabilities([runtime.end])  # overwrites the start of the cache
    openings.read_opening(runtime, "build", prompt)
    return runtime.log_probabilities(runtime.chat([Message("user", prompt)]))


def test_a_kept_schema_gives_the_same_scores_unread(runtime, monkeypatch):
    expected, read, original = next_scores(runtime, PETS + "oldest pet?"), [], runtime._read
    next_scores(runtime, "Tables:\ncar(id int pk, make text, price real)\nQuestion: cars?")
    monkeypatch.setattr(
        runtime, "_read", lambda chunk, first: read.extend(chunk) or original(chunk, first)
    )
    assert np.array_equal(next_scores(runtime, PETS + "oldest pet?"), expected)
    assert runtime.decode(read).split() == ["Question:", "oldest", "pet?", "assistant"]


def test_a_damaged_file_is_made_again(runtime, tmp_path):
    expected = next_scores(runtime, PETS + "oldest pet?")
    [path] = (tmp_path / "openings").iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    assert np.array_equal(next_scores(runtime, PETS + "oldest pet?"), expected)
    assert path.read_bytes() == whole


def test_only_the_latest_are_kept(runtime, tmp_path):
    for number in range(openings.MOST_KEPT + 1):
        openings.read_opening(runtime, "build", f"Tables:\nt{number}(id int)\nQuestion: rows?")
    assert len(list((tmp_path / "openings").iterdir())) == openings.MOST_KEPT
