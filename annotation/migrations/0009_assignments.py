import django.db.models.deletion
import django.db.models.functions.comparison
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0008_agreement"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="blind_people",
            field=models.PositiveSmallIntegerField(db_default=2, default=2),
        ),
        migrations.AddField(
            model_name="project",
            name="blind_share",
            field=models.PositiveSmallIntegerField(db_default=0, default=0),
        ),
        migrations.CreateModel(
            name="Assignment",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("is_everywhere", models.BooleanField(default=False)),
                (
                    "order",
                    models.CharField(
                        choices=[("queue", "by the queue"), ("time", "in time order")], default="queue", max_length=16
                    ),
                ),
                ("planned_for", models.PositiveSmallIntegerField(default=0)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("people", models.ManyToManyField(related_name="assignments", to=settings.AUTH_USER_MODEL)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="assignments", to="annotation.project"
                    ),
                ),
                ("recordings", models.ManyToManyField(related_name="assignments", to="annotation.recording")),
                ("tiers", models.ManyToManyField(related_name="assignments", to="annotation.tier")),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="queueitem",
            name="assignment",
            field=models.ForeignKey(
                db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, to="annotation.assignment"
            ),
        ),
        migrations.AddIndex(
            model_name="queueitem",
            index=models.Index(
                condition=models.Q(("assignment__isnull", False)),
                fields=["assignment", "tier", "position"],
                name="assigned_order",
            ),
        ),
        migrations.CreateModel(
            name="BlindItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start_ms", models.PositiveIntegerField()),
                ("end_ms", models.PositiveIntegerField()),
                ("channel", models.PositiveSmallIntegerField(null=True)),
                ("is_closed", models.BooleanField(default=False)),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="annotation.recording"
                    ),
                ),
                ("seen_by", models.ManyToManyField(related_name="+", to=settings.AUTH_USER_MODEL)),
                ("tier", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="annotation.tier")),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(fields=["recording", "tier", "start_ms"], name="blinditem_place"),
                    models.Index(
                        condition=models.Q(("is_closed", False)), fields=["tier", "id"], name="blinditem_open"
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("start_ms__lte", models.F("end_ms"))), name="blinditem_runs_forwards"
                    ),
                    models.UniqueConstraint(
                        models.F("recording"),
                        models.F("tier"),
                        models.F("start_ms"),
                        models.F("end_ms"),
                        django.db.models.functions.comparison.Coalesce("channel", 0),
                        name="one_blind_item_a_place",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="PracticeAnswer",
            fields=[
                ("start_ms", models.PositiveIntegerField()),
                ("end_ms", models.PositiveIntegerField()),
                ("channel", models.PositiveSmallIntegerField(null=True)),
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("rating", models.FloatField(null=True)),
                ("settled_rating", models.FloatField(null=True)),
                ("is_right", models.BooleanField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "label",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.label"
                    ),
                ),
                (
                    "recording",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, to="annotation.recording"
                    ),
                ),
                (
                    "settled_label",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="annotation.label"
                    ),
                ),
                ("tier", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to="annotation.tier")),
                ("user", models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to=settings.AUTH_USER_MODEL)),
            ],
            options={
                "abstract": False,
                "indexes": [models.Index(fields=["recording", "tier", "start_ms"], name="practiceanswer_place")],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(("start_ms__lte", models.F("end_ms"))), name="practiceanswer_runs_forwards"
                    ),
                    models.UniqueConstraint(
                        models.F("user"),
                        models.F("tier"),
                        models.F("recording"),
                        models.F("start_ms"),
                        models.F("end_ms"),
                        django.db.models.functions.comparison.Coalesce("channel", 0),
                        name="one_try_an_item",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(
                            models.Q(
                                ("label__isnull", False),
                                ("rating", None),
                                ("settled_label__isnull", False),
                                ("settled_rating", None),
                            ),
                            models.Q(
                                ("label", None),
                                ("rating__isnull", False),
                                ("settled_label", None),
                                ("settled_rating__isnull", False),
                            ),
                            _connector="OR",
                        ),
                        name="practice_has_one_value",
                    ),
                ],
            },
        ),
    ]
