"""The worked example of a group of four, and the masks."""

import pytest

torch = pytest.importorskip("torch")

from sqlparley.training.dual_track import Track, advantages  # noqa: E402
from sqlparley.training.rewards import Rewards  # noqa: E402

PAID = [
    Rewards(1, 0.1, True),
    Rewards(1, 0.1, False),
    Rewards(0.2, 0.1, True),
    Rewards(0, 0, False),
]
FULL = advantages([paid.full for paid in PAID])
SCHEMA = advantages([paid.schema for paid in PAID])
FULL_MASK, SCHEMA_MASK = torch.tensor([1, 1, 0, 1, 1, 1]), torch.tensor([1, 1, 0, 1, 0, 0])


def near(expected):
    return pytest.approx(expected, abs=1e-4)


def loss(weight, credits, mask, new):
    pairs = zip(credits, new, strict=True)
    return sum(Track(weight, a, mask).loss(row, torch.zeros(6)) for a, row in pairs) / 4


def test_rewards_and_advantages():
    assert [paid.full for paid in PAID] == near([1.1, 1.1, 0.3, 0])
    assert [paid.schema for paid in PAID] == [1, 0, 0, 0]
    assert near([0.9760, 0.9760, -0.6678, -1.2842]) == FULL
    assert near([1.7320, -0.5773, -0.5773, -0.5773]) == SCHEMA


def test_the_clipped_loss():
    new = torch.full((4, 6), 1.5).log()
    full = loss(1, FULL, FULL_MASK, new).item()
    assert full == near(0.1074)
    assert loss(1, SCHEMA, SCHEMA_MASK, new).item() == near(0.0953)
    assert full + loss(0.25, SCHEMA, SCHEMA_MASK, new).item() == near(0.1312)


def test_the_clip_is_narrower_below():
    new = torch.full((6,), 0.5).log()
    assert Track(1, -1, FULL_MASK).loss(new, torch.zeros(6)).item() == near(0.8)


def test_the_gradient_on_policy():
    new = torch.zeros(4, 6, requires_grad=True)
    total = loss(1, FULL, FULL_MASK, new) + loss(0.25, SCHEMA, SCHEMA_MASK, new)
    total.backward()
    assert total.item() == near(0)
    assert new.grad[1].tolist() == near([-0.0368, -0.0368, 0, -0.0368, -0.0488, -0.0488])


def test_an_episodes_replies_add_up_to_its_loss():
    track, new, old = Track(0.25, 1.3, SCHEMA_MASK), torch.linspace(-1, 1, 6), torch.zeros(6)
    parts = track.loss(new[:2], old[:2]) + track.loss(new[2:], old[2:], start=2)
    assert parts.item() == near(track.loss(new, old).item())


def test_aborted_episodes_stay_out():
    assert advantages([1, None, 0]) == near([1, 0, -1])
    assert advantages([1, None]) == advantages([1.1, 1.1]) == [0, 0]
    assert advantages([1] + [0] * 200)[0] == 10
