"""The Listen page, and what lets a phone install it."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404
from django.templatetags.static import static
from django.urls import reverse

from annotation.models import Project
from annotation.selectors.access import require, role_in, visible_to
from annotation.views.base import PAGES, Context, project_page, user_of
from conversations.ml.probing import SCHEDULES, State
from conversations.selectors.listening import KEPT_HOURS, listener_of, voice_of
from conversations.views.notifications import prompts_of

#: File, pixels and purpose. `scripts/icons.py` draws them.
ICONS = [("192", 192, "any"), ("512", 512, "any"), ("maskable", 512, "maskable")]


@project_page
def listen(request: HttpRequest, project: Project) -> Context:
    """`status` is what the page goes by until the API answers, which without a connection can take hours."""
    listener = listener_of(project, user_of(request))
    return prompts_of(request, project) | {
        "status": {
            "enrolled": voice_of(listener) is not None,
            "voice_ms": listener.voice_ms,
            "kept_hours": KEPT_HOURS,
            "probing": SCHEDULES[State.SPEECH]._asdict(),
            "context": {"unlearnt": []},
        }
    }


def manifest(request: HttpRequest, name: str) -> HttpResponse:
    page = reverse("listen", args=[_project(request, name).name])
    described = {
        "id": page,
        "name": f"Listen · {name} · Earmark",
        "short_name": name,
        "description": "Hears whether you are in a conversation, and of what kind.",
        "start_url": page,
        "scope": page,
        "display": "standalone",
        "background_color": "#f6f6f3",
        "theme_color": "#ffffff",
        "icons": [
            {"src": static(f"icons/{file}.png"), "sizes": f"{size}x{size}", "type": "image/png", "purpose": purpose}
            for file, size, purpose in ICONS
        ],
    }
    return JsonResponse(described, content_type="application/manifest+json")


def service_worker(request: HttpRequest, name: str) -> HttpResponse:
    """From beside the page, since a browser lets a worker control nothing above its own address."""
    _project(request, name)
    source = Path(str(finders.find("js/listen/service-worker.js")))
    return HttpResponse(source.read_bytes(), content_type="text/javascript; charset=utf-8")


def _project(request: HttpRequest, name: str) -> Project:
    project = get_object_or_404(visible_to(request.user), name=name)
    require(role_in(project), PAGES["listen"].needs)
    return project
