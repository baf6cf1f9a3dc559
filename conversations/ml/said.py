"""What a tier says of stretches, such as conversations. `spans` are records with a recording, a start and an end."""

from collections import defaultdict
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ml.affect.examples import GAP_MS
from ml.arrays import Floats, Ints, Records
from ml.learning.coverage import covered, touched

#: An interval of a tier, a person's or a suggestion. It has a label or else a rating, and the other is 0.
SAID = np.dtype(
    [
        ("recording", "i8"),
        ("start", "i4"),
        ("end", "i4"),
        ("channel", "i2"),
        ("label", "i8"),
        ("rating", "f8"),
        ("suggested", "?"),
    ]
)
STRETCH = np.dtype(SAID.descr[:3])


class Answer(NamedTuple):
    """On a category tier it has labels, and on a rating tier a rating."""

    labels: tuple[int, ...]
    rating: float | None
    #: Whether any suggestion went into it.
    suggested: bool


def covering(spans: Records, said: Records) -> dict[int, Answer]:
    """By row: what covers more than half of each span. A suggestion counts only where no person's word does."""
    found = defaultdict(list)
    rows, which = covered(spans, said)
    for row, each in zip(rows.tolist(), said[["suggested", "label", "rating"]][which].tolist(), strict=True):
        found[row].append(each)

    def answer(given: list[tuple[bool, int, float]]) -> Answer:
        best = min(given)[0]
        _, labels, ratings = zip(*(each for each in given if each[0] == best), strict=True)
        return Answer(tuple(sorted(set(labels))), None, best) if any(labels) else Answer((), fmean(ratings), best)

    return {row: answer(given) for row, given in found.items()}


def prevailing(spans: Records, said: Records) -> dict[int, Answer]:
    """By row: the label that lasts longest within each span, or the mean rating there by time."""
    if not len(said):
        return {}
    suggested = touched(spans, said[said["suggested"]]).tolist()
    if not said["label"].any():
        means = enumerate(mean_ratings(spans, said).tolist())
        return {row: Answer((), mean, suggested[row]) for row, mean in means if not np.isnan(mean)}
    labels, lasting = label_lengths(spans, said)
    return {
        row: Answer(tuple(labels[own == own.max()].tolist()), None, suggested[row])
        for row, own in enumerate(lasting.T)
        if own.any()
    }


def label_lengths(spans: Records, said: Records) -> tuple[Ints, Ints]:
    """The labels, and (labels, spans) the milliseconds of each span that each is on."""
    labels = np.unique(said["label"])
    lengths = [_areas(spans, said[said["label"] == label])[0] for label in labels]
    return labels, np.array(lengths, int).reshape(len(labels), len(spans))


def mean_ratings(spans: Records, said: Records) -> Floats:
    """(spans,) over the time that is rated, or NaN. A moment counts once, with the mean of the ratings on it."""
    if not len(said):
        return np.full(len(spans), np.nan)
    rated_ms, areas = _areas(spans, said)
    # Rounding takes off what the running sums add.
    means: Floats = np.where(rated_ms, areas / rated_ms.clip(1), np.nan).round(6) + 0.0
    return means


def traced(points: Records) -> Records:
    """The points of people's traces, of `VOTE`, as a `SAID` from each to the next."""
    points = points[np.lexsort([points[field] for field in ("start", "author", "channel", "recording")])]
    these, those = points[:-1], points[1:]
    owner = ["recording", "channel", "author"]
    joined = (these[owner] == those[owner]) & (those["start"] - these["start"] <= GAP_MS)
    said = np.zeros(len(these), SAID)
    said[["recording", "start", "channel"]] = these[["recording", "start", "channel"]]
    said["end"], said["rating"] = those["start"], (these["rating"] + those["rating"]) / 2
    steps: Records = said[joined & (said["start"] < said["end"])]
    return steps


def on_one_clock(spans: Records, edge: str) -> Ints:
    """(spans,) with all recordings end to end."""
    times: Ints = (spans["recording"] << 32) + spans[edge]
    return times


def _areas(spans: Records, said: Records) -> tuple[Floats, Floats]:
    """(spans,) twice: how long anything is said within each, and the integral of the mean rating there."""
    edges, at = np.unique([on_one_clock(said, "start"), on_one_clock(said, "end")], return_inverse=True)

    def level(weights: Floats) -> Floats:
        rises, falls = (np.bincount(each, weights, len(edges)) for each in at)
        return np.cumsum(rises - falls)[:-1]

    depths = level(np.ones(len(said)))
    lengths = np.diff(edges) * (depths > 0)

    def within(steps: Floats) -> Floats:
        running = np.append(0, np.cumsum(steps))
        bounds = [on_one_clock(spans, edge) for edge in ("start", "end")]
        sums: Floats = np.diff(np.interp(bounds, edges, running), axis=0)[0]
        return sums

    return within(lengths).round(), within(lengths * level(said["rating"]) / depths.clip(1))
