"""What is left of a person's listening and preferences once they have gone, or time has passed."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db.models import F

from annotation.models import Role
from annotation.services import members
from conversations.models import Listener, Notification, Recipient
from conversations.services import listening, notifications, retention, rules
from tests.annotation.test_deletion import SECRET, in_database
from webapp.accounts import control


def take_part(project, user):
    listening.start(project, user)
    rules.add(project, user, text=f'ring from "{SECRET}"')


def test_leaving_clears_the_databases_files_too(project):
    members.admit(project, leaver := User.objects.create(username="leaver"), Role.ANNOTATOR)
    take_part(project, leaver)
    assert in_database(SECRET.encode())
    members.remove(project, leaver)
    assert not in_database(SECRET.encode())


def test_a_former_owner_of_the_server_leaves_nothing_where_they_are_no_member(project):
    people = [User.objects.create(username=name, is_superuser=True) for name in ("owner still", "member", "outsider")]
    for each in people:
        take_part(project, each)
    members.admit(project, people[1], Role.ANNOTATOR)
    for each in people[1:]:
        control.change(each, is_superuser=False)
    retention.discard_expired()
    assert [{row.user for row in model.objects.all()} for model in (Listener, Recipient)] == [set(people[:2])] * 2


def test_a_lapsed_prompt_loses_the_conversations_vector_and_an_answer_keeps_it(project, owner):
    for key in ("answered", "lapsed", "waiting"):
        notifications.notify(project, owner, id=key)
    notifications.answer(Notification.objects.get(key="answered"), "ring", {})
    Notification.objects.update(vector=b"1234")
    Notification.objects.exclude(key="waiting").update(created=F("created") - timedelta(hours=6))
    retention.discard_expired()
    assert [each.key for each in Notification.objects.all() if each.vector] == ["waiting", "answered"]
