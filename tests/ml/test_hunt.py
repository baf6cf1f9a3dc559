"""Hunts in pools of Gaussian blobs, where the hits are known."""

import numpy as np
import pytest

from ml.arrays import Ints, Records
from ml.estimates.checks import CHECK
from ml.estimates.remaining import chances, reach, remaining
from ml.learning.hunt import HIT, MISS, Trail, hunt
from ml.learning.pool import Pool
from ml.learning.space import Space

#: Kind 0 is ordinary, and the others are rare.
KINDS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2, 3], [900, 60, 20, 20]))


@pytest.fixture(scope="module")
def pool() -> Pool:
    rng = np.random.default_rng(1)
    raw = rng.standard_normal((4, 400))[KINDS] + 1.5 * rng.standard_normal((len(KINDS), 400))
    raw[KINDS == 0] += rng.standard_normal((900, 3)) @ rng.standard_normal((3, 400))  # ordinary talk varies in few ways
    return Pool([Space.fit(raw, rng).project(raw)])


def some(kind: int, n: int) -> Ints:
    return np.flatnonzero(kind == KINDS)[:n]


def checks_of(n: int, newest: int = 0) -> Records:
    return np.array([(0, 0.001, newest)] * n, CHECK)


def trail(pool: Pool, hits: Ints, misses: Ints, n: int = 10, checks: int = 0, seed: int = 0) -> Trail:
    sides = np.zeros(len(pool), int)
    sides[hits], sides[misses] = HIT, MISS
    return hunt(pool, sides, None, np.flatnonzero(sides == 0), checks_of(checks), n, np.random.default_rng(seed))


def test_with_no_hit_every_rare_kind_comes_early(pool: Pool) -> None:
    assert set(KINDS[trail(pool, some(1, 0), some(0, 3)).rows]) >= {1, 2, 3}


@pytest.mark.parametrize("misses", [0, 10])
def test_one_hit_leads_to_its_kind(pool: Pool, misses: int) -> None:
    assert np.mean(KINDS[trail(pool, some(2, 1), some(0, misses)).rows] == 2) >= 0.8


def test_a_hit_from_outside_the_pool_leads_to_its_kind(pool: Pool) -> None:
    extra = pool.part_of(some(3, 1)), np.array([HIT])
    found = hunt(
        pool, np.zeros(len(pool), int), extra, np.arange(len(pool)), checks_of(0), 10, np.random.default_rng(0)
    )
    assert np.mean(KINDS[found.rows] == 3) >= 0.8


def test_a_common_kind_does_not_crowd_out_the_others(pool: Pool) -> None:
    found = trail(pool, np.concatenate([some(1, 20), some(2, 1)]), some(0, 20))
    assert np.sum(KINDS[found.rows] == 2) >= 2


def test_every_open_row_is_served_once_and_can_be_checked(pool: Pool) -> None:
    found = trail(pool, some(1, 5), some(0, 5), n=2000)
    open_rows = np.setdiff1d(np.arange(len(pool)), [some(1, 5), some(0, 5)])
    assert sorted(found.rows) == open_rows.tolist()
    assert found.chances.sum() == pytest.approx(1)
    assert found.chances.min() > 0.5 / len(open_rows)
    assert found.chances[KINDS[open_rows] == 1].mean() > 3 * found.chances[KINDS[open_rows] == 0].mean()


def test_the_same_seed_gives_the_same_trail(pool: Pool) -> None:
    one, other = (trail(pool, some(1, 9), some(0, 30), checks=20) for _ in range(2))
    assert (one.rows.tolist(), one.remaining) == (other.rows.tolist(), other.remaining)


def test_nothing_remains_when_nothing_is_open(pool: Pool) -> None:
    found = trail(pool, np.flatnonzero(KINDS), some(0, 900))
    assert (len(found.rows), len(found.chances), found.remaining) == (0, 0, (0, 0, 0))


def test_a_few_checks_cannot_tell(pool: Pool) -> None:
    assert trail(pool, some(1, 9), some(0, 30), checks=9).remaining is None


def test_checks_bound_a_hunt_that_has_found_nothing(pool: Pool) -> None:
    sides = np.where(np.isin(np.arange(len(pool)), some(0, 100)), MISS, 0)
    checks = checks_of(100)
    checks["row"] = some(0, 100)
    estimate = hunt(pool, sides, None, np.flatnonzero(sides == 0), checks, 10, np.random.default_rng(0)).remaining
    assert estimate
    assert estimate.low <= 1 < estimate.high < 50


def test_the_interval_holds_what_is_left(pool: Pool) -> None:
    estimate = trail(pool, some(1, 30), some(0, 450), checks=100).remaining
    assert estimate
    assert 15 <= estimate.low <= 30 <= estimate.high <= 60


def test_checks_say_little_once_many_segments_have_come_after_them() -> None:
    assert reach(np.array([1, 2, 2]), checks_of(40, newest=2)) == pytest.approx(40)
    assert reach(np.array([1, 2, 3, 3]), checks_of(40, newest=2)) < 1


def test_checks_that_find_nothing_leave_room_that_shrinks_with_their_number() -> None:
    def bound(checks: int) -> float:
        rng = np.random.default_rng(0)
        ranks = np.concatenate([rng.integers(1, 60, 100), rng.choice(20_000, checks, p=chances(20_000))])
        estimate = remaining(20_000, ranks, np.zeros(len(ranks), bool), checks, rng)
        assert estimate
        assert estimate.low == 0
        return estimate.high

    assert 0 < bound(400) < bound(40) / 4


def test_a_useless_ranking_is_not_trusted() -> None:
    rng, held = np.random.default_rng(0), []
    for _ in range(30):
        ranks = np.concatenate([rng.integers(1, 30, 240), rng.choice(5000, 60, p=chances(5000))])
        estimate = remaining(5000, ranks, rng.random(300) < 0.2, 60, rng)
        held.append(estimate and estimate.low <= 1000 <= estimate.high)
    assert sum(map(bool, held)) >= 23
