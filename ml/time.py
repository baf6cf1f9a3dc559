"""Time in Earmark: whole milliseconds, end excluded. Every conversion is here."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal
from typing import NamedTuple


class Span(NamedTuple):
    """An interval in milliseconds. It is a point if it ends where it starts."""

    start: int
    end: int

    @property
    def length(self) -> int:
        return self.end - self.start

    def overlap(self, other: Span) -> int:
        return max(0, min(self.end, other.end) - max(self.start, other.start))

    def without(self, others: Iterable[Span]) -> list[Span]:
        """The pieces of this span that none of `others` overlaps, in order."""
        pieces, start = [], self.start
        for other in sorted(other for other in others if self.overlap(other)):
            pieces.append(Span(start, other.start))
            start = max(start, other.end)
        pieces.append(Span(start, self.end))
        return [piece for piece in pieces if piece.length > 0]


def union(spans: Iterable[Span]) -> list[Span]:
    """What any of them covers, in order."""
    joined: list[Span] = []
    for span in sorted(spans):
        if joined and span.start <= joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(span)
    return joined


def to_samples(ms: int, rate: int) -> int:
    return (ms * rate + 500) // 1000


def from_samples(samples: int, rate: int) -> int:
    return (samples * 1000 + rate // 2) // rate


def to_seconds(ms: int) -> str:
    """Seconds as files hold them, exactly: 1500 is "1.500"."""
    return f"{ms // 1000}.{ms % 1000:03d}"


def from_seconds(seconds: Decimal) -> int:
    return int((seconds * 1000).to_integral_value(ROUND_HALF_UP))
