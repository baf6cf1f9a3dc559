"""Every URL, as every role. routes.txt is the table."""

import re
from html import unescape
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import URLPattern, get_resolver, resolve

from annotation.models import Role
from annotation.services import projects
from tests.annotation.furnished import client_of, furnish
from tests.annotation.helpers import say, turn

#: Each may do all that those before may. Whoever has only an "account" owns another project.
WHO = ["anyone", "account", *Role.values, "server"]


class Route(NamedTuple):
    least: str
    method: str
    path: str

    def url(self, ids, project="study"):
        return "/" + self.path.replace("~", f"projects/{project}/").format(**ids)

    def allows(self, who):
        return WHO.index(who) >= WHO.index(self.least)


LINES = [line.split() for line in Path(__file__).with_name("routes.txt").read_text().splitlines()]
ROUTES = [Route(row[0], method, row[2]) for row in LINES if row and row[0] != "#" for method in row[1].split(",")]


@pytest.fixture
def team(project, owner):
    team = {name: User.objects.create_user(f"the {name}") for name in WHO[1:-1]} | {"server": owner}
    for role in Role.values:
        project.memberships.create(user=team[role], role=role)
    projects.create(name="other", member=team["account"])
    return team


@pytest.fixture
def ids(talk, team, tmp_path):
    return furnish(talk, team["annotator"], tmp_path)


def tried(client, method, url):
    """The answer, with whatever the request did undone."""
    with transaction.atomic():
        response = client.generic(method, url, "{}", "application/json")
        body = response.getvalue()
        transaction.set_rollback(True)
    return response, body


def endpoint(method, url):
    return method, resolve(url.partition("?")[0].partition("#")[0]).route


def endpoints(patterns, prefix=""):
    for each in patterns:
        route = prefix + str(each.pattern)
        if not isinstance(each, URLPattern):
            yield from endpoints(each.url_patterns, route)
        else:
            methods = getattr(each.callback, "actions", ["post" if route == "sign-out/" else "get"])
            yield from ((method.upper(), route) for method in methods if method != "head")


def test_the_table_has_every_url():
    class Any(dict):
        def __missing__(self, name):
            return uuid4() if name in ("uuid", "upload", "naming") or name.startswith("annotation") else 1

    listed = {endpoint(each.method, "/" + each.path.replace("~", "projects/a/").format_map(Any())) for each in ROUTES}
    assert listed == set(endpoints(get_resolver().url_patterns))


def test_each_role_gets_what_the_table_says(team, ids):
    clients, wrong = {who: client_of(team.get(who)) for who in WHO}, []
    for route in ROUTES:
        for who in WHO:
            # These sign someone in.
            client = client_of(team.get(who)) if route.least == "anyone" else clients[who]
            response, body = tried(client, route.method, route.url(ids | ids["own"](team.get(who))))
            status = response.status_code
            if who == "anyone" and not route.allows(who):
                is_right = status == 403 or response.get("Location", "").startswith("/sign-in/?next=")
            elif who == "account" and "~" in route.path:
                never = route.url(ids, project="never")
                is_right = status == 404 and hidden(body) == hidden(tried(client, route.method, never)[1])
            elif not route.allows(who):
                is_right = status == 403
            else:  # all bodies are empty, so a change may be refused for that
                is_right = status < 400 or (route.method != "GET" and status in (400, 409, 415))
            if not is_right:
                wrong.append(f"{route.method} {route.path} as {who}: {status} {body[:100]}")
    assert wrong == []


def hidden(page):
    """Without what differs between any two answers."""
    return re.sub(rb'name="csrfmiddlewaretoken" value="\w+"', b"", page)


def test_ids_of_one_project_open_nothing_in_another(team, ids):
    client = client_of(team["account"])
    for route in ROUTES:
        if "~" in route.path and re.search("{(?!uuid)", route.path):
            response, _ = tried(client, route.method, route.url(ids, project="other"))
            # Deleting what is not there can be repeated safely, and so succeeds.
            is_repeatable = route.method == "DELETE" and re.search("annotations|namings|uploads", route.path)
            assert response.status_code in ((204, 404) if is_repeatable else (400, 404, 409)), route
    assert client.delete(f"/api/projects/other/annotations/{ids['annotation']}/").status_code == 204
    assert team["annotator"].annotation_set.filter(pk=ids["annotation"]).exists()
    assert [each["name"] for each in client.get("/api/projects/").json()] == ["other"]
    assert b"study" not in client.get("/").content


def test_pages_offer_only_what_the_role_may_do(team, ids):
    for who in Role.values:
        allowed = [each for each in ROUTES if each.allows(who)]
        client, offered = client_of(team[who]), set()
        for route in (each for each in allowed if each.path.startswith(("~", "?"))):
            page = client.get(route.url(ids)).content.decode()
            found = re.findall(r'data-send="(\w+) (/[^"]*)"', page)
            found += [("GET", url) for url in re.findall(r'<a [^>]*href="(/[^"]*)"', page)]
            offered |= {(route.path, endpoint(method, unescape(url))) for method, url in found}
        usable = {endpoint(each.method, each.url(ids | ids["own"](team[who]))) for each in allowed}
        assert len(offered) > 50
        assert {(page, each) for page, each in offered if each not in usable} == set(), who


def test_below_a_reviewer_no_list_has_other_peoples_labels(team, talk):
    for who in ("server", "annotator"):
        say(talk, turn(0), "event", "laugh", team[who])

    def authors(who, path):
        return {each["author"] for each in client_of(team[who]).get(f"/api/projects/study/{path}/").json()["results"]}

    assert authors("reviewer", "annotations") == {"owner", "the annotator"}
    assert authors("annotator", "annotations") == {"the annotator"}
    assert authors("viewer", "annotations") == set()


def test_only_the_servers_owner_can_learn_which_names_are_taken(team):
    client = client_of(team["account"])
    answers = [client.patch("/api/projects/other/", {"name": name}) for name in ("study", "free")]
    assert [(each.status_code, each.json()) for each in answers] == [(403, answers[1].json())] * 2
    assert client.patch("/api/projects/other/", {"name": "other", "batch_size": 5}).status_code == 200


def test_no_request_can_name_a_path_on_the_server(team, project, tmp_path):
    client = client_of(team["owner"])
    client.patch("/api/projects/study/", {"speaker_model": str(tmp_path)})
    project.refresh_from_db()
    assert project.speaker_model == ""
