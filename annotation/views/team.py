from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.db.models.functions import Lower
from django.http import HttpRequest

from annotation.models import Project, Role
from annotation.selectors.access import role_in
from annotation.views.base import Context, project_page
from webapp.accounts import invitations
from webapp.accounts.names import ONLY_CREDITED, accounts
from webapp.address import address_for

ROLES = {
    Role.VIEWER: "listens and reads, and changes nothing",
    Role.ANNOTATOR: "labels, and changes their own labels",
    Role.REVIEWER: "also settles disagreements, changes anyone’s labels, and exports",
    Role.OWNER: "also adds audio, imports, changes settings, and manages people",
}


@project_page
def team(request: HttpRequest, project: Project) -> Context:
    context: Context = {
        "memberships": project.memberships.select_related("user").order_by(Lower("user__username")),
        "roles": ROLES,
        "lifetimes": [1, invitations.DAYS, 30],
        "usual_lifetime": invitations.DAYS,
    }
    if role_in(project) == Role.OWNER:
        context["invitations"] = invitations.pending().filter(project=project)
        context["is_local"] = urlsplit(address_for(request)).hostname in ("127.0.0.1", "localhost", "::1")
    if request.user.is_superuser:
        context["outsiders"] = accounts().filter(is_active=True).exclude(projects=project).order_by(Lower("username"))
        context["credited"] = User.objects.filter(ONLY_CREDITED).order_by(Lower("username"))
    return context
