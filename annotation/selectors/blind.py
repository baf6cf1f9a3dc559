"""Which items go blind to several people, and who is still to answer each. It all follows from the annotations."""

import hashlib
from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, Func, IntegerField, OuterRef, Q, Subquery
from django.db.models.lookups import Range

from annotation.models import Annotation, BlindItem, Interval, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import voiceless
from annotation.selectors.settled import meeting, near, overlapping

SEEN = BlindItem.seen_by.through.objects


def is_chosen(item: Interval, share: int) -> bool:
    """A draw that depends on the place alone, so it is the same on every tier, and however often the item is leased."""
    place = repr((item.recording.name, *item.span, item.channel))
    return int.from_bytes(hashlib.sha256(place.encode()).digest()[:8]) % 100 < share


def waiting(tier: Tier, people: int) -> Q:
    """A condition on a tier's blind items: someone has answered blind, and fewer than `people` have."""
    given = meeting(near(tier.annotation_set.filter(counted(tier.project_id), how=Annotation.How.BLIND)))
    authors = Func("author", template="COUNT(DISTINCT %(expressions)s)", output_field=IntegerField())
    return Q(Range(Subquery(given.values(count=authors)), (1, people - 1)), ~overlapping(voiceless(tier)))


def waiting_for(user: User, tier: Tier, people: int) -> Q:
    return new_to(user, tier) & waiting(tier, people)


def new_to(user: User, tier: Tier) -> Q:
    """A condition on a tier's blind items: the person has neither answered, nor skipped, nor seen an answer."""
    answers, skips = tier.annotation_set.filter(author=user), tier.skip_set.filter(user=user)
    return Q(~overlapping(near(answers)), ~overlapping(near(skips)), ~seen_by(user))


def seen_by(user: User) -> Any:
    return Exists(SEEN.filter(blinditem=OuterRef("pk"), user=user))
