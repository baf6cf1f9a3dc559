"""The rule of `ml.agreement`, applied to an export's rows."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from annotation.formats.rows import RATING, Row
from annotation.models import Annotation, Label, Project, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import by_several
from ml.agreement.groups import VOTE
from ml.agreement.rule import resolve

DECIDED = Annotation.How.DECIDED.value
#: A row, with the ids of its recording and its author.
type Said = tuple[int, int, Row]


class Consensus:
    def __init__(self, project: Project, tiers: Sequence[Tier]) -> None:
        self._rated = {tier.pk for tier in tiers if tier.kind == RATING}
        self._voiced = {tier.pk for tier in tiers if tier.heeds_voice}
        self._not_voice = Label.objects.get(tier__project=project, role=Label.Role.NOT_VOICE)
        #: Whether a rating may be a mean, so that each has its count.
        self.has_means = any(
            by_several(tier.annotation_set.filter(counted(project.pk))) for tier in tiers if tier.pk in self._rated
        )

    def of(self, said: dict[int, list[Said]], tier: int, left_out: Counter[str]) -> list[Said]:
        """What stands on one tier, in its order. `said` has all that counts in some recordings, by tier."""
        voice, own, rated = self._not_voice.tier_id, said[tier], tier in self._rated
        decided = [each for each in said.get(voice, ()) if each[2].how == DECIDED] if tier in self._voiced else []
        silent = [each for each in self._resolved(decided, [], Counter()) if each[2].value == self._not_voice.name]
        if not rated:
            return self._resolved(own, silent, left_out)
        traces = [each for each in own if each[2].start == each[2].end]
        return self._resolved([each for each in own if each[2].start != each[2].end], silent, left_out, rated) + traces

    def _resolved(self, own: list[Said], silent: list[Said], left_out: Counter[str], rated: bool = False) -> list[Said]:
        counts = rated and self.has_means
        if not own or not (silent or counts or any(by != own[0][1] or row.how == DECIDED for _, by, row in own)):
            return own
        codes: dict[str, int] = {}
        values = [
            (1, float(row.value)) if rated else (codes.setdefault(row.value, len(codes) + 1), 0) for *_, row in own
        ]
        votes = [
            (recording, row.start, row.end, label, row.channel or 0, row.is_piece, rating, author, row.how == DECIDED)
            for (recording, author, row), (label, rating) in zip(
                own + silent, values + [(0, 0)] * len(silent), strict=True
            )
        ]
        outcome = resolve(np.array(votes, VOTE), rated=rated)
        kept, waiting = np.flatnonzero(outcome.kept[: len(own)]), int(outcome.waiting[: len(own)].sum())
        left_out["labels in a tie, which wait for a reviewer"] += waiting
        left_out["labels that a decision, a majority or a mean stands for"] += len(own) - len(kept) - waiting
        found = [own[at] for at in kept.tolist()]
        if counts:
            figures = zip(
                *(each[kept].tolist() for each in (outcome.count, outcome.rating, outcome.deviation)), strict=True
            )
            return [(pk, by, _averaged(row, *each)) for (pk, by, row), each in zip(found, figures, strict=True)]
        return found


def _averaged(row: Row, people: int, mean: float, deviation: float) -> Row:
    if people == 1:
        return row._replace(people=1)
    # Nobody said the mean, so it has no annotator. Rounding takes off what the arithmetic adds.
    return row._replace(
        value=repr(round(mean, 9) + 0), annotator="", how="", people=people, deviation=round(deviation, 6)
    )
