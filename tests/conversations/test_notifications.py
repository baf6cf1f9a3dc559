"""Deciding, prompting and learning, through the API."""

import io
from datetime import timedelta

import numpy as np
import pytest
from django.db.models import F
from django.utils import timezone
from sklearn.ensemble import RandomForestClassifier

from annotation.models import Label
from annotation.services import members, tiers
from benchmarks.notifications import simulated_user
from conversations.ml.preferences import Forest, grow
from conversations.models import Notification, Recipient, Rule
from conversations.notifications import table
from conversations.notifications.deciding import case_of
from conversations.selectors import notifications as selectors
from conversations.selectors.context import Context
from conversations.services import notifications, studies
from tests.annotation.furnished import client_of
from tests.conversations import live
from webapp.accounts import tokens

URL, RULES = "/api/projects/study/notifications/", "/api/projects/study/notification-rules/"
EXAMPLE = "in a formal conversation, light only, unless it is family"
FORMAL = "formal goal-directed"


@pytest.fixture
def hear(monkeypatch, project):
    def hear(**known):
        monkeypatch.setattr(selectors, "context_of", lambda *_: Context(timezone.now(), **known))

    return hear


def notify(api, **body):
    response = api.post(URL, body)
    assert response.status_code == 200, response.content
    return response.json()


def answer(api, decision, modality, **corrections):
    return api.put(f"{URL}{decision['number']}/answer/", {"answer": modality, **corrections})


def waiting(api):
    return [each["id"] for each in api.get(f"{URL}?waiting=true").json()["results"]]


def rename(api, old, new):
    label = Label.objects.get(tier__name="conversation type", name=old)
    assert api.patch(f"/api/projects/study/labels/{label.pk}/", {"name": new}).status_code == 200


def test_a_token_and_an_empty_body_get_the_explained_default(project, owner):
    phone = client_of(None)
    phone.credentials(HTTP_AUTHORIZATION=f"Bearer {tokens.create(owner, 'phone')[1]}")
    decision = notify(phone)
    assert (decision["modality"], decision["decided_by"], decision["context"]["talking"]) == (
        "vibrate",
        "default",
        None,
    )
    assert "needs 10 answers and has 0" in decision["reason"]


def test_a_rule_decides_from_the_conversational_context(api, hear):
    assert api.post(RULES, {"text": EXAMPLE}).json()["understood"].endswith("Not if the sender’s group is “family”.")
    hear(in_conversation=True, type=FORMAL, affect="neutral", ratings={"depth": 0.5})
    decision = notify(api, sender_group="Work")
    assert (decision["modality"], decision["decided_by"]) == ("light", "rule")
    assert decision["context"] == {
        "talking": True,
        "type": FORMAL,
        "speech_event": "",
        "affect": "neutral",
        "ratings": {"depth": 0.5},
    }
    assert notify(api, sender_group=" FAMILY ")["decided_by"] == "default"


def test_live_windows_give_the_context_and_a_notification_wakes_the_probing(api, project):
    api.post(RULES, {"text": "when I am not talking, ring"})
    assert live.send(api, live.window(live.SILENCE, age_ms=2560), live.window(live.SILENCE))["probing"]["rest_ms"] > 0
    assert notify(api)["modality"] == "ring"
    assert api.get(live.URL).json()["probing"]["rest_ms"] == 0
    api.post(f"{live.URL}stop/")
    assert notify(api)["modality"] == "vibrate"


def test_speech_may_be_theirs_until_their_voice_is_enrolled(api, hear):
    hear()
    assert notify(api)["context"]["talking"] is False
    hear(has_speech=True)
    assert notify(api)["context"]["talking"] is None


def test_a_retry_counts_once_and_gets_the_first_decision(api, project):
    first = notify(api, id="sms/1")
    api.post(RULES, {"text": "always ring"})
    assert (notify(api, id="sms/1"), waiting(api)) == (first, ["sms/1"])
    assert notify(api, id=2)["modality"] == "ring"


def test_fields_are_read_as_automations_send_them(api, project):
    body = {"local_time": "2027-01-08T23:30:10-05:00", "activity": "IN_VEHICLE", "place": 3, "noise_level": "-31,5"}
    notify(api, **body, minutes_since_screen_on=0, minutes_to_next_entry="", sender_group=None, ask="false")
    kept = {name: value for name, value in Notification.objects.get().situation.items() if value not in (None, "", {})}
    assert kept == {
        "hour": 23.5, "weekday": 4, "activity": "in a vehicle", "place": "3", "noise_level": -31.5,
        "minutes_since_screen_on": 0,
    }  # fmt: skip
    assert waiting(api) == []


@pytest.mark.parametrize(
    "body",
    [
        {"lat": 48.137, "lon": 11.575},
        {"gpsLatitude": 48.137},
        {"location": "48.137,11.575"},
        {"place": "48.137, 11.575"},
        {"place": 48.137},
        {"place": [48.137, 11.575]},
        {"place": "48°08'N"},
        {"sender_group": "48.137;11.575"},
    ],
)
def test_coordinates_are_refused_and_never_repeated(api, project, body, caplog):
    for response in (api.post(URL, body), api.post(f"{URL}try/", {"notification": body})):
        assert (response.status_code, "on the device" in response.text, "500 m" in response.text) == (400, True, True)
        assert "48" not in response.text + caplog.text
    assert not Notification.objects.exists()


def test_bad_input_is_named_and_changes_nothing(api, project):
    for body, message in [
        ({"text": "See you at eight"}, 'no message content: leave out "text"'),
        ({"sender": "family"}, "There are: local_time"),
        ({"local_time": "25:00"}, "local_time: "),
        ({"local_time": "01/02/2027 14:30"}, "2027-01-08T14:30"),
        ({"weekday": 1}, "like Monday"),
        ({"activity": "flying"}, "none of still, walking"),
        ({"minutes_to_next_entry": -5}, "negative"),
        ({"noise_level": "1e999"}, "too large"),
        ({"id": "x" * 65}, "64 characters"),
        ([], "JSON object"),
    ]:
        response = api.post(URL, body)
        assert (response.status_code, message in response.json()["detail"]) == (400, True), response.text
    assert not Notification.objects.exists()


def test_three_prompts_wait_for_six_hours(api, hear):
    hear(in_conversation=True, vector=np.ones(4))
    decisions = [notify(api, id=name) for name in "abcd"]
    assert waiting(api) == ["d", "c", "b"]
    assert [bool(each.vector) for each in Notification.objects.all()] == [True, True, True, False]
    assert answer(api, decisions[0], "ring").status_code == 409
    assert answer(api, decisions[3], "shout").status_code == 400
    assert answer(api, decisions[3], "ring").json()["answer"] == "ring"
    api.delete(f"{URL}{decisions[2]['number']}/answer/")
    Notification.objects.update(created=F("created") - timedelta(hours=5, minutes=59))
    assert waiting(api) == ["b"]
    Notification.objects.update(created=F("created") - timedelta(minutes=2))
    assert (waiting(api), answer(api, decisions[1], "ring").status_code) == ([], 409)
    assert answer(api, decisions[3], "chime").json()["answer"] == "chime"


def test_limits_on_rate_and_on_what_is_kept(api, project, monkeypatch):
    monkeypatch.setattr(notifications, "MOST_UNANSWERED", 2)
    answer(api, notify(api, id="answered"), "ring")
    for name in "abc":
        notify(api, id=name, ask=False)
    assert [each.key for each in Notification.objects.all()] == ["c", "b", "answered"]
    monkeypatch.setattr(notifications, "MOST_A_MINUTE", 3)
    assert [api.post(URL, {"id": id}).status_code for id in "dc"] == [429, 200]


def test_the_forest_learns_explains_itself_and_outlives_a_rename(api, project, hear):
    studies.add_template(project)
    for n in range(12):
        hear(in_conversation=True, type=[FORMAL, "informal"][n % 2])
        decision = notify(api, sender_group=["family", "work", "friends"][n % 3])
        assert decision["decided_by"] == ("default" if n < 10 else "forest")
        answer(api, decision, ["light", "ring"][n % 2])
    rename(api, FORMAL, "meeting")
    hear(in_conversation=True, type="meeting")
    decision = notify(api, sender_group="work")
    assert decision["modality"] == "light"
    assert "What weighed most: the conversation’s type (meeting)" in decision["reason"]
    progress = api.get(f"{URL}forest/").json()
    assert (progress["total"], progress["accuracy"], progress["commonest_share"]) == (12, 1, 0.5)
    assert "answers" in np.load(io.BytesIO(Recipient.objects.get().forest), allow_pickle=False)

    hear()
    assert "3 answers given outside a conversation and has 0" in notify(api)["reason"]
    api.post(RULES, {"text": "later"})
    hear(in_conversation=True, type="meeting")
    assert notify(api)["modality"] == "later"


def test_a_forest_of_earlier_answers_never_replaces_a_later_one(api, project, monkeypatch):
    first, second = notify(api), notify(api)
    examples_of = selectors.examples_of

    def overtaken(*arguments):
        monkeypatch.undo()
        examples = examples_of(*arguments)
        answer(api, second, "ring")
        return examples

    monkeypatch.setattr(selectors, "examples_of", overtaken)
    answer(api, first, "ring")
    assert Recipient.objects.get().learnt == {"": 2}


def test_the_arrays_vote_as_scikit_learn_does_and_the_reason_is_of_this_decision():
    user = simulated_user(0, 300, is_control=True, size=16)
    cases, given = [case_of(each.situation, {}, each.vector) for each in user], [each.answer for each in user]
    forest = Forest.from_bytes(grow(cases[:200], given[:200]).as_bytes())
    rows = forest.columns.rows(cases)
    peer = RandomForestClassifier(50, random_state=0, max_leaf_nodes=200).fit(rows[:200], given[:200])
    verdicts = list(map(forest.judge, cases[200:]))
    assert [each.share for each in verdicts] == pytest.approx(peer.predict_proba(rows[200:]).max(axis=1), abs=1e-5)
    for modality, cause in (("light", "hour"), ("vibrate", "place")):
        firsts = [each.weights[0][0] for each in verdicts if each.answer == modality]
        assert firsts.count(cause) > len(firsts) / 2


def test_rules_are_ordered_changed_and_deleted(api, project):
    ids = [api.post(RULES, {"text": text}).json()["id"] for text in ("chime", "at home, ring", "at work, light")]

    def listed():
        return [(each["position"], each["modality"], each["warnings"]) for each in api.get(RULES).json()["results"]]

    assert listed()[2] == (3, "light", ["Rule 1 always applies, so this one is never reached."])
    assert api.post(RULES, {"text": "Ring when I am at home."}).json() == {"detail": "Rule 2 says that already."}
    assert api.patch(f"{RULES}{ids[1]}/", {"text": "at hmoe, ring", "position": 1}).status_code == 400
    api.patch(f"{RULES}{ids[0]}/", {"position": 3, "text": "later"})
    assert notify(api, place="home")["modality"] == "ring"
    api.delete(f"{RULES}{ids[1]}/")
    assert listed() == [(1, "light", ["No notification has had the place “work” yet."]), (2, "later", [])]


def test_groups_and_places_that_have_been_met_need_no_quotation_marks(api, project):
    notify(api, sender_group="Book club", place=3)
    notify(api, sender_group="true", place="gym")
    rule = api.post(RULES, {"text": "from book club at gym or place 3, ring"}).json()
    assert rule["understood"] == "If the sender’s group is “book club” and the place is “gym” or “3”: ring."
    assert rule["warnings"] == []


def test_rules_follow_a_renamed_label_and_warn_of_one_that_is_gone(api, project, hear):
    assert "no conversation tiers" in api.post(RULES, {"text": EXAMPLE}).json()["warnings"][0]
    studies.add_template(project)
    api.post(RULES, {"text": "when the type is superficial, ring"})
    rename(api, FORMAL, "meeting")
    rename(api, "superficial", "chat")
    for type, modality in (("meeting", "light"), ("chat", "ring"), ("informal", "vibrate")):
        hear(in_conversation=True, type=type)
        assert notify(api)["modality"] == modality
    assert "its type is “meeting”" in api.post(RULES, {"text": "in a formal conversation, later"}).json()["understood"]
    tiers.delete_label(project.tiers.get(name="conversation type").labels.get(name="chat"))
    assert "removed or merged" in api.get(RULES).json()["results"][1]["warnings"][0]


def test_trying_keeps_nothing(api, project):
    api.post(RULES, {"text": EXAMPLE})
    supposed = {"suppose": {"type": FORMAL}, "notification": {"sender_group": "work"}}
    assert api.post(f"{URL}try/", supposed).json()["modality"] == "light"
    assert api.post(f"{URL}try/", {}).json()["modality"] == "vibrate"
    assert api.post(f"{URL}try/", {"sender_group": "work"}).status_code == 400
    assert not Notification.objects.exists()


def test_answers_are_exported_as_a_study_table_with_their_corrections(api, project, hear):
    studies.add_template(project)
    hear(in_conversation=True, type="informal", affect="happy", ratings={"valence": -0.25}, vector=np.array([-1.5, 2]))
    decision = notify(api, id="=1+1", local_time="2027-01-09 08:05", sender_group="@home", minutes_since_screen_on=2.5)
    assert answer(api, decision, "later", type="chat").status_code == 400
    answer(api, decision, "later", type=FORMAL)
    notify(api)
    rename(api, FORMAL, "meeting")
    content = api.get(f"{URL}mine/").content
    assert b"'=1+1" in content
    [(participant, id, situation, vector, given)] = table.read("mine.csv", content).entries
    assert (participant, id, vector.tolist(), given) == ("owner", "=1+1", [-1.5, 2], "later")
    assert situation.known == {
        "hour": 8 + 5 / 60, "weekday": 5, "minutes_since_screen_on": 2.5, "sender_group": "@home",
        "talking": "yes", "type": "meeting", "affect": "happy", "valence": -0.25,
    }  # fmt: skip


def test_preferences_are_private_and_go_with_their_person(api, project, team):
    clients = list(map(client_of, team))
    for client in clients:
        rule, decision = client.post(RULES, {"text": "ring"}).json(), notify(client, id="same")
    assert (api.get(URL).json()["count"], api.get(RULES).json()["count"], notify(api)["modality"]) == (0, 0, "vibrate")
    assert (answer(api, decision, "ring").status_code, api.delete(f"{RULES}{rule['id']}/").status_code) == (404, 404)
    clients[0].delete(f"{URL}mine/")
    members.remove(project, team[1])
    assert [each.recipient.user for each in (Rule.objects.get(), Notification.objects.get(key="same"))] == [team[2]] * 2
    api.delete("/api/projects/study/")
    assert not Recipient.objects.exists()
