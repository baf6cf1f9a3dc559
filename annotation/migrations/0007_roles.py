from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_moved_edges"), migrations.swappable_dependency(settings.AUTH_USER_MODEL)]

    operations = [
        # The table that Django made for the members becomes the model's.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.CreateModel(
                    name="Membership",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                            ),
                        ),
                        (
                            "project",
                            models.ForeignKey("annotation.project", models.CASCADE, related_name="memberships"),
                        ),
                        (
                            "user",
                            models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships"),
                        ),
                    ],
                    options={
                        "ordering": ["id"],
                        "db_table": "annotation_project_members",
                        "unique_together": {("project", "user")},
                    },
                ),
                migrations.AlterField(
                    model_name="project",
                    name="members",
                    field=models.ManyToManyField(
                        related_name="projects", through="annotation.Membership", to=settings.AUTH_USER_MODEL
                    ),
                ),
            ]
        ),
        migrations.AlterModelTable(name="membership", table=None),
        migrations.AlterUniqueTogether(name="membership", unique_together=set()),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_role_in_a_project"),
        ),
        # Whoever was a member could do everything.
        migrations.AddField(
            model_name="membership",
            name="role",
            field=models.CharField(
                choices=[
                    ("viewer", "Viewer"),
                    ("annotator", "Annotator"),
                    ("reviewer", "Reviewer"),
                    ("owner", "Owner"),
                ],
                default="owner",
                max_length=16,
            ),
            preserve_default=False,
        ),
    ]
