"""How long a tier's queue must be, for those who are taking from it."""

from django.utils import timezone

from annotation.models import Fit, Tier

#: Long enough to serve a few people until the next round is ready.
QUEUE_LENGTH = 100
LONGEST_QUEUE = 5000
#: The same, for each person of an assignment.
PORTION = 50


def queue_length(tier: Tier) -> int:
    """Room for what people hold, and for as much again, which they label during a slow round."""
    held = tier.lease_set.filter(expires__gt=timezone.now()).count()
    return max(QUEUE_LENGTH, 2 * tier.project.batch_size, min(2 * held, LONGEST_QUEUE))


def portion_length(tier: Tier, people: int) -> int:
    return min(people * max(PORTION, 2 * tier.project.batch_size), LONGEST_QUEUE)


def is_too_short(tier: Tier, fit: Fit | None) -> bool:
    """Whether so many people have come since its round that another would make the queue much longer."""
    present = tier.queueitem_set.filter(hunt=None, assignment=None).count()
    return bool(fit and QUEUE_LENGTH <= present < fit.unlabelled and 1.5 * present < queue_length(tier))
