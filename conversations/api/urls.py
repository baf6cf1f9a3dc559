from django.urls import path
from rest_framework.routers import SimpleRouter

from conversations.api.analysis import Conversations
from conversations.api.interruptibility import Plots
from conversations.api.listening import Listening
from conversations.api.notifications import Notifications, Rules
from conversations.api.participants import Participants

project = SimpleRouter(use_regex_path=False)

# Conversations
project.register("conversations", Conversations, "conversations")
project.register("interruptibility", Plots, "interruptibility")

# Live listening
live = [
    path("context/", Listening.as_view({"get": "context"})),
    path("listening/", Listening.as_view({"get": "overview", "delete": "forget"})),
    path("listening/start/", Listening.as_view({"post": "start"})),
    path("listening/stop/", Listening.as_view({"post": "stop"})),
    path("listening/voice/", Listening.as_view({"put": "enrol", "delete": "forget_voice"})),
    path("listening/windows/", Listening.as_view({"get": "list", "post": "hear"})),
]

# Notifications
project.register("notifications", Notifications, "notifications")
project.register("notification-rules", Rules, "notification-rules")
project.register("notification-study", Participants, "notification-study")

app_name = "conversations-api"
urlpatterns = [*project.urls, *live]
