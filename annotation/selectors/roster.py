"""The speakers that a project knows by voice, and how well each can be told from the others."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from annotation.models import Enrolment, Label, Project
from annotation.selectors import voices
from annotation.selectors.marks import TierMarks
from annotation.selectors.progress import tier_progress
from ml.charts import Chart
from ml.speaker.known import Known
from ml.speaker.rates import Det, det_chart

#: As many as a chart has colours.
CHARTED = 7


@dataclass(frozen=True)
class Speaker:
    label: Label
    labelled: int
    suggested: int
    enrolments: list[Enrolment]
    #: None until they have voiceprints.
    threshold: float | None
    curve: Det | None

    @property
    def enrolled_ms(self) -> int:
        return sum(enrolment.voice_ms for enrolment in self.enrolments)

    @property
    def equal_error_rate(self) -> float | None:
        return self.curve.equal_error()[0] if self.curve else None


def known_speakers_of(project: Project, made: voices.Voiceprints | None) -> Known | None:
    """By today's labels. Without `made`, by their enrolments alone."""
    made = made or voices.Voiceprints("", np.zeros(0, voices.CLUSTERED), np.zeros((0, 0)))
    labels = TierMarks(voices.speaker_tier(project)).on(made.segments).labels
    examples = voices.known_examples(project, made, labels)
    return Known.of(voices.backend_of(project), examples, made.prints, made.segments["cluster"]) if examples else None


def roster(project: Project) -> list[Speaker]:
    """Everyone who is labelled or enrolled."""
    tested, enrolments = {}, defaultdict(list)
    if (made := voices.voiceprints_of(project)) and (known := known_speakers_of(project, made)):
        tested = dict(
            zip(known.labels.tolist(), zip(known.thresholds.tolist(), known.curves, strict=True), strict=True)
        )
    for enrolment in voices.enrolments_of(project):
        enrolments[enrolment.speaker_id].append(enrolment)
    [progress] = tier_progress(project, [voices.speaker_tier(project)])
    return [
        Speaker(each.label, each.labelled, each.suggested, enrolments[pk], *tested.get(pk, (None, None)))
        for each in progress.classes
        for pk in [each.label.pk]
        if each.labelled or enrolments[pk]
    ]


def det_curves(speakers: list[Speaker], *, all_of_them: bool = False) -> Chart:
    """Those who are mistaken most often come first."""
    worst = sorted(speakers, key=lambda speaker: -(speaker.equal_error_rate or 0))
    curves = [(speaker.label.name, speaker.curve) for speaker in worst if speaker.curve]
    return det_chart("Detection error trade-off", dict(curves if all_of_them else curves[:CHARTED]))
