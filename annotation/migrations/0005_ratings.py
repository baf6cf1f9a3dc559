from typing import Any

from django.db import migrations, models


def ask_for_a_round(apps: Any, editor: Any) -> None:
    """Rating tiers have no queue yet. An empty queue starts a round if any change is pending."""
    apps.get_model("annotation", "Project").objects.filter(tiers__kind="rating", pending=0).update(pending=1)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0004_speakers")]

    operations = [
        migrations.AddField("fit", "ccc", models.FloatField(null=True)),
        migrations.AddField("fit", "correlation", models.FloatField(null=True)),
        migrations.AddField("fit", "estimated_ccc", models.JSONField(null=True)),
        migrations.AddField("fit", "estimated_correlation", models.JSONField(null=True)),
        migrations.AddField("tier", "anchors", models.JSONField(default=list)),
        migrations.AddField("tier", "regressor", models.CharField(blank=True, max_length=16)),
        migrations.AddField("tier", "steps", models.PositiveSmallIntegerField(default=0)),
        migrations.RunPython(ask_for_a_round, migrations.RunPython.noop),
    ]
