"""The paper's items: short windows that overlap, cut from each utterance."""

from ml.errors import EarmarkError
from ml.time import Span

LENGTHS_MS = (115, 215)
STEP_MS = 65


def windows(span: Span, length: int = LENGTHS_MS[0]) -> list[Span]:
    """The whole windows of `length` ms in a span, one every 65 ms from its start. A shorter span has none."""
    if length not in LENGTHS_MS:
        raise EarmarkError(f"There are no windows of {length} ms. Choose {LENGTHS_MS[0]} or {LENGTHS_MS[1]}.")
    return [Span(start, start + length) for start in range(span.start, span.end - length + 1, STEP_MS)]
