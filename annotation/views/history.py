from contextlib import suppress
from uuid import UUID

from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.db.models import Exists, OuterRef
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotation.models import Change, Project, Role
from annotation.selectors.access import role_in
from annotation.selectors.history import lines, narrowed, seen_by
from annotation.views.base import Context, id_in, project_page, veil_of

CHANGES_A_PAGE = 50


@project_page
def history(request: HttpRequest, project: Project) -> Context:
    """It takes the API's filters, and a `search` among the recordings' names."""
    user, role = request.user, role_in(project)
    assert isinstance(user, User)
    given = {name: request.GET.get(name, "").replace("\0", "") for name in ("author", "kind", "search")}
    tier = get_object_or_404(project.tiers, pk=id_in(request, "tier")) if request.GET.get("tier") else None
    pk, annotation = id_in(request, "recording"), None
    recording = None if pk is None else get_object_or_404(project.recordings, pk=pk)
    with suppress(ValueError):
        annotation = UUID(request.GET.get("annotation", ""))
    named = project.recordings.filter(name__icontains=given["search"]) if given["search"] else None
    found = narrowed(
        seen_by(project, user, role),
        author=given["author"],
        kind=given["kind"],
        recordings=[recording] if recording else named,
        tier=tier,
        annotation=annotation,
    )
    listing = Paginator(found.only("pk", "project"), CHANGES_A_PAGE).get_page(request.GET.get("page"))
    people = User.objects.filter(Exists(project.changes.filter(author=OuterRef("pk")))).order_by("username")
    return {
        "lines": veil_of(request, project).over_history(lines(project, listing, user, role)),
        "listing": listing,
        "given": given | {"tier": tier, "recording": recording, "annotation": annotation},
        "is_narrowed": any([*given.values(), tier, recording, annotation]),
        "people": people if role.includes(Role.REVIEWER) else None,
        "kinds": [kind for kind, needed in Change.OVERSEEN_BY.items() if role.includes(needed)],
        "tiers": project.tiers.all(),
    }
