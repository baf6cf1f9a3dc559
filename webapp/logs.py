"""Keeping the log readable through an outage."""

import logging
import sys
from math import inf

from annotation.outages import outage_in

REPEAT_AFTER_S = 60
BROKER_AWAY = "The broker does not answer."


class OneLineForAnOutage(logging.Filter):
    """Each request and each turn of a worker meets it, and a traceback says nothing of its cause."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        # Celery logs its attempts to reconnect while it handles their errors, but does not attach those.
        error = record.exc_info[1] if record.exc_info else sys.exception()
        if not (cause := outage_in(error) or _broker_outage_in(error)):
            return True
        if record.created < self._said.get(cause, -inf) + REPEAT_AFTER_S:
            return False
        self._said[cause] = record.created
        record.msg, record.args = "%s Earmark goes on trying. (%s)", (cause, str(error).partition("\n")[0])
        record.exc_info = record.exc_text = None
        return True


def _broker_outage_in(error: BaseException | None) -> str | None:
    """By name, since most processes never import these libraries."""
    kinds = {f"{kind.__module__}.{kind.__name__}" for kind in type(error).__mro__}
    lost = {"kombu.exceptions.OperationalError", "redis.exceptions.ConnectionError", "redis.exceptions.TimeoutError"}
    return BROKER_AWAY if kinds & lost else None
