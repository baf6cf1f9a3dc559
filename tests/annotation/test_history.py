from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from rest_framework.test import APIClient

from annotation.models import Annotation, Change, Completion, Example, Label, Naming, Tier
from annotation.services import jobs
from annotation.services.voiceprints import make_now
from tests.annotation.helpers import HEADER, load, say, turn

API = "/api/projects/study/"


@pytest.fixture
def recording(project):
    """A row with no sound, which is all that most of these need."""
    sizes = {"rate": 16000, "channels": 1, "duration_ms": 60_000, "segments": 0, "voice_ms": 0}
    return project.recordings.create(name="talk.wav", digest="0" * 64, **sizes)


@pytest.fixture
def team(project):
    clients = []
    for name, role in [("first", "annotator"), ("second", "annotator"), ("reviewer", "reviewer")]:
        clients.append(client := APIClient())
        client.default_format, client.user = "json", User.objects.create_user(name)
        project.memberships.create(user=client.user, role=role)
        client.force_login(client.user)
    return clients


@pytest.fixture
def event(recording):
    def make(n, name, **more):
        label, (start, end) = Label.objects.get(name=name), turn(n)
        place = {"recording": recording.pk, "tier": label.tier_id, "start_ms": start, "end_ms": end}
        return {"id": str(uuid4()), "label": label.pk, **place, **more}

    return make


def history(client, **filters):
    return client.get(f"{API}history/", filters).json()["results"]


def told(client, **filters):
    return [(each["author"], each["summary"]) for each in history(client, **filters)]


def newest():
    return Change.objects.first().pk


def revert(client, change=None):
    return client.post(f"{API}history/{change or newest()}/revert/")


def standing():
    return sorted(Annotation.objects.values_list("start_ms", "label__name", "author__username"))


def scheme():
    rows = Tier.objects, Label.objects, Annotation.with_retracted, Completion.objects, Example.objects
    listed = Label.recordings.through.objects
    return [list(each.order_by("pk").values()) for each in (*rows, listed)]


def test_the_history_says_who_did_what_and_a_revert_is_part_of_it(team, event):
    first, _, reviewer = team
    first.post(f"{API}annotations/", laugh := event(0, "laugh"))
    reviewer.post(f"{API}edits/", {"add": [event(0, "cough")], "remove": [laugh["id"]]})
    replacing = newest()
    answers = [revert(reviewer, replacing) for _ in range(2)]
    assert [each.status_code for each in answers] == [201, 200]
    assert answers[0].json() == answers[1].json()
    assert standing() == [(500, "laugh", "first")]
    assert told(reviewer) == [
        ("reviewer", "Reverted: Replaced “laugh” by first with “cough”"),
        ("reviewer", "Replaced “laugh” by first with “cough”"),
        ("first", "Added “laugh”"),
    ]
    assert revert(reviewer).json()["summary"] == "Did again: Replaced “laugh” by first with “cough”"
    assert standing() == [(500, "cough", "reviewer")]


def test_a_revert_that_a_later_change_is_in_the_way_of_names_it_and_does_nothing(team, event):
    first, _, reviewer = team
    first.post(f"{API}edits/", {"add": (many := [event(n, "laugh") for n in range(3)])})
    bulk = newest()
    reviewer.delete(f"{API}annotations/{many[2]['id']}/")
    refusal = revert(first, bulk)
    assert (refusal.status_code, len(standing())) == (409, 2)
    assert f"by reviewer, in change {newest()} " in refusal.json()["detail"]
    revert(reviewer)
    assert revert(first, bulk).json()["summary"] == "Reverted: Added 3 × “laugh”"
    assert standing() == []


def test_a_corrected_label_does_not_come_back_beside_its_correction(team, event):
    first = team[0]
    for each in (laugh := event(0, "laugh"), event(0, "cough")):
        first.post(f"{API}annotations/", each)
    first.delete(f"{API}annotations/{laugh['id']}/")
    assert revert(first).status_code == 409
    assert standing() == [(500, "cough", "first")]
    first.post(f"{API}edits/", {"add": (more := [event(1, "laugh"), event(2, "laugh")])})
    first.post(f"{API}annotations/", event(1, "sigh"))  # which stood beside it before
    first.post(f"{API}edits/", {"remove": [each["id"] for each in more]})
    assert revert(first).status_code == 201


def test_each_role_sees_and_reverts_its_own_share(api, team, event):
    first, second, reviewer = team
    first.post(f"{API}annotations/", event(0, "laugh"))
    label = newest()
    second.post(f"{API}labels/", {"tier": event(0, "laugh")["tier"], "name": "yawn"})
    assert [len(history(each)) for each in (first, second, reviewer, api)] == [1, 1, 1, 2]
    assert history(second, author="first") == []
    assert "laugh" not in second.get("/projects/study/team/history/").text
    assert [revert(each).status_code for each in (first, second, reviewer, api)] == [404, 403, 404, 201]
    assert [revert(each, label).status_code for each in (second, reviewer)] == [404, 201]


def test_an_annotator_changes_only_their_own_and_imported_labels(project, team, event):
    first, second, reviewer = team
    first.post(f"{API}annotations/", theirs := event(0, "laugh"))
    first.post(f"{API}annotations/", gone := event(1, "laugh"))
    first.delete(f"{API}annotations/{gone['id']}/")
    stretch = {key: theirs[key] for key in ("recording", "tier", "start_ms", "end_ms")}
    complete = first.post(f"{API}completions/", stretch).json()["id"]
    load(project, f"{HEADER}talk.wav,20,21,event,sigh\n")
    before = scheme()
    refused = [
        second.delete(f"{API}annotations/{theirs['id']}/"),
        second.post(f"{API}edits/", {"add": [event(0, "cough")], "remove": [theirs["id"]], "force": True}),
        second.post(f"{API}edits/", {"add": [gone]}),
        second.post(f"{API}edits/", {"incomplete": [stretch]}),
        second.delete(f"{API}completions/{complete}/"),
        second.post(f"{API}annotations/", event(2, "cough", how="decided")),
        second.post(f"{API}edits/", {"add": [event(2, "cough", how="decided")]}),
        second.post(f"{API}annotations/", event(2, "cough", how="imported")),
        second.post(f"{API}edits/", {"add": [event(2, "cough", how="imported")]}),
    ]
    assert [each.status_code for each in refused] == [403] * 9
    assert scheme() == before

    imported = Annotation.objects.get(how="imported")
    assert second.post(f"{API}edits/", {"remove": [imported.pk]}).status_code == 201
    assert revert(second).status_code == 201
    second.post(f"{API}completions/", stretch)
    second.post(f"{API}edits/", {"incomplete": [stretch]})
    assert Completion.objects.get().author == first.user
    decision = {"add": [event(0, "cough", how="decided")], "remove": [theirs["id"]], "incomplete": [stretch]}
    assert reviewer.post(f"{API}edits/", decision).status_code == 201
    assert history(reviewer)[0]["kind"] == "decision"


def test_a_complete_stretch_that_was_cut_comes_back_whole_with_its_author(team, event):
    first, _, reviewer = team
    place = {key: event(0, "laugh")[key] for key in ("recording", "tier")}
    first.post(f"{API}completions/", place | {"start_ms": 0, "end_ms": 9000})
    marking, before = newest(), scheme()
    reviewer.post(f"{API}edits/", {"incomplete": [place | {"start_ms": 2000, "end_ms": 3000}]})
    assert told(reviewer)[0] == ("reviewer", "Marked 1.0 s as no longer complete")
    assert revert(first, marking).status_code == 409
    revert(reviewer)
    assert scheme() == before


def test_every_change_to_the_scheme_is_reverted_exactly_and_can_be_done_again(api, project, recording, event):
    laugh, cough, sigh = (Label.objects.get(name=name) for name in ("laugh", "cough", "sigh"))
    for n, name in enumerate(["laugh", "cough", "sigh", "happy"]):
        api.post(f"{API}annotations/", said := event(n, name))
        api.post(f"{API}examples/", said)
        api.put(f"{API}labels/{said['label']}/guideline/", {"guideline": f"About {name}"})
        if n > 1:
            api.delete(f"{API}annotations/{said['id']}/")
    api.post(f"{API}completions/", said)
    low, high = (say(recording, turn(0), "speaker", name).label for name in ("low", "high"))
    recording.speakers.set([low, high])
    for method, path, body, summary in [
        ("post", "tiers/", {"name": "valence"}, "Added the rating tier “valence”"),
        ("patch", f"tiers/{laugh.tier_id}/", {"name": "sound"}, "Renamed the tier “event” to “sound”"),
        ("delete", f"tiers/{said['tier']}/", None, "Deleted the tier “affect”"),
        ("post", "labels/", {"tier": laugh.tier_id, "name": "yawn"}, "Added the label “yawn”"),
        ("patch", f"labels/{sigh.pk}/", {"is_background": True}, "Changed the label “sigh”: role from nothing to"),
        ("delete", f"labels/{sigh.pk}/", None, "Deleted the label “sigh”"),
        ("put", f"tiers/{laugh.tier_id}/guideline/", {"guideline": "a\nb"}, "Wrote the guideline of “sound”: “a b”"),
        ("post", f"labels/{low.pk}/merge/", {"into": high.pk}, "Merged the label “low” into “high”"),
        ("patch", f"recordings/{recording.pk}/", {"speakers": []}, "Cleared the list of speakers"),
        ("post", f"labels/{laugh.pk}/merge/", {"into": cough.pk}, "Merged the label “laugh” into “cough”"),
    ]:
        before = scheme()
        getattr(api, method)(API + path, body)
        assert told(api)[0][1].startswith(summary)
        after = scheme()
        assert after != before
        for expected in (before, after):
            assert revert(api).status_code == 201, summary
            assert scheme() == expected, summary
    cough.refresh_from_db()
    assert (cough.examples.count(), cough.guideline) == (2, "About cough\n\nAbout laugh")


def test_a_revert_keeps_the_rules_of_the_scheme(api, project, recording, event):
    def change(method, path, body=None):
        getattr(api, method)(API + path, body)
        return newest()

    def refusal(pk):
        before, answer = scheme(), revert(api, pk)
        assert (answer.status_code in (400, 409), scheme()) == (True, before)
        return answer.json()["detail"]

    sigh = Label.objects.get(name="sigh")
    deletion = change("delete", f"labels/{sigh.pk}/")
    addition = change("post", "labels/", {"tier": sigh.tier_id, "name": "sigh"})
    change("post", "annotations/", event(0, "sigh"))
    assert "has taken its name" in refusal(deletion)
    assert "while annotations use it" in refusal(addition)
    tier = api.post(f"{API}tiers/", {"name": "valence"}).json()["id"]
    widening = change("patch", f"tiers/{tier}/", {"high": 5})
    change("post", "annotations/", event(0, "laugh", tier=tier, label=None, rating=4))
    assert "outside the scale" in refusal(widening)
    earlier, later = (change("patch", "", {"batch_size": size}) for size in (20, 30))
    assert told(api)[0] == ("owner", "Changed the project: batch size from 20 to 30")
    assert f"in change {later} " in refusal(earlier)
    assert [revert(api, each).status_code for each in (later, earlier)] == [201, 201]
    assert api.get(API).json()["batch_size"] == 10


def test_imports_and_namings_are_reverted_from_the_history_and_their_undoing_is_in_it(api, project, talk, team):
    load(project, f"{HEADER}talk.wav,1,2,event,giggle\n")
    assert revert(api).json()["summary"] == "Reverted: Imported labels.csv: 1 annotation added, 0 replaced"
    assert "import its files again" in revert(api).json()["detail"]
    assert standing() == []

    first, second, _ = team
    jobs.train_now(project)
    made = make_now(project)
    cluster = int(made.segments["cluster"].max())
    naming = first.post(f"{API}namings/", {"stem": made.stem, "cluster": cluster, "name": "low"}).json()
    assert second.delete(f"{API}namings/{naming['id']}/").status_code == 403
    first.delete(f"{API}namings/{naming['id']}/")
    undoing, named = history(first)
    assert (undoing["reverts"], standing()) == (named["id"], [])
    revert(first)
    assert len(standing()) == Naming.objects.get().segments == naming["segments"]


def test_the_filters_find_changes_that_span_recordings_and_tiers(api, project, recording, event):
    other = project.recordings.get()
    other.pk, other.name = None, "other.wav"
    other.save()
    api.post(f"{API}annotations/", laugh := event(0, "laugh"))
    api.post(f"{API}edits/", {"add": [event(1, "sad", recording=other.pk)], "remove": [laugh["id"]]})
    load(project, f"{HEADER}other.wav,20,21,event,sigh\n")
    imported, edit, single = (each["id"] for each in history(api))
    for filters, expected in [
        ({"recording": recording.pk}, [edit, single]),
        ({"recording": other.pk}, [imported, edit]),
        ({"tier": event(0, "sad")["tier"]}, [edit]),
        ({"annotation": laugh["id"]}, [edit, single]),
        ({"kind": "import"}, [imported]),
    ]:
        assert [each["id"] for each in history(api, **filters)] == expected
    assert history(api)[1]["page"].startswith(f"{other.get_absolute_url()}?at=2500-3500&")


def test_the_history_costs_a_label_one_query_and_its_page_does_not_grow(api, event):
    def queries(request):
        with CaptureQueriesContext(connection) as made:
            assert request().status_code < 300
        return [each["sql"] for each in made]

    said = event(0, "laugh")
    saving = queries(lambda: api.post(f"{API}annotations/", said))
    assert [sql.split()[0] for sql in saving if "annotation_change" in sql or "annotation_step" in sql] == ["INSERT"]
    counts = []
    for n in (1, 2):
        for m in range(n * n):
            api.post(f"{API}edits/", {"add": [event(m, "sigh"), event(m + 9, "sigh")]})
            revert(api)
        counts.append(len(queries(lambda: api.get("/projects/study/team/history/"))))
    assert counts[0] == counts[1]


def test_what_an_earlier_version_stored_is_in_the_history_and_can_be_reverted(api, project, recording, owner):
    place = {"recording_id": recording.pk, "tier_id": Label.objects.get(name="laugh").tier_id, "author_id": owner.pk}
    load(project, f"{HEADER}talk.wav,20,21,event,breath\n")
    say(recording, turn(0), "event", "laugh")
    say(recording, turn(1), "event", "sigh")
    Annotation.objects.filter(label__name="sigh").update(retracted=timezone.now())
    Completion.objects.create(start_ms=0, end_ms=4000, **place)
    naming = project.namings.create(author=owner, name="cough", segments=2)
    for pk in naming.annotation_ids:
        Annotation.objects.create(pk=pk, start_ms=0, end_ms=9, label=Label.objects.get(name="cough"), **place)
    MigrationExecutor(connection).migrate([("annotation", "0009_assignments")])
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())

    assert told(api) == [
        ("owner", "Named a cluster of 2 segments “cough”"),
        ("owner", "Marked 4.0 s as complete"),
        (None, "Deleted “sigh”"),
        ("owner", "Added “sigh”"),
        ("owner", "Added “laugh”"),
        ("owner", "Imported labels.csv: 1 added, 0 replaced"),
    ]
    assert [revert(api, each["id"]).status_code for each in history(api)] == [201] * 6
    assert (standing(), Completion.objects.count(), Naming.objects.count()) == ([], 0, 0)
