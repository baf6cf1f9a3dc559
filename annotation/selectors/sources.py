"""Where the label page's items come from. Each is a `Source` for `unasked`."""

from django.db.models import Case, Q, QuerySet, When

from annotation.models import Assignment, BlindItem, Check, Denial, QueueItem, Tier
from annotation.selectors.assignments import covered_by
from annotation.selectors.blind import new_to
from annotation.selectors.hunts import unnamed
from annotation.selectors.settled import near, overlapping
from annotation.selectors.unasked import Asking

MOST_LOOKED_AT = 200


def queued(asking: Asking, tier: Tier) -> QuerySet[QueueItem]:
    return QueueItem.objects.filter(sought(asking), tier=tier, assignment=asking.assignment).order_by("position")


def assigned(asking: Asking, tier: Tier) -> QuerySet[QueueItem]:
    """From all of the person's assignments, the oldest first."""
    own = Assignment.people.through.objects.filter(user=asking.user).values("assignment")
    return QueueItem.objects.filter(tier=tier, assignment__in=own).order_by("assignment_id", "position")


def checks(asking: Asking, tier: Tier) -> QuerySet[Check]:
    drawn = Check.objects.filter(sought(asking), tier=tier, is_closed=False).order_by("-is_served", "pk")
    return drawn.filter(covered_by(tier.assignments.filter(pk=asking.assignment.pk))) if asking.assignment else drawn


def repeats(asking: Asking, tier: Tier) -> QuerySet[BlindItem]:
    """Blind items that other people have answered, the oldest first."""
    begun = overlapping(near(tier.annotation_set.all()))
    # As a CASE, or PostgreSQL would join every item to every label of its recording.
    is_likely = Case(When(new_to(asking.user, tier) & begun, then=True), default=False)
    likely = tier.blinditem_set.filter(is_likely, is_closed=False).order_by("pk")
    # With too few people thousands can wait. The limit keeps the database from trying costlier conditions on them all.
    return BlindItem.objects.filter(pk__in=likely[:MOST_LOOKED_AT]).order_by("pk")


def finds(asking: Asking, tier: Tier) -> QuerySet[Denial]:
    assert asking.hunt
    return unnamed(asking.hunt).order_by("created")


def sought(asking: Asking) -> Q:
    return Q(~overlapping(asking.hunt.denials.all()), hunt=asking.hunt) if asking.hunt else Q(hunt=None)
