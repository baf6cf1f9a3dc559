"""Writing many rows at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

from django.db import connection
from django.db.models import Model


def insert(model: type[Model], fields: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Of values that the database takes as they are. Django's own way takes five times as long as the database does."""
    quote, options = connection.ops.quote_name, model._meta
    columns = ", ".join(quote(options.get_field(field).column) for field in fields)  # type: ignore[union-attr,arg-type]
    statement = f"INSERT INTO {quote(options.db_table)} ({columns}) VALUES ({', '.join(['%s'] * len(fields))})"
    with connection.cursor() as cursor:
        for some in batches(rows, 10_000):
            cursor.executemany(statement, some)


def insert_instances[M: Model](model: type[M], instances: Iterable[M]) -> None:
    """The same, for a model whose fields are all numbers. The instances get no ids."""
    fields = [field.attname for field in model._meta.concrete_fields if not field.primary_key]
    insert(model, fields, map(attrgetter(*fields), instances))


def batches[T](items: Iterable[T], size: int) -> Iterator[list[T]]:
    rest = iter(items)
    while some := list(islice(rest, size)):
        yield some
