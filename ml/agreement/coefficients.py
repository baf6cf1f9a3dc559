"""Coefficients of agreement. A unit is one sound, and each of its values is one person's."""

from typing import NamedTuple

import numpy as np

from ml.agreement.groups import means, numbered
from ml.arrays import Floats, Ints

TOO_FEW = "It needs at least two sounds in common."
ONE_LABEL = "Only one label was used, so agreement is complete but cannot be told from chance."
ONE_RATING = "All the ratings are the same, so agreement is complete but cannot be told from chance."
NO_SPREAD = "The sounds do not differ in their mean ratings, and neither do the people."
#: Ratings that differ by less than this share of their size differ only by rounding.
ROUNDING = 1e-12


class Coefficient(NamedTuple):
    value: float | None
    #: Why it has no value.
    reason: str = ""


def nominal_alpha(units: Ints, labels: Ints) -> Coefficient:
    """Krippendorff's alpha. Both are (values,). Units are numbered from 0, and each has two values or more."""
    sizes, n = np.bincount(units), len(units)
    if len(totals := np.unique(labels, return_counts=True)[1]) == 1:
        return Coefficient(None, ONE_LABEL)
    if len(sizes) < 2:
        return Coefficient(None, TOO_FEW)
    same = numbered(units, labels)
    others = sizes[units] - np.bincount(same)[same]
    observed, expected = np.sum(others / (sizes[units] - 1)), (n**2 - np.sum(totals**2)) / (n - 1)
    return Coefficient(float(1 - observed / expected))


def interval_alpha(units: Ints, ratings: Floats) -> Coefficient:
    """The same, with the squared difference of two ratings as their distance."""
    sizes, n = np.bincount(units), len(units)
    if reason := _lacking(len(sizes), ratings):
        return Coefficient(None, reason)
    within = np.bincount(units, (ratings - means(units, ratings)[units]) ** 2)
    observed, expected = np.sum(within * sizes / (sizes - 1)), ratings.var() * n**2 / (n - 1)
    return Coefficient(float(1 - observed / expected))


def kappa(first: Ints, second: Ints) -> Coefficient:
    """Cohen's, unweighted, from two people's (units,) labels."""
    labels, index = np.unique([first, second], return_inverse=True)
    if len(labels) == 1:
        return Coefficient(None, ONE_LABEL)
    if len(first) < 2:
        return Coefficient(None, TOO_FEW)
    own, other = (np.bincount(each, minlength=len(labels)) / len(first) for each in index.reshape(2, -1))
    return Coefficient(float((np.mean(first == second) - own @ other) / (1 - own @ other)))


def one_way_icc(units: Ints, ratings: Floats) -> Coefficient:
    """Shrout and Fleiss's ICC(1,1), for units that different people rated, and not always as many."""
    sizes, n = np.bincount(units), len(units)
    if reason := _lacking(len(sizes), ratings):
        return Coefficient(None, reason)
    centres = means(units, ratings)
    between = sizes @ (centres - ratings.mean()) ** 2 / (len(sizes) - 1)
    within = np.sum((ratings - centres[units]) ** 2) / (n - len(sizes))
    raters = (n - sizes @ sizes / n) / (len(sizes) - 1)  # the usual stand-in for k, which it equals if all are alike
    return Coefficient(float((between - within) / (between + (raters - 1) * within)))


def two_way_icc(ratings: Floats) -> Coefficient:
    """Their ICC(2,1), absolute agreement, from (units, people) ratings with none missing."""
    n, k = ratings.shape
    if reason := _lacking(n, ratings):
        return Coefficient(None, reason)
    rows, columns = ratings.mean(axis=1), ratings.mean(axis=0)
    units, people = k * rows.var(ddof=1), n * columns.var(ddof=1)
    error = np.sum((ratings - rows[:, None] - columns + ratings.mean()) ** 2) / ((n - 1) * (k - 1))
    if (total := units + (k - 1) * error + k * (people - error) / n) <= ROUNDING * error:
        return Coefficient(None, NO_SPREAD)
    return Coefficient(float((units - error) / total))


def _lacking(units: int, ratings: Floats) -> str:
    if ratings.size and np.ptp(ratings) <= ROUNDING * np.abs(ratings).max():
        return ONE_RATING
    return TOO_FEW if units < 2 else ""
