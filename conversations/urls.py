from django.urls import include, path

from annotation.models import Role
from annotation.views.base import PAGES, Page
from conversations.views import analysis

PAGES |= {
    "conversations": Page(Role.VIEWER, tab="Turn-taking", folder="conversations", is_aside=True),
    # Interruptibility
    # Listen
    # Notifications
}

urlpatterns = [
    path("api/projects/<str:project>/", include("conversations.api.urls")),
    path("projects/<str:name>/conversations/", analysis.conversations, name="conversations"),
    # Interruptibility
    # Listen
    # Notifications
]
