from datetime import timedelta
from xml.etree import ElementTree

import pytest
from django.utils import timezone

from annotation.models import Annotation, Label
from annotation.selectors.curves import CHARTS
from annotation.services import annotations, jobs, tiers
from tests.annotation.helpers import add, fit_of, name_speakers, say, turn, voice_at
from tests.installation import rows_of
from tests.sounds import HIGH, LOW, turns, wav

STUDY = "/api/projects/study/"


def speaker_in(api):
    return api.get(f"{STUDY}progress/").json()[1]


def table(api, project, name):
    return rows_of(api.get(f"{STUDY}progress/{project.tiers.get(name='speaker').pk}/chart/?name={name}").text)


@pytest.fixture
def checked(project, take, tmp_path):
    """Twenty checks. The last is given the wrong label, so that the model is wrong about it."""
    add(project, wav(tmp_path / "long.wav", turns([LOW, HIGH] * 30)))
    talk = project.recordings.get()
    name_speakers(talk)
    for n in range(20):
        span = take(1, check=True)[-1].item.span
        say(talk, span, "speaker", voice_at(turn(span.start // 2000 + (n == 19))))
    tiers.add_label(project.tiers.get(name="speaker"), name="=visitor")
    jobs.train_now(project)
    return span


def test_nothing_is_estimated_without_checks(api, talk):
    name_speakers(talk)
    speaker = speaker_in(api)
    assert (speaker["stopping"]["verdict"], speaker["confusion"]) == ("wait", [])
    assert speaker["curve"][0]["estimated_accuracy"] is None
    assert "Cannot tell yet" in api.get("/projects/study/progress/").text
    assert [row["series"] for row in table(api, talk.project, "labels")] == ["Confidence", "Held-out UAR"]


def test_the_checks_give_estimates_recalls_and_a_matrix_that_plays(api, project, checked):
    speaker = speaker_in(api)
    now, recalls = speaker["curve"][-1], {each["label"]: each["recall"] for each in speaker["classes"]}
    assert now["checks"] == sum(cell["checks"] for cell in speaker["confusion"]) == 20
    assert 0.5 < now["estimated_accuracy"]["low"] < now["estimated_accuracy"]["value"] < 0.99
    assert recalls["=visitor"] is None
    assert recalls[voice_at(checked)]["value"] > 0.6
    wrong = [cell for cell in speaker["confusion"] if {cell["label"], cell["suggested"]} == {"low", "high"}]
    assert [(cell["suggested"], cell["checks"]) for cell in wrong] == [(voice_at(checked), 1)]
    assert f",{checked.start},{checked.end},0 " in api.get("/projects/study/progress/").text

    accuracy = [row for row in table(api, project, "labels") if row["series"] == "Accuracy"][-1]
    assert (accuracy["Labels"], float(accuracy["low"])) == ("24", round(now["estimated_accuracy"]["low"], 5))


def test_a_label_with_no_check_has_no_recall_and_stays_text(api, project, talk):
    say(talk, turn(9), "speaker", "=visitor")
    name_speakers(talk)
    assert table(api, project, "recall")[0] == {"Label": "'=visitor", "Recall": "", "low": "", "high": ""}


def test_every_chart_downloads_before_and_after_training(api, project, checked):
    for tier in project.tiers.filter(name__in=["speaker", "affect"]):
        for name in CHARTS:
            url = f"{STUDY}progress/{tier.pk}/chart/?name={name}&format="
            assert api.get(f"{url}csv")["Content-Disposition"].endswith(f'study {tier} {name}.csv"')
            assert str(tier) in "".join(ElementTree.fromstring(api.get(f"{url}svg").content).itertext())


def test_change_is_the_share_of_suggestions_that_a_round_altered(project, talk):
    name_speakers(talk)
    say(talk, turn(4), "speaker", "low")
    jobs.train_now(project)
    assert fit_of(project, "speaker").changed == 0
    tiers.merge_labels(Label.objects.get(name="high"), into=say(talk, turn(5), "speaker", "tall").label)
    jobs.train_now(project)
    assert fit_of(project, "speaker").changed == 0.5


def test_time_goes_to_the_tier_that_was_answered_and_breaks_are_left_out(project, talk, colleague):
    began = timezone.now() - timedelta(hours=2)

    def answer(second, n, tier, label, **more):
        made = say(talk, turn(n), tier, label, **more)
        Annotation.objects.filter(pk=made.pk).update(created=began + timedelta(seconds=second))

    for second, n, tier, label in [(0, 0, "speaker", "low"), (3, 0, "event", "laugh"), (10, 1, "speaker", "high")]:
        answer(second, n, tier, label)
    answer(11, 9, "speaker", "high", author=colleague)
    jobs.train_now(project)
    for second, n in [(15, 2), (3600, 4), (3602, 6)]:
        answer(second, n, "speaker", "low")
    jobs.train_now(project)
    assert (fit_of(project, "speaker").spent_ms, fit_of(project, "event").spent_ms) == (14_000, 3000)


def test_rare_events_are_counted_against_chance(api, project, tmp_path):
    add(project, wav(tmp_path / "a.wav", turns([LOW, HIGH, LOW, HIGH] + [LOW] * 16)))
    name_speakers(project.recordings.get())
    found = {row["series"]: float(row["Rare events"]) for row in table(api, project, "rare")}
    assert found == {"Found": 2, "At random": 0.4}


def test_the_curve_goes_back_when_labels_are_undone(api, project, talk):
    name_speakers(talk)
    more = [say(talk, turn(n), "speaker", "low") for n in (4, 6)]
    jobs.train_now(project)
    annotations.retract(more[1])
    jobs.train_now(project)
    assert [row["Labels"] for row in table(api, project, "change")] == ["4", "5"]
