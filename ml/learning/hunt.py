"""Finding every segment of some kinds, against all the others."""

from dataclasses import dataclass
from itertools import chain, cycle, islice

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.estimates.estimate import Estimate
from ml.estimates.remaining import chances, reach, remaining
from ml.learning.geometry import squared_distances, unit_length
from ml.learning.learn import learn
from ml.learning.pool import Part, Pool

MISS, HIT = 1, 2
#: This many open rows, drawn anew each round, train as misses. Most are, and they show what is ordinary.
PRESUMED = 100
#: Until there is a miss, likeness is measured to this many hits at most.
LIKENESSES = 32
#: Varied rows are picked among this many.
CANDIDATES = 300
#: Whose turn it is: the likeliest hit, a likely one that is unlike those found, or an unusual sound.
LIKELIEST, FRESH, UNUSUAL = range(3)
TURNS = (LIKELIEST, FRESH, LIKELIEST, FRESH, LIKELIEST, UNUSUAL, LIKELIEST, FRESH, LIKELIEST, FRESH)
#: A likely hit's score is at least this far along from the median to the best.
LIKELY = 0.75
KNOWN_CHUNK = 2000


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
    unusual = _varied(pool, _most_unusual(pool, open_rows, max(n, CANDIDATES)), known, n)

    left_out = None
    if not is_hit.any():
        scores = pool.segments["svdd"][open_rows]
    elif is_hit.all():
        scores = _likeness(pool, labelled, extra, rng)[open_rows]
    else:
        scores, left_out = _log_odds(pool, sides, extra, open_rows, rng)
    order = np.argsort(-scores, kind="stable")
    ranked, by_row = open_rows[order], np.empty(len(open_rows))
    by_row[order] = chances(len(open_rows))
    if not is_hit.any():
        return Trail(unusual, by_row, None)

    top = scores[order[:CANDIDATES]]
    likely = np.count_nonzero(top >= LIKELY * top[0] + (1 - LIKELY) * scores[order[len(order) // 2]])
    rows = _in_turn([ranked[:n], _varied(pool, ranked[:likely], known[is_hit], n), unusual], n)
    if left_out is None:
        return Trail(rows, by_row, None)
    ranks = np.searchsorted(-scores[order], -left_out)
    checked = reach(pool.segments["recording"][open_rows], checks)
    return Trail(rows, by_row, remaining(len(open_rows), ranks, is_hit[: len(labelled)], checked, rng))


def _log_odds(
    pool: Pool, sides: Ints, extra: tuple[Part, Ints] | None, open_rows: Ints, rng: np.random.Generator
) -> tuple[Floats, Floats | None]:
    """Of a hit: for each open row, and for each labelled row when it is left out, if that can be told."""
    presumed = rng.choice(open_rows, min(PRESUMED, len(open_rows) // 10), replace=False)
    taught = sides.copy()
    taught[presumed] = MISS
    belief, held_out = learn(pool, taught, extra)
    probabilities = belief.predict_proba(np.arange(len(pool)))
    if held_out:
        rows = np.flatnonzero(taught)
        probabilities[rows] = held_out.probabilities[: len(rows)]
    logs = np.log(probabilities.clip(1e-37))
    odds = logs[:, 1] - logs[:, 0]
    return odds[open_rows], odds[sides > 0] if held_out else None


def _likeness(pool: Pool, hits: Ints, extra: tuple[Part, Ints] | None, rng: np.random.Generator) -> Floats:
    """(segments,) the cosine to the nearest hit."""
    vectors = pool.vectors(np.sort(rng.permutation(hits)[:LIKENESSES]))
    if extra:
        vectors = np.vstack([vectors, extra[0].vectors(rng.permutation(len(extra[1]))[:LIKENESSES])])
    nearest: Floats = pool.times(vectors.T.astype(np.float32)).max(axis=1)
    return nearest


def _most_unusual(pool: Pool, rows: Ints, n: int) -> Ints:
    """The first `n` of `rows` by either detector."""
    n = min(n, len(rows))
    found: Ints = rows[np.union1d(*(np.argpartition(pool.segments[name][rows], -n)[-n:] for name in ("svdd", "gmm")))]
    return found


def _varied(pool: Pool, rows: Ints, known: Floats, n: int) -> Ints:
    """Up to `n` of `rows`, each the farthest from the `known` places and from those before it."""
    places, gaps = unit_length(pool.segments["place"][rows]), np.full(len(rows), np.inf)
    for first in range(0, len(known), KNOWN_CHUNK):
        gaps = np.minimum(gaps, squared_distances(places, unit_length(known[first : first + KNOWN_CHUNK])).min(axis=1))
    picked = np.empty(min(n, len(rows)), np.intp)
    for count in range(len(picked)):
        picked[count] = best = gaps.argmax()
        gaps = np.minimum(gaps, np.square(places - places[best]).sum(axis=1))
        gaps[best] = -1
    return rows[picked]


def _in_turn(lists: list[Ints], n: int) -> Ints:
    """Up to `n` different rows, taken by `TURNS`. A list that runs out passes its turn to the likeliest."""
    waiting = [iter(rows.tolist()) for rows in lists]
    taken: dict[int, None] = {}
    for turn in islice(cycle(TURNS), min(n, len(lists[LIKELIEST]))):
        taken[next(row for row in chain(waiting[turn], waiting[LIKELIEST]) if row not in taken)] = None
    return np.array(list(taken), np.intp)
