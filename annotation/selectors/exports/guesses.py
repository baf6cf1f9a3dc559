"""What the published round suggests, as one export sees it."""

from collections.abc import Iterator
from functools import cached_property
from math import isnan

import numpy as np

from annotation.formats.rows import MODEL, Row
from annotation.models import Project, Tier
from annotation.selectors.rounds import current_fits, pool_of, suggestions_of
from annotation.selectors.suggestions import open_pieces
from ml.arrays import Records
from ml.errors import EarmarkError
from ml.learning.pool import Pool

OUT_OF_DATE = "The suggestions are being rebuilt. Export again when the round has finished."


class Guesses:
    """Each tier is read when it is first needed, and then stays as it was."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._pieces: dict[int, Records] = {}

    @cached_property
    def pool(self) -> Pool:
        return self._pool_of("")

    def on(self, tier: Tier) -> Records:
        """An `OPEN_PIECE` for all that nobody has labelled on a tier, in order of recording."""
        if tier.pk not in self._pieces:
            fit = current_fits(self._project).get(tier.pk)
            if (stored := suggestions_of(self._project, fit)) is None and fit and fit.suggestions:
                raise EarmarkError(OUT_OF_DATE)
            pieces = open_pieces(tier, stored, self._pool_of(tier.unit) if tier.unit else self.pool)
            self._pieces[tier.pk] = pieces[np.argsort(pieces["recording"], kind="stable")]
        return self._pieces[tier.pk]

    def _pool_of(self, unit: str) -> Pool:
        if (pool := pool_of(self._project.round, unit) if self._project.round else Pool([])) is None:
            raise EarmarkError(OUT_OF_DATE)
        return pool


class Suggested:
    """One tier's suggestions, to be had recording by recording."""

    def __init__(self, tier: Tier, pieces: Records) -> None:
        self._tier, self._labels = tier.name, {label.pk: label.name for label in tier.labels.all()}
        pieces = pieces[np.isin(pieces["label"], list(self._labels)) | ~np.isnan(pieces["rating"])]
        self._owners, self._pieces = (
            pieces["recording"].copy(),
            pieces[["start", "end", "channel", "label", "confidence", "rating"]],
        )

    def rows(self, recording: int, file: str) -> Iterator[Row]:
        first, last = self._owners.searchsorted([recording, recording + 1])
        for start, end, channel, label, confidence, rating in self._pieces[first:last].tolist():
            sure = None if isnan(confidence) else round(confidence, 6)
            value = self._labels[label] if label else repr(rating)
            yield Row(file, start, end, self._tier, value, channel or None, source=MODEL, confidence=sure)
