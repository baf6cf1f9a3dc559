"""Finding every segment of some kinds, against all the others."""

from dataclasses import dataclass
from itertools import chain, cycle, islice

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.estimates.estimate import Estimate
from ml.estimates.remaining import chances, reach, remaining
from ml.learning.geometry import nearest, unit_length
from ml.learning.learn import learn
from ml.learning.pool import Part, Pool

MISS, HIT = 1, 2
#: This many open rows, drawn anew each round, train as misses. Most are, and they show what is ordinary.
PRESUMED = 100
#: Until there is a miss, likeness is measured to this many hits at most.
LIKENESSES = 32
#: Varied rows are picked among this many.
CANDIDATES = 300
#: Whose turn it is: the likeliest hit, a likely one of a kind with few finds, or an unusual sound.
LIKELIEST, FRESH, UNUSUAL = range(3)
TURNS = (LIKELIEST, FRESH, LIKELIEST, FRESH, LIKELIEST, UNUSUAL, LIKELIEST, FRESH, LIKELIEST, FRESH)
#: A likely hit's score is at least this far along from the median to the best.
LIKELY = 0.4
#: The hits are parted into this many groups, which stand in for their kinds.
GROUPS = 6


@dataclass(frozen=True)
class Trail:
    #: Rows to ask about, first to ask first.
    rows: Ints
    #: (len(open_rows),) the probability of each being drawn as the hunt's next check.
    chances: Floats
    #: How many of the open rows are hits. None while the checks cannot tell.
    remaining: Estimate | None


def hunt(
    pool: Pool,
    sides: Ints,
    extra: tuple[Part, Ints] | None,
    open_rows: Ints,
    checks: Records,
    n: int,
    rng: np.random.Generator,
) -> Trail:
    """`sides` is `HIT`, `MISS` or 0 for each row of the pool, and `extra` has the same for examples from outside it.

    Each of `checks` is a `CHECK` that was drawn by an earlier trail's `chances`. `open_rows` may be empty.
    """
    if not len(open_rows):
        return Trail(open_rows, np.zeros(0), Estimate(0, 0, 0))
    labelled = np.flatnonzero(sides)
    known, is_hit = pool.segments["place"][labelled], sides[labelled] == HIT
    if extra:
        known, is_hit = np.vstack([known, extra[0].segments["place"]]), np.concatenate([is_hit, extra[1] == HIT])

    if not is_hit.any():
        scores, is_fair = pool.segments["svdd"], True
    elif is_hit.all():
        scores, is_fair = _likeness(pool, labelled, extra, rng), False
    else:
        scores, is_fair = _log_odds(pool, sides, extra, open_rows, rng)
    order = np.argsort(-scores[open_rows], kind="stable")
    ranked, by_row = open_rows[order], np.empty(len(open_rows))
    by_row[order] = chances(len(open_rows))

    odd = _most_unusual(pool, open_rows, max(n, CANDIDATES))
    rows = odd[_varied(pool.segments["place"][odd], known, n)]
    if is_hit.any():
        rows = _in_turn([ranked[:n], _fresh(pool, ranked, scores, known[is_hit]), rows], n)
    if is_hit.all():
        return Trail(rows, by_row, None)
    # A model's score for an example that it was trained on flatters it. The checks at least were not chosen by it.
    witnesses = labelled if is_fair else checks["row"]
    ranks = np.searchsorted(-scores[ranked], -scores[witnesses])
    checked = reach(pool.segments["recording"][open_rows], checks)
    return Trail(rows, by_row, remaining(len(open_rows), ranks, sides[witnesses] == HIT, checked, rng))


def _log_odds(
    pool: Pool, sides: Ints, extra: tuple[Part, Ints] | None, open_rows: Ints, rng: np.random.Generator
) -> tuple[Floats, bool]:
    """(segments,) the log-odds of a hit, and whether each example's are those that it gets when it is left out."""
    taught = sides.copy()
    taught[rng.choice(open_rows, min(PRESUMED, len(open_rows) // 10), replace=False)] = MISS
    belief, held_out = learn(pool, taught, extra, plain=True)
    probabilities = belief.predict_proba(np.arange(len(pool)))
    if held_out:
        rows = np.flatnonzero(taught)
        probabilities[rows] = held_out.probabilities[: len(rows)]
    logs = np.log(probabilities.clip(1e-37))
    return logs[:, 1] - logs[:, 0], held_out is not None


def _fresh(pool: Pool, ranked: Ints, scores: Floats, hits: Floats) -> Ints:
    """Likely rows, in an order that favours those near a small group of the (n, PLACE_DIMS) `hits`."""
    top = ranked[:CANDIDATES]
    top = top[scores[top] >= LIKELY * scores[top[0]] + (1 - LIKELY) * scores[ranked[len(ranked) // 2]]]
    centres = unit_length(hits[_varied(hits, hits.mean(axis=0, keepdims=True), GROUPS)])
    sizes = np.bincount((hits @ centres.T).argmax(axis=1), minlength=len(centres))
    groups = (pool.segments["place"][top] @ centres.T).argmax(axis=1)
    nth = np.cumsum(groups[:, None] == np.arange(len(centres)), axis=0)[np.arange(len(top)), groups]
    fresh: Ints = top[np.argsort(nth * sizes[groups], kind="stable")]
    return fresh


def _likeness(pool: Pool, hits: Ints, extra: tuple[Part, Ints] | None, rng: np.random.Generator) -> Floats:
    """(segments,) the cosine to the nearest hit."""
    vectors = pool.vectors(np.sort(rng.permutation(hits)[:LIKENESSES]))
    if extra:
        vectors = np.vstack([vectors, extra[0].vectors(rng.permutation(len(extra[1]))[:LIKENESSES])])
    cosines: Floats = pool.times(vectors.T.astype(np.float32)).max(axis=1)
    return cosines


def _most_unusual(pool: Pool, rows: Ints, n: int) -> Ints:
    """The first `n` of `rows` by either detector."""
    n = min(n, len(rows))
    found: Ints = rows[np.union1d(*(np.argpartition(pool.segments[name][rows], -n)[-n:] for name in ("svdd", "gmm")))]
    return found


def _varied(places: Floats, known: Floats, n: int) -> Ints:
    """Indices of up to `n` of `places`, each the farthest from the `known` ones and from those before it."""
    places = unit_length(places)
    gaps = nearest(places, unit_length(known))
    picked = np.empty(min(n, len(places)), np.intp)
    for count in range(len(picked)):
        picked[count] = best = gaps.argmax()
        gaps = np.minimum(gaps, np.square(places - places[best]).sum(axis=1))
        gaps[best] = -1
    return picked


def _in_turn(lists: list[Ints], n: int) -> Ints:
    """Up to `n` different rows, taken by `TURNS`. A list that runs out passes its turn to the likeliest."""
    waiting = [iter(rows.tolist()) for rows in lists]
    taken: dict[int, None] = {}
    for turn in islice(cycle(TURNS), min(n, len(lists[LIKELIEST]))):
        taken[next(row for row in chain(waiting[turn], waiting[LIKELIEST]) if row not in taken)] = None
    return np.array(list(taken), np.intp)
