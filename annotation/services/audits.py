"""Giving people random stretches to label completely."""

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Recording, Sighting, Stretch, Tier
from annotation.selectors.audits import check_auditable
from annotation.selectors.rounds import published_pool
from annotation.selectors.suggestions import open_pieces, stored_for
from annotation.services.annotations import mark_complete
from annotation.services.jobs import lock
from annotation.services.storage import segment_vectors
from ml.errors import EarmarkError
from ml.estimates.stretches import cut
from ml.time import Span


def draw(tier: Tier, author: User) -> tuple[Stretch | None, bool]:
    """The person's open stretch, or else a new one, or None if none is left; and whether it is new."""
    check_auditable(tier)
    own = tier.stretch_set.filter(author=author, state=Stretch.State.OPEN)
    while not (held := own.first()):
        if not (stretch := _next(tier, author)):
            return None, False
        if not (recording := tier.project.recordings.filter(pk=stretch.recording_id).first()):
            continue
        sightings = _sightings(tier, recording, stretch.span)  # it may have to encode, so it holds no lock
        with transaction.atomic():
            lock(tier.project)
            is_taken = tier.stretch_set.filter(recording=recording, start_ms=stretch.start_ms).exists()
            if not is_taken and not own.exists() and Recording.objects.filter(pk=recording.pk).exists():
                stretch.save()
                Sighting.objects.bulk_create(
                    Sighting(stretch=stretch, start_ms=start, end_ms=end, label_id=label)
                    for start, end, label in _with_living_labels(tier, sightings)
                )
                return stretch, True
    return held, False


@transaction.atomic
def finish(stretch: Stretch, author: User) -> None:
    """Count it in the audit, and mark it complete. Anyone may finish any stretch, and a repeat changes nothing."""
    lock(stretch.tier.project)
    unfinished = Stretch.objects.filter(pk=stretch.pk).exclude(state=Stretch.State.DONE)
    if unfinished.update(state=Stretch.State.DONE, author=author):
        complete = stretch.tier.completion_set.filter(recording=stretch.recording)
        for span in stretch.span.without(each.span for each in complete):
            mark_complete(recording=stretch.recording, span=span, tier=stretch.tier, author=author)


def skip(stretch: Stretch) -> None:
    """It is not drawn again, but can still be finished. One that is done stays so."""
    Stretch.objects.filter(pk=stretch.pk, state=Stretch.State.OPEN).update(state=Stretch.State.SKIPPED)


def _next(tier: Tier, author: User) -> Stretch | None:
    """Not yet saved."""
    ids, durations = np.array(tier.project.recordings.order_by().values_list("pk", "duration_ms"), int).reshape(-1, 2).T
    if not len(ids):
        raise EarmarkError(f'"{tier.project}" has no recordings to audit. Add some first.')
    stretches, taken = cut(ids, durations, tier.pk), set(tier.stretch_set.values_list("recording", "start_ms"))
    for recording, start, end, turn in stretches[np.argsort(stretches["turn"])[: len(taken) + 1]].tolist():
        if (recording, start) not in taken:
            place = {"recording_id": recording, "start_ms": start, "end_ms": end}
            return Stretch(tier=tier, author=author, turn=turn, newest=int(ids.max()), **place)
    return None


def _sightings(tier: Tier, recording: Recording, span: Span) -> list[tuple[int, int, int]]:
    """The start, end and suggested label, or 0, of what the machine has there."""
    # From the recording's own file, because the pool lacks a new recording until the next round.
    segments = segment_vectors(tier.project, recording)
    found = [(start, end, 0) for start, end in segments[["start", "end"]].tolist() if span.overlap(Span(start, end))]
    if (pool := published_pool(tier.project)) is not None:
        pieces = open_pieces(tier, stored_for(tier), pool, [recording.pk], span)
        found += pieces[pieces["label"] > 0][["start", "end", "label"]].tolist()
    return found


def _with_living_labels(tier: Tier, sightings: list[tuple[int, int, int]]) -> list[tuple[int, int, int | None]]:
    labels = set(tier.labels.values_list("pk", flat=True))
    return [(start, end, label if label in labels else None) for start, end, label in sightings]
