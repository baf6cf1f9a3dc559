from django.contrib.auth.views import LogoutView
from django.urls import include, path

from webapp import health
from webapp.signin import sign_in

urlpatterns = [
    path("health", health.health),
    path("workers/", health.notice, name="workers"),
    path("sign-in/", sign_in, name="sign-in"),
    path("sign-in/<str:token>/", sign_in, name="sign-in"),
    path("sign-out/", LogoutView.as_view(next_page="sign-in"), name="sign-out"),
    path("api/", include("annotation.api.urls")),
    path("", include("annotation.urls")),
]
