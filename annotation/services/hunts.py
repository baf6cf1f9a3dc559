"""Starting a hunt, and what people say in one."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation.limits import MOST_HUNTS
from annotation.models import Denial, Hunt, Label, Lease, Recording, Tier
from annotation.selectors.hunts import followed, hunts_of
from annotation.selectors.rounds import current_fits
from annotation.services.jobs import note_change, request_round
from annotation.units import check_per_segment
from ml.errors import EarmarkError
from ml.time import Span

#: An open hunt is noted as open this often.
NOTED_EVERY = timedelta(minutes=1)


@transaction.atomic
def start(tier: Tier, labels: Collection[Label], *, is_inverted: bool = False) -> Hunt:
    """Or take up the hunt that there already is for these labels."""
    check_per_segment(tier, "a hunt")
    if not labels:
        raise EarmarkError("Choose at least one label.")
    if stray := next((label for label in labels if label.tier_id != tier.pk), None):
        raise EarmarkError(f'"{stray}" is not a label of "{tier}".')
    request_round(tier.project)
    hunts = list(hunts_of(tier))
    for hunt in hunts:
        if hunt.is_inverted == is_inverted and set(hunt.labels.all()) == set(labels):
            hunt.opened = timezone.now()
            hunt.save(update_fields=["opened"])
            return hunt
    if len(hunts) >= MOST_HUNTS:
        raise EarmarkError(f'"{tier}" has {MOST_HUNTS} hunts already. Delete one on the progress page.')
    hunt = tier.hunts.create(is_inverted=is_inverted, opened=timezone.now())
    hunt.labels.set(labels)
    return hunt


def keep_open(hunt: Hunt) -> None:
    """Have rounds go on following the hunt, and ask for one if they had stopped."""
    now, project = timezone.now(), hunt.tier.project
    if hunt.opened < now - NOTED_EVERY or hunt not in followed(hunt.tier):
        Hunt.objects.filter(pk=hunt.pk).update(opened=now)
        fit = current_fits(project).get(hunt.tier_id)
        if not fit or fit.round_id != hunt.round_id:
            request_round(project)


def merge_label(label: Label, into: Label) -> None:
    """A hunt for only one of the two now has more hits, so what it had ruled out is open again."""
    parted = set(label.hunts.all()) ^ set(into.hunts.all())
    widened = [hunt for hunt in parted if not hunt.is_inverted]
    Denial.objects.filter(hunt__in=widened).delete()
    into.hunts.add(*label.hunts.all())


@transaction.atomic
def delete(hunt: Hunt) -> None:
    """With its denials. The labels that were given in it stay."""
    request_round(hunt.tier.project)
    hunt.delete()


@transaction.atomic
def deny(*, id: UUID, hunt: Hunt, recording: Recording, span: Span, user: User, channel: int | None = None) -> Denial:
    recording.check_span(span)
    recording.check_channel(channel)
    place = {"recording": recording, "tier": hunt.tier, "start_ms": span.start, "end_ms": span.end, "channel": channel}
    denial, created = Denial.objects.get_or_create(id=id, defaults={"hunt": hunt, "user": user, **place})
    if created:
        Lease.objects.filter(user=user, **place).delete()
        note_change(recording.project)
    elif (denial.hunt, denial.user, denial.recording, denial.span) != (hunt, user, recording, span):
        raise EarmarkError("That id belongs to another denial. Make a new one for each.")
    return denial


@transaction.atomic
def take_back(denials: QuerySet[Denial]) -> None:
    for denial in denials:
        note_change(denial.tier.project)
        denial.delete()
