"""The clusters of voices that are still to be named."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from annotation.models import Project
from annotation.selectors import voices
from annotation.selectors.marks import TierMarks
from annotation.selectors.rounds import published_pool
from annotation.selectors.suggestions import shown_for
from ml.arrays import Ints, Records
from ml.errors import ConflictError
from ml.learning.pool import Pool
from ml.speaker.clusters import SMALLEST

SAMPLES = 6


@dataclass(frozen=True)
class Member:
    recording: int
    start_ms: int
    end_ms: int
    channel: int | None
    #: Its recording's.
    name: str
    #: Its row among the voiceprints, by which it can be left out.
    row: int


@dataclass(frozen=True)
class Cluster:
    number: int
    segments: int
    voice_ms: int
    recordings: int
    #: From the most typical to the least.
    samples: list[Member]
    #: The name that most of it has, as a label or a suggestion, if there is one.
    like: str


class Clustering:
    """Only segments that nobody has marked any of, on the speaker tier or as not voice, count as members."""

    def __init__(self, project: Project, made: voices.Voiceprints) -> None:
        self.stem, self.segments, self.tier = made.stem, made.segments, voices.speaker_tier(project)
        self._made, self._names = made, dict(project.recordings.values_list("pk", "name"))
        self._coverage = TierMarks(self.tier).on(self.segments)
        is_open = self._coverage.open & np.isin(self.segments["recording"], list(self._names))
        is_open[list(self._coverage.rests)] = False
        self._clusters = np.where(is_open, self.segments["cluster"], 0)
        #: Open segments that are in no cluster worth showing.
        self.strays = int(is_open.sum() - np.isin(self._clusters, self.numbers).sum())

    @classmethod
    def named(cls, project: Project, stem: str) -> Clustering:
        """The one that a person has been shown."""
        if not (made := voices.voiceprints_of(project)) or made.stem != stem:
            raise ConflictError("The voices have been clustered again since. Listen to the new clusters.")
        return cls(project, made)

    @cached_property
    def numbers(self) -> list[int]:
        """The largest first."""
        sizes = np.bincount(self._clusters, minlength=1)[1:]
        return [n + 1 for n in np.argsort(-sizes, kind="stable").tolist() if sizes[n] >= SMALLEST]

    def rows_of(self, number: int) -> Ints:
        """The most typical first."""
        rows = self._whole(number)
        return rows[self._clusters[rows] > 0]

    def members(self, rows: Ints) -> list[Member]:
        spans = self.segments[["recording", "start", "end", "channel"]][rows].tolist()
        return [
            Member(pk, start, end, channel or None, self._names[pk], row)
            for row, (pk, start, end, channel) in zip(rows.tolist(), spans, strict=True)
        ]

    def cluster(self, number: int) -> Cluster:
        rows = self.rows_of(number)
        own: Records = self.segments.take(rows)
        samples = rows[np.unique(np.linspace(0, len(rows) - 1, SAMPLES).round().astype(int))]
        said, counts = np.unique(self._said_of(self._whole(number)), return_counts=True)
        like = self.tier.labels.filter(pk=said[counts.argmax()]).first() if 2 * counts.max() > counts.sum() else None
        voice_ms, recordings = int((own["end"] - own["start"]).sum()), len(np.unique(own["recording"]))
        return Cluster(number, len(rows), voice_ms, recordings, self.members(samples), like.name if like else "")

    def _whole(self, number: int) -> Ints:
        """With the rows that are no longer open. The most typical first."""
        order, edges = _by_cluster(self._made)
        return order[edges[number] : edges[number + 1]] if 0 < number < len(edges) - 1 else order[:0]

    def _said_of(self, rows: Ints) -> Ints:
        labels = self._coverage.labels[rows]
        return np.where(labels, labels, self._suggested[rows])

    @cached_property
    def _suggested(self) -> Ints:
        said = np.zeros(len(self.segments), int)
        pool, suggestions = published_pool(self.tier.project), shown_for(self.tier)
        if pool and suggestions is not None and len(suggestions) == len(pool):
            rows = _rows_of(self._made, pool)
            said[rows[rows >= 0]] = suggestions["label"][rows >= 0]
        return said


@lru_cache(maxsize=2)
def _by_cluster(made: voices.Voiceprints) -> tuple[Ints, Ints]:
    """Rows by cluster and then by falling typicality, and where each cluster begins among them."""
    clusters = made.segments["cluster"]
    return np.lexsort([-made.segments["typicality"], clusters]), np.append(0, np.bincount(clusters).cumsum())


@lru_cache(maxsize=1)
def _rows_of(made: voices.Voiceprints, pool: Pool) -> Ints:
    return made.rows_of(pool.spans(pool.rows_of(None)))
