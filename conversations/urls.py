from django.urls import include, path

from annotation.models import Role
from annotation.views.base import PAGES, Page
from conversations.views import analysis, listening, notifications

PAGES |= {
    "conversations": Page(Role.VIEWER, tab="Turn-taking", folder="conversations", is_aside=True),
    "conversation": Page(Role.VIEWER, "conversations", folder="conversations"),
    "interruptibility": Page(Role.VIEWER, "conversations", "Interruptibility", folder="conversations"),
    "listen": Page(Role.ANNOTATOR, "conversations", "Listen", folder="conversations"),
    # Notifications
    "notifications": Page(Role.ANNOTATOR, "conversations", "Notifications", folder="conversations"),
    "study": Page(Role.REVIEWER, "conversations", "Notification study", folder="conversations"),
}

urlpatterns = [
    path("api/projects/<str:project>/", include("conversations.api.urls")),
    path("projects/<str:name>/conversations/", analysis.conversations, name="conversations"),
    path("projects/<str:name>/conversations/<int:pk>/<int:ms>/", analysis.conversation, name="conversation"),
    path("projects/<str:name>/conversations/interruptibility/", analysis.interruptibility, name="interruptibility"),
    path("projects/<str:name>/conversations/listen/", listening.listen, name="listen"),
    path("projects/<str:name>/conversations/listen/manifest.json", listening.manifest, name="listen-manifest"),
    path("projects/<str:name>/conversations/listen/service-worker.js", listening.service_worker),
    # Notifications
    path("projects/<str:name>/conversations/notifications/", notifications.notifications, name="notifications"),
    path("projects/<str:name>/conversations/study/", notifications.study, name="study"),
]
