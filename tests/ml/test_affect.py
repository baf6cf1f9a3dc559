import numpy as np
import pytest

from ml.affect import methods, strategies
from ml.affect.agreement import agreement
from ml.affect.examples import Strokes, as_plain, loose_ratings, segment_ratings
from ml.affect.forecast import forecast
from ml.affect.scale import Scale
from ml.affect.traces import trace
from ml.agreement.groups import VOTE
from ml.learning.coverage import marks
from ml.learning.pool import SPAN
from ml.learning.querying import query
from ml.simulation.replay import pool_of
from tests.conftest import missing

N, DIMS = 300, 40
WHO = np.arange(N) // 30 + 1


def corpus(voices=0.0):
    """A mood moves the vectors one way, and so does each voice, by as much as `voices` says."""
    rng = np.random.default_rng(0)
    mood, usual = rng.uniform(-1, 1, N), rng.normal(0, voices, WHO.max() + 1)[WHO]
    vectors = np.outer(mood + usual, rng.normal(size=DIMS)) + rng.normal(size=(N, DIMS))
    return pool_of(vectors, np.ones(N, bool), rng), mood, usual


def only(ratings, rated):
    return np.where(rated, ratings, np.nan)


def usable(name):
    if not methods.METHODS[name].is_installed:
        missing(f"the {name} extra is not installed")
    return name


@pytest.mark.parametrize("method", methods.METHODS)
def test_each_regressor_learns_a_scale_and_holds_its_examples_out(method):
    (pool, mood, _), rated = corpus(), np.arange(N) % 3 == 0
    found = forecast(pool, only(50 + 40 * mood, rated), method=usable(method))
    assert agreement(50 + 40 * mood[~rated], found.ratings[~rated]).ccc > 0.7
    assert found.disagreement.min() > 0
    noise = forecast(pool, only(np.random.default_rng(1).random(N), rated), method=method)
    assert agreement(noise.targets, noise.held_out).correlation < 0.25


def test_speakers_are_centred_only_where_their_level_is_not_the_rating():
    (pool, mood, usual), rated = corpus(voices=0.7), WHO <= 7
    centred = forecast(pool, only(mood, rated), speakers=WHO)
    plain = forecast(pool, only(mood, rated))
    assert centred.choice == "centred on each speaker"
    assert agreement(mood[~rated], centred.ratings[~rated]).ccc > agreement(mood[~rated], plain.ratings[~rated]).ccc
    assert forecast(pool, only(mood + usual, rated), speakers=WHO).choice != centred.choice


@pytest.mark.parametrize("examples", [0, 30])
def test_the_queue_reaches_a_kind_of_sound_that_has_no_rating(examples):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(N, DIMS)) + 3 * rng.normal(size=(11, DIMS))[WHO]
    pool, rated = pool_of(vectors, np.ones(N, bool), rng), (np.arange(N) % 5 == 0) & (np.arange(N) < 5 * examples)
    found = forecast(pool, only(vectors[:, 0], rated))
    asked = query(found, np.flatnonzero(~rated), 10, batch=10, rng=rng, strategy=strategies.default)
    assert len(set(asked)) == 10
    assert len(set(WHO[asked]) - set(WHO[rated])) >= (2 if examples else 9)


def test_ccc_is_lowered_by_a_shift_that_the_correlation_ignores():
    given = np.array([-1.0, 1.0] * 4)
    assert agreement(given, given + 1) == pytest.approx((1, 2 / 3))
    assert agreement(given, given / 2) == pytest.approx((1, 0.8))
    assert agreement(given, np.zeros(8)) == (0, 0)
    assert agreement(np.ones(8), given) is None


def test_a_segment_trains_as_the_mean_of_the_ratings_and_strokes_over_it():
    def said(start, end, rating, author=1):
        return 1, start, end, 1, 0, False, rating, author, False

    segments = np.array([(1, ms, ms + 1000, 0) for ms in range(0, 10_000, 2000)], SPAN)
    rated = np.array([said(0, 900, 0.2), said(100, 1000, 0.6, 2), said(8000, 8200, 1), said(8000, 8200, 0, 2)], VOTE)
    ramp = [said(ms, ms, ms / 10_000) for ms in range(1500, 4400, 100)]
    strokes = Strokes(np.array([*ramp, said(6000, 6000, 1), said(6900, 6900, 1, 2)], VOTE))
    found = segment_ratings(segments, rated, strokes, marks([]))
    np.testing.assert_allclose(found, [0.4, 0.25, np.nan, np.nan, np.nan])
    assert loose_ratings(as_plain(rated[2:3]), rated).tolist() == [0.5]


def test_a_trace_keeps_a_slow_curve_drops_jitter_and_breaks_at_a_long_pause():
    starts = np.append(np.arange(60), np.arange(80, 140)) * 1000
    slow = np.square(starts / 140_000)
    times, line = trace(starts, starts + 900, slow + 0.2 * (np.arange(120) % 3 - 1))
    np.testing.assert_allclose(line, np.square(times / 140_000), atol=0.1)
    assert [gap for gap in np.diff(times) if gap > 1000] == [20_100]


def test_a_scale_gives_the_nearest_value_that_a_person_could():
    thirds = Scale(0, 1, 4, ["none", "all"])
    np.testing.assert_array_equal(thirds.nearest(np.array([-1, 0.2, 0.7, np.nan])), [0, 0.333, 0.667, np.nan])
    assert [thirds.holds(rating) for rating in (0.33, 0.5, 1.01, np.nan)] == [True, False, False, False]
    assert [stop.anchor for stop in thirds.stops] == ["none", "", "", "all"]
    assert Scale(1, 5, 0, ["low", "high"]).worded_stops == [(1, "low"), (3, ""), (5, "high")]
    assert Scale(-1, 1).nearest(np.array([0.12345, -0.001])).tolist() == [0.12, 0]


def test_the_lstm_hears_only_what_led_up_to_a_segment():
    usable("lstm")
    from ml.affect.lstm import histories

    segments = np.array([(1, 2000, 3000, 0), (1, 0, 1000, 0), (1, 60_000, 61_000, 0), (2, 61_000, 62_000, 0)], SPAN)
    assert histories(segments)[:, -2:].tolist() == [[1, 0], [-1, 1], [-1, 2], [-1, 3]]
