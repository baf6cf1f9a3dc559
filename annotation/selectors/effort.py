"""How long people have spent, judged by when their answers arrived."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from django.contrib.auth.models import User
from django.db.models import Case, F, IntegerField, Q, When

from annotation.models import Annotation, Denial, Project, Tier
from annotation.selectors.cursors import fetched

#: A longer wait between two answers was a break.
BREAK = timedelta(minutes=2)
#: On a tier with a unit, the wait may also hold one hearing of what is labelled, up to this long.
LONGEST_HEARING = timedelta(hours=1)
#: For annotations: made on a page or through the API, and not read from a file.
GIVEN_HERE = Q(imported=None) & ~Q(how=Annotation.How.IMPORTED)


def time_spent(tier: Tier, after: datetime | None) -> tuple[timedelta, datetime | None]:
    """The time that went into the tier's answers since `after`, and when the last of them came."""
    spent, until = timedelta(), after
    longest = BREAK + LONGEST_HEARING * bool(tier.unit)
    for _, arrival, on, taken in _timed(tier.project_id, since=after and after - longest):
        now = arrival.replace(tzinfo=UTC)  # SQLite's have no zone
        if on == tier.pk and (not after or now > after):
            spent, until = spent + taken, max(now, until or now)
    return spent, until


def time_by_person(project: Project, only: User | None = None) -> defaultdict[int, timedelta]:
    spent = defaultdict[int, timedelta](timedelta)
    for author, _, _, taken in _timed(project.pk, by=only):
        spent[author] += taken
    return spent


def _timed(
    project: int, since: datetime | None = None, by: User | None = None
) -> Iterator[tuple[int, datetime, int, timedelta]]:
    """The author, arrival, tier and duration of each answer that followed no break.

    An answer took the time since its author's last on any tier, so that tiers labelled together share their time.
    """
    recent = {"tier__project": project} | ({"created__gt": since} if since else {})
    made = Annotation.with_retracted.filter(GIVEN_HERE, Q(author=by) if by else Q(), **recent)
    denied = Denial.objects.filter(Q(user=by) if by else Q(), **recent)
    heard = Case(When(tier__unit="", then=0), default=F("end_ms") - F("start_ms"), output_field=IntegerField())
    rest = ("created", "tier", heard)
    given = made.values_list("author", *rest).union(denied.values_list("user", *rest))
    answers = fetched(given.order_by("author", "created", "tier"))
    for (before, then, *_), (author, now, on, heard_ms) in pairwise(answers):
        longest = BREAK + min(timedelta(milliseconds=heard_ms), LONGEST_HEARING) if heard_ms else BREAK
        if author == before and (taken := now - then) < longest:
            yield author, now, on, taken
