from rest_framework.routers import SimpleRouter

project = SimpleRouter(use_regex_path=False)

# Conversations

# Live listening

# Notifications

app_name = "conversations-api"
urlpatterns = project.urls
