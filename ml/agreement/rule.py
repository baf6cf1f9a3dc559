"""The one rule by which training and export turn several people's annotations into one. docs/agreement.md states it."""

from dataclasses import dataclass

import numpy as np

from ml.agreement.groups import Ballots, means, numbered
from ml.arrays import Floats, Ints, Mask, Records


@dataclass(frozen=True)
class Outcome:
    """Each is (votes,)."""

    group: Ints
    #: Whether it stands for its group. The rule only chooses, so every edge is one that a person drew.
    kept: Mask
    #: Whether its group is tied. Nothing of that group is kept.
    waiting: Mask
    #: How many people have a say in its group, and how many of them gave the leading answer.
    voters: Ints
    count: Ints
    #: The mean of those people's ratings and its sample deviation; or if there is only one, its own rating and 0.
    rating: Floats
    deviation: Floats


def is_plain(votes: Records) -> bool:
    """Whether the rule would keep them all as they are, because they are one person's and none is a decision."""
    return not votes["decided"].any() and bool((votes["author"] == votes["author"][:1]).all())


def resolve(votes: Records, *, rated: bool = False) -> Outcome:
    """A reviewer's decision, else the answer that most people gave; a tie waits. `votes` are of `VOTE`, on one tier.

    If they are `rated`, those who gave a rating all count as giving one answer, which is their mean.
    """
    ballots = Ballots.of(votes)
    group, size = ballots.group, len(np.unique(ballots.group))
    has_say = ballots.decided == (np.bincount(group, ballots.decided) > 0)[group]
    side = numbered(group, ballots.answer)
    support = np.bincount(side, has_say).astype(np.int64)[side] * has_say
    most = np.zeros(size, np.int64)
    np.maximum.at(most, group, support)
    leads = support == most[group]
    tied = np.bincount(group, leads) > most

    own = group[ballots.of_vote]
    kept = _typical(ballots, leads & ~tied[group])[ballots.of_vote]
    mean = means(group, ballots.rating, leads)
    squares = np.bincount(group, (ballots.rating - mean[group]) ** 2 * leads)
    is_mean = (most > 1)[own] & rated
    # One row carries a mean, even if the person who lends it its edges rated twice.
    carriers = np.flatnonzero(kept & is_mean)
    kept[np.delete(carriers, np.unique(own[carriers], return_index=True)[1])] = False
    return Outcome(
        group=own,
        kept=kept,
        waiting=tied[own],
        voters=np.bincount(group, has_say).astype(np.int64)[own],
        count=most[own],
        rating=np.where(is_mean, mean[own], votes["rating"]),
        deviation=np.sqrt(squares / (most - 1).clip(1))[own],
    )


def _typical(ballots: Ballots, among: Mask) -> Mask:
    """Of each group's ballots `among` these, the one whose edges are nearest to their means. Then the earliest."""
    group = ballots.group
    off = sum(np.abs(edge - means(group, edge, among)[group]) for edge in (ballots.start, ballots.end))
    order = np.lexsort([ballots.end, ballots.start, np.round(off, 3), group])
    order = order[among[order]]
    chosen = np.zeros(len(group), bool)
    chosen[order[np.unique(group[order], return_index=True)[1]]] = True
    return chosen
