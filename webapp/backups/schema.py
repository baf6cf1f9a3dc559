"""The tables that a set of migrations makes, which need not be those of today's models."""

from collections.abc import Collection

from django.apps import apps as installed
from django.apps.registry import Apps
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from annotation.services.people import OWNER
from webapp.backups.rows import Model, quote

Migrations = Collection[tuple[str, str]]
#: Nothing that is alive now will be when the backup is restored.
LEFT_OUT = {"webapp_heartbeat"}


def applied() -> list[tuple[str, str]]:
    return sorted(MigrationLoader(connection).applied_migrations)


def are_known(migrations: Migrations) -> bool:
    return set(migrations) <= set(MigrationLoader(None).graph.nodes)


def models_after(migrations: Migrations) -> Apps:
    return MigrationLoader(None).project_state(list(migrations)).apps


def tables_of(apps: Apps) -> dict[str, Model]:
    tables = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}
    return {name: model for name, model in sorted(tables.items()) if name not in LEFT_OUT}


def what_it_holds() -> str:
    """In words, or nothing if the database is new or was only started. Every other row hangs on a project or a user."""
    tables = connection.introspection.table_names()
    own = ("django_", *(f"{app.label}_" for app in installed.get_app_configs()))
    if foreign := [table for table in tables if not table.startswith(own)]:
        return f'another program\'s table "{foreign[0]}"'
    with connection.cursor() as cursor:
        for table, column, spared, noun in [
            ("annotation_project", "name", "", "project"),
            ("auth_user", "username", OWNER, "account"),
        ]:
            if table in tables:
                cursor.execute(f"SELECT min({column}) FROM {table} WHERE {column} <> %s", [spared])
                if name := cursor.fetchone()[0]:
                    return f'the {noun} "{name}"'
    return ""


def start_anew(migrations: Migrations) -> None:
    """Drop every table, and make those of `migrations`."""
    with connection.schema_editor() as editor:
        for table in connection.introspection.table_names():
            editor.execute(editor.sql_delete_table % {"table": quote(table)})
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(leaves := executor.loader.graph.leaf_nodes())
    executor.migrate(leaves, [step for step in plan if (step[0].app_label, step[0].name) in migrations])
