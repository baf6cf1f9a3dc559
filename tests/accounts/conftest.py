import pytest
from django.contrib.auth.models import User
from rest_framework.test import APIClient

from annotation.services import people, projects

PASSWORD = "a long enough phrase"
NEW = {"new_password1": "another good phrase", "new_password2": "another good phrase"}
STUDY = "/api/projects/study/"


@pytest.fixture(autouse=True)
def quick_hashes(db, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


@pytest.fixture
def project():
    return projects.create(name="study", member=people.owner())


@pytest.fixture
def member(project):
    def member(name, role="annotator"):
        user = User.objects.create_user(name, password=PASSWORD)
        project.memberships.create(user=user, role=role)
        return user

    return member


def browser_of(user=None):
    client = APIClient()
    client.default_format = "json"
    if user:
        client.force_login(user)
    return client


def script_with(token, scheme="Bearer"):
    return APIClient(enforce_csrf_checks=True, headers={"Authorization": f"{scheme} {token}"})


def sign_in(name, password=PASSWORD, address="192.0.2.1", client=None):
    """`address` is only what the request claims: the test client opens no connection."""
    fields = {"username": name, "password": password}
    return (client or browser_of()).post("/sign-in/", fields, format="multipart", REMOTE_ADDR=address)


def who(client):
    return client.get("/api/account/").json().get("name")
