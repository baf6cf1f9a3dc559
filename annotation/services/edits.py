"""Changing many annotations at once, all or none, without undoing what someone else has done meanwhile."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import nullcontext
from uuid import UUID

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotation.models import Annotation, Change, Completion, Edit, Project, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import PLACED, as_marks
from annotation.services import rights
from annotation.services.annotations import add_complete, check, clear_complete, note
from annotation.services.jobs import lock, note_change
from annotation.services.ledger import Entry, noting
from annotation.services.overruling import overrule
from annotation.services.veil import discount
from annotation.templatetags.figures import count
from ml.errors import ConflictError, EarmarkError
from ml.learning.coverage import marks, touched


@transaction.atomic
def apply_edit(
    project: Project,
    *,
    id: UUID,
    author: User,
    add: Sequence[Annotation] = (),
    remove: Collection[UUID] = (),
    complete: Sequence[Completion] = (),
    incomplete: Sequence[Completion] = (),
    if_unlabelled: bool = False,
    force: bool = False,
    entry: Entry | None = None,
) -> bool:
    """Returns whether the edit is new: one that is sent again does nothing.

    Adding a retracted annotation brings it back as it was, with its author. So swapping `add` and `remove` is an undo.
    Unless `force` is set, the edit is refused if part of it has been done already, which means that its author had not
    seen a later change. With `if_unlabelled`, so is one that adds where there is now an annotation, other than
    in the very place of one that it removes. It is a change of its own in the history, unless it is part of an `entry`.
    """
    lock(project)
    if not Edit.objects.get_or_create(id=id, defaults={"project": project, "author": author})[1]:
        return False
    ids = [*remove, *(annotation.pk for annotation in add)]
    if len(set(ids)) < len(ids):
        raise EarmarkError("An edit can name each annotation only once.")
    known = Annotation.with_retracted.select_related("tier", "recording", "label").in_bulk(ids)
    if any(annotation.tier.project_id != project.pk for annotation in known.values()):
        raise EarmarkError("That id belongs to another annotation. Make a new one for each.")
    going = [known[pk] for pk in remove if pk in known and not known[pk].retracted]
    returning = [known[each.pk] for each in add if each.pk in known and known[each.pk].retracted]
    new = [each for each in add if each.pk not in known]
    rights.require_changeable(author, project, going + returning)
    decided = [each for each in returning if each.how == Annotation.How.DECIDED]
    rights.require_sayable(author, project, (each.how for each in new + decided))
    if len(going + returning + new) < len(ids) and not force:
        raise ConflictError("It was changed in another tab, or by someone else, before this edit arrived.")

    Annotation.objects.filter(pk__in=[each.pk for each in going]).update(retracted=timezone.now())
    vacated = {(each.recording_id, each.span) for each in going}
    fresh = [each for each in returning + new if (each.recording_id, each.span) not in vacated]
    if if_unlabelled and not force and _meets_others(fresh):
        raise ConflictError("It was labelled in another tab, or by someone else, before this edit arrived.")
    for annotation in returning + new:
        check(annotation)
    Annotation.with_retracted.filter(pk__in=[each.pk for each in returning]).update(retracted=None)
    inherited = defaultdict(set)
    for annotation in going:
        inherited[annotation.recording_id, annotation.tier_id].add(annotation.original_tier)
    for annotation in new:
        annotation.author = author
        # What is moved, split or relabelled goes back to the tier of the file that it came from.
        if len(before := inherited[annotation.recording_id, annotation.tier_id]) == 1:
            [annotation.original_tier] = before
    overrule(project, author, going, new)
    discount(project, author, new)
    Annotation.objects.bulk_create(new)

    with nullcontext(entry) if entry else noting(project, author, Change.Kind.LABELS) as noted:
        note(noted, author, returning + new, going, is_back=not new)
        for stretch in incomplete:
            clear_complete(noted, stretch, author)
        for stretch in complete:
            add_complete(noted, stretch, author)
    note_change(project, max(_taught(going), _taught(returning + new)))
    return True


def _taught(annotations: Sequence[Annotation]) -> int:
    """How many labels they count as, towards the next round. A stroke of a trace is one, however many its points."""
    learnt = [each for each in annotations if each.tier.kind != Tier.Kind.TEXT]
    traced = sum(each.rating is not None and not each.span.length for each in learnt)
    return len(learnt) - max(traced - 1, 0)


def uphold(project: Project, ids: Collection[UUID], *, by: User, upheld: bool = True) -> None:
    """Record that someone has listened again and keeps these labels, whatever the model makes of them."""
    kept = Annotation.objects.filter(tier__project=project, pk__in=ids).exclude(upheld=upheld)
    with noting(project, by, Change.Kind.DECISION) as entry:
        entry.places += kept
        entry.say(f"{'Kept' if upheld else 'Reopened'} {count(len(entry.places), 'label')} that the model disputes")
        entry.update(kept, upheld=upheld)


def _meets_others(annotations: Sequence[Annotation]) -> bool:
    for tier in {each.tier for each in annotations}:
        own = marks((each.recording_id, *each.span, 0, each.channel or 0) for each in annotations if each.tier == tier)
        said = tier.annotation_set.filter(counted(tier.project_id))
        others = as_marks(said.filter(recording__in=np.unique(own["recording"]).tolist()), *PLACED)
        if touched(own, others[others["start"] < others["end"]]).any():
            return True
    return False
