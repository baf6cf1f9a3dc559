"""Where a stretch of voice changes from one speaker to another, or between speech and an event."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ml import scipy
from ml.arrays import Floats, Mask
from ml.audio import mel
from ml.segments.head import STEP_MS, Reading

#: Change it with any change to the cuts that come out.
VERSION = "split1"

# Lengths are in steps of 80 ms.
SHORTEST_EVENT = 3
SHORTEST_TURN = 6
#: A shorter stretch cannot hold two things.
SHORTEST_MS = 2 * SHORTEST_EVENT * STEP_MS
#: A step speaks for an event by its log odds past this, and each cut beside an event costs this much of their sum.
EVENT_ODDS, EVENT_COST = -1.3, 5.0
SUREST = 5
#: A change of speaker is at least this likely, and the voices on either side have at most this cosine.
LIKELY, ALIKE = 0.45, 0.55


def cuts(reading: Reading, samples: Floats) -> list[int]:
    """The ms at which to cut the (samples,) at 16 kHz that were read, ascending."""
    event = _events(reading.event)
    edges = (np.flatnonzero(np.diff(event)) + 1).tolist()
    changes = [
        start + step
        for start, end in pairwise([0, *edges, len(event)])
        if not event[start]
        for step in _changes(reading.change[start:end], reading.voices[start:end])
    ]
    return [_quietest(samples, step * STEP_MS) for step in sorted(edges + changes)]


def _events(odds: Floats) -> Mask:
    """(steps,) the likeliest division into speech and events, none of them too short, by Viterbi's algorithm."""
    evidence = (odds - EVENT_ODDS).clip(-SUREST, SUREST)
    if min(evidence.clip(0).sum(), -evidence.clip(max=0).sum()) <= EVENT_COST:
        return np.full(len(odds), evidence.sum() > 0)
    sums = np.append(0, evidence.cumsum()).tolist()
    # The best score so far, and the steps of its cuts, of the divisions that are now in speech and in an event.
    # An event's score leaves out the evidence up to now, so that it changes only at a cut.
    speech: tuple[float, list[int]] = (0, [])
    event: tuple[float, list[int]] = (0, [0])
    history = [(speech, event)] * SHORTEST_EVENT
    for step in range(SHORTEST_EVENT, len(odds) - SHORTEST_EVENT + 1):
        was_speech, was_event = history[-SHORTEST_EVENT]
        speech = max(speech, (was_event[0] + sums[step] - EVENT_COST, [*was_event[1], step]))
        event = max(event, (was_speech[0] - sums[step] - EVENT_COST, [*was_speech[1], step]))
        history.append((speech, event))
    _, edges = max(speech, (event[0] + sums[-1], event[1]))
    inside: Mask = np.searchsorted(edges, np.arange(len(odds)), "right") % 2 == 1
    return inside


def _peaks(odds: Floats) -> list[int]:
    """As SciPy's `find_peaks` with a height and a distance, which takes half a second to import."""
    inner, peaks = odds[1:-1], list[int]()
    tops = 1 + np.flatnonzero((inner > odds[:-2]) & (inner >= odds[2:]) & (scipy.special.expit(inner) >= LIKELY))
    for top in tops[np.argsort(-odds[tops], kind="stable")].tolist():
        if all(abs(top - higher) >= SHORTEST_TURN for higher in peaks):
            peaks.append(top)
    return sorted(peaks)


def _changes(odds: Floats, voices: Floats) -> list[int]:
    """The peaks of the odds, less those between voices that are alike when each is heard in full."""
    kept = [peak for peak in _peaks(odds) if SHORTEST_TURN <= peak <= len(odds) - SHORTEST_TURN]
    while kept and (cosines := _cosines(voices, kept)).max() > ALIKE:
        del kept[cosines.argmax()]
    return kept


def _cosines(voices: Floats, steps: Sequence[int]) -> Floats:
    turns = np.add.reduceat(voices, [0, *steps])
    turns /= np.linalg.norm(turns, axis=1, keepdims=True) + 1e-9
    cosines: Floats = np.vecdot(turns[:-1], turns[1:])
    return cosines


def _quietest(samples: Floats, ms: int) -> int:
    """The middle of the quietest 20 ms within a step, so that no syllable is cut in two."""
    first = (ms - STEP_MS) // 10
    powers = samples[first * mel.HOP :][: STEP_MS // 5 * mel.HOP].reshape(-1, mel.HOP).var(axis=1)
    return 10 * (first + 1 + int((powers[:-1] + powers[1:]).argmin()))
