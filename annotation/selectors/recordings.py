"""The list of a project's recordings: searched, sorted, and with how far each is labelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import Count, QuerySet
from django.db.models.functions import Lower

from annotation.models import Annotation, Project, Recording, Tier
from annotation.selectors.ratings import marks_of
from annotation.selectors.rounds import published_pool

#: What the list can be sorted by, besides the id of a tier. A minus sign in front reverses it.
ORDERS = {"name": Lower("name"), "length": "duration_ms", "segments": "segments", "added": "created"}


@dataclass(frozen=True)
class Done:
    """How far one recording is on one tier."""

    annotations: int
    #: The share of its segments that need no more labelling. None on a text tier.
    share: float | None


def matching(project: Project, search: str = "") -> QuerySet[Recording]:
    """The recordings whose name holds every word of `search`, in any case."""
    recordings = project.recordings.all()
    if not (words := search.casefold().split()):
        return recordings
    # Compared here, because SQLite knows the case of ASCII letters only.
    names = recordings.values_list("pk", "name")
    return recordings.filter(pk__in=[pk for pk, name in names if all(word in name.casefold() for word in words)])


def in_order(project: Project, recordings: QuerySet[Recording], order: str) -> list[int]:
    """The ids of the recordings. An order that is not known is that by name."""
    key = order.removeprefix("-")
    ids = list(recordings.order_by(ORDERS.get(key, ORDERS["name"]), "name").values_list("pk", flat=True))  # type: ignore[arg-type]
    if tier := next((tier for tier in project.tiers.all() if str(tier.pk) == key), None):
        done = done_on(tier, ids, everywhere=True)
        ids.sort(key=lambda pk: (done[pk].share or 0, done[pk].annotations))
    return ids[::-1] if order.startswith("-") else ids


def done_on(tier: Tier, ids: Sequence[int], *, everywhere: bool = False) -> dict[int, Done]:
    """By recording. `everywhere` says that `ids` are too many to name in a query."""
    within = None if everywhere else ids
    said = Annotation.objects.filter(tier=tier, **({} if everywhere else {"recording__in": ids}))
    counts = Counter(dict(said.values_list("recording").annotate(Count("pk"))))
    shares = {}
    if tier.kind != Tier.Kind.TEXT and (pool := published_pool(tier.project, tier.unit)):
        places = pool.spans(pool.rows_of(within))
        recordings, index = np.unique(places["recording"], return_inverse=True)
        settled = np.bincount(index, ~marks_of(tier, within).on(places).open) / np.bincount(index)
        shares = dict(zip(recordings.tolist(), settled.tolist(), strict=True))
    return {pk: Done(counts[pk], shares.get(pk)) for pk in ids}


def neighbours(recording: Recording) -> tuple[Recording | None, Recording | None]:
    """The recordings before and after this one, by name."""
    others = recording.project.recordings
    return others.filter(name__lt=recording.name).last(), others.filter(name__gt=recording.name).first()


def differing_channels(project: Project) -> list[str]:
    """The names of the recordings that may have a microphone for each person, where nobody has said."""
    return list(project.recordings.filter(channels_are=Recording.Channels.DIFFERING).values_list("name", flat=True))
