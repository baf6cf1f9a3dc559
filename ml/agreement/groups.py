"""Which annotations on one tier are about the same sound, and what each person said of it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask, Records
from ml.learning.coverage import MARK, shared_ms

#: A `MARK` with who made it. Every rating has the label 1, and the label 0 says that there is no voice.
VOTE = np.dtype([*MARK.descr, ("rating", "f8"), ("author", "i8"), ("decided", "?")])
#: Two points that are closer than this mark the same moment.
NEAR_MS = 50


def links(votes: Records) -> tuple[Ints, Ints]:
    """Each pair that belongs together, once, as two rows.

    They are by different people, unless just one is a decision, share a channel, and each covers more than half of
    the other.
    """
    spans = _spans(votes)
    order = np.argsort(spans["start"], kind="stable")
    starts, ends = spans["start"][order], spans["end"][order]
    # The later must start in the first half of the earlier. Listing all that meet would be quadratic under a long one.
    earlier, later = followers(np.searchsorted(starts, starts + (ends - starts + 1) // 2))
    these, those = order[earlier], order[later]

    def differ(values: Ints | Mask) -> Mask:
        different: Mask = values[these] != values[those]
        return different

    lengths, channels = spans["end"] - spans["start"], votes["channel"]
    linked = 2 * shared_ms(spans[these], spans[those]) > np.maximum(lengths[these], lengths[those])
    linked &= differ(votes["author"]) | differ(votes["decided"])
    linked &= ~differ(channels) | (channels[these] == 0) | (channels[those] == 0)
    linked &= ~differ(votes["start"] == votes["end"])
    return these[linked], those[linked]


def groups(votes: Records) -> Ints:
    """(n,) a number from 0 for each group of linked votes. All of a group have a moment in common."""
    these, those = links(votes)
    graph = scipy.sparse.coo_array((np.ones(len(these), bool), (these, those)), shape=(len(votes), len(votes)))
    size, found = scipy.sparse.csgraph.connected_components(graph, directed=False)
    group: Ints = found.astype(np.int64)
    spans = _spans(votes)
    last_start, first_end = np.full(size, np.iinfo(np.int64).min), np.full(size, np.iinfo(np.int64).max)
    np.maximum.at(last_start, group, spans["start"])
    np.minimum.at(first_end, group, spans["end"])
    # People who cut speech at different places can link a whole recording. Such a chain is cut in order of time.
    chained = np.flatnonzero((last_start >= first_end)[group])
    chain, until = -1, 0
    for row in chained[np.lexsort([spans["end"][chained], spans["start"][chained], group[chained]])].tolist():
        start, end = spans[row].tolist()
        if group[row] != chain or start >= until:
            chain, until, size = int(group[row]), end, size + 1
        group[row], until = size - 1, min(until, end)
    return numbered(group)


@dataclass(frozen=True)
class Ballots:
    """One for each person in each group, and another for their decisions there. In order of group, then author."""

    #: (votes,) the ballot that each vote is on.
    of_vote: Ints
    group: Ints
    author: Ints
    decided: Mask
    #: The same for the same set of labels: the label if there is only one, and otherwise a negative number.
    answer: Ints
    #: The means of its votes' ratings and edges.
    rating: Floats
    start: Floats
    end: Floats

    @classmethod
    def of(cls, votes: Records) -> Self:
        group = groups(votes)
        of_vote = numbered(group, votes["author"], votes["decided"])
        first = np.unique(of_vote, return_index=True)[1]
        return cls(
            of_vote,
            group[first],
            votes["author"][first],
            votes["decided"][first],
            _answers(of_vote, votes["label"]),
            means(of_vote, votes["rating"], votes["label"] > 0),
            means(of_vote, votes["start"]),
            means(of_vote, votes["end"]),
        )


def followers(stops: Ints) -> tuple[Ints, Ints]:
    """Each row, paired with every later one that comes before the row that its stop names."""
    counts = stops - np.arange(1, len(stops) + 1)
    earlier = np.repeat(np.arange(len(stops)), counts)
    return earlier, earlier + 1 + np.arange(len(earlier)) - np.repeat(np.cumsum(counts) - counts, counts)


def numbered(*keys: Ints | Mask) -> Ints:
    """(n,) a number from 0 for each combination of the keys, in their order."""
    order = np.lexsort(keys[::-1])
    is_new = np.any([key[order][1:] != key[order][:-1] for key in keys], axis=0)
    numbers = np.zeros(len(order), np.int64)
    numbers[order[1:]] = np.cumsum(is_new)
    return numbers


def means(groups: Ints, values: Floats | Ints, among: Mask | None = None) -> Floats:
    """(groups,) the mean of each one's values that are `among` those to count, or 0 if it has none."""
    weights = np.ones(len(groups)) if among is None else among
    found: Floats = np.bincount(groups, values * weights) / np.bincount(groups, weights).clip(1)
    return found


def _spans(votes: Records) -> Records:
    """With all recordings end to end, and a point as wide as makes near ones overlap by more than half."""
    spans = np.empty(len(votes), [("start", "i8"), ("end", "i8")])
    offsets, widths = votes["recording"] << 32, NEAR_MS * (votes["start"] == votes["end"])
    spans["start"], spans["end"] = offsets + votes["start"] - widths, offsets + votes["end"] + widths
    return spans


def _answers(ballots: Ints, labels: Ints) -> Ints:
    distinct = np.unique(numbered(ballots, labels), return_index=True)[1]
    ballots, labels = ballots[distinct], labels[distinct]
    sizes = np.bincount(ballots)
    firsts, sets = np.cumsum(sizes) - sizes, dict[bytes, int]()
    answers: Ints = labels[firsts]
    for ballot in np.flatnonzero(sizes > 1).tolist():
        own = labels[firsts[ballot] : firsts[ballot] + sizes[ballot]]
        answers[ballot] = sets.setdefault(own.tobytes(), -len(sets) - 1)
    return answers
