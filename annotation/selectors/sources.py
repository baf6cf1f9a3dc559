"""Where the label page's items come from. Each is a `Source` for `unasked`."""

from django.db.models import Q, QuerySet

from annotation.models import Annotation, BlindItem, Check, Denial, QueueItem, Tier
from annotation.selectors.assignments import covered_by
from annotation.selectors.hunts import unnamed
from annotation.selectors.settled import overlapping
from annotation.selectors.unasked import Asking


def queued(asking: Asking, tier: Tier) -> QuerySet[QueueItem]:
    return QueueItem.objects.filter(sought(asking), tier=tier, assignment=asking.assignment).order_by("position")


def assigned(asking: Asking, tier: Tier) -> QuerySet[QueueItem]:
    """From all of the person's assignments, the oldest first."""
    return QueueItem.objects.filter(tier=tier, assignment__people=asking.user).order_by("assignment_id", "position")


def checks(asking: Asking, tier: Tier) -> QuerySet[Check]:
    drawn = Check.objects.filter(sought(asking), tier=tier, is_closed=False).order_by("-is_served", "pk")
    return drawn.filter(covered_by(tier.assignments.filter(pk=asking.assignment.pk))) if asking.assignment else drawn


def repeats(asking: Asking, tier: Tier) -> QuerySet[BlindItem]:
    """Blind items that other people have answered, the oldest first."""
    # Most of those that wait are the person's own, so this spares them the costlier conditions.
    answered = overlapping(Annotation.objects.filter(tier=tier, author=asking.user))
    begun = overlapping(Annotation.objects.filter(tier=tier))
    return BlindItem.objects.filter(~answered, begun, tier=tier, is_closed=False).order_by("pk")


def finds(asking: Asking, tier: Tier) -> QuerySet[Denial]:
    assert asking.hunt
    return unnamed(asking.hunt).order_by("created")


def sought(asking: Asking) -> Q:
    return Q(~overlapping(asking.hunt.denials.all()), hunt=asking.hunt) if asking.hunt else Q(hunt=None)
