"""Bringing the database to today's models."""

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from ml.errors import EarmarkError


def migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations.keys() - executor.loader.graph.nodes.keys():
        raise EarmarkError(f"The data in {settings.DATA_FOLDER} was written by a newer Earmark. Upgrade this one.")
    if not connection.introspection.table_names():
        _create(executor)
    elif executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)


def _create(executor: MigrationExecutor) -> None:
    """Straight from the models. To replay every migration would keep a new user waiting for seconds."""
    record = executor.recorder.Migration
    with connection.schema_editor() as editor:
        editor.create_model(record)
        for model in apps.get_models():
            editor.create_model(model)
        record.objects.bulk_create(record(app=app, name=name) for app, name in executor.loader.graph.nodes)
