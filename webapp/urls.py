from django.contrib.auth.views import LogoutView
from django.urls import include, path

from webapp import health
from webapp.accounts import entrances, pages

handler500 = "webapp.outages.server_error"
urlpatterns = [
    path("health", health.health),
    path("workers/", health.notice, name="workers"),
    path("sign-in/", entrances.sign_in, name="sign-in"),
    path("sign-in/<str:token>/", entrances.sign_in_by_link, name="sign-in"),
    path("join/<str:token>/", entrances.join, name="join"),
    path("password/<str:token>/", entrances.choose_password, name="choose-password"),
    path("account/", pages.account, name="account"),
    path("people/", pages.people, name="people"),
    path("sign-out/", LogoutView.as_view(next_page="sign-in"), name="sign-out"),
    path("api/", include("annotation.api.urls")),
    path("", include("annotation.urls")),
    path("", include("conversations.urls")),
]
