"""What each browser tab has in hand, so that no other is given it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple, Self
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import OuterRef, Q
from django.utils import timezone

from annotation.models import Annotation, Interval, Lease, Tier
from annotation.selectors.settled import overlapping
from ml.time import Span

#: The label page renews its leases well within this.
LEASE = timedelta(minutes=3)
#: What a tab no longer gets may be on its screen by now. It keeps that until it asks again, or this long.
GRACE = timedelta(minutes=1)


class Place(NamedTuple):
    recording: int
    span: Span
    channel: int | None

    @classmethod
    def of(cls, interval: Interval) -> Self:
        return cls(interval.recording_id, interval.span, interval.channel)

    def meets(self, other: Self) -> bool:
        on_one_channel = len({self.channel, other.channel} - {None}) < 2
        return self.recording == other.recording and self.span.overlap(other.span) > 0 and on_one_channel


@dataclass(frozen=True)
class Holder:
    """Both steps belong in one transaction that has locked the project."""

    id: UUID
    user: User
    tiers: Sequence[Tier]

    def let_go(self) -> list[Lease]:
        """Delete its leases, and everyone's expired ones. Returns those that it was given last and has not labelled."""
        own, now = Q(holder=self.id, user=self.user), timezone.now()
        labelled = overlapping(Annotation.objects.filter(tier=OuterRef("tier"), author=self.user))
        last = list(Lease.objects.filter(own, ~labelled, expires__gt=now + GRACE))
        Lease.objects.filter(own | Q(tier__in=self.tiers, expires__lt=now)).delete()
        return last

    def hold(self, places: Collection[Place], last: Sequence[Lease]) -> None:
        terms = {"user": self.user, "holder": self.id, "expires": timezone.now() + LEASE}
        new = [
            Lease(recording_id=pk, start_ms=span.start, end_ms=span.end, channel=channel, tier=tier, **terms)
            for pk, span, channel in places
            for tier in self.tiers
        ]
        kept = [lease for lease in last if Place.of(lease) not in places]
        for lease in kept:
            lease.id, lease.expires = None, timezone.now() + GRACE
        Lease.objects.bulk_create(new + kept)
