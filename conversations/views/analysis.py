from django.http import HttpRequest

from annotation.models import Project
from annotation.views.base import Context, project_page


@project_page
def conversations(request: HttpRequest, project: Project) -> Context:
    return {}
