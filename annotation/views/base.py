"""What the pages of a project share."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.limits import LONGEST_NAME
from annotation.models import Recording
from annotation.selectors.projects import visible_to, with_totals
from ml.time import Span

Context = dict[str, Any]
PAGES = ("overview", "label", "review", "map", "speakers", "recordings", "progress", "import", "export", "settings")
#: Pages that have no entry of their own in the navigation, and the entry that each comes under.
UNDER = {"audit": "progress", "simulate": "progress"}


def project_page(view: Callable[..., Context]) -> Callable[..., HttpResponse]:
    """Render the template that is named after the view, which is given the request, the project and the URL's rest."""
    page_name = view.__name__.removesuffix("_")

    @ensure_csrf_cookie
    @wraps(view)
    def page(request: HttpRequest, name: str, **url: Any) -> HttpResponse:
        project = get_object_or_404(with_totals(visible_to(request.user)), name=name)
        context = {"project": project, "page": page_name, "pages": PAGES, "longest_name": LONGEST_NAME}
        context["section"] = UNDER.get(page_name, page_name)
        return render(request, f"project/{page_name}.html", context | view(request, project, **url))

    return page


def id_in(request: HttpRequest, parameter: str) -> int | None:
    """None if the link has no such parameter. One that can be no id is not found."""
    if (text := request.GET.get(parameter)) is None:
        return None
    if not re.fullmatch("[0-9]{1,18}", text):
        raise Http404
    return int(text)


def span_in(request: HttpRequest, parameter: str, recording: Recording) -> Span | None:
    """A link's `1500-2750`, as far as it lies in the recording."""
    if not (found := re.fullmatch(r"([0-9]{1,10})-([0-9]{1,10})", request.GET.get(parameter, ""))):
        return None
    return Span(*sorted(min(int(ms), recording.duration_ms) for ms in found.groups()))
