"""Whether more labels are likely to be worth their time."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ml.estimates.estimate import Estimate


class Point(NamedTuple):
    """One round of a tier."""

    examples: int
    unlabelled: int
    checks: int
    classes: int
    accuracy: Estimate | None
    uar: Estimate | None
    #: The share of the unlabelled segments whose suggestion differs from the point before. None at the first.
    changed: float | None


class Advice(NamedTuple):
    verdict: Literal["wait", "go on", "stop"]
    #: One or two plain sentences for the person who labels.
    reason: str


def advise(history: Sequence[Point]) -> Advice:
    """`history` is oldest first, and may be empty. Its points may be any number of examples apart."""
    return Advice("wait", "It is too early to tell.")
