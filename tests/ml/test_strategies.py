"""The contract that every strategy keeps, and what a plug-in is given."""

import sys

import numpy as np
import pytest
from modAL.uncertainty import classifier_entropy

from ml.errors import EarmarkError
from ml.learning.learn import learn
from ml.learning.plugins import PlugIn
from ml.learning.querying import STRATEGIES, plug_in, query
from ml.simulation import plan
from ml.simulation.replay import pool_of

N = 90
TRUTH = np.arange(N) % 3 + 1
VECTORS = np.random.default_rng(0).normal(size=(N, 40)) + 2 * np.eye(40)[TRUTH]
OPEN = np.arange(20, 80)
PLUG_INS = ["modAL.uncertainty:margin_sampling", "modAL.batch.uncertainty_batch_sampling"]


@pytest.fixture(scope="module")
def pool():
    return pool_of(VECTORS, TRUTH > 0, np.random.default_rng(0))


@pytest.fixture(scope="module")
def belief(pool):
    return knowing(pool, range(12))


@pytest.fixture(params=[*STRATEGIES, *PLUG_INS])
def strategy(request):
    return request.param if request.param in STRATEGIES else PlugIn.load(request.param)


def knowing(pool, rows):
    return learn(pool, np.where(np.isin(np.arange(N), rows), TRUTH, 0))[0]


def ask(belief, strategy, n=7, rows=OPEN, seed=0):
    return query(belief, rows, n, batch=n, rng=np.random.default_rng(seed), strategy=strategy).tolist()


def mine(function):
    return PlugIn("mine.pick", function)


@pytest.mark.parametrize("labelled", [[], [0], [0, 3, 6], [0, 1], range(12)], ids=str)
def test_it_picks_as_many_different_open_rows_as_asked(pool, strategy, labelled):
    chosen = ask(knowing(pool, labelled), strategy)
    assert len(chosen) == len(set(chosen) & set(OPEN)) == 7


@pytest.mark.parametrize("left", [0, 1, 2, 7])
def test_it_picks_all_that_are_left(belief, strategy, left):
    assert sorted(ask(belief, strategy, rows=OPEN[:left])) == OPEN[:left].tolist()


@pytest.mark.parametrize("labelled", [[], range(12)], ids=str)
def test_the_same_seed_gives_the_same_picks(pool, strategy, labelled):
    assert ask(knowing(pool, labelled), strategy, seed=3) == ask(knowing(pool, labelled), strategy, seed=3)


@pytest.mark.parametrize("labelled", [[], range(12)], ids=str)
def test_among_identical_segments_the_seed_decides(strategy, labelled):
    belief = knowing(pool_of(np.ones((N, 40)), TRUTH > 0, np.random.default_rng(0)), labelled)
    first, second = (set(ask(belief, strategy, seed=seed)) for seed in (0, 1))
    assert len(first) == len(second) == 7
    assert first != second


def test_it_changes_nothing_that_it_is_given(belief, strategy):
    given = [
        rows := OPEN.copy(),
        belief.scores,
        belief.known,
        belief.targets,
        belief.segments,
        belief.pool.parts[0].codes,
    ]
    before = [array.tobytes() for array in given]
    ask(belief, strategy, rows=rows)
    assert [array.tobytes() for array in given] == before


def test_the_page_offers_every_strategy():
    assert list(plan.STRATEGIES) == list(STRATEGIES)


def test_entropy_picks_what_modal_picks_from_the_vectors(belief):
    chosen, probabilities = ask(belief, "entropy"), belief.predict_proba(OPEN)
    assert chosen == OPEN[np.argsort((probabilities * np.log(probabilities)).sum(axis=1))[:7]].tolist()
    assert set(chosen) == set(ask(belief, PlugIn.load("modAL.uncertainty.entropy_sampling")))


def test_an_interrupted_strategy_is_not_run_again(belief):
    calls = []

    def interrupted(*arguments):
        calls.append(arguments)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        ask(belief, interrupted)
    assert len(calls) == 1


def test_a_plug_in_gets_vectors_a_fitted_estimator_and_the_examples(pool, belief):
    seen = {}

    def pick(learner, X, n_instances):
        seen.update(learner=learner, X=X)
        return np.arange(n_instances)

    chosen, learner = ask(belief, mine(pick)), seen["learner"]
    assert seen["X"].shape == (len(OPEN), 40)
    assert np.allclose(learner.predict_proba(seen["X"][:7]), belief.predict_proba(np.array(chosen)), atol=1e-4)
    assert (learner.X_training == pool.vectors(np.arange(12))).all()
    assert learner.y_training.tolist() == learner.predict(learner.X_training).tolist() == TRUTH[:12].tolist()


@pytest.mark.parametrize(
    "pick",
    [
        lambda learner, X, n_instances=1: np.argsort(X[:, 0])[:n_instances],
        lambda learner, X, n_instances=1: np.argsort(X[:, 0]).tolist(),
        lambda learner, X, **options: (np.argsort(X[:, 0])[:2], None),
        lambda learner, X: (X[:, 0].argmin(), X[X[:, 0].argmin()]),
        lambda learner, X: [X[:, 0].argmin()] * 3,
        lambda learner, X: int(X[:, 0].argmin()),
    ],
)
@pytest.mark.parametrize("n", [2, 5])
def test_a_plug_in_may_return_only_indices_or_one_at_a_time(pool, belief, pick, n):
    assert ask(belief, mine(pick), n) == OPEN[np.argsort(pool.vectors(OPEN)[:, 0])[:n]].tolist()


def test_a_plug_in_that_draws_at_random_follows_the_seed(belief):
    drawing = mine(lambda learner, X: np.random.randint(len(X)))
    assert ask(belief, drawing) == ask(belief, drawing) != ask(belief, drawing, seed=1)


def test_a_plug_in_that_needs_a_classifier_picks_at_random_until_there_is_one(pool):
    needy, cold = mine(lambda learner, X: learner.predict_proba(X).max(axis=1).argmin()), knowing(pool, [0])
    assert ask(cold, needy) == ask(cold, "random")


@pytest.mark.parametrize(
    ("pick", "message"),
    [
        (lambda learner, X: [], "returned no indices"),
        (lambda learner, X: None, "other than whole numbers"),
        (lambda learner, X: classifier_entropy(learner, X), "other than whole numbers"),
        (lambda learner, X: X[:, 0] > 0, "other than whole numbers"),
        (lambda learner, X: [60], "the index 60, but X has 60 rows"),
        (lambda learner, X: 1 / 0, r"test_strategies.py, line \d+: ZeroDivisionError"),
    ],
)
def test_a_plug_ins_bad_result_is_named(belief, pick, message):
    with pytest.raises(EarmarkError, match=message):
        ask(belief, mine(pick))


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("margins", "There is no strategy"),
        ("modAL.uncertainty.nothing", "cannot be imported .*no attribute"),
        ("nowhere.pick", "cannot be imported .*No module named 'nowhere'"),
        ("../mine.py", "cannot be imported"),
        ("modAL.uncertainty", "is no strategy"),
    ],
)
def test_a_bad_path_is_named(monkeypatch, path, message):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    with pytest.raises(EarmarkError, match=message):
        plug_in(path)


def test_a_query_never_imports_by_itself(belief):
    with pytest.raises(EarmarkError, match="There is no strategy"):
        ask(belief, "modAL.uncertainty.uncertainty_sampling")
