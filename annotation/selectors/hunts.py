"""A tier's hunts, and how far each has come."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Denial, Hunt, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.rounds import estimate_in
from annotation.selectors.settled import labelled, repeated
from annotation.templatetags.figures import count
from ml.estimates.estimate import Estimate

#: Each hunt that a round follows costs it one more pass over the pool.
FOLLOWED_FOR = timedelta(hours=1)
MOST_FOLLOWED = 5


@dataclass(frozen=True)
class HuntProgress:
    hunt: Hunt
    #: Annotations that are hits, and the unnamed.
    found: int
    #: What an inverted hunt has found, that has no label yet.
    unnamed: int
    #: None if it cannot tell, or is outdated.
    remaining: Estimate | None
    is_outdated: bool

    @property
    def outlook(self) -> str:
        if self.is_outdated:
            return "Recordings have come or gone since it was last open. Go on with it to learn how many remain."
        if self.remaining is None:
            if not self.hunt.tier.project.has_checks:
                return "Checks are off, so nothing can tell how many remain."
            return f"It is too early to tell how many remain ({count(self.hunt.checks, 'check')} so far)."
        value, low, high = (round(number) for number in self.remaining)
        if not high:
            return "None are likely to remain."
        return f"About {value:,} more ({low:,} to {high:,})." if value else f"Probably no more (0 to {high:,})."


def hunts_of(tier: Tier) -> QuerySet[Hunt]:
    """But for any whose labels have all been deleted."""
    return tier.hunts.exclude(labels=None).select_related("round").prefetch_related("labels")


def followed(tier: Tier) -> list[Hunt]:
    recent = hunts_of(tier).filter(opened__gt=timezone.now() - FOLLOWED_FOR).order_by("-opened")
    return sorted(recent[:MOST_FOLLOWED], key=lambda hunt: hunt.pk)


def unnamed(hunt: Hunt) -> QuerySet[Denial]:
    denials = hunt.denials.filter(counted(hunt.tier.project_id, "user"))
    return denials.exclude(labelled(hunt.tier)) if hunt.is_inverted else denials.none()


def hunt_progress(hunt: Hunt) -> HuntProgress:
    every, waiting = hunt.tier.annotation_set.filter(counted(hunt.tier.project_id)), unnamed(hunt).count()
    hits = (
        (every.exclude if hunt.is_inverted else every.filter)(label__in=hunt.labels.all())
        .exclude(repeated(hunt.tier))
        .count()
    )
    now = hunt.tier.project.round
    is_outdated = bool(hunt.round and now and hunt.round.segments != now.segments)
    return HuntProgress(
        hunt, hits + waiting, waiting, None if is_outdated else estimate_in(hunt.remaining), is_outdated
    )
