"""Agreement, disagreements and pace, through the API and the command."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.management import call_command
from django.utils import timezone

from annotation.models import Annotation
from annotation.services import annotations, jobs
from ml.agreement.coefficients import ONE_LABEL
from tests.annotation.helpers import HEADER, load, name_speakers, say, turn
from tests.annotation.teams import each_rates, each_says, exported
from tests.installation import rows_of


def listed(api, path):
    return api.get(f"/api/projects/study/{path}").json()["results"]


def test_correcting_a_dissenter_does_not_raise_the_agreement(talk, team, api):
    *_, (agreed, dissent) = [each_says(talk, team, n, *labels) for n, labels in enumerate(["aa", "bb", "aa", "ab"])]
    place = {"recording": talk.pk, "tier": agreed.tier_id, "start_ms": agreed.start_ms, "end_ms": agreed.end_ms}
    correction = {"add": [place | {"label": agreed.label_id}], "remove": [dissent.pk]}
    assert api.post("/api/projects/study/edits/", correction).status_code == 201
    assert (listed(api, "agreement/")[1]["kappa"], Annotation.objects.filter(pk=dissent.pk).count()) == (0.5, 0)


def test_agreement_is_on_blind_labels_for_everyone_and_each_pair(project, talk, team, api, capfd):
    for n, labels in enumerate(["aaa", "aa", "bb", "ab"]):
        each_says(talk, team, n, *labels)
    say(talk, turn(2), "speaker", "a", team[2], how="shown")
    everyone, *pairs = listed(api, "agreement/")
    assert [pair["people"] for pair in pairs] == [["first", "second"], ["first", "third"], ["second", "third"]]
    # By hand: of nine labels six are "a", and two have a partner that differs. Chance agreement in the pair is 1/2.
    assert (everyone["sounds"], everyone["alpha"], everyone["kappa"]) == (4, pytest.approx(1 - 2 / (36 / 8)), None)
    assert (pairs[0]["kappa"], pairs[0]["overlap"]) == (0.5, 1)
    assert (pairs[1]["alpha"], pairs[1]["kappa"], pairs[1]["reason"]) == (None, None, ONE_LABEL)
    [confused] = listed(api, "agreement/confusions/")
    assert (confused["labels"], confused["times"]) == (
        [each.pk for each in project.tiers.get(name="speaker").labels.all()],
        1,
    )
    call_command("agreement", "study")
    printed = rows_of(capfd.readouterr().out)
    assert [(row["first"], row["alpha"], row["kappa"]) for row in printed[:3]] == [
        ("", "0.5556", ""),
        ("first", "0.5333", "0.5000"),
        ("first", "", ""),
    ]
    api.force_login(team[2])
    assert [row["people"] for row in listed(api, "agreement/")] == [[], ["first", "third"], ["second", "third"]]
    assert "first and second" not in api.get("/projects/study/team/agreement/").text


def test_imported_labels_count_only_if_asked_for(project, talk, api):
    for name in ("first", "second"):
        load(project, HEADER + "talk.wav,1,2,event,laugh\ntalk.wav,3,4,event,cough\n", f"{name}.csv", annotator=name)
    assert listed(api, "agreement/") == []
    assert [row["alpha"] for row in listed(api, "agreement/?imported=true")] == [1, 1]


def test_ties_are_listed_first_and_a_decision_takes_one_off_the_list(project, talk, team, api):
    each_rates(talk, team, 0, 1, 3)
    each_rates(talk, team, 1, 1, 5)
    each_rates(talk, team, 2, 1, 2)
    each_says(talk, team, 3, "a", "b", "b")
    each_says(talk, team, 4, "a", "a")
    each_says(talk, team, 5, "a", "b")
    found = listed(api, "disagreements/")
    order = [("tie", 5), ("split", 3), ("apart", 1), ("apart", 0)]
    assert [(each["kind"], each["start_ms"] // 2000) for each in found] == order
    assert [answer["people"] for answer in found[1]["answers"]] == [["second", "third"], ["first"]]
    assert listed(api, "disagreements/?limit=1&offset=2") == [found[2]]
    assert found[2]["mean"] == 3

    edit = {"id": uuid4(), "add": [found[0]["answers"][1]["annotations"][0] | {"id": uuid4(), "how": "decided"}]}
    assert [api.post("/api/projects/study/edits/", edit).status_code for _ in range(2)] == [201, 200]
    assert listed(api, "disagreements/") == found[1:]
    assert (5, "b") in exported(project)


def test_decisions_that_differ_wait_and_are_listed(talk, team, colleague, api):
    each_says(talk, team, 0, "a", "a")
    decisions = [
        say(talk, turn(0), "speaker", "b", colleague, "decided"),
        say(talk, turn(0), "voice", "not voice", how="decided"),
    ]
    [tie] = listed(api, "disagreements/")
    assert {each["id"] for each in tie["decisions"]} == {str(each.pk) for each in decisions}


def test_pace_counts_the_time_between_labels_but_no_breaks(project, talk, team, api):
    began = timezone.now()
    for n, second in enumerate([0, 4, 10, 600, 610]):
        [made] = each_says(talk, team, n, "a")
        Annotation.objects.filter(pk=made.pk).update(created=began + timedelta(seconds=second))
    load(project, HEADER + "talk.wav,1,2,event,laugh\n", annotator="a file")
    facts = ("name", "is_member", "labels", "imported", "active_ms", "seconds_per_label")
    found = [tuple(map(row.get, facts)) for row in listed(api, "annotators/")]
    assert found == [("a file", False, 0, 1, 0, None), ("first", True, 5, 0, 20_000, 4)]
    api.force_login(team[0])
    assert [row["name"] for row in listed(api, "annotators/")] == ["first"]
    assert "a file" not in api.get("/projects/study/team/pace/").text
    assert api.put(f"/api/projects/study/annotators/{team[0].pk}/", {"is_left_out": True}).status_code == 403


def test_labels_are_compared_with_the_model_of_their_time_and_never_one_that_learnt_them(project, talk, team, api):
    name_speakers(talk)
    first = team[0]
    say(talk, turn(4), "speaker", "low", first, "accepted")
    say(talk, turn(5), "speaker", "low", first, "shown")
    for n, label in [(6, "low"), (7, "high"), (8, "other")]:
        say(talk, turn(n), "speaker", label, first)
    say(talk, turn(0), "speaker", "low", first)  # the model has learnt this place
    annotations.retract(say(talk, turn(9), "speaker", "low", first))
    for _ in range(2):
        jobs.train_now(project)
        say(talk, turn(9), "speaker", "high")
    mine, owners = listed(api, "annotators/")
    assert [(mine[how]["agreed"], mine[how]["compared"]) for how in ("seen", "blind")] == [(1, 2), (2, 3)]
    assert mine["seen"]["share"]["low"] < 0.5 < mine["seen"]["share"]["high"]
    assert owners["blind"] == {"agreed": 0, "compared": 0, "share": None}


def test_traces_and_people_who_are_all_left_out_leave_nothing_to_settle(project, talk, team, api):
    each_says(talk, team, 0, "a", "b")
    tier = each_rates(talk, team, 1)
    for user, rating in zip(team[1:], (1, 5), strict=True):
        Annotation.objects.create(
            recording=talk, tier=tier, start_ms=9, end_ms=9, rating=rating, author=user, how="blind"
        )
    for user in team[:2]:
        project.exclusions.create(user=user)
    assert listed(api, "disagreements/") == []
    assert [row["sounds"] for row in listed(api, "agreement/")] == [0, 1]
    assert exported(project) == [(0, "5.0")]
