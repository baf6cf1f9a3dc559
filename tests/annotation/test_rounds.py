import shutil

import pytest

from annotation import paths
from annotation.models import Annotation, Job, QueueItem
from annotation.selectors.curves import curve
from annotation.selectors.progress import tier_progress
from annotation.services import annotations, jobs, lessons, recordings, storage, tiers
from annotation.services.lessons import Lesson
from ml.time import Span
from tests.annotation.helpers import add, fit_of, name_speakers, say, suggested, turn
from tests.sounds import HIGH, LOW, turns, wav

THE_REST = {turn(n): ["low", "high"][n % 2] for n in range(4, 24)}


def waiting_rounds():
    return Job.objects.filter(kind="round", state="waiting").count()


def test_a_few_labels_give_suggestions_for_the_rest(project, talk):
    name_speakers(talk)
    assert suggested(project, "speaker") == THE_REST
    fit = fit_of(project, "speaker")
    assert (fit.examples, fit.classes, fit.unlabelled, fit.uar) == (4, 2, 20, 1)


def test_a_round_is_asked_for_after_each_batch_and_only_one_waits(talk):
    counts = []
    for n in range(21):
        say(talk, turn(n), "affect", "neutral")
        counts.append(waiting_rounds())
    assert counts == [0] * 9 + [1] * 12


def test_only_tiers_that_changed_are_retrained_and_suggestions_never_train(project, talk):
    name_speakers(talk)
    speaker = fit_of(project, "speaker")
    say(talk, turn(5), "affect", "happy")
    jobs.train_now(project)
    jobs.train_now(project)
    assert (project.round.number, [fit.tier.name for fit in project.round.fits.all()]) == (3, ["affect"])
    assert fit_of(project, "speaker") == speaker
    assert suggested(project, "speaker") == THE_REST


def test_the_curve_has_a_point_for_each_round_that_learned(project, talk):
    name_speakers(talk)
    say(talk, turn(4), "speaker", "low")
    jobs.train_now(project)
    assert [(fit.number, fit.examples) for fit in curve(project.tiers.get(name="speaker"))] == [(2, 4), (3, 5)]


def test_the_page_is_told_what_the_model_needs_next(project, talk):
    def advice():
        jobs.train_now(project)
        return tier_progress(project, project.tiers.filter(name="event"))[0].advice

    assert "two different labels" in advice()
    for n, label, expected in [
        (0, "speech", "another label"),
        (2, "speech", "another label"),
        (1, "laugh", "one example of “laugh”"),
    ]:
        say(talk, turn(n), "event", label)
        assert expected in advice()
    say(talk, turn(3), "event", "laugh")
    assert advice() == ""


def test_short_annotations_train_by_their_own_vectors_which_are_cached(project, talk, monkeypatch):
    for n in range(4):
        say(talk, Span(turn(n).start, turn(n).start + 400), "speaker", ["low", "high"][n % 2])
    jobs.train_now(project)
    rests = {Span(turn(n).start + 400, turn(n).end): ["low", "high"][n % 2] for n in range(4)}
    assert suggested(project, "speaker") == THE_REST | rests
    assert {item.span for item in QueueItem.objects.filter(tier__name="speaker", is_rest=True)} == set(rests)

    monkeypatch.setattr(storage, "encode", None)
    say(talk, turn(4), "speaker", "low")
    jobs.train_now(project)
    assert fit_of(project, "speaker").examples == 5


def test_a_corpus_with_only_the_laughs_marked_teaches_both_classes(project, owner, talk):
    for n in (1, 3):
        say(talk, turn(n), "event", "laugh")
    annotations.mark_complete(recording=talk, span=Span(0, 8000), tier=project.tiers.get(name="event"), author=owner)
    jobs.train_now(project)
    assert suggested(project, "event") == {turn(n): ["speech", "laugh"][n % 2] for n in range(4, 24)}
    assert not QueueItem.objects.filter(tier__name="event", start_ms__lt=8000).exists()


def test_not_voice_leaves_every_tiers_queue_and_suggestions(project, talk):
    say(talk, turn(9), "voice", "not voice")
    name_speakers(talk)
    assert turn(9) not in suggested(project, "speaker") | suggested(project, "voice")
    assert not QueueItem.objects.filter(start_ms=turn(9).start).exists()


def test_a_label_made_since_the_round_is_not_overlapped_by_a_suggestion(project, talk):
    name_speakers(talk)
    say(talk, Span(turn(4).start + 300, turn(4).start + 600), "speaker", "high")
    assert {span for span in suggested(project, "speaker") if span.overlap(turn(4))} == {(8500, 8800), (9100, 9500)}


def test_a_recordings_speakers_limit_what_is_suggested(project, talk):
    name_speakers(talk)
    recordings.set_speakers(talk, [project.tiers.get(name="speaker").labels.get(name="low")])
    jobs.train_now(project)
    assert set(suggested(project, "speaker").values()) == {"low"}


def test_new_recordings_join_the_space_until_the_pool_doubles(project, talk, tmp_path):
    name_speakers(talk)
    space = project.round.space
    add(project, wav(tmp_path / "b.wav", turns([HIGH] * 23, seed=1)))
    assert (project.round.space, len(project.round.parts)) == (space, 2)
    assert sorted(fit_of(project, "speaker").suggested.values()) == [10, 33]
    add(project, wav(tmp_path / "c.wav", turns([LOW], seed=2)))
    assert (project.round.space != space, len(project.round.parts), project.round.segments) == (True, 1, 48)
    assert len(list(paths.rounds(project.pk).iterdir())) == 6  # the space, two for a part and three for a fit


@pytest.mark.parametrize("damage", ["deleted", "cut short"])
def test_derived_files_are_rebuilt(project, talk, data_folder, damage):
    name_speakers(talk)
    for folder in ("vectors", "projects"):
        if damage == "deleted":
            shutil.rmtree(data_folder / folder)
        for file in (data_folder / folder).rglob("*.np?"):
            file.write_bytes(file.read_bytes()[:200])
    jobs.train_now(project)
    assert suggested(project, "speaker") == THE_REST


def test_a_recording_and_a_tier_may_go_during_a_round(project, talk, tmp_path, monkeypatch):
    add(project, wav(tmp_path / "b.wav", turns([HIGH], seed=1)))
    queue = Lesson.queue

    def meanwhile(lesson):
        project.recordings.filter(name="b.wav").delete()
        project.tiers.filter(name="affect").delete()
        return queue(lesson)

    monkeypatch.setattr(Lesson, "queue", meanwhile)
    say(talk, turn(9), "voice", "not voice")
    name_speakers(talk)
    assert QueueItem.objects.filter(tier__name="speaker").count() == 19


def test_merging_keeps_every_annotation_and_retrains(project, talk):
    name_speakers(talk)
    say(talk, turn(5), "speaker", "hihg")
    labels = {label.name: label for label in project.tiers.get(name="speaker").labels.all()}
    tiers.merge_labels(labels["hihg"], into=labels["high"])
    assert (Annotation.objects.filter(label=labels["high"]).count(), waiting_rounds()) == (3, 1)


def test_other_tiers_are_told_who_speaks_and_follow_when_that_changes(project, talk, monkeypatch):
    told, learn = [], lessons.learn
    monkeypatch.setattr(lessons, "learn", lambda *given: told.append(given[-1]) or learn(*given))
    for n, name in enumerate(["sad", "sad", "happy", "happy"]):
        say(talk, turn(n), "affect", name)
    say(talk, turn(22), "speaker", "low")
    jobs.train_now(project)
    assert told == [None, None]  # one segment in 24 has a speaker

    name_speakers(talk)
    low, high = (project.tiers.get(name="speaker").labels.get(name=name).pk for name in ("low", "high"))
    for_speaker, for_affect = told[2:]
    assert (for_speaker, for_affect.tolist()) == (None, [low, high] * 12)
