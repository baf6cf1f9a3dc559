from datetime import timedelta
from types import SimpleNamespace

import numpy as np
import pytest
from django.utils import timezone

from annotation.services import jobs, members, projects
from conversations.api.listening import HeardWindows, ListeningOverview
from conversations.models import Listener, Window
from conversations.selectors.context import Context, context_of
from conversations.services import listening, studies
from ml.audio.load import load as load_audio
from tests.annotation.furnished import client_of
from tests.annotation.helpers import HEADER, add, load
from tests.conversations.live import SILENCE, URL, features_of, reading, send, window
from tests.sounds import wav

MAN, WOMAN = 1688, 1998


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """It stands still, one second into a minute, until a test moves it."""
    clock = SimpleNamespace(now=timezone.now().replace(second=1, microsecond=0))
    monkeypatch.setattr(timezone, "now", lambda: clock.now)
    return clock


@pytest.fixture
def listen(api, clock):
    def listen(windows, client=api):
        for features in windows:
            clock.now += timedelta(milliseconds=2560)
            answer = send(client, window(features))
        return answer

    return listen


@pytest.fixture
def own(api, project, shared_data):
    """The owner is enrolled, and these are windows of their other utterances."""
    assert enrol(api, reading(shared_data, MAN, 0)[:12]).json()["enrolled"]
    return reading(shared_data, MAN, 1)


def enrol(client, features):
    return client.put(f"{URL}voice/", {"features": features})


def test_it_tells_silence_from_others_talk_from_the_users_conversation(api, project, owner, own, listen, shared_data):
    def seen(answer):
        return answer["probing"]["state"], answer["context"]["has_speech"], answer["context"]["in_conversation"]

    quiet = listen([SILENCE] * 2)
    assert (seen(quiet), quiet["probing"]["rest_ms"]) == (("idle", False, False), 54_880)
    assert seen(listen(reading(shared_data, WOMAN, 1)[:6])) == ("speech", True, False)
    talking = listen(own[:3])
    assert (seen(talking), talking["probing"]["rest_ms"]) == (("speaker", True, True), 0)
    assert api.get("/api/projects/study/context/").json() == talking["context"]
    assert context_of(project, owner).in_conversation
    history = api.get(f"{URL}windows/").json()["results"]
    assert [each["is_user"] for each in history] == [True] * 3 + [False] * 8


def test_answers_have_the_fields_that_the_schema_promises(api, project):
    for serializer, answer in ((HeardWindows, send(api, window(SILENCE))), (ListeningOverview, api.get(URL).json())):
        fields = serializer().fields
        assert answer.keys() == fields.keys()
        assert all(answer[name].keys() == fields[name].fields.keys() for name in ("probing", "context"))


def test_without_an_enrolment_it_hears_only_speech(project, listen, shared_data):
    answer = listen(reading(shared_data, MAN, 1)[:3])
    assert (answer["probing"]["state"], answer["enrolled"], answer["windows"][0]["score"]) == ("speech", False, None)


def test_too_little_voice_is_refused_and_the_earlier_enrolment_stays(api, own):
    before = Listener.objects.get().voice
    response = enrol(api, [*own[:3], *[SILENCE] * 9])
    assert (response.status_code, "s more" in response.json()["detail"]) == (400, True)
    assert 15_000 - 3 * 2560 <= response.json()["missing_ms"] < 12_000
    assert Listener.objects.get().voice == before


def test_a_retry_saves_once_and_steers_once(api, project, clock):
    first = send(api, once := window(SILENCE))
    clock.now += timedelta(seconds=1)
    again = send(api, once, once)
    assert (again["windows"], again["probing"]["rest_ms"], Window.objects.count()) == (first["windows"] * 2, 0, 1)


def test_late_windows_are_history_and_not_the_present(api, own, clock):
    ages = [60_000, 11_000, 3_600_000, 25 * 3_600_000, 10**30]
    answer = send(api, *map(window, own, ages, strict=False))
    assert (answer["probing"]["state"], answer["context"]["heard"]) == ("idle", None)
    assert [each["is_user"] for each in answer["windows"]] == [True] * 3
    assert [clock.now - each.ended for each in Window.objects.all()] == [timedelta(seconds=s) for s in (11, 60, 3600)]


def test_the_context_ends_with_a_stop_or_with_the_windows(api, project, owner, own, listen, clock):
    listen(own[:3])
    clock.now += timedelta(seconds=91)
    assert context_of(project, owner) == Context()
    assert listen(own[:3])["context"]["in_conversation"]
    assert api.post(f"{URL}stop/").json()["context"]["heard"] is None
    assert send(api, window(own[0], age_ms=500))["context"]["heard"] is None


def test_a_notification_ends_the_rest_but_starts_no_device(api, project, owner, listen):
    listening.wake(project, owner)
    assert not Listener.objects.exists()
    listen([SILENCE] * 2)
    listening.wake(project, owner)
    answer = api.get(URL).json()
    assert (answer["probing"]["state"], answer["probing"]["rest_ms"]) == ("speaker", 0)
    assert not answer["context"]["in_conversation"]


def test_starting_ends_the_rest(api, project, listen):
    assert listen([SILENCE] * 2)["probing"]["rest_ms"] > 0
    assert api.post(f"{URL}start/").json()["probing"]["rest_ms"] == 0


@pytest.mark.parametrize(
    "windows",
    [[], [{}] * 100_000, [window("AAAA")], [window("é")], [window(7)], [window(SILENCE, -1)], "", [window(SILENCE), 1]],
    ids=range(8),
)
def test_bad_windows_are_refused_and_change_nothing(api, project, windows):
    response = api.post(f"{URL}windows/", {"windows": windows})
    assert (response.status_code, len(response.content) < 300, Listener.objects.count()) == (400, True, 0)


def test_a_backlog_is_slowed_down_without_shutting_out_the_present(api, project, clock, monkeypatch):
    monkeypatch.setattr(listening, "MOST_A_MINUTE", 5)
    send(api, *(window(SILENCE, 20_000) for _ in range(5)))
    rest = [window(SILENCE, 20_000) for _ in range(2)]
    response = api.post(f"{URL}windows/", {"windows": rest})
    assert (response.status_code, response["Retry-After"], Window.objects.count()) == (429, "59", 5)
    assert send(api, window(SILENCE))["context"]["heard"]
    clock.now += timedelta(seconds=59)
    assert len(send(api, *rest)["windows"]) == 2


def test_it_is_private_and_goes_when_they_say_so_or_leave(api, project, own, listen, colleague):
    theirs = client_of(colleague)
    listen(own[:3])
    seen = theirs.get(URL).json()
    assert (seen["enrolled"], seen["context"]["heard"], seen["may_record"]) == (False, None, False)
    assert (theirs.get(f"{URL}windows/").json()["count"], api.get(URL).json()["may_record"]) == (0, True)
    listen([SILENCE], theirs)
    assert api.delete(f"{URL}voice/").status_code == 204
    seen = api.get(URL).json()
    assert (seen["enrolled"], seen["context"]["in_conversation"], seen["windows_kept"]) == (False, False, 3)
    assert api.delete(URL).status_code == 204
    assert Window.objects.get().listener.user == colleague
    members.remove(project, colleague)
    assert (Listener.objects.count(), Window.objects.count()) == (0, 0)


def test_windows_are_kept_for_a_day_and_the_voice_until_it_is_deleted(project, own, listen, clock):
    listen(own[:3])
    Listener.objects.update(vector=b"1234")
    listening.discard_old()
    assert (Window.objects.count(), Listener.objects.get().vector) == (3, b"1234")
    clock.now += timedelta(hours=24, seconds=1)
    listening.discard_old()
    assert (Window.objects.count(), Listener.objects.get().vector) == (0, b"")
    assert Listener.objects.get().voice
    projects.delete(project)
    assert not Listener.objects.exists()


def test_a_project_with_classic_features_says_why_it_has_no_affect(api, talk):
    answer = api.get(URL).json()
    assert ("classic" in answer["method"], answer["context"]["unlearnt"]) == (True, ["affect", "type", "speech_event"])


def test_affect_type_and_ratings_come_from_the_projects_labels(api, owner, listen, shared_data, encoder, tmp_path):
    def takes(emotion, actor):
        return np.concatenate([load_audio(f) for f in sorted(shared_data.glob(f"ravdess/03-01-{emotion}-*-{actor}.*"))])

    project, rows = projects.create(name="study", member=owner, splits=False), []
    moods = {"02": ("neutral", "informal", -1), "05": ("angry", "negatively valenced", 1)}
    for emotion, (affect, kind, activation) in moods.items():
        for actor in ("03", "05", "07"):
            name = wav(tmp_path / "audio" / f"{emotion}-{actor}.wav", takes(emotion, actor)).name
            said = {"speaker": actor, "affect": affect, "conversation type": kind, "activation": activation}
            rows += [f"{name},,,{tier},{label}\n" for tier, label in said.items()]
    add(project, tmp_path / "audio")
    assert enrol(api, features_of(np.concatenate([takes(emotion, "01") for emotion in moods]))).status_code == 200
    untaught = listen(features_of(takes("02", "01")))["context"]
    assert (untaught["in_conversation"], untaught["affect"], len(untaught["unlearnt"])) == (True, "", 3)
    assert context_of(project, owner).vector.shape == (encoder.size,)

    studies.add_template(project)
    load(project, HEADER + "".join(rows))
    jobs.train_now(project)
    for emotion, (affect, kind, activation) in moods.items():
        api.post(f"{URL}stop/")
        context = listen(features_of(takes(emotion, "01")))["context"]
        assert (context["affect"], context["type"], context["unlearnt"]) == (affect, kind, ["speech_event"])
        assert context["ratings"]["activation"] * activation > 0
