"""What stands on a tier where people have labelled, and how firmly."""

from collections.abc import Collection

import numpy as np

from annotation.models import Tier
from annotation.selectors.marks import TierMarks
from ml.agreement.groups import VOTE
from ml.agreement.rule import resolve
from ml.arrays import Records
from ml.time import Span

#: A `VOTE` that the rule keeps, with how many people had a say there and how many of them gave this answer.
STANDING = np.dtype([*VOTE.descr, ("voters", "i4"), ("count", "i4")])


def standing(tier: Tier, recordings: Collection[int] | None = None, within: Span | None = None) -> Records:
    """The intervals of a category or rating tier, with no points. A rating is the mean, and has the label 1."""
    marks = TierMarks(tier, recordings, within)
    votes = np.concatenate([marks.votes[marks.votes["start"] < marks.votes["end"]], marks.silenced])
    found = np.zeros(len(votes), STANDING)
    if not len(votes):
        return found
    outcome = resolve(votes, rated=tier.kind == Tier.Kind.RATING)
    found[list(VOTE.names or ())] = votes
    found["rating"], found["voters"], found["count"] = outcome.rating, outcome.voters, outcome.count
    kept: Records = found[outcome.kept & (votes["label"] > 0)]
    return kept
