from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.utils import timezone

from annotation.models import Annotation, Lease
from annotation.services import people, projects
from ml.errors import EarmarkError
from tests.accounts.conftest import NEW, STUDY, browser_of, sign_in, who
from webapp.accounts import invitations
from webapp.models import Invitation


@pytest.fixture
def boss(project):
    return browser_of(people.owner())


def invite(client, role="annotator", **terms):
    return client.post(f"{STUDY}invitations/", {"role": role, **terms}).json()["link"]


def join(link, name, client=None, **fields):
    return (client or browser_of()).post(link, {"username": name} | NEW | fields, format="multipart")


def roles(project):
    return dict(project.memberships.values_list("user__username", "role"))


def test_a_newcomer_joins_once_and_a_preview_spends_nothing(boss, project):
    link, newcomer = invite(boss, "reviewer"), browser_of()
    assert link.split("/")[-2] not in str([*Invitation.objects.values(), boss.get(f"{STUDY}invitations/").json()])
    assert [newcomer.get(link).status_code, newcomer.head(link).status_code] == [200, 200]
    assert join(link, " First  Émile ", newcomer).url == "/projects/study/"
    assert who(newcomer) == "First Émile"
    assert join(link, "second").status_code == 403
    assert roles(project) == {"owner": "owner", "First Émile": "reviewer"}
    assert sign_in("FIRST éMILE", NEW["new_password1"]).status_code == 302


def test_of_two_who_have_opened_a_link_only_one_joins(boss):
    secret = invite(boss).split("/")[-2]
    one, other = invitations.find(secret), invitations.find(secret)
    invitations.accept_as_newcomer(one, "first", "x")
    with pytest.raises(EarmarkError, match="has been used"):
        invitations.accept_as_newcomer(other, "second", "x")
    assert not User.objects.filter(username="second")


def test_an_invitation_ends_when_it_expires_is_revoked_or_its_author_stops_owning(boss, member):
    expired = invite(boss)
    Invitation.objects.update(expires=timezone.now())
    assert browser_of().get(expired).status_code == 403
    revoked = boss.post(f"{STUDY}invitations/", {"role": "viewer"}).json()
    assert boss.delete(f"{STUDY}invitations/{revoked['id']}/").status_code == 204
    way_back = invite(browser_of(second := member("second", "owner")), "owner")
    boss.delete(f"{STUDY}members/{second.pk}/")
    assert [browser_of(second).post(link).status_code for link in (revoked["link"], way_back)] == [403, 403]


def test_someone_signed_in_just_joins_and_never_loses_by_it(boss, project, member):
    link = invite(boss)
    for needless in (boss, browser_of(member("reviewer", "reviewer"))):
        assert needless.post(link).url == "/projects/study/"
    guest = browser_of(User.objects.create_user("guest"))
    assert b"You are in no project yet" in guest.get("/").content
    assert b"Create project" not in guest.get("/").content
    assert guest.get(link).status_code == 200
    assert "guest" not in roles(project)
    assert guest.post(link).url == "/projects/study/"
    assert roles(project) == {"owner": "owner", "reviewer": "reviewer", "guest": "annotator"}
    joined = guest.post("/api/account/join/", {"link": invite(boss, "reviewer")}).json()
    assert joined["memberships"] == [{"project": "study", "role": "reviewer"}]


@pytest.mark.parametrize("name", ["OWNER", "first", "ｆｉｒｓｔ", "fir\u200bst", "Credited", "credited", " ", "a\0"])
def test_nobody_takes_a_name_that_exists(boss, member, name):
    member("First")
    people.annotator("credited")
    before = list(User.objects.values())
    assert join(invite(boss), name).context["form"].errors.keys() == {"username"}
    assert (list(User.objects.values()), Invitation.objects.count()) == (before, 1)


@pytest.mark.parametrize("password", ["too short", "password123", "83920174651", "newcomer-one"])
def test_a_weak_password_is_refused(boss, password):
    form = join(invite(boss), "newcomer one", new_password1=password, new_password2=password).context["form"]
    assert form.errors.keys() == {"new_password2"}


def test_only_the_servers_owner_hands_over_a_credited_name(boss, member):
    credited, second = people.annotator("Credited"), browser_of(member("second", "owner"))
    assert second.post(f"{STUDY}invitations/", {"role": "viewer", "name": "Credited"}).status_code == 403
    assert boss.post(f"{STUDY}invitations/", {"role": "viewer", "name": "SECOND"}).status_code == 400
    link, spare, heir = invite(boss, name="credited"), invite(boss, name="credited"), browser_of()
    join(link, "something else", heir)
    assert heir.get("/api/account/").json()["id"] == credited.pk
    boss.patch(f"/api/people/{credited.pk}/", {"is_active": False})
    assert "has an account already" in join(spare, "").context["form"].errors["username"][0]


def test_a_project_keeps_an_owner(project, member):
    first, second = member("first", "owner"), member("second", "owner")
    client, own = browser_of(first), f"{STUDY}members/{first.pk}/"
    assert client.delete(f"{STUDY}members/{people.owner().pk}/").status_code == 204
    User.objects.filter(pk=second.pk).update(is_active=False)
    assert [client.delete(own).status_code, client.patch(own, {"role": "viewer"}).status_code] == [400, 400]
    User.objects.update(is_active=True)
    assert client.patch(own, {"role": "viewer"}).json()["role"] == "viewer"


@pytest.mark.parametrize("change", [{"role": "viewer"}, None])
def test_who_can_no_longer_label_loses_their_leases_and_keeps_their_labels(boss, project, member, change):
    first, tier = member("first"), project.tiers.get(name="event")
    recording = project.recordings.create(name="a", duration_ms=9, rate=1, channels=1, segments=0, voice_ms=0)
    place = {"recording": recording, "tier": tier, "start_ms": 0, "end_ms": 5}
    Annotation.objects.create(author=first, label=tier.labels.first(), how="blind", **place)
    for user in (first, people.owner()):
        Lease.objects.create(user=user, holder=uuid4(), expires=timezone.now(), **place)
    (boss.patch if change else boss.delete)(f"{STUDY}members/{first.pk}/", change)
    assert (Annotation.objects.get().author, Lease.objects.get().user) == (first, people.owner())


def test_a_projects_owner_learns_nothing_of_other_projects_or_people(boss, member):
    first, stranger = member("first", "owner"), User.objects.create_user("stranger")
    elsewhere = projects.create(name="elsewhere", member=stranger)
    elsewhere.memberships.create(user=member("shared"), role="viewer")
    people.annotator("stranger too")
    theirs = boss.post("/api/projects/elsewhere/invitations/", {"role": "viewer", "note": "stranger"}).json()
    client = browser_of(first)
    for url in ("/", "/account/", "/projects/study/team/", f"{STUDY}members/", f"{STUDY}invitations/"):
        text = client.get(url).content.decode()
        assert ("stranger" in text, "elsewhere" in text) == (False, False), url
    for name in ("stranger", "nobody"):
        assert client.post(f"{STUDY}members/", {"name": name, "role": "viewer"}).status_code == 403
    assert client.patch(f"{STUDY}members/{stranger.pk}/", {"role": "viewer"}).status_code == 404
    assert client.delete(f"{STUDY}invitations/{theirs['id']}/").status_code == 404
    assert boss.post(f"{STUDY}members/", {"name": "Stranger", "role": "viewer"}).json()["id"] == stranger.pk
