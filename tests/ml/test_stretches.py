import numpy as np
import pytest
from scipy import stats

from ml.estimates.stretches import cohorts, cut, elsewhere, to_halve, weights
from tests.ml.audits import PROJECTS, audited


def test_recordings_are_cut_evenly_and_a_clip_stays_whole() -> None:
    stretches = cut(np.array([3, 5, 8]), np.array([41_000, 700, 0]), 1)
    expected = [(3, 0, 13_666), (3, 13_666, 27_333), (3, 27_333, 41_000), (5, 0, 700)]
    assert stretches[["recording", "start", "end"]].tolist() == expected


def test_a_turn_does_not_depend_on_other_recordings() -> None:
    alone, among = cut(np.array([5]), np.array([60_000]), 1), cut(np.array([2, 5]), np.array([900, 60_000]), 1)
    assert alone.tolist() == among[1:].tolist()


def test_a_stretch_comes_first_in_proportion_to_its_length() -> None:
    firsts = [cut(np.array([1, 2, 3]), np.array([2000, 8000, 30_000]), seed)["turn"].argmin() for seed in range(2000)]
    assert stats.chisquare(np.bincount(firsts), [100, 400, 750, 750]).pvalue > 0.01


def test_later_recordings_are_a_cohort_until_their_draws_catch_up() -> None:
    turns, newest = np.array([1.0, 5.0, 2.0, 3.0, 6.0]), np.array([10, 10, 12, 12, 12])
    assert [each.tolist() for each in cohorts(turns[:4], newest[:4])] == [[10, 12], [5, 3]]
    assert [each.tolist() for each in cohorts(turns, newest)] == [[12], [6]]


def test_a_short_stretch_stands_for_more_because_it_is_drawn_less() -> None:
    assert weights(np.array([2000, 20_000]), 1e-9, 40_000_000) == pytest.approx([10_000, 1000], rel=0.01)


def test_nothing_is_elsewhere_once_all_was_heard() -> None:
    lengths = np.array([2000, 20_000])
    assert elsewhere(np.array([1, 4]), lengths, weights(lengths, 0.001, 22_000)) == (0, 0, 0)


def test_no_finds_allow_for_three_bursts_of_two() -> None:
    # The rule of three, scaled from the 50 stretches that were heard to the 49,950 that were not.
    estimate = elsewhere(np.zeros(50, int), np.full(50, 20_000), np.full(50, 1000.0))
    assert estimate == (0, 0, pytest.approx(3 * 2 * 999, rel=0.01))


def test_events_in_one_burst_say_less_than_the_same_number_apart() -> None:
    counts = (np.repeat([1, 0], [12, 38]), np.repeat([12, 0], [1, 49]))
    apart, together = (elsewhere(each, np.full(50, 20_000), np.full(50, 100.0)) for each in counts)
    assert apart.value == together.value == 12 * 99
    assert together.low < apart.low / 2
    assert together.high > 2 * apart.high


def test_halving_an_interval_never_takes_more_than_there_is() -> None:
    assert to_halve(100, 10**9, has_finds=True) == 300
    assert to_halve(100, 10**9, has_finds=False) == 100
    assert to_halve(900, 1000, has_finds=True) < 100


@pytest.mark.parametrize("name", PROJECTS)
def test_the_interval_holds_the_truth_and_the_estimate_is_unbiased(name: str) -> None:
    truth, value, low, high = np.array([audited(PROJECTS[name], 200, 120, seed) for seed in range(200)]).T
    assert 0.85 <= np.mean((low <= truth) & (truth <= high)) <= 0.97
    assert value.mean() == pytest.approx(truth.mean(), rel=0.06)
