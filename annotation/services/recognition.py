"""What voiceprints add to the speaker tier's lesson: a second opinion, enrolled speakers, and new voices."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from annotation.models import Tier
from annotation.selectors import voices
from annotation.selectors.marks import TierMarks
from ml.arrays import Floats, Ints, Mask, Records
from ml.learning.belief import SUGGESTION, Belief
from ml.learning.coverage import touched
from ml.learning.svm import HeldOut
from ml.speaker.blending import blended
from ml.speaker.known import SOMEONE_NEW, Known

#: An enrolled speaker is suggested by voiceprint until the tier's own model has this many examples of them.
ENOUGH_EXAMPLES = 20
MOST_OF_A_CHANNEL = 0.7


@dataclass(frozen=True)
class Recognition:
    known: Known
    prints: Floats
    #: For each row of the pool, its row in `prints` or −1.
    rows: Ints
    #: For each row of the pool: a `SUGGESTION`, and a `CLUSTERED`. Both are 0 where there is no voiceprint yet.
    found: Records
    clustered: Records
    #: The labels for whom `found` has the last word.
    enrolled: Ints

    def blend(self, belief: Belief, held_out: HeldOut | None, labels: Ints) -> tuple[Belief, HeldOut | None]:
        return blended(belief, held_out, labels, self.known.backend, self.prints, self.rows)

    def amend(self, suggestions: Records) -> None:
        """Change what the tier's own model suggests. It stands for a speaker whom no voiceprint could speak for."""
        theirs, ours = suggestions["label"], self.found["label"]
        is_named = (ours > 0) & ((theirs == 0) | np.isin(ours, self.enrolled))
        is_new = (self.found["rival"] == SOMEONE_NEW) & np.isin(theirs, [0, *self.known.labels])
        suggestions[is_named | is_new] = self.found[is_named | is_new]

    def name_channels(self, suggestions: Records, recordings: Ints, unnamed: Sequence[int]) -> None:
        """Give an enrolled speaker the channel on which they are heard nearly throughout, in the place of `unnamed`."""
        rows = np.flatnonzero(np.isin(suggestions["label"], unnamed))
        rows = rows[np.argsort(suggestions["label"][rows], kind="stable")]
        claims = []
        for own in filter(len, np.split(rows, 1 + np.flatnonzero(np.diff(suggestions["label"][rows])))):
            names, counts = np.unique(self.found["label"][own], return_counts=True)
            if (share := counts.max() / len(own)) >= MOST_OF_A_CHANNEL and names[counts.argmax()] in self.enrolled:
                claims.append((share, names[counts.argmax()], own))
        for share, name, own in sorted(claims, key=lambda claim: -claim[0]):
            # Nobody has two microphones.
            if name not in suggestions["label"][recordings == recordings[own[0]]]:
                suggestions["label"][own], suggestions["confidence"][own] = name, share

    def newcomers_first(self, asked: Ints, among: Ints, suggestions: Records, batch: int) -> Ints:
        """Give up to half of the first batch to new voices: the most typical segment of each of the largest."""
        rows = among[suggestions["rival"][among] == SOMEONE_NEW]
        rows = rows[np.argsort(-self.clustered["typicality"][rows], kind="stable")]
        first = rows[np.unique(self.clustered["cluster"][rows], return_index=True)[1]][: (batch + 1) // 2]
        return np.concatenate([first, asked[~np.isin(asked, first)]])[: len(asked)]


def recognition(marks: TierMarks, segments: Records, labels: Ints) -> Recognition | None:
    """`labels` are those that the pool's `segments` train as. None on other tiers, and while nobody is known."""
    project = marks.tier.project
    if marks.tier.role != Tier.Role.SPEAKER or not (made := voices.voiceprints_of(project)):
        return None
    rows = made.rows_of(segments)
    has_print, own_labels = rows >= 0, np.zeros(len(made.segments), int)
    own_labels[rows[has_print]] = labels[has_print]
    if not (examples := voices.known_examples(project, made, own_labels)):
        return None
    clusters = made.segments["cluster"]
    known = Known.of(voices.backend_of(project), examples, made.prints, clusters)
    said = known.recognise(made.prints[: len(clusters)], clusters, _ruled_out(marks, made.segments, known.labels))
    # Nobody is new whose cluster a person has labelled some of, or in a recording that lists its speakers.
    said["rival"][
        np.isin(clusters, clusters[own_labels > 0]) | np.isin(made.segments["recording"], list(marks.allowed))
    ] = 0
    found, clustered = np.zeros(len(segments), SUGGESTION), np.zeros(len(segments), voices.CLUSTERED)
    found[has_print], clustered[has_print] = said[rows[has_print]], made.segments[rows[has_print]]
    found["label"][touched(segments, marks.denials)] = 0
    used, counts = np.unique(labels, return_counts=True)
    enrolled = list(voices.enrolments_of(project).values_list("speaker", flat=True))
    return Recognition(
        known, made.prints, rows, found, clustered, np.setdiff1d(enrolled, used[counts >= ENOUGH_EXAMPLES])
    )


def _ruled_out(marks: TierMarks, segments: Records, labels: Ints) -> Mask | None:
    if not marks.allowed or not len(segments):
        return None
    recordings, index = np.unique(segments["recording"], return_inverse=True)
    ruled_out: Mask = ~np.array([np.isin(labels, marks.allowed.get(pk, labels)) for pk in recordings.tolist()])[index]
    return ruled_out
