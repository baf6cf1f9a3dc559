"""How far the people who labelled one tier agree: all together, and two at a time."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ml.agreement import coefficients
from ml.agreement.coefficients import Coefficient
from ml.agreement.groups import Ballots, followers, numbered
from ml.arrays import Ints, Records


@dataclass(frozen=True)
class Figures:
    """Those that do not apply are None."""

    #: Sounds that at least two of the people labelled.
    sounds: int
    alpha: Coefficient
    #: The mean, over every two labels of one sound, of the time that both cover over the time that either does.
    overlap: float | None
    #: Of every two labels of one sound, the share that are the same; or of ratings, the mean distance between them.
    same: float | None = None
    distance: float | None = None
    kappa: Coefficient | None = None
    icc: Coefficient | None = None


class Panel:
    def __init__(self, votes: Records, *, rated: bool, left_out: Collection[int] = ()) -> None:
        """`votes` are of `VOTE`, with no decisions. Those who are `left_out` appear only in pairs."""
        self._rated, self._ballots = rated, (ballots := Ballots.of(votes))
        ends = np.searchsorted(ballots.group, ballots.group, "right")
        #: (couples, 2) every two ballots of one group, with the lower author first.
        self._couples = np.column_stack(followers(ends))
        self._counted = self._couples[~np.isin(ballots.author[self._couples], list(left_out)).any(axis=1)]
        #: Sounds that only one person labelled. No figure takes them in.
        self.lone = int(np.sum(np.bincount(ballots.group) == 1))

    def overall(self) -> Figures:
        return self._figures(self._counted, is_pair=False)

    def pairs(self) -> dict[tuple[int, int], Figures]:
        """By the two authors, for those who have a sound in common."""
        authors = self._ballots.author[self._couples]
        order = np.argsort(pair := numbered(*authors.T), kind="stable")
        rows = np.split(order, np.flatnonzero(np.diff(pair[order])) + 1) if len(order) else []
        return {tuple(authors[own[0]].tolist()): self._figures(self._couples[own], is_pair=True) for own in rows}

    def confusions(self) -> list[tuple[int, int, int, float]]:
        """Two labels, how often two people gave one each, and that as a share of the times that one gave either.

        The commonest come first. Answers of several labels are passed over.
        """
        answers = np.sort(self._ballots.answer[self._counted], axis=1)
        both, counts = np.unique(answers[answers[:, 0] > 0], axis=0, return_counts=True)
        met: dict[int, int] = {}
        for labels, count in zip(both.tolist(), counts.tolist(), strict=True):
            met |= {label: met.get(label, 0) + count for label in labels}
        found = [
            (one, other, count, count / (met[one] + met[other] - count))
            for (one, other), count in zip(both.tolist(), counts.tolist(), strict=True)
            if one != other
        ]
        return sorted(found, key=lambda each: -each[2])

    def _figures(self, couples: Ints, *, is_pair: bool) -> Figures:
        ballots, rows = self._ballots, np.unique(couples)
        units = numbered(ballots.group[rows])
        sounds, overlap = len(np.unique(units)), self._overlap(couples)
        if self._rated:
            ratings, each = ballots.rating[couples], ballots.rating[rows]
            icc = coefficients.two_way_icc(ratings) if is_pair else coefficients.one_way_icc(units, each)
            distance = float(np.abs(np.diff(ratings)).mean()) if sounds else None
            return Figures(sounds, coefficients.interval_alpha(units, each), overlap, distance=distance, icc=icc)
        first, second = ballots.answer[couples].T
        alpha = coefficients.nominal_alpha(units, ballots.answer[rows])
        same = float(np.mean(first == second)) if sounds else None
        return Figures(sounds, alpha, overlap, same, kappa=coefficients.kappa(first, second) if is_pair else None)

    def _overlap(self, couples: Ints) -> float | None:
        starts, ends = self._ballots.start[couples], self._ballots.end[couples]
        extended = (starts < ends).all(axis=1)  # points have no boundaries
        starts, ends = starts[extended], ends[extended]
        shares = (ends.min(axis=1) - starts.max(axis=1)) / (ends.max(axis=1) - starts.min(axis=1))
        return float(shares.mean()) if len(shares) else None
