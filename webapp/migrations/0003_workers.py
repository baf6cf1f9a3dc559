from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("webapp", "0002_accounts")]

    operations = [
        migrations.CreateModel(
            name="Heartbeat",
            fields=[
                ("process", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("queues", models.JSONField()),
                ("seen", models.DateTimeField()),
            ],
        ),
    ]
