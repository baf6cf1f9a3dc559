from uuid import uuid4

import numpy as np
import pytest
from django.core.management import call_command

from annotation.models import Annotation
from annotation.selectors.rounds import pending_in
from annotation.selectors.timeline import lanes
from annotation.services import annotations, edits, jobs, projects, tiers
from ml.affect import methods
from ml.errors import EarmarkError
from ml.time import Span
from tests.annotation.helpers import HEADER, add, fit_of, labelled, load, say, suggested, turn, voice_at, written
from tests.installation import rows_of
from tests.sounds import PLAIN

API = "/api/projects/study"
TRUTH = {"low": -0.5, "high": 0.5}


@pytest.fixture
def tier(project, talk):
    return tiers.add_tier(project, name="activation")


@pytest.fixture
def rate(tier, talk, owner):
    def rate(span, rating=None, author=owner):
        rating = TRUTH[voice_at(span)] if rating is None else rating
        said = {"recording": talk, "span": span, "tier": tier, "rating": rating}
        annotations.annotate(id=uuid4(), author=author, how="blind", **said)

    return rate


@pytest.fixture
def trained(project, rate):
    for n in range(8):
        rate(turn(n))
    jobs.train_now(project)


def lane_of(recording, tier):
    recording.project.refresh_from_db()
    return next(lane.contents for lane in lanes(recording) if lane.tier == tier)


def test_imported_ratings_are_learnt_and_their_suggestions_exported(project, talk):
    rows = "".join(f'talk,{2 * n + 0.5},{2 * n + 1.5},valence,"{["-0,5", "0,5"][n % 2]}"\n' for n in range(8))
    load(project, HEADER + rows)
    jobs.train_now(project)
    found = suggested(project, "valence")
    assert (len(found), min(found).start > turn(7).end) == (16, True)
    assert [float(value) for value in found.values()] == pytest.approx([TRUTH[voice_at(s)] for s in found], abs=0.25)
    [table] = written(project, suggestions=True).values()
    said = [row["label"] for row in rows_of(table.decode("utf-8-sig")) if row["tier"] == "valence"]
    assert said == ["-0.5", "0.5"] * 4 + list(found.values())
    for name in ("jsonl", "textgrid", "eaf", "audacity", "label-studio", "audiofolder"):
        assert next(iter(found.values())).encode() in b"".join(written(project, name, suggestions=True).values()), name


def test_checks_are_blind_and_give_the_correlation_and_ccc(project, tier, rate, trained, take, api):
    [offer] = take(1, ["activation"])
    assert offer.questions[0].suggestion.rating == pytest.approx(TRUTH[voice_at(offer.item.span)], abs=0.25)
    assert fit_of(project, "activation").estimated_ccc is None
    for _ in range(8):
        *_, check = take(1, ["activation"], check=True)
        assert (check.is_check, check.questions[0].suggestion) == (True, None)
        rate(check.item.span)
    jobs.train_now(project)
    point = api.get(f"{API}/progress/").json()[-1]["curve"][-1]
    assert (point["examples"], point["checks"]) == (16, 8)
    assert 0.8 < point["estimated_correlation"]["low"] < point["estimated_correlation"]["value"]
    assert point["estimated_ccc"]["value"] <= point["estimated_correlation"]["value"]
    assert "Held-out CCC" in api.get(f"{API}/progress/{tier.pk}/chart/").text
    for page in ("", "progress/", "settings/", "export/", "recordings/", "label/?tier=activation"):
        assert "activation" in api.get(f"/projects/study/{page}").text


def test_ratings_that_are_all_the_same_suggest_nothing(project, rate, api):
    for n in range(8):
        rate(turn(n), 0)
    jobs.train_now(project)
    assert suggested(project, "activation") == {}
    assert "not all the same" in api.get("/projects/study/progress/").text


def test_the_queue_command_makes_a_usual_tier_on_first_use(project, talk, capfd):
    with pytest.raises(SystemExit):
        call_command("queue", "study", "--tier", "power", "--strategy", "margin")
    assert not project.tiers.filter(kind="rating").exists()
    capfd.readouterr()
    call_command("queue", "study", "--tier", "Power", "-n", "6")
    assert len({row["start"] for row in rows_of(capfd.readouterr().out)}) == 6
    assert project.tiers.get(kind="rating").name == "power"


def test_a_trace_trains_the_segments_under_it_and_a_lone_point_does_not(project, talk, tier, owner):
    times = [*range(0, 16_000, 100), turn(20).start + 500]
    points = [
        Annotation(recording=talk, tier=tier, start_ms=ms, end_ms=ms, rating=TRUTH[voice_at(Span(ms, ms))], how="blind")
        for ms in times
    ]
    edits.apply_edit(project, id=uuid4(), author=owner, add=points)
    project.refresh_from_db()
    assert pending_in(project) == 1
    jobs.train_now(project)
    assert fit_of(project, "activation").labelled == {"2": 4, "6": 4}
    assert len(suggested(project, "activation")) == 16


def test_the_timeline_has_a_smooth_trace_unless_suggestions_are_hidden(project, talk, tier, trained):
    say(talk, turn(23), "voice", "not voice")
    jobs.train_now(project)
    lane = lane_of(talk, tier)
    times, line, _ = np.transpose(lane["trace"])
    assert (times[0], times[-1]) == pytest.approx((turn(0).start, turn(22).end), abs=100)
    assert np.abs(line).max() < 0.25 < min(abs(row[2]) for row in lane["suggestions"])
    tiers.change_tier(tier, hide_suggestions=True)
    hidden = lane_of(talk, tier)
    assert ("trace" in hidden, {row[2] for row in hidden["suggestions"]}) == (False, {None})


def test_a_discrete_scale_takes_and_suggests_only_its_steps(project, tier, rate, trained, api, owner, tmp_path):
    def change(**fields):
        return api.patch(f"{API}/tiers/{tier.pk}/", fields)

    assert "such as" in change(steps=3).text
    assert "takes 2 or 3 or 5" in change(steps=5, anchors=list("abcd")).text
    stops = change(steps=5, anchors=["asleep", "", "frantic"]).json()["stops"]
    assert [tuple(stop.values()) for stop in stops] == [(-1, "asleep"), (-0.5, ""), (0, ""), (0.5, ""), (1, "frantic")]
    assert set(suggested(project, "activation").values()) == {"-0.5", "0.5"}
    tier.refresh_from_db()
    with pytest.raises(EarmarkError, match=r"-1, -0\.5, 0, 0\.5, 1"):
        rate(turn(9), 0.3)

    copy = projects.create(name="copy", member=owner, **PLAIN)
    add(copy, tmp_path / "talk.wav")
    load(copy, written(project, "jsonl"))
    assert (copy.tiers.get(name="activation").scale.stops, labelled(copy)) == (tier.scale.stops, labelled(project))


def test_another_regressor_retrains_and_a_missing_extra_is_refused(project, tier, trained, api, monkeypatch):
    before = suggested(project, "activation")
    api.patch(f"{API}/tiers/{tier.pk}/", {"regressor": "ridge"})
    jobs.train_now(project)
    assert suggested(project, "activation") != before
    monkeypatch.setattr(methods, "find_spec", lambda module: None)
    refused = api.patch(f"{API}/tiers/{tier.pk}/", {"regressor": "lstm"})
    assert (refused.status_code, "earmark[lstm]" in refused.text) == (400, True)
