"""What the ways of finding voice have in common."""

from typing import Protocol

from ml.arrays import Floats
from ml.time import Span


class Listener(Protocol):
    """Hears one recording from its start, and keeps a few numbers for each frame."""

    def hear(self, block: Floats) -> None:
        """(samples, channels). Each block but the last holds a whole number of `frame_length`s."""

    def spans(self, duration_ms: int) -> list[Span]:
        """Where there is voice, in order. None overlaps another, or lasts over 10 s."""


class Detector(Protocol):
    """Safe to use from several threads."""

    #: Letters and digits. It changes with any change to the spans that come out.
    version: str

    def listener(self, rate: int) -> Listener: ...
