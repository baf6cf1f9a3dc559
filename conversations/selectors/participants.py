"""A study's participants, and the report on their answers."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import Count, Q, QuerySet

from annotation.formats import csv
from annotation.models import Project
from annotation.templatetags.figures import count
from conversations.ml.comparison import FEWEST_ANSWERS, FOLDS
from conversations.ml.preferences import COMPONENTS, TREES
from conversations.models import Participant
from conversations.notifications.report import (
    ALL,
    CONTEXTS,
    DESCRIBED,
    DURING,
    FLAG,
    NONE,
    SAMPLES,
    TABLES,
    VECTOR,
    Comparison,
    Trial,
    figures,
)
from conversations.notifications.situations import Modality, Situation
from conversations.notifications.table import Entry
from conversations.selectors.listening import floats_in
from ml.errors import EarmarkError

AVERAGES = {
    "weighted": "with each answer counting as often as it was given",
    "macro": "with every answer counting alike",
}
#: The rows that have something for a context to add.
HAVING = {
    FLAG: Q(observations__is_talking__isnull=False),
    DESCRIBED: Q(observations__is_described=True),
    VECTOR: Q(observations__vector_size__gt=0),
}
IN_SAMPLE = {DURING: Q(observations__is_talking=True), ALL: Q()}
ABOUT = {
    DURING: "The thesis compares its kinds of context on these. The flag is always yes here, so it would add nothing.",
    ALL: "The thesis tries the flag on these. Here every kind is tried, and the last two include the flag.",
}


def participants_of(project: Project) -> QuerySet[Participant]:
    """Each has a count of its rows under every key of `IN_SAMPLE`."""
    counts = {sample: Count("observations", filter=rows) for sample, rows in IN_SAMPLE.items()}
    return Participant.objects.filter(project=project).annotate(**counts).order_by("name")


def entries_of(participant: Participant) -> list[Entry]:
    """In an order that does not depend on the files', so neither do the folds."""
    return [
        Entry(participant.name, each.key, Situation(**each.situation), floats_in(each.vector), Modality(each.answer))
        for each in sorted(participant.observations.all(), key=lambda each: each.digest)
    ]


@dataclass
class Report:
    project: Project
    #: One of `AVERAGES`.
    average: str = "weighted"

    @cached_property
    def participants(self) -> list[Participant]:
        return list(participants_of(self.project))

    @cached_property
    def trials(self) -> list[tuple[Participant, Trial]]:
        return [
            (each, Trial(sample, context))
            for each in self.participants
            for sample in SAMPLES
            if _has_enough(each, sample)
            for context in self._contexts(sample)
        ]

    @property
    def pending(self) -> list[tuple[Participant, Trial]]:
        return [(each, trial) for each, trial in self.trials if trial.key not in each.scores]

    @property
    def is_done(self) -> bool:
        return not self.pending

    @property
    def progress(self) -> float:
        return 1 - len(self.pending) / max(len(self.trials), 1)

    @property
    def method(self) -> str:
        return (
            f"Each participant has a forest of {TREES} trees, tested by stratified {FOLDS}-fold cross-validation. "
            f"The {self.average} F1 is of all folds’ predictions together, {AVERAGES[self.average]}, and is then "
            f"averaged over participants. The vector is cut to {COMPONENTS} principal components inside each fold. "
            "A gain is a mean difference within participants, with its 95% interval. Its p is from Wilcoxon’s "
            "signed-rank test, and is not corrected for the number of comparisons. "
            "Compare figures within one sample of notifications, never across the two."
        )

    @cached_property
    def comparisons(self) -> list[Comparison]:
        """Empty until all is scored: a mean of those who come first in the alphabet would mislead."""
        return list(map(self._comparison, SAMPLES)) if self.participants and self.is_done else []

    def as_csv(self, table: str) -> Iterator[str]:
        """One of `TABLES`."""
        if not self.participants:
            raise EarmarkError(f'"{self.project}" has no study table. Import one first.')
        if not self.is_done:
            raise EarmarkError("The report is not done, or the study has changed since. Run it again.")
        header, *rows = TABLES[table](self.comparisons, f"{self.average}_f1")
        return csv.lines(header, rows)

    def _comparison(self, sample: str) -> Comparison:
        kept = [each for each in self.participants if _has_enough(each, sample)]
        total, remarks = sum(getattr(each, sample) for each in kept), [ABOUT[sample]]
        if left_out := [each.name for each in self.participants if not _has_enough(each, sample)]:
            names = ", ".join(left_out[:20]) + ", …" * (len(left_out) > 20)
            remarks.append(
                f"Left out {count(len(left_out), 'participant')} with under {FEWEST_ANSWERS} such answers: {names}."
            )
        for context in (DESCRIBED, VECTOR) if kept else ():
            if not (having := self._having[sample][context]):
                remarks.append(f"{CONTEXTS[context]} is not compared: none of these rows has any.")
            elif sample == DURING and having < total:
                remarks.append(f"{CONTEXTS[context]} is given for only {having:,} of the {total:,}.")
        scores = {
            context: {each.name: each.scores[Trial(sample, context).key][self.average] for each in kept}
            for context in self._contexts(sample)
        }
        return Comparison(sample, SAMPLES[sample], len(kept), total, left_out, figures(scores) if kept else [], remarks)

    def _contexts(self, sample: str) -> list[str]:
        return [NONE, *(each for each in HAVING if self._having[sample][each] and (sample, each) != (DURING, FLAG))]

    @cached_property
    def _having(self) -> dict[str, dict[str, int]]:
        """By sample and context, among those who have enough answers."""
        return {
            sample: Participant.objects.filter(
                pk__in=[each.pk for each in self.participants if _has_enough(each, sample)]
            ).aggregate(**{context: Count("observations", filter=rows & having) for context, having in HAVING.items()})
            for sample, rows in IN_SAMPLE.items()
        }


def _has_enough(participant: Participant, sample: str) -> bool:
    return bool(getattr(participant, sample) >= FEWEST_ANSWERS)
