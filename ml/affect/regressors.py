"""Ridge regression, support vector regression and a random forest, each as a `Regressor`."""

from collections.abc import Callable

import numpy as np

from ml.affect.material import Material, Opinion, folds, sample
from ml.arrays import Floats
from ml.learning.svm import solve
from ml.threads import by_rows

COMMITTEE_SAMPLE = 1000
#: The kernel is exp(−GAMMA × squared distance), and errors within EPSILON deviations of the ratings cost nothing.
GAMMA, SVR_C, EPSILON = 0.5, 3.0, 0.1
TREES, FOREST_AXES, SMALLEST_LEAF = 60, 32, 2
ROWS_AT_ONCE = 128
#: Smaller numbers would be slow.
LEAST_EXPONENT = -30


def ridge(material: Material) -> Opinion:
    """On every dimension. It is the category tiers' least-squares SVM, with ratings as its targets."""
    vectors, ratings, ones = material.vectors, material.ratings[:, None], np.ones(len(material.rows), np.float32)
    solution, held_out = solve(vectors, ratings, ones)
    some = sample(len(ones), COMMITTEE_SAMPLE)
    members = [solve(vectors[some[~out]], ratings[some[~out]], ones[some[~out]])[0] for out in folds(len(some))]
    solutions = np.hstack([solution, *members])
    return _opinion(material.times(solutions[:-1]) + solutions[-1], held_out[:, 0])


def svr(material: Material) -> Opinion:
    """With a Gaussian kernel. All its models are columns of one matrix, so the pool meets the kernel only once."""
    from sklearn.svm import SVR  # the web server only needs the regressors' names

    examples, everything = material.points
    kernel, left_out = _kernel_to(examples)(examples), list(folds(len(examples)))
    weights, bias = np.zeros((len(examples), 1 + len(left_out)), np.float32), np.zeros(1 + len(left_out), np.float32)
    held_out = np.zeros_like(material.ratings)
    for column, out in enumerate([np.zeros(len(examples), bool), *left_out]):
        taught = np.flatnonzero(~out)
        model = SVR(kernel="precomputed", C=SVR_C, epsilon=EPSILON)
        model.fit(kernel[np.ix_(taught, taught)], material.ratings[taught])
        weights[taught[model.support_], column], bias[column] = model.dual_coef_[0], model.intercept_[0]
        held_out[out] = kernel[out] @ weights[:, column] + bias[column]
    said, supporting = np.empty((len(everything), len(bias)), np.float32), weights.any(axis=1)
    supports, weights = examples[supporting], weights[supporting]
    to_supports = _kernel_to(supports)
    by_rows(lambda rows: np.matmul(to_supports(everything[rows]), weights, said[rows]), len(said), ROWS_AT_ONCE)
    return _opinion(said + bias, held_out)


def forest(material: Material) -> Opinion:
    """Its trees are the committee, and an example is held out by the trees that did not draw it."""
    from sklearn.ensemble import RandomForestRegressor

    examples, everything = (np.ascontiguousarray(points[:, :FOREST_AXES]) for points in material.points)
    model = RandomForestRegressor(TREES, max_features=1 / 3, min_samples_leaf=SMALLEST_LEAF, oob_score=True)
    model.set_params(random_state=0).fit(examples, material.ratings)
    sums, squares = np.zeros((2, len(everything)))
    for tree in model.estimators_:
        said = tree.predict(everything)
        sums += said
        squares += np.square(said)
    means = sums / TREES
    return Opinion(means, np.sqrt(np.maximum(squares / TREES - np.square(means), 0)), model.oob_prediction_)


def _kernel_to(those: Floats) -> Callable[[Floats], Floats]:
    """From (n, axes) points to (n, len(those)). Two more axes make one product give the whole exponent."""
    ones = np.ones(len(those), np.float32)
    theirs = GAMMA * np.vstack([2 * those.T, -ones, -np.vecdot(those, those)])

    def kernel(these: Floats) -> Floats:
        exponents: Floats = np.column_stack([these, np.vecdot(these, these), np.ones(len(these), np.float32)]) @ theirs
        if exponents.size and exponents.min() < LEAST_EXPONENT:
            np.maximum(exponents, LEAST_EXPONENT, out=exponents)
        return np.exp(exponents, out=exponents)

    return kernel


def _opinion(said: Floats, held_out: Floats) -> Opinion:
    """`said` is (segments, 1 + members): first the model of all the examples, then the committee."""
    return Opinion(said[:, 0], said[:, 1:].std(axis=1), held_out)
