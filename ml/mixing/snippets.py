"""Cutting clean speech into the snippets that scenes are made of."""

from typing import NamedTuple

import numpy as np

from ml.arrays import Floats
from ml.audio.mel import RATE
from ml.mixing.scenes import SHORTEST
from ml.time import Span, from_samples
from ml.voice.energy import Energy

#: A longer file is cut at its pauses.
LONGEST_MS = 30_000
#: Kept around the voice, for the fades to happen in.
MARGIN_MS = 150


class Snippet(NamedTuple):
    span: Span
    #: In the file's time, like `span`.
    voice: list[Span]


def snippets_of(samples: Floats) -> list[Snippet]:
    """Of clean (samples,). Where nothing but voice sounds, its energy finds it as well as anything."""
    if len(samples) < SHORTEST or not np.ptp(samples):
        return []
    whole, listener = Span(0, from_samples(len(samples), RATE)), Energy().listener(RATE)
    listener.hear(samples[:, None])
    # A word that was trimmed tightly has no quiet to stand out from.
    voice = listener.spans(whole.end) or [whole] * (whole.end <= LONGEST_MS)
    groups: list[list[Span]] = []
    for span in voice:
        if groups and span.end - groups[-1][0].start <= LONGEST_MS:
            groups[-1].append(span)
        else:
            groups.append([span])
    snippets: list[Snippet] = []
    for at, group in enumerate(groups):
        earliest = snippets[-1].span.end if snippets else 0
        latest = groups[at + 1][0].start if at + 1 < len(groups) else whole.end
        span = Span(max(earliest, group[0].start - MARGIN_MS), min(group[-1].end + MARGIN_MS, latest))
        snippets.append(Snippet(span, group))
    return snippets
