from typing import Any

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet


def fetched(values: QuerySet[Any, Any]) -> list[tuple[Any, ...]]:
    """Rows as the database's driver gives them. Django's converters would take three times as long as the query."""
    try:
        query = values.query.sql_with_params()
    except EmptyResultSet:
        return []
    with connection.cursor() as cursor:
        rows: list[tuple[Any, ...]] = cursor.execute(*query).fetchall()
    return rows
