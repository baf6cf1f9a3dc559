import numpy as np
import pytest
from modAL.models import ActiveLearner
from modAL.uncertainty import margin_sampling
from scipy import optimize
from sklearn.linear_model import Ridge
from sklearn.mixture import GaussianMixture

from ml.learning import svm
from ml.learning.geometry import squared_distances, unit_length
from ml.learning.learn import learn
from ml.learning.outliers import SVDD_SHARES, Gmm, Svdd
from ml.learning.pool import Pool
from ml.learning.querying import STRATEGIES, query
from ml.learning.space import Space
from ml.learning.spread import spread
from ml.learning.strategies import borda


def seeded(seed=0):
    return np.random.default_rng(seed)


def clusters(sizes, dims=60, spread=1.0):
    rng = seeded()
    labels = np.repeat(np.arange(1, len(sizes) + 1), sizes)
    return (rng.normal(size=(len(sizes) + 1, dims))[labels] + spread * rng.normal(size=(len(labels), dims))).astype(
        np.float32
    ), labels


def pool_of(vectors):
    return Pool([Space.fit(vectors, seeded()).project(vectors)])


def test_borda_is_the_weighted_geometric_mean_of_ranks():
    joined = borda([np.array([0.1, 0.2, 0.3]), np.array([9.0, 5.0, 5.0])], [2, 1])
    np.testing.assert_allclose(joined, np.cbrt([1 * 1 * 3, 2 * 2 * 1.5, 3 * 3 * 1.5]))


@pytest.mark.parametrize("dims", [8, 80], ids=["primal", "dual"])
def test_the_svm_and_its_left_out_scores_match_scikit_learn_fitted_again(dims):
    vectors, labels = clusters([20, 6, 4], dims)
    vectors, weights = unit_length(vectors), 10 / np.bincount(labels)[labels]
    targets = np.where(labels[:, None] == [1, 2, 3], 1, -1).astype(np.float32)
    design = np.column_stack([vectors, np.ones(30)])

    def ridge(rows):
        return Ridge(1 / (2 * svm.C), fit_intercept=False).fit(design[rows], targets[rows], weights[rows])

    solution, left_out = svm.solve(vectors, targets, weights)
    np.testing.assert_allclose(solution.T, ridge(np.arange(30)).coef_, atol=1e-4)
    np.testing.assert_allclose(
        left_out, [ridge(np.arange(30) != n).predict(design[[n]])[0] for n in range(30)], atol=1e-3
    )


def test_confidence_is_about_the_share_that_is_right():
    vectors, labels = clusters([1000] * 4, spread=4)
    given = np.where(seeded().random(len(labels)) < 0.1, labels, 0)
    belief, held_out = learn(pool_of(vectors), given)
    suggestions = belief.suggestions()[given == 0]
    accuracy = np.mean(suggestions["label"] == labels[given == 0])
    assert 0.6 < accuracy < 0.9
    assert [suggestions["confidence"].mean(), held_out.accuracy] == pytest.approx([accuracy] * 2, abs=0.05)


def test_an_svdd_member_solves_the_svdd_dual():
    svdd = Svdd.fit(seeded().normal(size=(40, 3)).astype(np.float32), seeded())
    kernel = np.exp(-svdd.gammas[2] * squared_distances(svdd.points, svdd.points)).astype(float)
    direct = optimize.minimize(
        lambda a: a @ kernel @ a - a @ kernel.diagonal(),
        np.full(40, 1 / 40),
        bounds=[(0, 1 / (SVDD_SHARES[3] * 40))] * 40,
        constraints={"type": "eq", "fun": lambda a: a.sum() - 1},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    np.testing.assert_allclose(kernel @ svdd.weights[2, :, 3], kernel @ direct.x, atol=1e-3)


def test_the_gmm_score_is_scikit_learns_density():
    places = clusters([100, 100], dims=4)[0].astype(float)
    mixture = GaussianMixture(3, covariance_type="diag", random_state=0).fit(places)
    ours = Gmm(np.log(mixture.weights_), mixture.means_, mixture.covariances_)
    np.testing.assert_allclose(ours.score(places), -mixture.score_samples(places))


@pytest.mark.parametrize("detector", [Svdd, Gmm])
def test_a_stray_point_is_the_most_unusual(detector):
    places = seeded().normal(size=(800, 5)).astype(np.float32)
    scores = detector.fit(places, seeded()).score(np.vstack([places, np.full((1, 5), 4, np.float32)]))
    assert scores.argmax() == 800


def test_the_pool_multiplies_as_standardised_unit_vectors_would():
    vectors = clusters([150, 150])[0]
    space = Space.fit(vectors, seeded())
    pool = Pool([space.project(vectors[:170]), space.project(vectors[170:])])
    exact, matrix = (
        unit_length((vectors - vectors.mean(0)) / vectors.std(0)),
        seeded().normal(size=(60, 3)).astype(np.float32),
    )
    np.testing.assert_allclose(pool.times(matrix), exact @ matrix, atol=0.04)
    np.testing.assert_allclose(pool.vectors(np.array([3, 169, 170, 299])), exact[[3, 169, 170, 299]], atol=0.004)


def test_a_space_is_the_same_after_saving(tmp_path):
    vectors = clusters([50, 50])[0]
    space = Space.fit(vectors, seeded())
    space.save(tmp_path / "space.npz")
    np.testing.assert_array_equal(
        Space.load(tmp_path / "space.npz").project(vectors).segments, space.project(vectors).segments
    )


def test_spread_takes_one_of_each_group_that_is_not_labelled():
    places, labels = clusters([30, 30, 30, 30], dims=32, spread=0.05)
    picked = spread(places, places[:0], places[labels == 2][:1], 3, batch=3, width=120)
    assert sorted(labels[picked]) == [1, 3, 4]


SITUATIONS = {
    "no labels": (clusters([40, 40])[0], {}),
    "one class": (clusters([40, 40])[0], {0: 7, 1: 7}),
    "a class with one example": (clusters([40, 40])[0], {0: 7, 1: 7, 50: 9}),
    "fewer than a batch": (clusters([3, 3])[0], {0: 7, 5: 9}),
    "one segment": (clusters([1])[0], {}),
    "all labelled": (clusters([1, 1])[0], {0: 7, 1: 9}),
    "all identical": (np.ones((50, 60), np.float32), {0: 7, 1: 9, 2: 9}),
    "many identical": (np.repeat(clusters([2, 2])[0], 200, axis=0), {0: 7, 799: 9}),
}


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("situation", SITUATIONS)
def test_every_strategy_serves_distinct_unlabelled_rows(strategy, situation):
    vectors, given = SITUATIONS[situation]
    labels = np.array([given.get(row, 0) for row in range(len(vectors))])
    belief, _ = learn(pool_of(vectors), labels)
    rows = np.flatnonzero(labels == 0)
    for n in (10, 700):
        first, again = (query(belief, rows, n, batch=10, rng=seeded(), strategy=strategy).tolist() for _ in range(2))
        assert first == again
        assert len(set(first) & set(rows)) == len(first) == min(n, len(rows))
    assert np.isfinite(belief.suggestions()["confidence"]).all()


def test_the_default_strategy_finds_rare_classes_that_random_misses():
    vectors, truth = clusters([990, 990, 7, 7, 6], spread=0.7)
    pool, classes = pool_of(vectors), {}
    for strategy in ("default", "random"):
        labels, rng = np.zeros_like(truth), seeded()
        for _ in range(4):
            rows = query(learn(pool, labels)[0], np.flatnonzero(labels == 0), 10, batch=10, rng=rng, strategy=strategy)
            labels[rows] = truth[rows]
        classes[strategy] = len(set(labels) - {0})
    assert classes["default"] == 5
    assert classes["random"] < 4


def test_copies_come_after_everything_else():
    vectors, truth = clusters([15, 15], spread=2)
    original = np.r_[np.arange(30), np.full(300, 7), np.zeros(50, int)]
    labels = np.zeros(len(original), int)
    labels[[0, 29]] = truth[[0, 29]]
    belief = learn(pool_of(vectors[original]), labels)[0]
    asked = query(belief, np.flatnonzero(labels == 0), 40, batch=10, rng=seeded())
    assert sorted(original[asked[:28]]) == list(range(1, 29))


def test_modals_own_margin_sampling_agrees_with_ours():
    vectors, truth = clusters([100, 100], spread=3)
    labels = np.where(np.arange(200) % 10 == 0, truth, 0)
    belief, rows = learn(pool_of(vectors), labels)[0], np.flatnonzero(labels == 0)
    theirs = ActiveLearner(belief, margin_sampling).query(rows, n_instances=5)[1]
    assert set(theirs) == set(query(belief, rows, 5, batch=5, rng=seeded(), strategy="margin"))


def test_spread_goes_first_to_the_group_that_counts_most():
    places, labels = clusters([60, 30, 10], dims=32, spread=0.05)
    plain, weighted = (
        spread(places, places[:0], places[:0], 1, batch=1, width=100, weights=weights)
        for weights in (None, np.where(labels == 3, 1, 0.01))
    )
    assert (labels[plain[0]], labels[weighted[0]]) == (1, 3)
