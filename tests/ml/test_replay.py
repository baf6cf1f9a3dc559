import numpy as np
import pytest

from ml.learning.strategies import margin
from ml.simulation.replay import pool_of, replay

TRUTH = np.arange(150) % 3 + 1
VECTORS = np.random.default_rng(0).normal(size=(150, 40)) + 3 * np.eye(40)[TRUTH]
TEST = np.arange(150) >= 120


@pytest.fixture(scope="module")
def pool():
    return pool_of(VECTORS, ~TEST, np.random.default_rng(0))


def steps(pool, **options):
    options = {"budget": 45, "batch": 10} | options
    return list(replay(pool, np.where(TEST, 0, TRUTH), rng=np.random.default_rng(0), **options))


def test_a_run_ends_at_its_budget_and_each_step_keeps_its_own_labels(pool):
    assert [step.count for step in steps(pool)] == [10, 20, 30, 40, 45]


def test_the_test_fold_is_never_asked(pool):
    last = steps(pool, budget=1000, batch=50, checks=True)[-1]
    assert (last.labels == np.where(TEST, 0, TRUTH)).all()


def test_the_test_fold_shapes_neither_the_space_nor_the_model(pool):
    other = pool_of(np.where(TEST[:, None], 100 * VECTORS, VECTORS), ~TEST, np.random.default_rng(0))
    assert (other.segments[~TEST] == pool.segments[~TEST]).all()
    assert (steps(other)[-1].belief.scores[~TEST] == steps(pool)[-1].belief.scores[~TEST]).all()


def test_a_strategy_is_given_by_name_or_as_a_function(pool):
    assert (steps(pool, strategy="margin")[-1].labels == steps(pool, strategy=margin)[-1].labels).all()


@pytest.mark.parametrize("batch", [1, 3, 10])
def test_one_item_in_five_is_a_check_once_there_is_a_classifier(pool, batch):
    run = steps(pool, batch=batch, checks=True)
    first, last = next(step for step in run if step.belief.classifier), run[-1]
    assert (len(first.checks), len(last.checks)) == (0, (45 - first.count) // 5)
    assert last.labels[last.checks["row"]].all()
    assert ((last.checks["chance"] > 0) & (last.checks["chance"] < 0.1)).all()
