from typing import Any

from django.db import migrations, models


def carry_over(apps: Any, schema_editor: Any) -> None:
    Batch = apps.get_model("annotation", "Batch")
    for project in apps.get_model("annotation", "Project").objects.all():
        Batch.objects.create(project=project, pending=project.pending)


class Migration(migrations.Migration):
    dependencies = [("annotation", "0011_queue_order")]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        "annotation.project", models.CASCADE, primary_key=True, related_name="+", serialize=False
                    ),
                ),
                ("pending", models.PositiveIntegerField(default=0)),
            ],
            options={"verbose_name_plural": "batches"},
        ),
        migrations.RunPython(carry_over, migrations.RunPython.noop),
        migrations.RemoveField(model_name="project", name="pending"),
    ]
