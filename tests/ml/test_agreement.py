import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

from ml.agreement import coefficients
from ml.agreement.groups import VOTE
from ml.agreement.panel import Panel
from ml.estimates.shares import wilson
from tests.ml.test_rule import vote

# Krippendorff (2011), "Computing Krippendorff's Alpha-Reliability": four observers, twelve units, and 0 for missing.
OBSERVERS = [
    [1, 2, 3, 3, 2, 1, 4, 1, 2, 0, 0, 0],
    [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, 0, 3],
    [0, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, 0],
    [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, 0],
]
# Shrout and Fleiss (1979): six targets and four judges.
JUDGED = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]], float)


def panel(rows, *, rated=False, **options):
    """A row for each person, with a value or 0 for each second."""
    votes = [
        vote(by, 1 if rated else value, 1000 * n, 1000 * n + 900, rating=value * rated)
        for by, row in enumerate(rows)
        for n, value in enumerate(row)
        if value
    ]
    return Panel(np.array(votes, VOTE), rated=rated, **options)


def test_alpha_is_that_of_krippendorffs_example():
    nominal = panel(OBSERVERS)
    assert (nominal.overall().sounds, nominal.lone) == (11, 1)
    assert nominal.overall().alpha.value == pytest.approx(0.743, abs=5e-4)
    assert panel(OBSERVERS, rated=True).overall().alpha.value == pytest.approx(0.849, abs=5e-4)


def test_the_iccs_are_those_of_shrout_and_fleisss_example():
    assert panel(JUDGED.T, rated=True).overall().icc.value == pytest.approx(0.17, abs=5e-3)
    assert coefficients.two_way_icc(JUDGED).value == pytest.approx(0.29, abs=5e-3)
    assert panel(JUDGED.T, rated=True).pairs()[0, 2].icc == coefficients.two_way_icc(JUDGED[:, [0, 2]])


def test_the_one_way_icc_allows_for_a_missing_rating():
    # By hand: the mean squares are 30 between the sounds and 4/3 within, and there are 2.4 raters in effect.
    found = panel([[1, 6], [2, 8], [3, 0]], rated=True).overall().icc.value
    assert found == pytest.approx((30 - 4 / 3) / (30 + 1.4 * 4 / 3))


def test_kappa_is_scikit_learns_for_each_pair():
    rng = np.random.default_rng(0)
    rows = np.where(rng.random((3, 200)) < 0.6, rng.integers(1, 5, 200), rng.integers(0, 6, (3, 200)))
    pairs = panel(rows).pairs()
    assert list(pairs) == [(0, 1), (0, 2), (1, 2)]
    for pair, figures in pairs.items():
        first, second = rows[list(pair)][:, rows[list(pair)].all(axis=0)]
        assert (figures.sounds, figures.same) == (len(first), pytest.approx(np.mean(first == second)))
        assert figures.kappa.value == pytest.approx(cohen_kappa_score(first, second))


@pytest.mark.parametrize(
    ("rows", "rated", "reason"),
    [
        ([[1, 1, 1], [1, 1, 1]], False, coefficients.ONE_LABEL),
        ([[0.1, 0.1, 0.1], [0.1, 0.1, 0.1]], True, coefficients.ONE_RATING),
        ([[1], [2]], False, coefficients.TOO_FEW),
        ([[1], [2]], True, coefficients.TOO_FEW),
    ],
)
def test_what_is_undefined_has_a_reason(rows, rated, reason):
    figures = panel(rows, rated=rated).pairs()[0, 1]
    assert figures.alpha == (figures.icc or figures.kappa) == (None, reason)


def test_ratings_that_only_cross_have_no_icc():
    assert panel([[1, 2], [2, 1]], rated=True).pairs()[0, 1].icc == (None, coefficients.NO_SPREAD)


@pytest.mark.parametrize("rated", [False, True])
def test_someone_who_is_left_out_is_only_in_pairs(rated):
    three = panel([[1, 2], [1, 2], [2, 2]], rated=rated, left_out=[2])
    assert (three.overall().alpha.value, len(three.pairs())) == (1, 3)
    two = panel([[1, 2], [2, 2]], rated=rated, left_out=[1])
    assert (two.overall().sounds, two.overall().alpha, two.confusions()) == (0, (None, coefficients.TOO_FEW), [])


def test_boundary_overlap_is_the_mean_intersection_over_union():
    votes = [vote(1, 1, 0, 1000), vote(2, 1, 200, 1200), vote(1, 1, 5000, 6000), vote(2, 2, 5000, 6000)]
    assert Panel(np.array(votes, VOTE), rated=False).overall().overlap == pytest.approx((800 / 1200 + 1) / 2)


def test_confusions_come_commonest_first():
    assert panel([[1, 1, 2, 3, 1], [2, 1, 1, 1, 1]]).confusions() == [(1, 2, 2, 2 / 5), (1, 3, 1, 1 / 5)]


@pytest.mark.parametrize(("hits", "size"), [(0, 5), (7, 10), (40, 40)])
def test_a_shares_interval_is_scipys(hits, size):
    assert wilson(hits, size) == pytest.approx((hits / size, *binomtest(hits, size).proportion_ci(0.9, "wilson")))
