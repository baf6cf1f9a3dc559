"""Whether more labels are likely to be worth their time."""

import math
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from ml.arrays import Floats
from ml.estimates.estimate import FEWEST_CHECKS, THINNEST, Estimate
from ml.estimates.trends import LATELY, SHORTEST, grew_lately, recent_change, rise

#: Suggestions have settled when the latest labels changed at most this share of them: of all, and of the mean label's.
SETTLED, SETTLED_BY_LABEL = 0.02, 0.04
#: UAR further below accuracy than this means that the rarer labels are still missed.
LAG = 0.1
#: Stopping takes an interval no wider than this, and checks enough to meet a tenth of the pool 19 times in 20.
ENOUGH_CHECKS, WIDEST = 30, 0.2
#: Suggestions may never settle. Then it is enough that, with this many checks, doubling the labels gained this little.
TREND_CHECKS, FLAT = 400, 0.02
#: Once a limit is met, it is this many times as lax, so that the advice does not flicker.
SLACK = 2.0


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


class _Signs(NamedTuple):
    """What one round shows. NaN is not known, and meets no limit."""

    change: float
    change_by_label: float
    new_class: bool
    lag: float
    checks: int
    width: float
    rise: float

    def settled(self, slack: float) -> bool:
        return self.change <= slack * SETTLED and self.change_by_label <= slack * SETTLED_BY_LABEL and self.even(slack)

    def flat(self, slack: float) -> bool:
        sure = self.checks >= TREND_CHECKS and self.width <= slack * WIDEST / 2
        return sure and self.rise <= slack**2 * FLAT and self.even(slack)

    def even(self, slack: float) -> bool:
        return self.lag <= slack * LAG and not self.new_class

    def precise(self, slack: float) -> bool:
        return self.checks >= ENOUGH_CHECKS and self.width <= slack * WIDEST


def advise(history: Sequence[Point], item: str = "segment") -> Advice:
    """`history` is oldest first, and may be empty. Its points may be any number of examples apart."""
    if history and history[-1].examples and not history[-1].unlabelled:
        return Advice("stop", f"Every {item} is labelled.")
    if not history or history[-1].classes < 2:
        return Advice("wait", "It is too early to tell. Give examples of at least two labels.")
    accuracy, uar = history[-1].accuracy, history[-1].uar
    if not (accuracy and uar):
        return Advice("wait", _lacking(history))

    settled = flat = precise = False
    for signs in _signs(history):
        settled, flat = signs.settled(SLACK if settled else 1), signs.flat(SLACK if flat else 1)
        precise = signs.precise(SLACK if precise and settled else 1)

    standing = f"About {_percent(accuracy.value)} of the suggestions are right"
    standing += f" (likely {_percent(accuracy.low)} to {_percent(accuracy.high)})."
    if ((settled and precise) or flat) and (more := _for_new_recordings(history)):
        return Advice("wait", f"Recordings were added lately, and may hold something new. {_answer(more)}")
    if settled and precise:
        return Advice("stop", f"New labels hardly change the suggestions any more. {standing}")
    if flat:
        return Advice("stop", f"Doubling the labels has hardly made the suggestions better. {standing}")
    if settled:
        needed = max(ENOUGH_CHECKS, signs.checks * (signs.width / WIDEST) ** 2) - signs.checks
        return Advice("wait", f"The suggestions have settled, but their accuracy is not sure yet. {_answer(needed)}")
    if math.isnan(signs.change):
        return Advice("wait", f"{standing} It takes up to {SHORTEST} more labels to tell whether more would help.")
    return Advice("go on", f"{_unsettled(signs, uar)} {standing}")


def _signs(history: Sequence[Point]) -> Iterable[_Signs]:
    def column(values: Iterable[float | None]) -> Floats:
        return np.array(list(values), float)

    unknown = Estimate(math.nan, math.nan, math.nan)
    examples, changed = column(p.examples for p in history), column(p.changed for p in history)
    accuracy, low, high = np.array([p.accuracy or unknown for p in history]).T
    uar = column((p.uar or unknown).value for p in history)
    # Rare labels change about as much more than the rest as they are missed more.
    by_label = changed * np.fmax(1, (1 - uar) / np.maximum(1 - accuracy, 1e-3))
    columns = (
        recent_change(examples, changed),
        recent_change(examples, by_label),
        grew_lately(examples, column(p.classes for p in history)),
        accuracy - uar,
        np.array([p.checks for p in history]),
        high - low,
        np.maximum(rise(examples, accuracy), rise(examples, uar)),
    )
    return map(_Signs._make, zip(*(values.tolist() for values in columns), strict=True))


def _for_new_recordings(history: Sequence[Point]) -> int:
    """How many more checks the pool needs because it has grown lately, if any."""
    now = history[-1]
    for after, before in zip(reversed(history), reversed(history[:-1]), strict=False):
        if (needed := THINNEST - (now.checks - after.checks)) <= 0:
            break
        if now.examples + now.unlabelled - (before.examples + before.unlabelled) > SETTLED * now.unlabelled:
            return needed
    return 0


def _lacking(history: Sequence[Point]) -> str:
    now = history[-1]
    if now.checks < FEWEST_CHECKS:
        return f"It is too early to tell. {_answer(FEWEST_CHECKS - now.checks)}"
    for after, before in zip(reversed(history), reversed(history[:-1]), strict=False):
        if after.accuracy:
            break
        if after.unlabelled > before.unlabelled:
            needed = THINNEST - (now.checks - after.checks)
            return f"The checks say too little about the new recordings. {_answer(needed)}"
    return "The checks cannot tell yet. Answer a few more, and give at least two labels two examples each."


def _unsettled(signs: _Signs, uar: Estimate) -> str:
    if signs.new_class:
        return "Labels that were not used before are still turning up."
    if signs.change > SETTLED:
        changed = f"The last {LATELY:.0%} of your labels changed about {_percent(signs.change)} of the suggestions"
        gain = f", and doubling them gained about {100 * signs.rise:.0f} points" if signs.rise > FLAT else ""
        return f"{changed}{gain}."
    if signs.lag > LAG:
        return f"The rarer labels are often missed (UAR is about {_percent(uar.value)}). A hunt can find them."
    return "The suggestions for the rarer labels are still changing."


def _answer(checks: float) -> str:
    n = max(1, math.ceil(checks))
    return "Answer one more check." if n == 1 else f"Answer about {n} more checks."


def _percent(share: float) -> str:
    """Never rounded up to all."""
    return f"{share if share == 1 else min(share, 0.99):.0%}"
