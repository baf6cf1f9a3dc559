import numpy as np
import pytest
from modAL.models import ActiveLearner
from scipy import optimize
from sklearn.decomposition import PCA
from sklearn.svm import SVC

from ml.errors import EarmarkError
from ml.learning.geometry import squared_distances
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.paper import detectors, mlp, smote, strategies
from ml.paper.baselines import BASELINES, RbfSvm
from ml.paper.components import components
from ml.paper.validation import blocked_folds, gmean
from ml.paper.windows import windows
from ml.time import Span
from tests.ml.test_learning import clusters, pool_of, seeded

RECIPES = [strategies.svdd, strategies.gmm, strategies.boundary]


def cloud(n, seed=0):
    """Ten dimensions whose variances add up to 1."""
    return seeded(seed).normal(0, 0.1**0.5, (n, 10))


def ask(strategy, vectors, given, n):
    labels = np.zeros(len(vectors), int)
    labels[list(given)] = list(given.values())
    rows = seeded().permutation(np.flatnonzero(labels == 0))
    return rows[strategy(ActiveLearner(learn(pool_of(vectors), labels)[0], strategy), rows, n, strategies.BATCH)[0]]


def test_windows_start_every_65_ms_and_end_within_the_span():
    assert windows(Span(1000, 1245)) == [(1000, 1115), (1065, 1180), (1130, 1245)]
    assert windows(Span(1000, 1279), 215) == [(1000, 1215)]
    assert windows(Span(0, 114)) == []
    with pytest.raises(EarmarkError, match="115 or 215"):
        windows(Span(0, 1000), 100)


def test_blocked_folds_are_stretches_of_nearly_one_size():
    assert blocked_folds(12).tolist() == [0, 0, 0, 1, 1, 2, 2, 2, 3, 3, 4, 4]
    with pytest.raises(EarmarkError, match="4 items cannot be cut into 5 folds"):
        blocked_folds(4)


def test_gmean_is_the_geometric_mean_of_the_recalls():
    assert gmean(np.array([1, 1, 1, 1, 2, 2]), np.array([1, 1, 1, 2, 2, 9])) == pytest.approx((3 / 4 * 1 / 2) ** 0.5)
    assert gmean(np.array([1, 1, 2, 2, 3, 3]), np.array([1, 2, 2, 3, 3, 1])) == pytest.approx(0.5)
    assert gmean(np.array([1, 1, 2]), np.array([1, 1, 1])) == 0


def test_components_are_scikit_learns_for_the_studied_rows_with_variances_that_add_up_to_one():
    studied = np.flatnonzero((np.arange(450) < 300) | (np.arange(450) % 3 == 0))
    pool = Pool(pool_of(clusters(range(10, 70, 5), dims=200, spread=0.3)[0]).parts, studied)
    expected = PCA(10, svd_solver="full").fit(pool.vectors(studied)).transform(pool.vectors(np.arange(450)))
    expected /= np.sqrt(expected[studied].var(axis=0).sum())
    np.testing.assert_allclose(np.abs(components(pool, pool.segments["place"])), np.abs(expected), atol=0.01)


def test_smote_fills_a_class_with_points_between_near_neighbours():
    ends = np.concatenate([np.arange(6), 100 + np.arange(6)])
    vectors = np.vstack([cloud(200)[:, :2], np.column_stack([ends, 2 * ends]), [[7, 7]]])
    balanced, labels = smote.smote(vectors, np.repeat([1, 2, 3], [200, 12, 1]), seeded())
    assert np.bincount(labels).tolist() == [0, 200, 200, 200]
    x, y = balanced[labels == 2].T
    np.testing.assert_allclose(y, 2 * x)
    assert ((x >= 0) & (x % 100 <= 5)).all()
    assert len(set(x)) == 200
    assert (balanced[labels == 3] == 7).all()


def test_smote_samples_down_what_would_be_too_many(monkeypatch):
    monkeypatch.setattr(smote, "MOST_EXAMPLES", 40)
    assert np.bincount(smote.smote(cloud(105), np.repeat([0, 1], [100, 5]), seeded())[1]).tolist() == [20, 20]


@pytest.mark.parametrize("scale", [0.01, 100])
@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_learns_rings_of_unequal_size_at_any_scale(name, scale):
    labels = np.tile([3, 3, 3, 3, 5, 8], 60)
    angles = seeded().uniform(0, 2 * np.pi, len(labels))
    vectors = scale * labels[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    assert gmean(labels[240:], BASELINES[name](vectors[:240], labels[:240], seeded()).predict(vectors[240:])) > 0.9


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_of_one_class_predicts_it(name):
    assert BASELINES[name](cloud(3), np.array([7, 7, 7]), seeded()).predict(cloud(2, 1)).tolist() == [7, 7]


def test_the_mlps_gradient_is_the_slope_of_its_loss():
    inputs, index = cloud(20)[:, :3], np.arange(20) % 3
    weights = seeded().normal(size=3 * mlp.UNITS + 3 * (mlp.UNITS + 1))
    slopes = optimize.approx_fprime(weights, lambda w: mlp.loss(w, inputs, index)[0], 1e-6)
    np.testing.assert_allclose(mlp.loss(weights, inputs, index)[1], slopes, atol=1e-3)


def test_with_two_classes_the_distance_is_the_size_of_the_svms_decision():
    vectors, labels = clusters([20, 20], dims=10)
    np.testing.assert_allclose(
        RbfSvm.fit(vectors, labels, seeded()).distances(vectors),
        np.abs(SVC().fit(vectors, labels).decision_function(vectors)),
    )


def test_with_three_classes_each_boundary_is_near():
    labels = np.repeat([1, 2, 3], 10)
    svm = RbfSvm.fit(labels[:, None] + cloud(30)[:, :1] / 10, labels, seeded())
    distances = svm.distances(np.array([[1], [1.5], [2], [2.5], [3]]))
    assert distances[[1, 3]].max() < 0.1
    assert distances[[0, 2, 4]].min() > 0.9


@pytest.mark.parametrize(("c", "gamma"), [(1, 0.1), (0.26, 1), (0.05, 0.55)])
def test_a_sphere_solves_the_svdd_dual(c, gamma):
    points = cloud(40)
    kernel = np.exp(-gamma * squared_distances(points, points))
    direct = optimize.minimize(
        lambda a: a @ kernel @ a - a @ kernel.diagonal(),
        np.full(40, 1 / 40),
        bounds=[(0, c)] * 40,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        options={"ftol": 1e-14, "maxiter": 500},
    ).x
    weights, threshold = detectors.sphere(points, c, gamma)
    np.testing.assert_allclose(weights, direct, atol=1e-4)
    np.testing.assert_allclose(kernel[(direct > 1e-3) & (direct < c - 1e-3)] @ direct, threshold, atol=1e-5)


@pytest.mark.parametrize("n", [60, 400])
def test_votes_are_those_of_the_members_that_survive_pruning(n):
    points, expected, kept = np.vstack([cloud(n - 2) * np.geomspace(1, 0.1, 10), 3 * cloud(2, 1)]), np.zeros(n), 0
    for gamma in (0.1, 0.325, 0.55, 0.775, 1):
        for c in np.linspace(1 / n, 1, 5)[1:]:
            supports = detectors.sphere(points, c, gamma)[0] > 0
            if supports.mean() <= 0.25:
                expected, kept = expected + supports, kept + 1
    assert 0 < kept <= 20
    np.testing.assert_array_equal(detectors.svdd_votes(points), expected)


def test_members_that_call_too_much_an_outlier_have_no_vote():
    assert not detectors.svdd_votes(100 * cloud(50)).any()


def test_the_gmm_marks_the_tails_of_its_gaussians_and_ranks_the_stray_first():
    centres = 10 * cloud(5, 1)
    points = np.vstack([cloud(5000) + np.tile(centres, (1000, 1)), centres[:1] + 1])
    ranks = detectors.gmm_ranks(points)
    assert np.mean(ranks > 0) == pytest.approx(0.025, abs=0.006)
    assert ranks.argmax() == 5000


@pytest.mark.parametrize("strategy", RECIPES)
def test_a_batch_has_what_lies_between_the_classes(strategy):
    vectors = clusters([200, 200], spread=0.3)[0]
    between = (vectors[:200:20] + vectors[200::20]) / 2
    given = dict.fromkeys(range(30), 1) | dict.fromkeys(range(200, 210), 2)
    assert set(ask(strategy, np.vstack([vectors, between]), given, 50)) >= set(range(400, 410))


def test_an_outlier_far_from_the_boundary_shares_the_top_with_the_nearest_to_it(monkeypatch):
    monkeypatch.setattr(RbfSvm, "distances", lambda self, points: np.array([0.5, 3, 0.1, 2, 1.5, 0.9]))
    monkeypatch.setattr(strategies, "svdd_votes", lambda points: np.array([4, 20, 0, 0, 0, 0]))
    rows = seeded().permutation(np.arange(2, 8))
    # Ranks 2 × 2, 1 × 4½, 5 × 1, 3 × 4½, and then those in neither subset by their distance.
    assert ask(strategies.svdd, clusters([4, 4])[0], {0: 1, 1: 2}, 6).tolist() == rows[[0, 2, 1, 5, 4, 3]].tolist()


@pytest.mark.parametrize("strategy", RECIPES)
@pytest.mark.parametrize(
    ("vectors", "given"),
    [
        (clusters([40, 40])[0], {}),
        (clusters([40, 40])[0], {0: 7, 1: 7}),
        (clusters([2] * 30)[0], {2 * n: n + 1 for n in range(30)}),
        (clusters([1])[0], {}),
        (clusters([2, 2])[0], {0: 7, 3: 9}),
        (np.ones((50, 60), np.float32), {0: 7, 1: 9, 2: 9}),
        (clusters([150, 150])[0], {0: 7, 299: 9}),
    ],
    ids=["no labels", "one class", "many classes", "one segment", "two left", "identical", "more than are ranked"],
)
def test_a_strategy_can_order_any_pool(strategy, vectors, given, monkeypatch):
    monkeypatch.setattr(strategies, "MOST_RANKED", 200)
    monkeypatch.setattr(detectors, "SAMPLE", 100)
    left = sorted(set(range(len(vectors))) - set(given))
    assert sorted(ask(strategy, vectors, given, len(left))) == left
