"""Who speaks when, and what the other tiers say meanwhile."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from annotation.models import Project, Tier
from annotation.selectors.ratings import RatingMarks, marks_of
from annotation.selectors.rounds import published_pool
from annotation.selectors.suggestions import open_pieces, stored_for
from annotation.selectors.voices import speaker_tier
from conversations.ml.said import SAID, traced
from conversations.ml.turns import Talk
from ml.arrays import Records
from ml.learning.pool import Pool
from ml.time import Span

PLACE = ["recording", "start", "end", "channel"]


class Suggestions(NamedTuple):
    """A tier's array, or None if it is untrained, and the pool whose rows that follows."""

    stored: Records | None
    pool: Pool


def talk_in(
    project: Project, recordings: Collection[int] | None = None, suggestions: Suggestions | None = None
) -> dict[int, list[Talk]]:
    """By recording, for those that have any: people's labels by the rule, and any `suggestions` for the rest."""
    tier, talk = speaker_tier(project), defaultdict(list)
    said, names = said_on(tier, recordings, suggestions), names_on(tier)
    for recording, start, end, label in said[["recording", "start", "end", "label"]].tolist():
        if label in names:  # or it was merged away meanwhile
            talk[recording].append(Talk(Span(start, end), names[label]))
    return dict(talk)


def names_on(tier: Tier) -> dict[int, str]:
    return dict(tier.labels.values_list("pk", "name"))


def published(tier: Tier) -> Suggestions:
    return Suggestions(stored_for(tier), published_pool(tier.project, tier.unit) or Pool([]))


def said_on(tier: Tier, recordings: Collection[int] | None = None, suggestions: Suggestions | None = None) -> Records:
    """A `SAID` for each interval that stands. A voice that matches nobody has no label, and so is not among them."""
    marks = marks_of(tier, recordings)
    if isinstance(marks, RatingMarks):
        value, found = "rating", [traced(marks.votes[marks.votes["start"] == marks.votes["end"]])]
        found.append(_as_said(marks.rated, value))
    else:
        value, found = "label", [_as_said(marks.annotations, "label")]
    if suggestions:
        pieces = open_pieces(tier, *suggestions, recordings)
        found.append(_as_said(pieces[(pieces["label"] > 0) | ~np.isnan(pieces["rating"])], value, suggested=True))
    said = np.concatenate(found)
    intervals: Records = said[said["start"] < said["end"]]
    return intervals


def _as_said(intervals: Records, value: str, *, suggested: bool = False) -> Records:
    said = np.zeros(len(intervals), SAID)
    said[[*PLACE, value]], said["suggested"] = intervals[[*PLACE, value]], suggested
    return said
