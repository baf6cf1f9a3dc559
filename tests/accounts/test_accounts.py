import pytest
from django.core.management import call_command

from annotation.services import people
from tests.accounts.conftest import NEW, PASSWORD, STUDY, browser_of, script_with, sign_in, who
from webapp.accounts import tokens
from webapp.accounts.links import make_link
from webapp.models import Invitation, Token


def test_a_token_acts_as_its_maker_until_it_is_revoked(member):
    client = browser_of(member("first"))
    made = client.post("/api/tokens/", {"name": "nightly"}).json()
    assert made["token"] not in str([*Token.objects.values(), client.get("/api/tokens/").json()])
    assert [who(script_with(made["token"], scheme)) for scheme in ("Bearer", "bearer", "Token")] == ["first"] * 3
    script = script_with(made["token"])
    assert script.post(f"{STUDY}rounds/").status_code == 202  # with no CSRF token
    assert script.get(f"{STUDY}invitations/").status_code == 403
    assert client.get("/api/tokens/").json()["results"][0]["used"]
    assert browser_of(people.owner()).delete(f"/api/tokens/{made['id']}/").status_code == 404
    client.delete(f"/api/tokens/{made['id']}/")
    refused = script.get(STUDY)
    assert (refused.status_code, refused["WWW-Authenticate"]) == (401, "Bearer")


def test_a_token_in_use_costs_one_query(member, django_assert_num_queries):
    script = script_with(tokens.create(member("first"), "x")[1])
    who(script)
    with django_assert_num_queries(1):
        assert script.get("/api/tokens/1/").status_code == 405


def test_changing_a_password_needs_the_old_one_and_signs_out_other_browsers(member):
    here, there = browser_of(first := member("first")), browser_of(first)
    change = {"old_password": PASSWORD, "new_password": " a new long phrase "}
    for wrong in ({"old_password": ""}, {"new_password": "password123"}, {"again": "differs"}):
        assert here.post("/api/account/password/", change | wrong).status_code == 400
    assert here.post("/api/account/password/", change).status_code == 204
    assert (who(here), who(there)) == ("first", None)
    assert [sign_in("first", each).status_code for each in change.values()] == [200, 302]


def test_the_owner_can_give_themselves_a_password():
    browser_of(people.owner()).post("/api/account/password/", {"new_password": PASSWORD})
    assert sign_in("Owner").status_code == 302


@pytest.fixture
def ways_in(member):
    first = member("first", "owner")
    client, script, link = browser_of(first), script_with(tokens.create(first, "x")[1]), make_link(first, "")
    client.post(f"{STUDY}invitations/", {"role": "owner"})

    def still_open():
        return [who(client), who(script), browser_of().get(link).status_code == 302, Invitation.objects.exists()]

    return f"/api/people/{first.pk}/", still_open


def test_a_reset_ends_every_way_in_and_its_link_works_once(ways_in):
    url, still_open = ways_in
    link, client = browser_of(people.owner()).post(f"{url}reset/").json()["link"], browser_of()
    assert not any(still_open())
    assert sign_in("first").status_code == 200
    assert client.get(link.replace("/password/", "/sign-in/")).status_code == 403
    assert (client.get(link).status_code, who(client)) == (200, None)
    assert client.post(link, NEW, format="multipart").url == "/"
    assert (who(client), browser_of().get(link).status_code) == ("first", 403)
    assert sign_in("first", NEW["new_password1"]).status_code == 302


def test_deactivating_ends_every_way_in_and_activating_brings_back_only_the_password(ways_in):
    url, still_open = ways_in
    boss = browser_of(people.owner())
    boss.patch(url, {"is_active": False})
    assert (sign_in("first").status_code, boss.post(f"{url}reset/").status_code) == (200, 400)
    boss.patch(url, {"is_active": True})
    assert not any(still_open())
    assert sign_in("first").status_code == 302


def test_only_the_servers_owners_manage_accounts_and_none_locks_themselves_out(member):
    first, credited = member("first", "owner"), people.annotator("credited")
    client, own, boss = browser_of(first), f"/api/people/{first.pk}/", browser_of(people.owner())
    refused = [client.get("/people/"), client.get(own), client.post(f"{own}reset/"), client.patch(own, {})]
    assert {each.status_code for each in refused} == {403}
    assert boss.patch(f"/api/people/{credited.pk}/", {"is_active": True}).status_code == 404
    boss.patch(own, {"owns_server": True})
    assert [each["name"] for each in client.get("/api/people/").json()["results"]] == ["first", "owner"]
    for url in (own, f"/api/people/{people.owner().pk}/"):
        assert [client.patch(url, {flag: False}).status_code for flag in ("is_active", "owns_server")] == [400, 400]
    assert client.post(f"{own}reset/").status_code == 400


def test_the_command_line_does_the_same(project, capfd):
    def run(*arguments):
        call_command(*arguments)
        return capfd.readouterr().out.strip().removeprefix("http://127.0.0.1:8000")

    browser_of().post(run("invite", "study", "--role", "viewer"), {"username": "=First"} | NEW, format="multipart")
    (client := browser_of()).get(run("link", "--user", "=first"))
    assert [who(client), who(script_with(run("token", "--user", "=FIRST")))] == ["=First"] * 2
    assert who(script_with(run("token"))) == "owner"
    assert browser_of().get(run("account", "=first", "--reset-password")).status_code == 200
    assert who(client) is None
    run("account", "=first", "--no-active", "--owns-server")
    assert run("account").splitlines()[1:] == ["'=First,no,yes,study (viewer)", "owner,yes,yes,study (owner)"]
    for refused in (["link", "--user", "=first"], ["token", "--user", "nobody"], ["account", "owner", "--no-active"]):
        with pytest.raises(SystemExit):
            run(*refused)
