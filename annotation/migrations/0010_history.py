import heapq
from collections.abc import Iterator
from itertools import islice
from typing import Any
from uuid import UUID, uuid5

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import annotation.models.history

Row = dict[str, Any]
#: The fields of a change, and those of its steps and patches by their model's name.
Event = tuple[Row, dict[str, list[Row]]]


def write_the_past(apps: Any, schema_editor: Any) -> None:
    """From what earlier versions kept. They noted neither who retracted a label, nor which were given together."""
    Change = apps.get_model("annotation", "Change")
    for project in apps.get_model("annotation", "Project").objects.all():
        named = {uuid5(each.pk, str(n)) for each in project.namings.all() for n in range(each.segments)}
        sources = [_added(apps, project, named), _retracted(apps, project), _imports(project), _others(apps, project)]
        events = heapq.merge(*sources, key=lambda event: event[0]["created"])
        while some := list(islice(events, 5000)):
            changes = Change.objects.bulk_create(Change(project=project, **fields) for fields, _ in some)
            for name in ("Step", "Patch"):
                model = apps.get_model("annotation", name)
                model.objects.bulk_create(
                    model(change=change, **fields)
                    for change, (_, parts) in zip(changes, some, strict=True)
                    for fields in parts.get(name, ())
                )
    undoings = Change.objects.filter(kind="import", author=None)
    for undoing in list(undoings):
        undoing.reverts = Change.objects.exclude(author=None).get(imported=undoing.imported_id)
        undoing.save(update_fields=["reverts"])


def _said(apps: Any, project: Any) -> Any:
    said = apps.get_model("annotation", "Annotation")._base_manager.filter(tier__project=project)
    fields = ["recording_id", "tier", "start_ms", "end_ms", "author_id", "created", "retracted", "rating", "text"]
    return said.values("id", "label__name", *fields)


def _place(row: Row) -> Row:
    return {name: row[name] for name in ("recording_id", "tier", "start_ms", "end_ms")}


def _value(row: Row) -> str:
    return f"“{row['label__name'] or row['text'][:80]}”" if row["rating"] is None else f"the rating {row['rating']:g}"


def _added(apps: Any, project: Any, named: set[UUID]) -> Iterator[Event]:
    for row in _said(apps, project).filter(imported=None).order_by("created").iterator():
        if row["id"] not in named:
            made = {"author_id": row["author_id"], "created": row["created"], "annotation": row["id"]}
            yield {"kind": "labels", "summary": f"Added {_value(row)}", **made, **_place(row)}, {}


def _retracted(apps: Any, project: Any) -> Iterator[Event]:
    for row in _said(apps, project).filter(retracted__isnull=False, replaced_by=None).order_by("retracted").iterator():
        change = {"kind": "labels", "summary": f"Deleted {_value(row)}", "created": row["retracted"], **_place(row)}
        yield change, {"Step": [{"annotation": row["id"], "is_added": False, **_place(row)}]}


def _imports(project: Any) -> list[Event]:
    changes = []
    for done in project.imports.all():
        summary = f"Imported {done.title}: {done.added:,} added, {done.replaced:,} replaced"
        same = {"kind": "import", "imported_id": done.pk}
        changes.append({"summary": summary, "author_id": done.author_id, "created": done.created, **same})
        changes += [{"summary": f"Reverted: {summary}", "created": done.undone, **same}] * bool(done.undone)
    return [(change, {}) for change in sorted(changes, key=lambda change: change["created"])]


def _others(apps: Any, project: Any) -> Iterator[Event]:
    events: list[tuple[Row, Row, Row, list[Row]]] = []
    for row in apps.get_model("annotation", "Completion").objects.filter(tier__project=project, imported=None).values():
        summary = f"Marked {(row['end_ms'] - row['start_ms']) / 1000:.1f} s as complete"
        patch = {"model": "annotation.completion", "recording_id": row["recording_id"]}
        change = {"kind": "labels", "summary": summary, **_place(row | {"tier": row["tier_id"]})}
        events.append((row, change, patch, []))
    for row in project.namings.values():
        members = _said(apps, project).filter(pk__in=[uuid5(row["id"], str(n)) for n in range(row["segments"])])
        steps = [{"annotation": each["id"], "is_added": True, **_place(each)} for each in members]
        change = {"kind": "naming", "summary": f"Named a cluster of {row['segments']:,} segments “{row['name']}”"}
        events.append((row, change, {"model": "annotation.naming"}, steps))
    for row, change, patch, steps in sorted(events, key=lambda event: event[0]["created"]):
        made = {"author_id": row["author_id"], "created": row["created"]}
        yield change | made, {"Step": steps, "Patch": [patch | {"keys": [row["id"]], "after": row}]}


class Migration(migrations.Migration):
    dependencies = [("annotation", "0009_assignments"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project', models.BigIntegerField()),
                ('recording', models.BigIntegerField(null=True)),
                ('digests', models.JSONField(default=list)),
                ('files', models.JSONField(default=list)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('due', models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name='label',
            name='guideline',
            field=models.TextField(blank=True, db_default='', default=''),
        ),
        migrations.AddField(
            model_name='release',
            name='left_out',
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name='tier',
            name='guideline',
            field=models.TextField(blank=True, db_default='', default=''),
        ),
        migrations.CreateModel(
            name='Change',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('created', models.DateTimeField(default=django.utils.timezone.now)),
                ('kind', models.CharField(choices=[('labels', 'Labels'), ('naming', 'Naming'), ('decision', 'Decision'), ('guideline', 'Guideline'), ('scheme', 'Scheme'), ('import', 'Import'), ('deletion', 'Deletion')], max_length=16)),
                ('summary', models.TextField()),
                ('tier', models.BigIntegerField(null=True)),
                ('start_ms', models.PositiveIntegerField(null=True)),
                ('end_ms', models.PositiveIntegerField(null=True)),
                ('annotation', models.UUIDField(db_index=True, null=True)),
                ('author', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('imported', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.import')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='changes', to='annotation.project')),
                ('recording', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.recording')),
                ('reverts', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='revert', to='annotation.change')),
            ],
            options={
                'ordering': ['-id'],
            },
        ),
        migrations.CreateModel(
            name='Patch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=100)),
                ('keys', models.JSONField(encoder=annotation.models.history.Exact)),
                ('before', models.JSONField(encoder=annotation.models.history.Exact, null=True)),
                ('after', models.JSONField(encoder=annotation.models.history.Exact, null=True)),
                ('change', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='patches', to='annotation.change')),
                ('recording', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.recording')),
            ],
            options={
                'verbose_name_plural': 'patches',
            },
        ),
        migrations.CreateModel(
            name='Step',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('annotation', models.UUIDField(db_index=True)),
                ('is_added', models.BooleanField()),
                ('tier', models.BigIntegerField()),
                ('start_ms', models.PositiveIntegerField()),
                ('end_ms', models.PositiveIntegerField()),
                ('change', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='steps', to='annotation.change')),
                ('recording', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotation.recording')),
            ],
        ),
        migrations.CreateModel(
            name='Example',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('start_ms', models.PositiveIntegerField()),
                ('end_ms', models.PositiveIntegerField()),
                ('channel', models.PositiveSmallIntegerField(null=True)),
                ('note', models.CharField(blank=True, max_length=200)),
                ('label', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='examples', to='annotation.label')),
                ('recording', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, to='annotation.recording')),
                ('tier', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='annotation.tier')),
            ],
            options={
                'ordering': ['id'],
                'abstract': False,
                'indexes': [models.Index(fields=['recording', 'tier', 'start_ms'], name='example_place')],
                'constraints': [models.CheckConstraint(condition=models.Q(('start_ms__lte', models.F('end_ms'))), name='example_runs_forwards')],
            },
        ),
        migrations.RunPython(write_the_past, migrations.RunPython.noop),
    ]
