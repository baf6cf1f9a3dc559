"""Tables as lines of JSON, in a form that SQLite and PostgreSQL both read.

Rows pass through the drivers and not the models: a manager would hide some, `save` would stamp them anew, and either
would take ten times as long.
"""

import json
from base64 import b64decode, b64encode
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db import connection, models, transaction

#: The kinds of field that are known to make the trip. A test fails if a model has another.
KINDS = frozenset(
    "AutoField BigAutoField BigIntegerField BinaryField BooleanField CharField DateTimeField FloatField ForeignKey "  # noqa: SIM905
    "IntegerField JSONField OneToOneField PositiveBigIntegerField PositiveIntegerField PositiveSmallIntegerField "
    "SmallIntegerField TextField UUIDField".split()
)
#: Rows that are held at once. A binary field can hold minutes of audio, and a JSON field a simulation's results.
ROWS_AT_ONCE, WITH_JSON, WITH_BINARY = 2000, 100, 4

Model = type[models.Model]
quote = connection.ops.quote_name


def columns_of(model: Model) -> dict[str, str]:
    """Each column's kind of field, by its name."""
    return {str(field.column): field.get_internal_type() for field in model._meta.local_fields}


@contextmanager
def snapshot() -> Iterator[None]:
    """All that the block reads is of one moment, and nobody who writes is held up."""
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: Model) -> Iterator[bytes]:
    """Whole lines, each a row's values in the order of `columns_of`."""
    columns, encode = columns_of(model), json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    kinds = set(columns.values())
    size = WITH_BINARY if "BinaryField" in kinds else WITH_JSON if "JSONField" in kinds else ROWS_AT_ONCE
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(map(quote, columns))} FROM {quote(model._meta.db_table)}")
        while rows := cursor.fetchmany(size):
            yield "".join([f"{encode(row)}\n" for row in rows]).encode()


def load(model: Model, columns: list[str], lines: Iterable[bytes]) -> None:
    kinds = columns_of(model)
    binary = [n for n, column in enumerate(columns) if kinds[column] == "BinaryField"]

    def parse(line: bytes) -> list[Any]:
        row: list[Any] = json.loads(line.decode())
        for n in binary:
            row[n] = None if row[n] is None else b64decode(row[n])
        return row

    target = f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for line in lines:
                    copy.write_row(parse(line))
        else:
            # The driver's own, since Django's `executemany` keeps every row that it has passed on.
            insert = f"INSERT INTO {target} VALUES ({', '.join('?' * len(columns))})"
            connection.connection.executemany(insert, map(parse, lines))


@contextmanager
def loading() -> Iterator[None]:
    """Foreign keys are checked when the block ends, a table at a time. Use it inside a transaction."""
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            cursor.execute("PRAGMA cache_size = -65536")  # 64 MB, since random ids are scattered all over their index
            yield
            connection.check_constraints()
            return
        # As pg_restore does. Deferring them would queue a check for each key of each row.
        cursor.execute(
            "SELECT conrelid::regclass::text, conname, pg_get_constraintdef(oid) FROM pg_constraint "
            "WHERE contype = 'f' AND pg_table_is_visible(conrelid)"
        )
        keys = cursor.fetchall()
        for table, name, _ in keys:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {quote(name)}")
        yield
        for table, name, definition in keys:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {quote(name)} {definition}")
        for table in connection.introspection.table_names(cursor):
            cursor.execute(f"ANALYZE {quote(table)}")


def last_id(model: Model) -> int:
    """The highest id that the table has ever given, or 0."""
    if not (field := model._meta.auto_field):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            asked = [quote(model._meta.db_table), field.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", asked)
        else:
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        given = cursor.fetchone()[0] or 0
    return max(given, model._base_manager.aggregate(last=models.Max("pk", default=0))["last"])


def give_ids_after(model: Model, last: int) -> None:
    """Files are named by ids, and links hold them, so that of a deleted row must not come back."""
    if not (field := model._meta.auto_field) or not (last := max(last, last_id(model))):
        return
    table = model._meta.db_table
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [quote(table), field.column, last])
        else:
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last])


def _as_text(value: object) -> str:
    """As Django stores each in SQLite. PostgreSQL reads the same words, and its session is in UTC."""
    if isinstance(value, datetime):
        return str(value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value)
    if isinstance(value, UUID):
        return value.hex
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    raise TypeError(f"A backup cannot hold a {type(value).__name__}.")
