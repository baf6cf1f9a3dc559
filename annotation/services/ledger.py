"""Writing the history. A service changes rows through an `Entry`, which keeps what it takes to revert that."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Model, QuerySet

from annotation.models import Annotation, Change, Interval, Patch, Project, Step
from annotation.services import summaries

#: A revert names them all in one query.
KEYS_A_PATCH = 10_000


class Entry:
    def __init__(self, change: Change) -> None:
        self.change = change
        #: Whoever adds or retracts annotations lists them here.
        self.added: list[Annotation] = []
        self.retracted: list[Annotation] = []
        #: Where else it happened.
        self.places: list[Interval] = []
        self._patches: list[Patch] = []

    def say(self, summary: str) -> None:
        """Unless it has words already, as a revert and a larger change do."""
        self.change.summary = self.change.summary or summary

    def create[M: Model](self, row: M) -> M:
        # As it is, so that a row that comes back keeps the time when it was made.
        if row.pk and getattr(row, "created", None):
            row.save_base(raw=True, force_insert=True)
        else:
            row.save(force_insert=True)
        return self.created(row)

    def created[M: Model](self, row: M) -> M:
        self._copy(row, "after")
        return row

    def delete(self, rows: QuerySet[Any]) -> None:
        """What would go with them is not kept, so delete that first."""
        for row in rows.iterator():
            self._copy(row, "before")
        rows.delete()

    def update(self, rows: QuerySet[Any], **values: Any) -> None:
        """Give foreign keys as ids: `label_id=3`."""
        alike: dict[str, list[Any]] = defaultdict(list)
        befores = {}
        for pk, *old in rows.values_list("pk", *values).iterator():
            if before := {name: was for name, was in zip(values, old, strict=True) if was != values[name]}:
                alike[repr(before)].append(pk)
                befores[repr(before)] = before
        for spelt, keys in alike.items():
            fields = {"before": befores[spelt], "after": {name: values[name] for name in befores[spelt]}}
            for first in range(0, len(keys), KEYS_A_PATCH):
                some = keys[first : first + KEYS_A_PATCH]
                self._patches.append(Patch(model=rows.model._meta.label_lower, keys=some, **fields))
        if alike:
            rows.update(**values)

    def set(self, row: Model, what: str, **values: Any) -> None:
        """Update one row, and say so. `what` is its name in a sentence."""
        self.update(type(row)._base_manager.filter(pk=row.pk), **values)
        if self._patches and (last := self._patches[-1]).model == row._meta.label_lower:
            self.say(summaries.of_fields(what, last.before or {}, last.after or {}))
        for name, value in values.items():
            setattr(row, name, value)

    def save(self) -> None:
        change, said = self.change, [*self.added, *self.retracted]
        if not (said or self._patches):
            return
        self._locate([*said, *self.places])
        if len(self.added) == 1 and not self.retracted:
            change.annotation, said = said[0].pk, []
        change.save()
        Step.objects.bulk_create(
            Step(
                change=change,
                annotation=each.pk,
                is_added=at < len(self.added),
                recording_id=each.recording_id,
                tier=each.tier_id,
                start_ms=each.start_ms,
                end_ms=each.end_ms,
            )
            for at, each in enumerate(said)
        )
        for patch in self._patches:
            patch.change = change
        Patch.objects.bulk_create(self._patches)

    def _locate(self, places: Sequence[Interval]) -> None:
        if len({each.recording_id for each in places}) == 1:
            self.change.recording_id = places[0].recording_id
            self.change.start_ms, self.change.end_ms = places[0].span
        if len({each.tier_id for each in places}) == 1:
            self.change.tier = places[0].tier_id

    def _copy(self, row: Model, side: str) -> None:
        fields = {field.attname: getattr(row, field.attname) for field in row._meta.concrete_fields}
        patch = Patch(model=row._meta.label_lower, keys=[row.pk], recording_id=fields.get("recording_id"))
        setattr(patch, side, fields)
        self._patches.append(patch)


@contextmanager
def noting(project: Project, author: User | None, kind: str, summary: str = "", **fields: Any) -> Iterator[Entry]:
    """One change, in one transaction. It is left out of the history if it changed nothing.

    So is one without an author: that is part of something else, such as the labels that an import makes.
    """
    with transaction.atomic(savepoint=False):
        yield (entry := Entry(Change(project=project, author=author, kind=kind, summary=summary, **fields)))
        if author:
            entry.save()
