"""What visitors and the log are told while the database or the broker is away, or the disk is full."""

import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.views import defaults

from annotation.outages import Outage, drop_dead_connections, outage_in

STATUS = {Outage.DATABASE: 503, Outage.DISK: 507}
RETRY_AFTER_S = 2


def server_error(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`, which also sees what fails before any view, such as reading the session."""
    if not (outage := outage_in(sys.exception())):
        return defaults.server_error(request)
    drop_dead_connections()
    status, headers = STATUS[outage], {"Retry-After": str(RETRY_AFTER_S)}
    if request.path.startswith("/api/"):
        return JsonResponse({"detail": outage}, status=status, headers=headers)
    # Without the request, whose user would have to come from the database.
    return HttpResponse(render_to_string("503.html", {"cause": outage}), status=status, headers=headers)
