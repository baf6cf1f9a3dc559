"""Who speaks on the channels that are one person's own."""

from collections import Counter
from collections.abc import Collection

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from annotation.models import Label, Tier
from annotation.selectors.marks import TierMarks
from ml.arrays import Ints, Mask, Records

PLACEHOLDER = r":[0-9]$"


def placeholders(tier: Tier) -> QuerySet[Label]:
    """The speakers like `day1/talk:2`, who stand for a channel that nobody has named."""
    speakers = tier.labels.filter(name__regex=PLACEHOLDER, microphones__isnull=False).distinct()
    return speakers.exclude(Exists(tier.annotation_set.filter(label=OuterRef("pk"))))


def unused_speakers(among: Collection[int]) -> QuerySet[Label]:
    """Those that are still called after a channel, and that nothing refers to."""
    unused = dict.fromkeys(["annotation", "enrolments", "importedsuggestion", "microphones", "recordings"])
    return Label.objects.filter(pk__in=among, name__regex=PLACEHOLDER, **unused)


def channel_speakers(marks: TierMarks, spans: Records) -> Ints:
    """(n,) the speaker of each span's channel, or 0. It is whoever people have labelled there for the longest."""
    speakers = np.zeros(len(spans), int)
    if marks.microphones:
        named = marks.microphones | _named(marks)
        rows = np.flatnonzero(spans["channel"])
        channels, index = np.unique(spans[["recording", "channel"]][rows], return_inverse=True)
        speakers[rows] = np.array([named.get(channel, 0) for channel in channels.tolist()], int)[index]
    return speakers


def to_name(marks: TierMarks, spans: Records, among: Mask) -> Ints:
    """The row of one long span on each channel where nobody has labelled a speaker. One answer names the channel."""
    rows = np.flatnonzero(among)
    rows = rows[np.argsort(spans["start"][rows] - spans["end"][rows], kind="stable")]
    channels, firsts = np.unique(spans[["recording", "channel"]][rows], return_index=True)
    named = _named(marks)
    unnamed: Ints = rows[firsts[[channel not in named for channel in channels.tolist()]]]
    return unnamed


def _named(marks: TierMarks) -> dict[tuple[int, int], int]:
    heard = Counter[tuple[int, int, int]]()
    for recording, start, end, label, channel, _ in marks.annotations[marks.annotations["channel"] > 0].tolist():
        heard[recording, channel, label] += end - start
    return {(recording, channel): label for (recording, channel, label), _ in reversed(heard.most_common())}
