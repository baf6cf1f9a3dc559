"""Writing an import to the database, and taking it out again."""

from collections import defaultdict
from collections.abc import Sequence
from posixpath import basename
from typing import Any
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import connection, transaction
from django.utils import timezone

from annotation.models import (
    Annotation,
    Change,
    Completion,
    Import,
    ImportedSuggestion,
    Label,
    Project,
    Recording,
    Tier,
)
from annotation.services.imports.reconciling import Reconciler
from annotation.services.imports.statements import Reading, Said, Statements
from annotation.services.jobs import request_round
from annotation.services.rows import batches, insert
from annotation.services.summaries import of_revert
from annotation.templatetags.figures import count
from ml.errors import EarmarkError

Speaker = Recording.speakers.through


def save(project: Project, author: User, files: Sequence[Statements], reading: Reading) -> Import:
    """The import is not kept if it changed nothing, and then has no id."""
    names = [basename(file.table.name) for file in files]
    title = ", ".join(names[:3]) + f" and {len(names) - 3:,} more" * (len(names) > 3)
    done = project.imports.create(author=author, title=title.encode(errors="replace").decode())
    outcomes = Reconciler(project, files, reading.options, reading.counts).outcomes()
    sources = [outcome.source.pk for outcome in outcomes if outcome.source]

    replaced = list({pk for outcome in outcomes for pk in outcome.replaced})
    for some in batches(replaced, 900):
        Annotation.objects.filter(pk__in=some).update(retracted=done.created, replaced_by=done)
    # Ids in a run from a random one are as unique as random ones, and go into the index in order.
    ids, created = (
        iter(range(first := uuid4().int, first + (1 << 40))),
        connection.ops.adapt_datetimefield_value(done.created),
    )
    rows = (
        (*said[:8], said.author or author.pk, *said[9:], f"{next(ids):032x}", source, done.pk, created)
        for outcome, source in zip(outcomes, sources, strict=True)
        for said in outcome.new
    )
    insert(Annotation, [*Said._fields, "id", "source", "imported", "created"], rows)
    done.added, done.replaced = sum(len(outcome.new) for outcome in outcomes), len(replaced)

    others = {
        "Suggestions, which become labels only if their source is person, or their tier has no [model]": _suggest(
            done, files
        ),
        "Stretches marked complete": _complete(done, files),
        "Recordings with new metadata": _describe(done, files),
    }
    reading.counts.update(others)
    vocabulary = reading.vocabulary
    done.changes |= {
        "tiers": [tier.pk for tier in vocabulary.new_tiers],
        "labels": [label.pk for labels in vocabulary.new_labels.values() for label in labels],
    }
    has_changed = done.added or done.replaced or any(others.values()) or any(done.changes.values())
    done.changes["sources"] = sources
    if mapped := {said.original_tier for file in files for said in file.said} - {""}:
        how = {key: getattr(reading.options.mapping, key) for key in ("tiers", "fold", "scope_speakers")}
        done.changes["mapping"] = how | {"of": sorted(mapped)}
    if has_changed:
        done.save()
        said = f"Imported {done}: {count(done.added, 'annotation')} added, {done.replaced:,} replaced"
        project.changes.create(author=author, kind=Change.Kind.IMPORT, summary=said, imported=done)
    else:
        done.delete()
    return done


@transaction.atomic
def undo_import(done: Import, *, by: User | None = None) -> None:
    """Take out what it added and bring back what it replaced. What people have made of its labels since stays."""
    project = done.project
    request_round(project)
    if not Import.objects.filter(pk=done.pk, undone=None).update(undone=timezone.now()):
        return
    for later in project.imports.filter(pk__gt=done.pk, undone=None):
        builds_on_it = any(model.filter(imported=done, replaced_by=later).exists() for model in _REPLACEABLE)
        if builds_on_it or set(later.changes["sources"]) & set(done.changes["sources"]):
            raise EarmarkError(f"The later import of {later} builds on this one. Undo that first.")
    for change in project.changes.filter(imported=done):
        project.changes.create(
            author=by, kind=change.kind, summary=of_revert(change.summary), imported=done, reverts=change
        )
    for rows in (*_REPLACEABLE, Completion.objects):
        rows.filter(imported=done).delete()
    Annotation.with_retracted.filter(replaced_by=done).update(retracted=None, replaced_by=None)
    ImportedSuggestion.objects.filter(replaced_by=done).update(replaced_by=None)
    for some in batches(done.changes["speakers"], 900):
        Speaker.objects.filter(pk__in=some).delete()
    recordings = project.recordings.in_bulk(map(int, done.changes["recordings"]))
    for pk, recording in recordings.items():
        for field, changes in done.changes["recordings"][str(pk)].items():
            facts = getattr(recording, field)
            # A fact that a later import has changed again is that one's.
            facts |= {key: before for key, (before, after) in changes.items() if facts.get(key) == after}
            setattr(recording, field, {key: value for key, value in facts.items() if value is not None})
    Recording.objects.bulk_update(recordings.values(), ["metadata", "layout"], batch_size=200)
    unused = {"annotation": None, "importedsuggestion": None, "guideline": ""}
    for some in batches(done.changes["labels"], 900):
        Label.objects.filter(pk__in=some, recordings=None, microphones=None, examples=None, **unused).delete()
    Tier.objects.filter(pk__in=done.changes["tiers"], labels=None, completion=None, example=None, **unused).delete()


_REPLACEABLE: tuple[Any, ...] = (Annotation.with_retracted, ImportedSuggestion.objects)


def _suggest(done: Import, files: Sequence[Statements]) -> int:
    """They replace those that were imported before for the same recording and tier."""
    rows = {said[:6]: confidence for file in files for said, confidence in file.suggested}
    recordings = defaultdict(set)
    for recording, tier, *_ in rows:
        recordings[tier].add(recording)
    for tier, own in recordings.items():
        for some in batches(own, 900):
            ImportedSuggestion.objects.filter(tier=tier, recording__in=some, replaced_by=None).update(replaced_by=done)
    fields = ["recording", "tier", "start_ms", "end_ms", "channel", "label", "confidence", "imported"]
    insert(ImportedSuggestion, fields, ((*said, sure, done.pk) for said, sure in rows.items()))
    return len(rows)


def _complete(done: Import, files: Sequence[Statements]) -> int:
    place = ("recording_id", "tier_id", "start_ms", "end_ms")
    if not (given := {row[:4]: row[4] for file in files for row in file.complete}):
        return 0
    known = set(Completion.objects.filter(tier__project=done.project).values_list(*place))
    new = [
        Completion(**dict(zip(place, row, strict=True)), author_id=author, imported=done)
        for row, author in given.items()
        if row not in known
    ]
    return len(Completion.objects.bulk_create(new))


def _describe(done: Import, files: Sequence[Statements]) -> int:
    """Keep the recordings' speakers, metadata and layouts, noting in `done` how they were before."""
    speakers = {pair for file in files for pair in file.speakers}
    speakers -= set(Speaker.objects.filter(recording__project=done.project).values_list("recording", "label"))
    made = Speaker.objects.bulk_create(Speaker(recording_id=pk, label_id=label) for pk, label in sorted(speakers))
    changes: dict[Recording, dict[str, Any]] = defaultdict(dict)
    described = [each for file in files for each in file.described]
    whole = done.project.recordings.in_bulk({recording.pk for recording, _ in described})
    for recording, info in ((whole[each.pk], info) for each, info in described):
        for field in ("metadata", "layout"):
            facts = getattr(recording, field)
            for key, value in getattr(info, field).items():
                if facts.get(key) != value:
                    changes[recording].setdefault(field, {}).setdefault(key, [facts.get(key), None])[1] = value
                    facts[key] = value
    Recording.objects.bulk_update(changes, ["metadata", "layout"], batch_size=200)
    done.changes = {"speakers": [each.pk for each in made], "recordings": {each.pk: c for each, c in changes.items()}}
    return sum("metadata" in each for each in changes.values())
