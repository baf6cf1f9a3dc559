"""What a study's report compares, and its figures from each participant's scores."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from annotation.formats.tables import escape
from conversations.ml.comparison import F1, Gain, cross_validated, gain
from conversations.ml.preferences import Case
from conversations.notifications.situations import CONVERSATIONAL
from conversations.notifications.table import Entry

DURING, ALL = "conversations", "all"
SAMPLES = {DURING: "Notifications during conversations", ALL: "All notifications"}
NONE, FLAG, DESCRIBED, VECTOR = "none", "talking", "affect_and_type", "vector"
CONTEXTS = {
    NONE: "No conversational context",
    FLAG: "“Is talking” flag",
    DESCRIBED: "Affect and type",
    VECTOR: "Raw pooled vector",
}


class Trial(NamedTuple):
    """One cross-validation of a participant's answers."""

    sample: str
    context: str

    @property
    def key(self) -> str:
        return f"{self.sample} {self.context}"

    def score(self, entries: Sequence[Entry]) -> F1:
        chosen = [each for each in entries if self.sample == ALL or each.situation.talking]
        return cross_validated(list(map(self._case, chosen)), [each.answer for each in chosen])

    def _case(self, entry: Entry) -> Case:
        """Each context has all that the one without has, and the two rich ones have the flag too."""
        hidden = {NONE: {"talking", *CONVERSATIONAL}, DESCRIBED: set()}.get(self.context, set(CONVERSATIONAL))
        values = {name: value for name, value in entry.situation.known.items() if name not in hidden}
        return Case(values, entry.vector if self.context == VECTOR else None)


@dataclass(frozen=True)
class Figure:
    context: str
    f1: float
    #: Between participants. None if there is one.
    deviation: float | None
    over_none: Gain | None
    over_flag: Gain | None
    #: Each participant's F1.
    each: dict[str, float]

    @property
    def title(self) -> str:
        return CONTEXTS[self.context]


class Comparison(NamedTuple):
    """Of the contexts on one sample: the same people, notifications and folds."""

    sample: str
    title: str
    participants: int
    notifications: int
    #: Those with too few answers in this sample.
    left_out: list[str]
    figures: list[Figure]
    remarks: list[str]


def figures(scores: Mapping[str, Mapping[str, float]]) -> list[Figure]:
    """`scores` is by context and then by participant, with the same participants in the same order."""
    arrays = {context: np.array(list(each.values())) for context, each in scores.items()}
    return [
        Figure(
            context,
            float(f1.mean()),
            float(f1.std(ddof=1)) if len(f1) > 1 else None,
            gain(f1, arrays[NONE]) if context != NONE else None,
            gain(f1, arrays[FLAG]) if FLAG in arrays and context not in (NONE, FLAG) else None,
            dict(scores[context]),
        )
        for context, f1 in arrays.items()
    ]


def _summary(comparisons: Sequence[Comparison], f1: str) -> Iterator[list[str]]:
    gains = [f"{over}{part}" for over in ("over_none", "over_flag") for part in ("", "_low", "_high", "_p")]
    yield ["sample", "context", "participants", "notifications", f1, "deviation", *gains]
    for each in comparisons:
        for figure in each.figures:
            numbers = [figure.f1, figure.deviation]
            for over in (figure.over_none, figure.over_flag):
                numbers += [over.mean, over.low, over.high, over.p] if over else [None] * 4
            texts = ("" if number is None else f"{number:z.4g}" for number in numbers)
            yield [each.sample, figure.context, str(each.participants), str(each.notifications), *texts]


def _participants(comparisons: Sequence[Comparison], f1: str) -> Iterator[list[str]]:
    yield ["sample", "context", "participant", f1]
    for each in comparisons:
        for figure in each.figures:
            yield from (
                [each.sample, figure.context, escape(name), f"{score:.4f}"] for name, score in figure.each.items()
            )


#: Each gives a header and rows, given the name of the F1.
TABLES = {"summary": _summary, "participants": _participants}
