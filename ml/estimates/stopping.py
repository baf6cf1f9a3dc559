"""Whether more labels are likely to be worth their time."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from ml.estimates.estimate import FEWEST_CHECKS, Estimate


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
    if not history or history[-1].classes < 2:
        return Advice("wait", "It is too early to tell. Give examples of at least two labels.")
    now = history[-1]
    if not now.unlabelled:
        return Advice("stop", "Every segment is labelled.")
    if not (now.accuracy and now.uar):
        needed = max(FEWEST_CHECKS - now.checks, 2)
        return Advice("wait", f"It is too early to tell. Answer about {needed} more checks.")
    recent = [point for point in history if point.examples > 0.75 * now.examples]
    if now.checks < 30 or sum(point.changed or 0 for point in recent) > 0.1:
        return Advice("go on", "New labels still change many suggestions.")
    return Advice("stop", "New labels hardly change the suggestions any more.")
