"""Everything that people have said about one tier, as the arrays that `ml` learns from."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Q, QuerySet, Value
from django.db.models.functions import Coalesce

from annotation.models import Annotation, Hunt, Label, Microphone, Recording, Tier
from annotation.selectors.projects import voice_label
from ml.arrays import Records
from ml.learning.coverage import Coverage, cover, marks
from ml.time import Span

CHANNEL = Coalesce("channel", 0)
SAID = ("label", CHANNEL, "is_piece")
#: For intervals that have no label.
PLACED = (Value(0), CHANNEL)


class TierMarks:
    """Each part is read when it is first needed, and then stays as it was."""

    def __init__(self, tier: Tier, recordings: Collection[int] | None = None, within: Span | None = None) -> None:
        """In some recordings, or in all; and if `within` is given, only what touches that stretch."""
        self.tier = tier
        self.where = Q() if recordings is None else Q(recording__in=recordings)
        if within:
            self.where &= Q(start_ms__lte=within.end, end_ms__gte=within.start)

    @cached_property
    def annotations(self) -> Records:
        return as_marks(self.tier.annotation_set.filter(self.where), *SAID)

    @cached_property
    def complete(self) -> Records:
        return as_marks(self.tier.completion_set.filter(self.where))

    @cached_property
    def voiceless(self) -> Records:
        return as_marks(voiceless(self.tier).filter(self.where), *SAID)

    @cached_property
    def skipped(self) -> Records:
        return as_marks(self.tier.skip_set.filter(self.where), *PLACED)

    @cached_property
    def denials(self) -> Records:
        """Each has its hunt's id in the place of a label."""
        return as_marks(self.tier.denial_set.filter(self.where), "hunt", CHANNEL)

    @cached_property
    def sought(self) -> dict[int, list[int]]:
        """The labels of each hunt, by its id."""
        return {
            hunt.pk: [label.pk for label in hunt.labels.all()] for hunt in self.tier.hunts.prefetch_related("labels")
        }

    @cached_property
    def background(self) -> int:
        return next((label.pk for label in self.tier.labels.all() if label.role == Label.Role.BACKGROUND), 0)

    @cached_property
    def allowed(self) -> dict[int, list[int]]:
        """The only labels to suggest in some recordings, by recording."""
        allowed = defaultdict(list)
        speakers = Recording.speakers.through.objects.filter(label__tier=self.tier).order_by("pk")
        for recording, label in speakers.values_list("recording", "label"):
            allowed[recording].append(label)
        return dict(allowed)

    @cached_property
    def microphones(self) -> dict[tuple[int, int], int]:
        """The label of each channel that is one person's own, by recording and channel. Only speakers have any."""
        found = Microphone.objects.filter(speaker__tier=self.tier, recording__channels_are=Recording.Channels.SEPARATE)
        return {(pk, channel): label for pk, channel, label in found.values_list("recording", "channel", "speaker")}

    @property
    def may_vary(self) -> bool:
        """Whether there may be two different values to learn from."""
        return len(np.unique(self.annotations["label"])) + bool(len(self.complete)) >= 2

    def denials_in(self, hunt: Hunt | None) -> Records:
        own: Records = self.denials[self.denials["label"] == (hunt.pk if hunt else 0)]
        return own

    def on(self, segments: Records) -> Coverage:
        return cover(segments, self.annotations, self.complete, self.background, self.voiceless)

    def unsaid(self, segments: Records) -> Coverage:
        """As if no stretch were complete: what no annotation speaks for."""
        return cover(segments, self.annotations, marks([]), 0, self.voiceless)

    def fingerprint(self, versions: list[str]) -> str:
        """Equal for two rounds only if they would do the same work. `versions` name whatever else goes into it."""
        arrays = self._arrays
        facts = (versions, self.background, self.allowed, self.microphones, self.sought, list(map(len, arrays)))
        digest = hashlib.sha256(repr(facts).encode())
        for array in arrays:
            digest.update(array.tobytes())
        return digest.hexdigest()

    @property
    def _arrays(self) -> tuple[Records, ...]:
        return self.annotations, self.complete, self.voiceless, self.skipped, self.denials


def voiceless(tier: Tier) -> QuerySet[Annotation]:
    """What people marked "not voice". No other tier asks about that, or makes suggestions for it."""
    if tier.role == Tier.Role.VOICE:
        return Annotation.objects.none()
    label = voice_label(tier.project, Label.Role.NOT_VOICE)
    return Annotation.objects.filter(tier=label.tier, label=label)


def as_marks(intervals: QuerySet[Any], *more: Any, read: Callable[[Any], Records] = marks) -> Records:
    rows = read([])
    # Straight from the cursor, because Django's converters would take three times as long as the query.
    with suppress(EmptyResultSet), connection.cursor() as cursor:
        cursor.execute(*intervals.values_list("recording", "start_ms", "end_ms", *more).query.sql_with_params())
        rows = read(cursor)
    return rows[np.lexsort([rows[field] for field in rows.dtype.names or ()])]
