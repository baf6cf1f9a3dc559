import pytest
from django.conf import settings
from django.test import Client
from django.utils import timezone

from annotation.services import people
from webapp.accounts.links import make_link
from webapp.models import SignInLink

pytestmark = pytest.mark.django_db


def test_a_link_signs_in_once(client):
    link = make_link(people.owner(), "", "/projects/")
    assert client.head(link).status_code == 405  # a preview of the link does not spend it
    assert client.get(link).url == "/projects/"
    assert client.get("/").status_code == 200
    assert Client().get(link).status_code == 403


def test_a_link_expires_and_is_not_stored(client):
    link = make_link(people.owner(), "")
    assert SignInLink.objects.get().digest not in link
    SignInLink.objects.update(expires=timezone.now())
    assert client.get(link).status_code == 403


@pytest.mark.parametrize("page", ["//example.org/", "https://example.org/", "overview"])
def test_a_link_leads_only_into_the_site(client, page):
    assert client.get(make_link(people.owner(), "", page)).url == "/"


def test_the_defaults_are_safe():
    from webapp import settings as shipped

    assert not people.owner().has_usable_password()
    assert not shipped.DEBUG
    assert len(settings.SECRET_KEY) >= 50
    assert (shipped.DATA_FOLDER / "secret-key").stat().st_mode & 0o077 == 0


def test_a_stale_form_says_what_to_do():
    refused = Client(enforce_csrf_checks=True).post("/sign-in/", {"username": "owner", "password": "x"})
    assert (refused.status_code, b"reload the page" in refused.content) == (403, True)
