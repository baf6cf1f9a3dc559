"""Who speaks in each segment, so that other tiers can tell the voice from the way it is used."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from annotation.models import Fit, Project, Tier
from annotation.selectors.marks import TierMarks
from annotation.selectors.microphones import channel_speakers
from annotation.selectors.rounds import suggestions_of
from annotation.selectors.voices import voices_version
from ml.arrays import Ints, Records
from ml.learning.coverage import pairs, shared_ms

#: With a speaker for fewer of the segments than this, the examples would be centred and most of the rest not.
LEAST_KNOWN = 0.5


def known_speakers(marks: TierMarks, spans: Records) -> Ints:
    """(n,) whoever the speaker tier has over most of each span, or else its channel's or recording's only one, or 0."""
    recordings, index = np.unique(spans["recording"], return_inverse=True)
    listed = [marks.allowed.get(pk, []) for pk in recordings.tolist()]
    speakers: Ints = np.array([names[0] if len(names) == 1 else 0 for names in listed], int)[index]
    speakers = np.where(given := channel_speakers(marks, spans), given, speakers)
    rows, which = pairs(spans, turns := marks.annotations)
    longest = np.argsort(-shared_ms(spans[rows], turns[which]), kind="stable")
    heard, first = np.unique(rows[longest], return_index=True)
    speakers[heard] = turns["label"][which[longest[first]]]
    return speakers


class Speakers:
    """The speakers of a pool's segments: what people said, and elsewhere what the speaker tier suggests."""

    def __init__(self, project: Project, fits: Mapping[int, Fit], segments: Records) -> None:
        """`fits` are by tier. They are read when first needed, so a round can add the speaker tier's new one."""
        self._tier, self._fits, self._segments = project.tiers.get(role=Tier.Role.SPEAKER), fits, segments

    @property
    def fit(self) -> Fit | None:
        return self._fits.get(self._tier.pk)

    def version_for(self, marks: TierMarks) -> str:
        """Changes whenever `of_rows` could, or for the speaker tier its voiceprints. Empty if they are of no use."""
        if marks.tier == self._tier:
            return voices_version(self._tier.project)
        return self.fit.fingerprint if self.fit and _is_centred(marks) else ""

    def of_rows(self, marks: TierMarks) -> Ints | None:
        """(segments,) a label's id or 0, for learning the tier of `marks`."""
        return self._speakers if _is_centred(marks) else None

    @cached_property
    def _speakers(self) -> Ints | None:
        suggestions = suggestions_of(self._tier.project, self.fit)
        speakers = known_speakers(TierMarks(self._tier), self._segments[["recording", "start", "end", "channel"]])
        if suggestions is not None and len(suggestions) == len(speakers):
            speakers = np.where(speakers, speakers, suggestions["label"])
        return speakers if np.mean(speakers > 0) >= LEAST_KNOWN else None


def _is_centred(marks: TierMarks) -> bool:
    return not (marks.tier.role or marks.tier.unit) and marks.may_vary
