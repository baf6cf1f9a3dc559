import email
import io
import json
from uuid import uuid4

import pytest
import soundfile
from django.core.management import call_command
from django.test import Client
from django.urls import reverse
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from annotation import paths
from annotation.models import Annotation, Job, Label
from annotation.services import jobs, projects
from tests.annotation.helpers import HEADER, name_speakers, say, turn
from tests.installation import rows_of
from tests.sounds import LOW, turns, wav

STUDY = "/api/projects/study/"


@pytest.fixture
def laugh(talk):
    label = Label.objects.get(name="laugh")
    return {
        "id": str(uuid4()),
        "recording": talk.pk,
        "start_ms": 500,
        "end_ms": 1500,
        "tier": label.tier_id,
        "label": label.pk,
    }


def test_another_site_cannot_write(owner, laugh):
    client = Client(enforce_csrf_checks=True)
    client.force_login(owner)
    assert client.post(f"{STUDY}annotations/", laugh, content_type="application/json").status_code == 403


def test_a_retry_saves_once_and_cannot_bring_back_what_was_undone(api, laugh):
    assert [api.post(f"{STUDY}annotations/", laugh).status_code for _ in range(2)] == [201, 200]
    assert api.get(f"{STUDY}annotations/").json()["results"][0].items() >= laugh.items()
    assert [api.delete(f"{STUDY}annotations/{laugh['id']}/").status_code for _ in range(2)] == [204, 204]
    assert api.post(f"{STUDY}annotations/", laugh).status_code == 200
    assert not Annotation.objects.exists()


def test_an_annotation_that_does_not_fit_is_refused(api, owner, laugh):
    foreign = projects.create(name="other", member=owner).tiers.get(name="event")
    for change in (
        {"end_ms": 48_001},
        {"end_ms": 499},
        {"start_ms": -1},
        {"channel": 2},
        {"label": None},
        {"rating": 0.5},
        {"recording": 10**30},
        {"label": Label.objects.filter(name="happy").first().pk},
        {"tier": foreign.pk, "label": foreign.labels.first().pk},
    ):
        assert api.post(f"{STUDY}annotations/", laugh | change).status_code == 400, change
    assert not Annotation.objects.exists()


def test_an_upload_arrives_in_pieces_that_may_be_repeated(api, project, tmp_path):
    data = wav(tmp_path / "a.wav", turns([LOW])).read_bytes()
    url = f"{STUDY}uploads/{uuid4()}/?name=../day1/a.wav&size={len(data)}"

    def put(offset):
        return api.put(
            f"{url}&offset={offset}", data[offset : offset + 30_000], content_type="application/octet-stream"
        ).status_code

    assert [put(offset) for offset in (0, 60_000, 30_000, 0, 60_000, 60_000)] == [202, 400, 202, 202, 201, 201]
    jobs.finish(Job.objects.all(), "ingest")
    assert [(each["name"], each["segments"]) for each in api.get(f"{STUDY}recordings/").json()["results"]] == [
        ("../day1/a.wav", 1)
    ]
    assert not list(paths.uploads(project.pk).iterdir())


def test_a_failed_upload_says_why_and_goes_when_dismissed(api, project):
    job = api.put(f"{STUDY}uploads/{uuid4()}/?name=a.wav&size=0").json()
    jobs.finish(Job.objects.all(), "ingest")
    assert api.get(f"{STUDY}jobs/{job['id']}/").json()["message"] == "it is empty"
    api.post(f"{STUDY}jobs/dismiss/")
    assert (Job.objects.count(), list(paths.uploads(project.pk).iterdir())) == (0, [])


def test_a_clip_is_exactly_its_interval(api, talk, tmp_path):
    response = api.get(f"{STUDY}recordings/{talk.pk}/clip/?start_ms=2490&end_ms=2550", HTTP_ACCEPT="audio/*")
    original = soundfile.read(tmp_path / "talk.wav", start=2490 * 16, frames=60 * 16, dtype="int16")[0]
    assert soundfile.read(io.BytesIO(response.content), dtype="int16")[0].tolist() == original.tolist()
    assert response["Cache-Control"] == "no-store"


def test_peaks_show_the_voice_and_are_rebuilt(api, talk):
    paths.peaks(talk.digest).unlink()
    peaks = api.get(f"{STUDY}recordings/{talk.pk}/peaks/?points=96").json()
    assert [peak > 0.1 for peak in peaks] == [False, True, True, False] * 24


def test_tiers_and_labels_can_be_added_renamed_recoloured_and_merged(api, project, talk):
    tier = api.post(f"{STUDY}tiers/", {"name": "gesture"}).json()["id"]
    nod, nodd = (api.post(f"{STUDY}labels/", {"tier": tier, "name": name}).json()["id"] for name in ("nod", "nodd"))
    say(talk, turn(0), "gesture", "nodd")
    refused = [
        api.post(f"{STUDY}tiers/", {"name": "Gesture"}),
        api.delete(f"{STUDY}tiers/{tier}/"),
        api.delete(f"{STUDY}labels/{nodd}/"),
        api.delete(f"{STUDY}labels/{Label.objects.get(name='not voice').pk}/"),
        api.patch(f"{STUDY}labels/{nodd}/", {"name": "nod"}),
        api.patch(f"{STUDY}labels/{nod}/", {"colour": "red;top:0"}),
        api.post(f"{STUDY}labels/{nodd}/merge/", {"into": Label.objects.get(name="laugh").pk}),
    ]
    assert [response.status_code for response in refused] == [400] * 7
    api.post(f"{STUDY}labels/{nodd}/merge/", {"into": nod})
    api.patch(f"{STUDY}labels/{nod}/", {"name": "nodding", "colour": "#123456"})
    api.patch(f"{STUDY}tiers/{tier}/", {"name": "head"})
    label = Annotation.objects.get().label
    assert (label.tier.name, label.name, label.colour, label.tier.labels.count()) == ("head", "nodding", "#123456", 1)


@pytest.mark.parametrize("name", ["a/b", "..", " ", "study", "x" * 101])
def test_a_project_needs_a_name_of_its_own_that_fits_a_url(api, project, name):
    assert api.post("/api/projects/", {"name": name}).status_code == 400


def test_every_page_opens_under_an_awkward_name_and_keeps_text_as_text(api, project, talk):
    name_speakers(talk)
    say(talk, turn(5), "speaker", "<script>x</script>")
    name = api.patch(STUDY, {"name": 'Zoë <b> "50%?" #1'}).json()["name"]
    for page in ("overview", "label", "recordings", "progress", "export", "settings"):
        html = api.get(reverse(page, args=[name])).content.decode()
        assert "Zoë &lt;b&gt;" in html
        assert "<script>x" not in html


def test_progress_import_and_export(api, project, talk):
    file = io.BytesIO((HEADER + "talk,0.5,1.5,speaker,low\ntalk,2.5,3.5,speaker,high\n").encode())
    file.name = "labels.csv"
    assert api.post(f"{STUDY}import/", {"file": file}, format="multipart").json()["added"] == 2
    jobs.finish(Job.objects.all(), "train")
    speaker = api.get(f"{STUDY}progress/").json()[1]
    assert speaker["classes"] == [
        {"label": name, "labelled": 1, "suggested": 11, "recall": None} for name in ("low", "high")
    ]
    assert [point["examples"] for point in speaker["curve"]] == [2]
    response = api.get(f"{STUDY}export/?format=csv&suggestions=true")
    assert response["Content-Disposition"] == 'attachment; filename="study.csv"'
    assert len(rows_of(response.getvalue().decode())) == 2 + 22 + 24


def test_the_schema_is_valid_and_the_migrations_are_complete(api):
    validate_schema(api.get("/api/", HTTP_ACCEPT="application/json").json())
    assert not GENERATOR_STATS
    call_command("makemigrations", check=True, dry_run=True)
    call_command("check", fail_level="WARNING")


def test_an_excerpt_holds_what_three_requests_would_give(api, talk):
    def get(what, query="start_ms=200&end_ms=2400"):
        return api.get(f"{STUDY}recordings/{talk.pk}/{what}/?{query}")

    parts = email.message_from_bytes(get("excerpt").serialize()).get_payload()
    files = {part.get_filename(): part.get_payload(decode=True) for part in parts}
    assert json.loads(files.pop("peaks.json")) == get("peaks", "points=224").json()
    assert files == {"clip.wav": get("clip").content, "spectrogram.png": get("spectrogram").content}
