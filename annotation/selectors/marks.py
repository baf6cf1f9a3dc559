"""What people have said about one tier, by the rule of `ml.agreement`, as the arrays that `ml` learns from."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import Any

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet, Value, Window
from django.db.models.functions import Coalesce, DenseRank

from annotation.models import Annotation, Hunt, Label, Microphone, Recording, Tier
from annotation.selectors.cursors import fetched
from annotation.selectors.exclusions import counted
from annotation.selectors.projects import voice_label
from ml.affect.examples import as_plain
from ml.agreement.groups import VOTE
from ml.agreement.rule import is_plain, resolve
from ml.arrays import Records
from ml.learning.coverage import Coverage, cover, marks
from ml.time import Span

CHANNEL = Coalesce("channel", 0)
LABEL = Coalesce("label", 1)
#: The rest of a `VOTE`, after its label.
VOTED = (CHANNEL, "is_piece", Coalesce("rating", 0.0), "author", Q(how=Annotation.How.DECIDED))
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
        """Those that stand for their groups."""
        return as_plain(self._resolved[0])

    @cached_property
    def withheld(self) -> Records:
        """The others, and disputed marks of "not voice". They do not train, and nothing is asked or suggested there."""
        return as_plain(np.concatenate([self._resolved[1], self._voice[1]]))

    @cached_property
    def votes(self) -> Records:
        """A `VOTE` for each annotation, but for those of people who are left out."""
        said = self.tier.annotation_set.filter(self.where, self._counted)
        if self.tier.kind != Tier.Kind.TEXT:
            return as_votes(said)
        # Each different text stands for a label.
        return as_votes(said, label=Window(DenseRank(), order_by="text"))

    @cached_property
    def silenced(self) -> Records:
        """A `VOTE` for each decision that there is no voice, which holds on every tier."""
        decided: Records = self._voice[0][self._voice[0]["decided"]]
        decided["label"] = 0
        return decided

    @cached_property
    def complete(self) -> Records:
        return as_marks(self.tier.completion_set.filter(self.where, self._counted))

    @cached_property
    def voiceless(self) -> Records:
        return as_plain(self._voice[0])

    @cached_property
    def skipped(self) -> Records:
        return as_marks(self.tier.skip_set.filter(self.where), *PLACED)

    @cached_property
    def unheeded(self) -> Records:
        """Where people who are left out have labelled."""
        return as_marks(self.tier.annotation_set.filter(self.where, ~self._counted), *PLACED)

    @cached_property
    def denials(self) -> Records:
        """Each has its hunt's id in the place of a label."""
        return as_marks(self.tier.denial_set.filter(self.where, counted(self.tier.project_id, "user")), "hunt", CHANNEL)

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

    def keeps(self, annotation: Annotation) -> bool:
        """Whether the rule keeps this label in this very place."""
        return (annotation.recording_id, *annotation.span, annotation.label_id, annotation.channel or 0) in self._kept

    def denials_in(self, hunt: Hunt | None) -> Records:
        own: Records = self.denials[self.denials["label"] == (hunt.pk if hunt else 0)]
        return own

    def on(self, segments: Records) -> Coverage:
        # A decision counts twice, so that it outweighs a much longer label over the same segment.
        decided = as_plain(self._resolved[0][self._resolved[0]["decided"]])
        return cover(
            segments, np.concatenate([self.annotations, decided]), self.complete, self.background, self._closed
        )

    def unsaid(self, segments: Records) -> Coverage:
        """As if no stretch were complete: what no annotation speaks for."""
        return cover(segments, self.annotations, marks([]), 0, self._closed)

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
        return self.annotations, self.complete, self._closed, self.skipped, self.unheeded, self.denials

    @property
    def _counted(self) -> Q:
        return counted(self.tier.project_id)

    @property
    def _closed(self) -> Records:
        return np.concatenate([self.voiceless, self.withheld])

    @cached_property
    def _kept(self) -> set[tuple[int, ...]]:
        return set(self.annotations[["recording", "start", "end", "label", "channel"]].tolist())

    @cached_property
    def _resolved(self) -> tuple[Records, Records]:
        return resolved(self.votes, self.silenced)

    @cached_property
    def _voice(self) -> tuple[Records, Records]:
        """The votes for "not voice" that stand, and those that are tied."""
        if not self.tier.heeds_voice:
            return np.zeros(0, VOTE), np.zeros(0, VOTE)
        label = voice_label(self.tier.project, Label.Role.NOT_VOICE)
        said = Annotation.objects.filter(self.where, self._counted, tier=label.tier_id)
        votes = as_votes(said.filter(recording__in=said.filter(label=label).values("recording")))
        against = votes["label"] == label.pk
        if is_plain(votes) or not against.any():
            return votes[against], votes[:0]
        outcome = resolve(votes)
        return votes[against & outcome.kept], votes[against & outcome.waiting]


def resolved(own: Records, silenced: Records, *, rated: bool = False) -> tuple[Records, Records]:
    """A tier's votes that stand, with any ratings as means, and the rest."""
    if not len(own) or is_plain(votes := np.concatenate([own, silenced])):
        return own, own[:0]
    outcome = resolve(votes, rated=rated)
    votes["rating"], is_own = outcome.rating, votes["label"] > 0
    return votes[is_own & outcome.kept], votes[is_own & ~outcome.kept]


def voiceless(tier: Tier) -> QuerySet[Annotation]:
    """What people marked "not voice". No other tier asks about that, or makes suggestions for it.

    Where someone else heard voice, it takes the rule to tell, so that is left to the next round.
    """
    if not tier.heeds_voice:
        return Annotation.objects.none()
    label = voice_label(tier.project, Label.Role.NOT_VOICE)
    said = Annotation.objects.filter(counted(tier.project_id), tier=label.tier_id)
    there = said.filter(
        recording=OuterRef("recording"), start_ms__lt=OuterRef("end_ms"), end_ms__gt=OuterRef("start_ms")
    )
    against = there.filter(~Q(author=OuterRef("author")) | Q(how=Annotation.How.DECIDED)).exclude(label=label)
    return said.filter(~Exists(against), label=label)


def by_several(annotations: QuerySet[Annotation]) -> bool:
    return len(annotations.values("author").distinct()[:2]) > 1


def as_votes(annotations: QuerySet[Annotation], label: Any = LABEL) -> Records:
    return as_marks(annotations, label, *VOTED, read=partial(np.fromiter, dtype=VOTE))


def as_marks(intervals: QuerySet[Any], *more: Any, read: Callable[[Any], Records] = marks) -> Records:
    rows = read(fetched(intervals.values_list("recording", "start_ms", "end_ms", *more)))
    return rows[np.lexsort([rows[field] for field in rows.dtype.names or ()])]
