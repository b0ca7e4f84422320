import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sqlparley.evaluation.statistics import Share, pass_at_k, share


def width(groups):
    result = share(groups)
    return result.high - result.low


@pytest.mark.parametrize(
    ("samples", "passing", "k", "expected"),
    [(8, 2, 4, 0.7857), (8, 2, 1, 0.25), (8, 0, 8, 0), (8, 5, 4, 1), (5000, 1, 2500, 0.5)],
)
def test_pass_at_k(samples, passing, k, expected):
    assert pass_at_k(samples, passing, k) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("arguments", [(2, 1, 3), (2, 3, 1), (2, -1, 1), (2, 1, 0)])
def test_pass_at_k_refuses_impossible_counts(arguments):
    with pytest.raises(ValueError, match="undefined"):
        pass_at_k(*arguments)


@pytest.mark.parametrize(
    ("right", "total", "low", "high"),
    [(8, 10, 49.02, 94.33), (50, 100, 40.38, 59.62), (0, 20, 0, 16.11), (20, 20, 83.89, 100)],
)
def test_lone_scores_get_the_plain_wilson_interval(right, total, low, high):
    result = share([[n < right] for n in range(total)])
    assert (result.count, result.total) == (right, total)
    assert result.percent == pytest.approx(100 * right / total)
    assert (result.low, result.high) == pytest.approx((low, high), abs=0.01)


@pytest.mark.parametrize("scores", [[1] * 7 + [0] * 3, [1] * 10, [0] * 10])
def test_turns_that_always_agree_are_worth_one_score_a_conversation(scores):
    assert width([[s] * 4 for s in scores]) == pytest.approx(width([[s] for s in scores]))


def test_partly_correlated_turns_are_worth_something_between():
    groups = [[1, 1, 1, 1], [0, 0, 0, 0], [1, 0, 1, 0]] * 10
    assert width([[1], [0]] * 60) < width(groups) < width([[1], [0]] * 15)


def test_one_conversation_gives_no_false_confidence():
    assert width([[1, 0] * 50]) == pytest.approx(width([[0.5]]))


@pytest.mark.parametrize("groups", [[], [[], []]])
def test_no_scores_leave_everything_possible(groups):
    assert share(groups) == Share(count=0, total=0, percent=0, low=0, high=100)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.lists(st.floats(0, 1), max_size=5), max_size=8))
def test_the_interval_holds_the_mean(groups):
    result = share(groups)
    assert 0 <= result.low <= result.percent <= result.high <= 100
    assert result.low < result.high
