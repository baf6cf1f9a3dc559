
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0010_history'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='check',
            index=models.Index(condition=models.Q(('is_closed', False)), fields=['tier', '-is_served', 'id'], name='check_order'),
        ),
        migrations.AddIndex(
            model_name='queueitem',
            index=models.Index(fields=['tier', 'position'], name='queue_order'),
        ),
    ]
