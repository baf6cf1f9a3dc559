"""How a tier's suggestions and estimates move as its labels grow, however far apart its rounds are."""

import numpy as np

from ml.arrays import Floats, Mask

#: Change is stated for the last this share of the labels.
LATELY = 0.3
#: It is measured over that many labels, within these limits, and scaled.
SHORTEST, LONGEST = 40, 300


def recent_change(examples: Floats, changed: Floats) -> Floats:
    """At each of (rounds,) the share of suggestions that its latest labels changed, or NaN if too few were watched.

    `changed` is against the round before, or NaN. Suggestions flip to and fro like a random walk, so the squares of
    the rounds' changes add up, and at a rate that follows the logarithm of the number of labels.
    """
    added = np.diff(examples, prepend=examples[0])
    watched = (added > 0) & ~np.isnan(changed)
    growth = np.diff(np.log(np.maximum(examples, 1)), prepend=0)
    labels, spans, squares = (np.cumsum(np.where(watched, steps, 0)) for steps in (added, growth, changed**2))
    starts = labels - _window(examples)
    span, square = (total - np.interp(starts, labels, total) for total in (spans, squares))
    rate = np.maximum(square, 0) / np.maximum(span, 1e-12)
    return np.where(labels >= SHORTEST, np.sqrt(-np.log(1 - LATELY) * rate).clip(max=1), np.nan)


def grew_lately(examples: Floats, classes: Floats) -> Mask:
    """At each of (rounds,) whether its latest labels brought a new class."""
    labels = np.cumsum(np.diff(examples, prepend=examples[0]).clip(0))
    before = (np.searchsorted(labels, labels - _window(examples), side="right") - 1).clip(0)
    grew: Mask = classes > classes[before]
    return grew


def rise(examples: Floats, values: Floats) -> Floats:
    """At each of (rounds,) how far `values` have risen since there were half as many labels, or NaN if not known."""
    known = ~np.isnan(values)
    rises = np.full(len(values), np.nan)
    if known.any():
        labels, totals = np.maximum.accumulate(examples[known]), np.r_[0, np.cumsum(values[known])]
        first, last = np.searchsorted(labels, (1 - LATELY) * labels), np.arange(len(labels)) + 1
        smooth = (totals[last] - totals[first]) / (last - first)
        rises[known] = smooth - np.interp(labels / 2, labels, smooth, left=np.nan)
    return rises


def _window(examples: Floats) -> Floats:
    return (LATELY * examples).clip(SHORTEST, LONGEST)
