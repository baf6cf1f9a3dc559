"""`/health`, for monitors, and the notice that pages show while no worker is alive."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future
from threading import Lock, Thread
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connections
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from kombu.connection import Connection

from webapp import heartbeats

PATIENCE_S = 2
#: What waits while a queue has no worker.
WORK = {"ingest": "new recordings", "train": "training", "simulate": "simulations", "voices": "voice comparisons"}


class Probe[T]:
    """A question to a service that may hang. It is asked in a thread, which all who come meanwhile share."""

    def __init__(self, question: Callable[[], T]) -> None:
        self._question, self._lock = question, Lock()
        self._answer: Future[T | None] | None = None

    def start(self) -> Future[T | None]:
        """The answer is None if the service failed."""
        with self._lock:
            if not self._answer or self._answer.done():
                self._answer = Future()
                Thread(target=self._ask, args=[self._answer], daemon=True).start()
            return self._answer

    def _ask(self, answer: Future[T | None]) -> None:
        try:
            result = self._question()
        except Exception:  # each driver has its own, and their words name hosts and users
            result = None
        answer.set_result(result)


def _ask_database() -> tuple[dict[str, int], list[str]]:
    try:
        return (counts := heartbeats.workers()), heartbeats.unserved(counts)
    finally:
        connections.close_all()


def _ask_broker() -> bool:
    if settings.CELERY_BROKER_URL == "filesystem://":
        return os.access(settings.BROKER_FOLDER if settings.BROKER_FOLDER.exists() else settings.DATA_FOLDER, os.W_OK)
    patience = {"socket_connect_timeout": PATIENCE_S, "socket_timeout": PATIENCE_S}
    with Connection(settings.CELERY_BROKER_URL, transport_options=patience) as broker:
        return bool(broker.ensure_connection(max_retries=0).connected)  # which sends Redis a PING


_database, _broker = Probe(_ask_database), Probe(_ask_broker)


@login_not_required
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """503 only without the database. Otherwise labels are saved, and restarting the site would mend nothing."""
    deadline, asked = time.monotonic() + PATIENCE_S, (_database.start(), _broker.start())
    database, broker = _by(deadline, asked[0]), _by(deadline, asked[1])
    workers, unserved = database or (None, [])
    if not database:
        status = "the database does not answer"
    elif not broker:
        status = "the broker does not answer"
    else:
        status = f"no worker is alive for {', '.join(unserved)}" if unserved else "ok"
    parts = {"database": "ok" if database else "down", "broker": "ok" if broker else "down", "workers": workers}
    return JsonResponse({"status": status, **parts}, status=200 if database else 503)


@require_safe
def notice(request: HttpRequest) -> HttpResponse:
    return render(request, "workers.html")


def context(request: HttpRequest) -> dict[str, Any]:
    """A function, so that only a template that shows the notice pays for its query."""
    return {"work_that_waits": lambda: [WORK[queue] for queue in heartbeats.unserved(heartbeats.workers())]}


def _by[T](deadline: float, answer: Future[T | None]) -> T | None:
    try:
        return answer.result(deadline - time.monotonic())
    except TimeoutError:
        return None
