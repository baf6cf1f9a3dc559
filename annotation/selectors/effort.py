"""How long people have spent on a tier, judged by when their answers arrived."""

from datetime import datetime, timedelta
from itertools import pairwise

from annotation.models import Annotation, Denial, Tier

#: A longer wait between two answers was a break.
BREAK = timedelta(minutes=2)


def time_spent(tier: Tier, after: datetime | None) -> tuple[timedelta, datetime | None]:
    """The time that went into the tier's answers since `after`, and when the last of them came.

    An answer took the time since its author's last on any tier, so that tiers labelled together share their time.
    """
    recent = {"tier__project": tier.project_id} | ({"created__gt": after - BREAK} if after else {})
    made = Annotation.with_retracted.filter(**recent, imported=None).exclude(how=Annotation.How.IMPORTED)
    given = made.values_list("author", "created", "tier").union(
        Denial.objects.filter(**recent).values_list("user", "created", "tier")
    )
    spent, until = timedelta(), after
    for (before, then, _), (author, now, on) in pairwise(sorted(given)):
        if on == tier.pk and author == before and now - then < BREAK and (not after or now > after):
            spent, until = spent + (now - then), max(now, until or now)
    return spent, until
