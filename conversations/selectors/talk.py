"""Who speaks when: the speaker tier, as `Talk`."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from annotation.models import Project, Tier
from annotation.selectors.marks import TierMarks
from annotation.selectors.suggestions import open_pieces
from conversations.ml.turns import Talk
from ml.arrays import Records
from ml.learning.pool import Pool
from ml.time import Span

#: An interval of a tier, a person's or a suggestion. A rating has the label 1, and a label the rating NaN.
SAID = np.dtype(
    [
        ("recording", "i8"),
        ("start", "i4"),
        ("end", "i4"),
        ("channel", "i2"),
        ("label", "i8"),
        ("rating", "f8"),
        ("suggested", "?"),
    ]
)
PLACE = ["recording", "start", "end", "channel", "label"]


class Suggestions(NamedTuple):
    """A tier's array, or None if it is untrained, and the pool whose rows that follows."""

    stored: Records | None
    pool: Pool


def talk_in(
    project: Project, recordings: Collection[int] | None = None, suggestions: Suggestions | None = None
) -> dict[int, list[Talk]]:
    """By recording, for those that have any: people's labels by the rule, and any `suggestions` for the rest."""
    tier = speaker_tier(project)
    return as_talk(said_on(tier, recordings, suggestions), dict(tier.labels.values_list("pk", "name")))


def speaker_tier(project: Project) -> Tier:
    return project.tiers.get(role=Tier.Role.SPEAKER)


def said_on(tier: Tier, recordings: Collection[int] | None = None, suggestions: Suggestions | None = None) -> Records:
    """A `SAID` for each interval."""
    labelled = TierMarks(tier, recordings).annotations
    said = np.zeros(len(labelled), SAID)
    said[PLACE] = labelled[PLACE]
    if suggestions:
        pieces = open_pieces(tier, *suggestions, recordings)
        guessed = np.ones(len(pieces), SAID)
        guessed[PLACE] = pieces[PLACE]
        said = np.concatenate([said, guessed])
    intervals: Records = said[(said["start"] < said["end"]) & (said["label"] > 0)]
    return intervals


def as_talk(said: Records, names: Mapping[int, str]) -> dict[int, list[Talk]]:
    talk = defaultdict(list)
    for recording, start, end, label in said[["recording", "start", "end", "label"]].tolist():
        if label in names:  # or it was merged away meanwhile
            talk[recording].append(Talk(Span(start, end), names[label]))
    return dict(talk)
