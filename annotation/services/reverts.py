"""Taking back a change of the history: all of it, or none if something later is in the way."""

from functools import cache
from typing import Any
from uuid import uuid4

from django.apps import apps
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Exists, Model, OuterRef, Q, QuerySet

from annotation.models import Annotation, Change, Label, Patch, Project, Role, Tier
from annotation.selectors.access import require, require_server_owner
from annotation.selectors.history import final, role_to_revert
from annotation.services import projects, summaries, tiers
from annotation.services.edits import apply_edit
from annotation.services.imports import undo_import
from annotation.services.jobs import request_round
from annotation.services.ledger import Entry, noting
from ml.errors import ConflictError, EarmarkError


@transaction.atomic
def revert(change: Change, *, by: User, role: Role) -> tuple[Change, bool]:
    """Returns the change that reverts it, and whether that is new. A change is reverted once."""
    require(role, role_to_revert(change, by))
    if reason := final(change):
        raise EarmarkError(reason)
    request_round(change.project)  # first, for its lock on the project
    if earlier := Change.objects.filter(reverts=change).first():
        return earlier, False
    if change.imported:
        undo_import(change.imported, by=by)
        return Change.objects.get(reverts=change), True
    about = {name: getattr(change, name) for name in ("recording_id", "tier", "start_ms", "end_ms")}
    with noting(change.project, by, change.kind, summaries.of_revert(change.summary), reverts=change, **about) as entry:
        _swap_annotations(entry, change, by)
        _Unpatching(entry, change, by).run()
    if not entry.change.pk:
        raise ConflictError("Nothing of it is left to revert.")
    return entry.change, True


def _swap_annotations(entry: Entry, change: Change, by: User) -> None:
    """Retract what it added, and bring back what it retracted."""
    added = dict(change.steps.values_list("annotation", "is_added"))
    added |= {change.annotation: True} if change.annotation else {}
    if not added:
        return
    known = Annotation.with_retracted.in_bulk(added)
    if len(known) < len(added):
        raise ConflictError("A label in it has gone since, with its tier, its name or its import.")
    if moved := [pk for pk, each in known.items() if added[pk] == bool(each.retracted)]:
        later = Q(annotation=moved[0]) | Q(steps__annotation=moved[0])
        if (by_import := known[moved[0]].replaced_by_id) is not None:
            later |= Q(imported=by_import)
        raise _in_the_way(change, Change.objects.filter(later), "A label in it was changed again")
    going, returning = [pk for pk in known if added[pk]], [each for pk, each in known.items() if not added[pk]]
    # The label page corrects a label by adding one and then deleting one, so that answer is older than the change.
    since = OuterRef("created") if len(added) == 1 else change.created
    same = {name: OuterRef(name) for name in ("recording", "tier", "start_ms", "end_ms", "author")}
    answers = Annotation.objects.filter(created__gt=since, **same).exclude(pk__in=going)
    answers = answers.filter(Q(channel=OuterRef("channel")) | Q(channel=None))
    if Annotation.with_retracted.filter(Exists(answers), pk__in=[each.pk for each in returning]).exists():
        raise ConflictError("The same person has given that stretch another label since. Revert or delete that first.")
    apply_edit(change.project, id=uuid4(), author=by, add=returning, remove=going, entry=entry)


class _Unpatching:
    """Plays a change's patches backwards. Tiers, labels and the project go through their services' checks."""

    def __init__(self, entry: Entry, change: Change, by: User) -> None:
        self._entry, self._change, self._by = entry, change, by
        # A tier that comes back can have thousands of rows, which all refer to the same few.
        self._exists = cache(lambda model, pk: model._base_manager.filter(pk=pk).exists())

    def run(self) -> None:
        for patch in self._change.patches.order_by("-pk").iterator():
            model = apps.get_model(patch.model)
            rows = model._base_manager.filter(pk__in=patch.keys)
            try:
                if patch.after is None:
                    self._bring_back(model(**self._values(model, patch.before)))
                elif patch.before is None:
                    self._take_out(patch, rows)
                else:
                    self._set_back(patch, rows)
            except IntegrityError:
                name = model._meta.verbose_name
                raise ConflictError(
                    f"Another {name} has taken its name or its place since. Change that first."
                ) from None

    def _bring_back(self, row: Model) -> None:
        if isinstance(row, Tier):
            tiers.check_tier(row, is_new=True)
        self._entry.create(row)

    def _take_out(self, patch: Patch, rows: QuerySet[Any]) -> None:
        if not (row := rows.first()):
            raise self._changed(patch, "was removed or changed")
        if isinstance(row, Tier):
            tiers.drop_tier(self._entry, row)
        elif isinstance(row, Label):
            tiers.drop_label(self._entry, row)
        else:
            self._entry.delete(rows)

    def _set_back(self, patch: Patch, rows: QuerySet[Any]) -> None:
        """Of many rows, those that have gone with a recording are passed over."""
        before, after = (self._values(rows.model, side) for side in (patch.before, patch.after))
        now = list(rows.values(*after))
        if any(each != after for each in now) or (not now and rows.model in (Tier, Label)):
            raise self._changed(patch, "was changed again" if now else "was removed")
        if rows.model is Tier:
            tiers.set_tier(self._entry, rows.get(), before)
        elif rows.model is Project:
            if "name" in before:
                require_server_owner(self._by)
            projects.set_project(self._entry, rows.get(), before)
        else:
            self._entry.update(rows, **before)

    def _values(self, model: type[Model], stored: Any) -> dict[str, Any]:
        values = {}
        for field in model._meta.concrete_fields:
            if field.attname in stored:
                value = values[field.attname] = field.to_python(stored[field.attname])
                # The database would find this out only at the commit.
                if (parent := field.related_model) and value is not None and not self._exists(parent, value):
                    raise ConflictError(
                        f"Its {field.verbose_name} has been deleted or merged since. Revert that first."
                    )
        return values

    def _changed(self, patch: Patch, how: str) -> ConflictError:
        later = Change.objects.filter(patches__model=patch.model, patches__keys=patch.keys)
        return _in_the_way(self._change, later, f"The {apps.get_model(patch.model)._meta.verbose_name} in it {how}")


def _in_the_way(change: Change, changes: QuerySet[Change], what: str) -> ConflictError:
    """It names the later change, but not what that said, which may be a blind answer."""
    if not (later := changes.filter(pk__gt=change.pk).first()):
        return ConflictError(f"{what} since, so it cannot be reverted.")
    who = f" by {later.author}" if later.author else ""
    return ConflictError(
        f"{what}{who}, in change {later.pk} of {later.created:%d %b %Y, %H:%M} UTC. Revert that first."
    )
