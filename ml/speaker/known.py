"""The speakers that are known, each with a model and a threshold, and who among them a voice is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask, Records
from ml.learning.belief import SUGGESTION
from ml.speaker.backend import Backend, scored
from ml.speaker.compensation import means_of
from ml.speaker.rates import Det
from ml.threads import by_rows

#: In the place of a suggestion's runner-up, when it has no label because the voice matches nobody.
SOMEONE_NEW = -1
FOLDS = 5
#: A threshold lies half way from the back end's to the speaker's own once it rests on this many examples.
HALF_WAY = 30
MOST_EXAMPLES, MOST_IMPOSTORS, CHUNK = 200, 2000, 4096
#: A voice is new if it falls this many spreads short of every threshold. Nearer than that, nothing is said.
CLEARLY = 0.5
#: Clusters whose scores differ by fewer spreads than this may all be of one person.
APART = 1.5
#: Log odds for each spread.
SHARPNESS = 2.5


@dataclass(frozen=True)
class Examples:
    """One speaker's."""

    prints: Floats  # (n, dims)
    #: (n,) rising numbers. The versions of one stretch in several conditions share theirs.
    stretches: Ints


def examples_of(samples: Mapping[int, Sequence[Floats]], prints: Floats, labels: Ints) -> dict[int, Examples]:
    """By label: its (windows, conditions, dims) `samples`, and those of (n, dims) that have it among (n,) `labels`."""
    rows = np.flatnonzero(labels)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    ordered, speakers = labels[rows], {}
    for label in sorted({*samples, *np.unique(ordered).tolist()}):
        own = rows[slice(*np.searchsorted(ordered, [label, label + 1]))]
        enrolled = [window for sample in samples.get(label, ()) for window in sample]
        enrolled, labelled = _some(enrolled), _some(own.tolist())
        numbers = np.repeat(np.arange(len(enrolled) + len(labelled)), [*map(len, enrolled), *[1] * len(labelled)])
        speakers[label] = Examples(np.vstack([*enrolled, prints[labelled]] if labelled else enrolled), numbers)
    return speakers


@dataclass(frozen=True)
class Known:
    backend: Backend
    labels: Ints  # (speakers,)
    models: Floats  # (speakers, …)
    thresholds: Floats  # (speakers,)
    #: None for a speaker with one example, or with nobody else to be tested against.
    curves: list[Det | None]

    @classmethod
    def of(cls, backend: Backend, speakers: Mapping[int, Examples], prints: Floats, clusters: Ints) -> Self:
        """At least one speaker, by label, and the corpus: its (n, dims) voiceprints, in (n,) clusters from 1."""
        each = max(1, MOST_IMPOSTORS // len(speakers))
        tested = [own.prints[:: -(-len(own.prints) // each)] for own in speakers.values()]
        whose = np.repeat(np.arange(len(tested)), list(map(len, tested)))
        models = np.stack([backend.enrol(own.prints) for own in speakers.values()])
        scores, thresholds = backend.scores(models, np.vstack(tested)), _in_corpus(backend, models, prints, clusters)
        curves: list[Det | None] = []
        for n, own in enumerate(speakers.values()):
            stretches, others = len(np.unique(own.stretches)), scores[whose != n, n]
            curves.append(curve := Det.of(_held_out(backend, own), others) if stretches > 1 and len(others) else None)
            if curve:
                equal, evidence = curve.equal_error()[1], min(stretches, len(others))
                shrunk = thresholds[n] + (equal - thresholds[n]) * evidence / (evidence + HALF_WAY)
                # However few the examples, a threshold that lets half of the other speakers in is too low.
                thresholds[n] = max(shrunk, min(equal, others.mean() + others.std() / 2))
        return cls(backend, np.array(list(speakers)), models, thresholds, curves)

    def scores(self, prints: Floats) -> Floats:
        """(n, dims) → (n, speakers)."""
        scores = np.empty((len(prints), len(self.labels)), np.float32)
        by_rows(
            lambda rows: np.copyto(scores[rows], self.backend.scores(self.models, prints[rows])), len(prints), CHUNK
        )
        return scores

    def recognise(self, prints: Floats, clusters: Ints, ruled_out: Mask | None = None) -> Records:
        """A `SUGGESTION` for each of (n, dims), in (n,) clusters numbered from 1. `ruled_out` is (n, speakers).

        A segment is often too short to judge alone, so its cluster has half the say. Only a cluster can be new.
        """
        margins = self.scores(prints)
        margins -= self.thresholds
        margins /= self.backend.scale.spread
        typical = means_of(margins, clusters)
        found = np.zeros(len(prints), SUGGESTION)

        def judge(rows: slice) -> None:
            is_clustered = clusters[rows] > 0
            both = np.where(is_clustered[:, None], (margins[rows] + typical[clusters[rows]]) / 2, margins[rows])
            if ruled_out is not None:
                both[ruled_out[rows]] = -np.inf
            best = both.max(axis=1)
            chances = scipy.special.softmax(SHARPNESS * np.pad(both, ((0, 0), (0, 1))), axis=1)  # the last is nobody's
            is_new = is_clustered & (np.maximum(best, typical.max(axis=1)[clusters[rows]]) < -CLEARLY)
            found["label"][rows] = np.where(best >= 0, self.labels[both.argmax(axis=1)], 0)
            found["confidence"][rows], found["rival"][rows] = chances.max(axis=1), is_new * SOMEONE_NEW

        by_rows(judge, len(prints), CHUNK)
        return found


def _in_corpus(backend: Backend, models: Floats, prints: Floats, clusters: Ints) -> Floats:
    """(speakers,) the back end's threshold, raised where all of a corpus scores high for a shared room or language.

    The clusters that score lowest are taken for other people, if they lie well below the best.
    """
    usual, rows = np.full(len(models), backend.scale.threshold), np.flatnonzero(clusters)
    if not len(rows := rows[:: len(rows) // CHUNK + 1]):
        return usual
    means = means_of(backend.scores(models, prints[rows]), np.unique(clusters[rows], return_inverse=True)[1])
    low, top = np.quantile(means, [0.25, 1], axis=0, method="lower")
    raised = np.minimum(low + usual, (low + top) / 2)
    return np.where(top - low > APART * backend.scale.spread, np.maximum(usual, raised), usual)


def _some[T](items: list[T]) -> list[T]:
    return items[:: len(items) // MOST_EXAMPLES + 1]


def _held_out(backend: Backend, own: Examples) -> Floats:
    """Each example's score against a model made without it and its neighbours, which would flatter it."""
    index = np.unique(own.stretches, return_inverse=True)[1]
    folds = index * FOLDS // (index[-1] + 1)
    tests = (folds == fold for fold in np.unique(folds))
    return np.concatenate([scored(backend, [own.prints[~test]], own.prints[test])[:, 0] for test in tests])
