"""The ways to cut a recording into segments, and the key that names each."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from ml.arrays import Floats, Records
from ml.errors import EarmarkError
from ml.features.extractor import Extractor
from ml.features.vectors import encode, split_and_encode
from ml.segments import bleed, changes
from ml.time import Span
from ml.voice.detector import Detector, Listener
from ml.voice.energy import Energy, Levels, without_silent_ends
from ml.voice.forest import Forest
from ml.voice.network import Network

#: The key of a recording that is one segment.
CLIP = "clip1"
DETECTORS: dict[str, Callable[[], Detector]] = {"network": Network, "forest": Forest, "energy": Energy}


@dataclass(frozen=True)
class Segmentation:
    #: One of `DETECTORS`, or blank for a clip.
    detector: str = ""
    #: Whether the detector's stretches are cut where the speaker changes or an event begins.
    splits: bool = False
    #: Whether each channel is one person's microphone.
    separate: bool = False
    #: Names what the network has learnt from a project's corrections, if anything.
    tuning: str = ""

    @property
    def key(self) -> str:
        """Such as `energy1` or `network1-3fa2c41b+split1+apart1`. Equal keys give equal segments."""
        if not self.detector:
            return CLIP
        found_by = "-".join(filter(None, (DETECTORS[self.detector]().version, self.tuning)))
        return "+".join([found_by, *[changes.VERSION] * self.splits, *[bleed.VERSION] * self.separate])

    @classmethod
    def of(cls, key: str) -> Self:
        if key == CLIP:
            return cls()
        found_by, *steps = key.split("+")
        version, _, tuning = found_by.partition("-")
        for name in DETECTORS:
            if (known := cls(name, changes.VERSION in steps, bleed.VERSION in steps, tuning)).key == key:
                return known
        raise EarmarkError(f"This version of Earmark cannot make the segments of {version}. Segment again.")


class Hearing:
    """Listens to one recording as it is decoded or read, and then cuts it."""

    def __init__(self, segmentation: Segmentation, tuning: Floats | None = None) -> None:
        self.segmentation, self._tuning = segmentation, tuning
        self._listeners: list[Listener] = []

    def begin(self, rate: int, channels: int) -> None:
        if not (name := self.segmentation.detector):
            self._listeners = [Levels(rate, _trimmed)]
            return
        detector = DETECTORS[name]() if self._tuning is None else Network(self._tuning)
        self._listeners = [detector.listener(rate) for _ in range(channels if self.segmentation.separate else 1)]

    def hear(self, block: Floats) -> None:
        for listener, own in zip(self._listeners, np.hsplit(block, len(self._listeners)), strict=True):
            listener.hear(own)

    def segments(
        self,
        flac: Path,
        duration_ms: int,
        extractor: Extractor,
        progress: Callable[[float], None] = lambda share: None,
    ) -> Records:
        """The rows of a vector file, in order of start."""
        heard = [listener.spans(duration_ms) for listener in self._listeners]
        stretches = bleed.own_voice(flac, heard) if len(heard) > 1 else [(span, 0) for span in heard[0]]
        rows = (split_and_encode if self.segmentation.splits else encode)(flac, stretches, extractor, progress)
        if not self.segmentation.detector:
            rows["start"], rows["end"] = 0, duration_ms
        return rows[np.argsort(rows["start"], kind="stable")] if len(heard) > 1 else rows


def _trimmed(levels: Floats, rate: int, duration_ms: int) -> list[Span]:
    return [without_silent_ends(levels, rate, duration_ms)]
