"""One tier's part of a round: from labelled segments to a belief about all of them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from ml.arrays import Floats, Ints
from ml.learning.belief import RULED_OUT, Belief
from ml.learning.centring import EACH_SPEAKER, Centring, candidates, choose
from ml.learning.pool import Part, Pool
from ml.learning.selftraining import self_train
from ml.learning.survey import AXES
from ml.learning.svm import HeldOut, calibrated, class_weights, signs, solve
from ml.threads import threads_for

#: The unlabelled sample has less to add with every example, and is not consulted from this many on.
ENOUGH_EXAMPLES = 2000


def learn(
    pool: Pool,
    labels: Ints,
    extra: tuple[Part, Ints] | None = None,
    allowed: Mapping[int, Collection[int]] | None = None,
    speakers: Ints | None = None,
    *,
    plain: bool = False,
) -> tuple[Belief, HeldOut | None]:
    """Train on the rows of the pool whose label is not 0, and on `extra` examples from outside it.

    `allowed` limits the labels that can be suggested in some recordings. What is held out is in that same order.
    `speakers` is an id or 0 for each row of the pool. It must not come from the labels of the tier that is learnt.
    `plain` is the SVM alone, with no centring or self-training. It suits labels that are only presumed, as a hunt's
    misses are: self-training would spread a wrong one to every segment like it.
    """
    rows = np.flatnonzero(labels)
    known, targets = pool.segments["place"][rows], labels[rows]
    if extra:
        known, targets = np.vstack([known, extra[0].segments["place"]]), np.concatenate([targets, extra[1]])
    classes, index = np.unique(targets, return_inverse=True)
    if len(classes) < 2:
        return Belief(pool, known, targets, None, np.zeros((len(pool), 0), np.float32)), None

    vectors = np.vstack([pool.vectors(rows), extra[0].vectors()]) if extra else pool.vectors(rows)
    rows = np.pad(rows, (0, len(index) - len(rows)), constant_values=-1)
    with threads_for(len(index)):
        solution, left_out, centring = _fit(pool, rows, vectors, index, speakers, plain)
        classifier, held_out = calibrated(targets, solution, left_out)
        if centring:
            classifier = replace(classifier, choice=centring.phrase, centre=centring.centre)
        scores = centring.times(pool, classifier.weights) if centring else pool.times(classifier.weights)
    scores += classifier.bias
    if allowed:
        recordings, where = np.unique(pool.segments["recording"], return_inverse=True)
        out = np.array([[c not in allowed.get(r, [c]) for c in classes.tolist()] for r in recordings.tolist()])
        scores[out[where]] = RULED_OUT
    return Belief(pool, known, targets, classifier, scores), held_out


def _fit(
    pool: Pool, rows: Ints, vectors: Floats, index: Ints, speakers: Ints | None, plain: bool
) -> tuple[Floats, Floats, Centring | None]:
    """The solution and held-out scores, as `solve` gives them, and the centring that they need."""
    targets, weights = signs(index), class_weights(index)
    # The survey's axes cannot tell more classes apart than their own number.
    fits_survey = targets.shape[1] <= AXES
    few = not plain and len(index) < ENOUGH_EXAMPLES and fits_survey
    centrings = [] if plain else candidates(pool, speakers, by_voice=few)
    if not (few or centrings):
        return *solve(vectors, targets, weights), None

    survey = pool.survey
    free = ~np.isin(survey.rows, rows)
    labelled: Floats = vectors @ survey.axes
    unlabelled = survey.coordinates[free]
    if centring := choose(centrings, rows, labelled, index):
        vectors -= centring.offsets(rows, labelled)
        labelled = centring.centred(rows, labelled)
        unlabelled = centring.centred(survey.rows[free], unlabelled)
    solution, left_out = solve(vectors, targets, weights)
    if centring and centring.phrase == EACH_SPEAKER and fits_survey:
        # With the voices gone, the discriminant is as good as the SVM, however many examples there are.
        share = 1 / 2
    else:
        share = few * min(len(unlabelled) / (len(unlabelled) + len(index)), 1 - len(index) / ENOUGH_EXAMPLES) / 2
    if share:
        sampled = len(unlabelled) / max(1, len(pool) - int(np.count_nonzero(rows >= 0)))
        theirs, held_out = self_train(labelled, index, unlabelled, survey.noise, sampled)
        solution += share * (np.vstack([survey.axes @ theirs[:-1], theirs[-1:]]) - solution)
        left_out += share * (held_out - left_out)
    return solution, left_out, centring
