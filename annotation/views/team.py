from django.http import HttpRequest

from annotation.models import Project
from annotation.views.base import Context, project_page


@project_page
def team(request: HttpRequest, project: Project) -> Context:
    return {"memberships": project.memberships.select_related("user")}
