"""Advice on histories whose right reading is plain."""

from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np
import pytest

from ml.estimates.estimate import Estimate
from ml.estimates.stopping import Point, advise
from ml.estimates.trends import recent_change, rise


def history(
    sizes: Iterable[int],
    change: Callable[[int], float],
    accuracy: Callable[[int], float] = lambda _: 0.97,
    lag: float = 0,
) -> list[Point]:
    """`change` is the share of suggestions that the last 30% of that many labels changed."""
    points: list[Point] = []
    for n in sizes:
        checks, share = n // 5, accuracy(n)
        half = 1.645 * (share * (1 - share) / max(checks, 1)) ** 0.5
        estimates = [Estimate(v, v - half, min(1, v + half)) if checks >= 8 else None for v in (share, share - lag)]
        changed = change(n) * (np.log(n / points[-1].examples) / -np.log(0.7)) ** 0.5 if points else None
        points.append(Point(n, 100_000 - n, checks, 4, estimates[0], estimates[1], changed))
    return points


def verdicts(points: list[Point]) -> list[str]:
    """In order, without repeats."""
    return [verdict for verdict, _ in groupby(advise(points[: n + 1]).verdict for n in range(len(points)))]


def test_changes_add_up_as_a_random_walk() -> None:
    change = recent_change(np.array([100.0, 140, 170, 200]), np.array([np.nan, 0.5, 0.03, 0.04]))
    assert np.isnan(change[0])
    assert change[-1] == pytest.approx(0.05)


def test_the_rise_is_against_half_as_many_labels() -> None:
    rises = rise(np.array([50.0, 100, 200, 400]), np.array([np.nan, 0.5, 0.7, 0.75]))
    assert rises == pytest.approx([np.nan, np.nan, 0.2, 0.05], nan_ok=True)


def test_it_says_what_it_is_waiting_for() -> None:
    assert advise([]).verdict == "wait"
    assert "two labels" in advise([Point(9, 90, 0, 1, None, None, None)]).reason
    assert advise([Point(30, 90, 5, 3, None, None, 0)]) == (
        "wait",
        "It is too early to tell. Answer about 3 more checks.",
    )
    settled = advise(history(range(10, 80, 10), lambda _: 0))
    assert settled.verdict == "wait"
    assert settled.reason.endswith("Answer about 16 more checks.")


def test_it_stops_when_nothing_is_left() -> None:
    assert advise([Point(30, 0, 0, 3, None, None, None)]) == ("stop", "Every segment is labelled.")


@pytest.mark.parametrize("step", [1, 10, 100])
def test_it_stops_when_suggestions_settle_however_far_apart_the_rounds_are(step: int) -> None:
    points = history(range(100, 701, step), lambda n: 0.1 if n <= 300 else 0.01)
    early = advise([point for point in points if point.examples <= 300])
    assert early.verdict == "go on"
    assert "changed about 10% of the suggestions" in early.reason
    assert advise(points).verdict == "stop"
    assert "About 97% of the suggestions are right (likely 95% to 99%)." in advise(points).reason


def test_it_does_not_flicker_around_its_limit() -> None:
    points = history(range(10, 1000, 10), lambda n: 0.1 if n < 150 else 0.021 + 0.012 * np.sin(n / 60))
    assert verdicts(points) == ["wait", "go on", "stop"]


def test_it_goes_on_again_when_suggestions_really_move() -> None:
    points = history(range(100, 500, 10), lambda n: 0.005 if n < 400 else 0.15)
    assert verdicts(points) == ["wait", "stop", "go on"]


def test_a_common_class_that_is_always_right_is_no_reason_to_stop() -> None:
    points = history(range(10, 1000, 10), lambda _: 0.001, lambda _: 0.92, lag=0.6)
    assert "stop" not in verdicts(points)
    assert "rarer labels are often missed" in advise(points).reason


def test_small_changes_count_when_they_fall_on_rare_labels() -> None:
    assert advise(history(range(10, 400, 10), lambda _: 0.01, lambda _: 0.99, lag=0.08)).verdict == "go on"


def test_a_new_class_is_a_reason_to_go_on_for_a_while() -> None:
    points = [p._replace(classes=4 + (p.examples > 200)) for p in history(range(100, 400, 10), lambda _: 0)]
    assert verdicts(points) == ["wait", "stop", "go on", "stop"]


def test_suggestions_that_never_settle_are_judged_by_the_trend() -> None:
    sizes = range(100, 3000, 50)
    assert "hardly made the suggestions better" in advise(history(sizes, lambda _: 0.1, lambda _: 0.6)).reason
    rising = advise(history(sizes, lambda _: 0.1, lambda n: 0.05 * np.log2(n)))
    assert rising.verdict == "go on"
    assert "gained about 5 points" in rising.reason


def test_a_few_labels_after_a_large_import_are_judged_by_what_as_many_again_would_do() -> None:
    assert advise(history(range(5000, 5030, 10), lambda _: 0)).verdict == "wait"
    assert advise(history(range(5000, 5200, 10), lambda _: 0.1)).verdict == "go on"
    assert advise(history([100, *range(5000, 5400, 10)], lambda n: 0.2 * (n == 5000))).verdict == "stop"


def test_new_recordings_take_back_the_advice_to_stop() -> None:
    points = history(range(100, 300, 10), lambda _: 0)
    points.append(points[-1]._replace(unlabelled=300_000, accuracy=None, uar=None, changed=None))
    assert verdicts(points)[-2:] == ["stop", "wait"]
    assert advise(points).reason == "The checks say too little about the new recordings. Answer about 4 more checks."


def test_labels_may_be_taken_back_or_rounds_repeated() -> None:
    points = history(range(100, 300, 10), lambda _: 0.1)
    assert advise([*points, points[-1], points[-5], points[-4]]).verdict == "go on"


def test_a_few_new_recordings_suspend_the_advice_to_stop_for_four_checks() -> None:
    points = history(range(100, 340, 10), lambda _: 0)
    points[-4:] = [point._replace(unlabelled=108_000) for point in points[-4:]]
    assert [advise(points[:n]).verdict for n in range(20, 25)] == ["stop", "wait", "wait", "stop", "stop"]
