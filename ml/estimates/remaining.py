"""How many hits a hunt has yet to find.

The open rows are ranked by the model and cut into bands that double in size. Each labelled example is put in the band
where it would rank if it were left out, and so tells how rich that band is. The hunt's own items speak for the first
bands, and the checks for the rest. The log-odds of a hit fall from band to band by unknown steps, which lets a band
with few examples learn from its neighbours. On a grid, that posterior can be sampled exactly.
"""

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask, Records
from ml.estimates.estimate import LEVEL, Estimate

FEWEST_CHECKS = 10
FIRST_BAND = 2
LOG_ODDS = np.arange(-16, 6, 0.2)
#: The mean fall in log-odds from one band to the next is one of these.
FALLS = (0.15, 0.5, 1.0, 2.0, 4.0)
#: The share of checks that are drawn evenly. The others lean towards the top of the ranking.
EVEN_SHARE = 0.5
#: A row at this rank has half the lean of the first.
LEAN_RANKS = 50
#: Hits unlike any that were found may lie anywhere. This is the shape of the gamma prior on their number.
UNSEEN = 0.03
#: An example that is left out still has the neighbours that were found through it, so it is only roughly like an open
#: row. The rates are off by a factor with this mean and deviation of its logarithm.
SLACK = (-0.1, 0.25)
DRAWS = 4000


def chances(n: int) -> Floats:
    """(n,) the probability in one draw of each open row, likeliest hit first."""
    lean = 1 / (np.arange(n) + LEAN_RANKS)
    mixed: Floats = EVEN_SHARE / max(n, 1) + (1 - EVEN_SHARE) * lean / lean.sum()
    return mixed


def reach(recordings: Ints, checks: Records) -> float:
    """How many checks could have drawn an open row, given the (n,) recording of each.

    It is a harmonic mean, because what checks can overlook in a row goes with one over their number.
    """
    able = len(checks) - np.searchsorted(np.sort(checks["newest"]), recordings)
    return float(1 / np.mean(1 / (able + 1)) - 1)


def remaining(n: int, ranks: Ints, is_hit: Mask, checks: float, rng: np.random.Generator) -> Estimate | None:
    """The hits among `n` open rows, or None if there are too few `checks`, as `reach` counts them.

    `ranks` has, for each labelled example, how many open rows score above it when it is left out.
    """
    if round(checks) < FEWEST_CHECKS:
        return None
    edges = np.unique(np.minimum([0, *FIRST_BAND * 2 ** np.arange(n.bit_length())], n))
    # An example that beats every open row is easier than any that is left, and says nothing of them.
    seen, hits = (np.histogram(ranks[mask & (ranks > 0)], edges)[0] for mask in (np.ones_like(is_hit), is_hit))
    rates = _rates(hits, seen - hits, rng) * rng.lognormal(*SLACK, (DRAWS, 1))
    ranked = rng.binomial(np.diff(edges), np.minimum(rates, 1)).sum(axis=1)
    unseen = rng.poisson(rng.gamma(UNSEEN, n / (EVEN_SHARE * checks), DRAWS))
    counts = np.minimum(ranked + unseen, n)
    return Estimate(
        *np.quantile(counts, [0.5, (1 - LEVEL) / 2, (1 + LEVEL) / 2], method="nearest").astype(float).tolist()
    )


def _rates(hits: Ints, misses: Ints, rng: np.random.Generator) -> Floats:
    """(DRAWS, bands) samples of each band's share of hits, by filtering forwards and sampling backwards."""
    fit = hits[:, None] * scipy.special.log_expit(LOG_ODDS) + misses[:, None] * scipy.special.log_expit(-LOG_ODDS)
    likelihoods = np.exp(fit - fit.max(axis=1, keepdims=True)) + 1e-30
    drops = LOG_ODDS[:, None] - LOG_ODDS
    steps = np.exp(-np.abs(drops) / np.array(FALLS)[:, None, None]) * (drops >= 0)  # (falls, from, to)
    steps /= steps.sum(axis=2, keepdims=True)

    forward = [np.tile(np.exp(-np.square(LOG_ODDS / 3) / 2) * likelihoods[0], (len(FALLS), 1))]
    for likelihood in likelihoods[1:]:
        forward.append(np.einsum("fi,fij->fj", forward[-1] / forward[-1].sum(), steps) * likelihood)

    last = forward[-1]
    fall, state = np.unravel_index(rng.choice(last.size, DRAWS, p=last.ravel() / last.sum()), last.shape)
    states = [state]
    for belief in forward[-2::-1]:
        cumulative = (belief[:, :, None] * steps).cumsum(axis=1)[fall, :, states[-1]]
        states.append((cumulative < rng.random((DRAWS, 1)) * cumulative[:, -1:]).sum(axis=1))
    rates: Floats = scipy.special.expit(LOG_ODDS[np.column_stack(states[::-1])])
    return rates
