"""Drawing stretches of raw audio at random, and counting a project's events from those that were labelled completely.

Each recording is cut into equal stretches, and each stretch has a fixed random *turn*: an exponential number divided by
its length. Stretches are drawn in the order of their turns (Rosén's order sampling). So every moment is as likely to
come as any other, none comes twice, and a recording that is added later catches up by itself.
"""

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Records
from ml.estimates.estimate import LEVEL, Estimate

#: The longest stretch. Stored stretches lie on the grid that this makes, so it cannot change without a migration.
STRETCH_MS = 20_000
STRETCH = np.dtype([("recording", "i8"), ("start", "i8"), ("end", "i8"), ("turn", "f8")])
#: Until finds show otherwise, events are taken to come this many to a stretch where they come at all.
USUAL_BURST = 2


def cut(recordings: Ints, durations: Ints, seed: int) -> Records:
    """Every `STRETCH` of some recordings, given as (n,) ids and lengths in ms. No turn depends on another recording."""
    counts = -(-durations // STRETCH_MS)
    owner = np.repeat(np.arange(len(recordings)), counts)
    nth = np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]
    stretches = np.empty(len(owner), STRETCH)
    stretches["recording"] = recordings[owner]
    stretches["start"], stretches["end"] = (edge * durations[owner] // counts[owner] for edge in (nth, nth + 1))
    stretches["turn"] = -np.log(_uniform(np.full(len(nth), seed), recordings[owner], nth))
    stretches["turn"] /= stretches["end"] - stretches["start"]
    return stretches


def _uniform(*keys: Ints) -> Floats:
    """(n,) numbers in (0, 1] that depend only on the (n,) keys, by SplitMix64. NumPy cannot seed a million at once."""
    state = np.zeros(len(keys[0]), np.uint64)
    for key in keys:
        state += key.astype(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
        for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
            state = (state ^ (state >> np.uint64(shift))) * np.uint64(factor)
    uniform: Floats = (state + 1.0) / 2.0**64
    return uniform


def cohorts(turns: Floats, newest: Ints) -> tuple[Ints, Floats]:
    """Groups of recordings that the draws have gone equally far into: the highest id of each, ascending, and that turn.

    Each draw is given by its stretch's turn, and the highest recording id that there was at the time.
    """
    order = np.lexsort([turns, newest])[::-1]
    reached, first = np.unique(np.maximum.accumulate(turns[order]), return_index=True)
    return newest[order][first][::-1], reached[::-1]


def weights(lengths: Ints, reached: float, total_ms: int) -> Floats:
    """(n,) how many like it each finished stretch of one cohort stands for, itself included.

    That is one over its chance of having been drawn, scaled so that the stretches stand for the cohort's whole length.
    """
    odds_against = np.maximum(1 / np.expm1(np.minimum(reached * lengths, 30)), 1e-13)
    standing_for: Floats = 1 + odds_against * (total_ms - lengths.sum()) / (odds_against @ lengths)
    return standing_for


def elsewhere(counts: Ints, lengths: Ints, standing_for: Floats) -> Estimate:
    """The events outside the finished stretches, from the (n,) `counts` inside them.

    The interval is the gamma one of Fay and Feuer (1997) with the variance of a cluster sample. Its upper end allows
    for one more burst than was found, so it is above zero when nothing was.
    """
    others = standing_for - 1
    if not others.any():
        return Estimate(0, 0, 0)
    value, spreads = float(others @ counts), standing_for * others
    residuals = counts - lengths * value / (others @ lengths)
    # A few stretches can agree by luck, so the variance is never taken to be less than that of independent events.
    variance = float(max(spreads @ np.square(residuals) * len(counts) / max(1, len(counts) - 1), spreads @ counts))
    burst = float((counts @ counts + USUAL_BURST**2) / (counts.sum() + USUAL_BURST))
    typical = float((others * lengths) @ others / (others @ lengths))
    low = _gamma_quantile(value, variance, (1 - LEVEL) / 2)
    high = _gamma_quantile(value + burst * typical, variance + burst**2 * typical * (typical + 1), (1 + LEVEL) / 2)
    return Estimate(value, float(np.floor(min(low, value))), float(np.ceil(max(high, value))))


def _gamma_quantile(mean: float, variance: float, share: float) -> float:
    return float(scipy.special.gammaincinv(mean**2 / variance, share) * variance / mean) if mean else 0


def to_halve(heard_ms: int, total_ms: int, *, has_finds: bool) -> int:
    """How much more audio would halve an interval. With no finds it shrinks with the sample, not with its root."""
    times = 4 if has_finds else 2
    return round(times * heard_ms * total_ms / (total_ms + (times - 1) * heard_ms)) - heard_ms
