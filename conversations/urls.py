from django.urls import include, path

from annotation.models import Role
from annotation.views.base import PAGES, Page
from conversations.views import analysis, listening

PAGES |= {
    "conversations": Page(Role.VIEWER, tab="Turn-taking", folder="conversations", is_aside=True),
    # Interruptibility
    "listen": Page(Role.ANNOTATOR, "conversations", "Listen", folder="conversations"),
    # Notifications
}

urlpatterns = [
    path("api/projects/<str:project>/", include("conversations.api.urls")),
    path("projects/<str:name>/conversations/", analysis.conversations, name="conversations"),
    # Interruptibility
    path("projects/<str:name>/conversations/listen/", listening.listen, name="listen"),
    path("projects/<str:name>/conversations/listen/manifest.json", listening.manifest, name="listen-manifest"),
    path("projects/<str:name>/conversations/listen/service-worker.js", listening.service_worker),
    # Notifications
]
