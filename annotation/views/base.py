"""What the pages of a project share."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.limits import LONGEST_NAME
from annotation.models import Project, Recording, Role
from annotation.selectors.access import require, role_in, visible_to
from annotation.selectors.projects import with_totals
from annotation.services.veil import Veil
from ml.time import Span

type Context = dict[str, Any]


class Page(NamedTuple):
    #: The least role that opens it.
    needs: Role
    #: The entry of the navigation that it comes under, if it has none of its own.
    under: str = ""
    #: Its title among that entry's tabs, if it is one.
    tab: str = ""
    #: Where its template is.
    folder: str = "project"
    #: Whether it stays out of the navigation, but for those who are in it and for projects whose tiers have units.
    is_aside: bool = False


#: In the order of the navigation. Other apps add theirs.
PAGES = {
    "overview": Page(Role.VIEWER),
    "label": Page(Role.ANNOTATOR),
    "practice": Page(Role.ANNOTATOR, "label"),
    "review": Page(Role.ANNOTATOR),
    "map": Page(Role.ANNOTATOR),
    "speakers": Page(Role.ANNOTATOR),
    "recordings": Page(Role.VIEWER),
    "timeline": Page(Role.VIEWER, "recordings"),
    "progress": Page(Role.VIEWER, tab="Curves"),
    "audit": Page(Role.VIEWER, "progress", "Audit"),
    "simulate": Page(Role.REVIEWER, "progress", "Simulate"),
    "team": Page(Role.VIEWER, tab="People"),
    "assignments": Page(Role.REVIEWER, "team", "Assignments"),
    "scores": Page(Role.ANNOTATOR, "team", "Practice"),
    "agreement": Page(Role.VIEWER, "team", "Agreement"),
    "disagreements": Page(Role.REVIEWER, "team", "Disagreements"),
    "pace": Page(Role.ANNOTATOR, "team", "Pace"),
    "guidelines": Page(Role.VIEWER, "team", "Guidelines"),
    "history": Page(Role.ANNOTATOR, "team", "History"),
    "import": Page(Role.OWNER),
    "export": Page(Role.REVIEWER),
    "settings": Page(Role.OWNER),
}


def project_page(view: Callable[..., Context]) -> Callable[..., HttpResponse]:
    """Render the template that is named after the view, which is given the request, the project and the URL's rest."""
    page_name = view.__name__.removesuffix("_")

    @ensure_csrf_cookie
    @wraps(view)
    def page(request: HttpRequest, name: str, **url: Any) -> HttpResponse:
        project = get_object_or_404(with_totals(visible_to(request.user)), name=name)
        require(role := role_in(project), PAGES[page_name].needs)
        section = PAGES[page_name].under or page_name
        allowed = {key: each for key, each in PAGES.items() if role.includes(each.needs)}
        with_asides = PAGES[section].is_aside or project.tiers.exclude(unit="").exists()
        context = {
            "project": project,
            "page": page_name,
            "section": section,
            "pages": [key for key, each in allowed.items() if not each.under and (with_asides or not each.is_aside)],
            "tabs": {key: each.tab for key, each in allowed.items() if each.tab and section == (each.under or key)},
            # `{% if acts_as.reviewer %}` holds for an owner too.
            "acts_as": {each.value: role.includes(each) for each in Role},
            "longest_name": LONGEST_NAME,
        }
        return render(request, f"{PAGES[page_name].folder}/{page_name}.html", context | view(request, project, **url))

    return page


def user_of(request: HttpRequest) -> User:
    assert isinstance(request.user, User)
    return request.user


def veil_of(request: HttpRequest, project: Project) -> Veil:
    """Whatever shows other people's labels goes through this."""
    return Veil(project, user_of(request), role_in(project))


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
