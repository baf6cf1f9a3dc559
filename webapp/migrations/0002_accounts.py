from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("webapp", "0001_initial")]

    operations = []
