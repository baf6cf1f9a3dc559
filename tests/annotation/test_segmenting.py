"""Segmenting again, and what the detector learns from a project."""

import numpy as np
import pytest
from django.core.management import call_command

from annotation import paths
from annotation.models import Annotation
from annotation.selectors.corrections import Verdict, corrections
from annotation.services import projects, storage, tunings
from ml.audio.load import load
from ml.time import Span
from tests.annotation.helpers import add, fit_of, name_speakers, say, suggested
from tests.installation import ROOT
from tests.sounds import HIGH, LOW, noise, turns, wav, with_sounds


def spans_of(recording):
    recording.refresh_from_db()
    return [Span(*span) for span in storage.segment_vectors(recording.project, recording)[["start", "end"]].tolist()]


def again(project, *options):
    call_command("segment", project.name, *options)
    project.refresh_from_db()


def test_segmenting_again_changes_no_annotation_and_they_all_still_train(talk, project, tmp_path):
    # A trained detector passes over the tones of `talk`, and a round needs some segments.
    add(project, wav(tmp_path / "speech.wav", load(ROOT / "annotation" / "demo" / "conversation.opus")[:320_000]))
    name_speakers(talk, 6)
    said, before, old_file = list(Annotation.with_retracted.values()), spans_of(talk), talk.segmentation
    again(project, "--detector", "forest")
    assert spans_of(talk) != before
    assert list(Annotation.with_retracted.values()) == said
    assert fit_of(project, "speaker").examples == 6
    assert set(suggested(project, "voice")) <= {span for each in project.recordings.all() for span in spans_of(each)}
    assert not paths.vectors(talk.digest, old_file, project.extractor).exists()
    again(project, "--detector", "energy")
    assert spans_of(talk) == before


def test_the_overview_counts_only_the_recordings_that_are_being_segmented(talk, project, api):
    api.post("/api/projects/study/segmenting/")
    page = api.get("/projects/study/").text
    assert "Segmenting again" in page
    assert "0 of 1 done" in page


def test_only_edges_that_were_nudged_count_as_corrections_and_they_outlive_their_segments(talk, project):
    first, second, third, fourth, *_ = spans_of(talk)
    trimmed, widened = Span(first.start + 200, first.end), Span(second.start, second.end + 100)
    say(talk, trimmed, "speaker", "low")
    say(talk, trimmed, "event", "speech")
    say(talk, widened, "speaker", "high")
    say(talk, third, "speaker", "low")
    say(talk, Span(fourth.start + 450, fourth.end), "event", "laugh")
    imported = say(talk, Span(fourth.start + 100, fourth.end), "affect", "sad")
    imported.how = "imported"
    imported.save()
    again(project, "--detector", "forest")
    tunings.note_moved_edges(project)
    assert corrections(project, 10) == [
        Verdict(talk.pk, None, (widened,)),
        Verdict(talk.pk, None, (trimmed,), (Span(first.start, trimmed.start),)),
    ]


def test_a_batch_is_tuned_once_and_again_only_after_another_correction(talk, project, tmp_path, monkeypatch):
    heard = []
    monkeypatch.setattr(tunings, "tune", lambda examples: heard.append(list(examples)))
    projects.change(project, detector="network")
    files = (wav(tmp_path / f"{n}.wav", turns([LOW, HIGH], seed=n)) for n in range(9))
    add(project, next(files))
    say(talk, Span(20_500, 21_500), "voice", "not voice")
    add(project, next(files), next(files))
    say(talk, Span(500, 1500), "speaker", "low")
    add(project, next(files))
    [[example]] = heard
    assert (example.not_voice, len(example.samples) / example.rate) == ([Span(15_000, 16_000)], 31)
    say(talk, Span(2500, 3500), "voice", "not voice")
    add(project, next(files))
    assert [len(examples) for examples in heard] == [1, 3]


def test_not_voice_labels_teach_the_network_for_later_recordings(project, shared_data, tmp_path, api):
    """A baby's cry is voice, but this project does not want it."""
    cries = [load(file)[:32_000] for file in sorted(shared_data.glob("esc10/baby-cry/*"))[:24]]
    talk = [load(file)[8000:40_000] for file in sorted(shared_data.glob("librispeech/ten-speakers/*"))[::4]]

    def recording(name, first):
        sounds = {6 * n + 1: 0.3 * cries[first + 2 * n] for n in range(12)}
        sounds |= {6 * n + 4: talk[first + 2 * n] for n in range(12)}
        add(project, wav(tmp_path / name, with_sounds(noise(73), sounds)))
        return project.recordings.get(name=name)

    def found(recording, offset):
        wanted = [Span(6000 * n + offset, 6000 * n + offset + 2000) for n in range(12)]
        return np.sum([[span.overlap(each) for each in wanted] for span in spans_of(recording)]) / 24_000

    projects.change(project, detector="network")
    labelled, other = recording("a.wav", 0), recording("b.wav", 1)
    before = found(other, 1000), found(other, 4000)
    for span in spans_of(labelled):
        say(labelled, span, *(("voice", "not voice") if (span.start - 500) % 6000 < 3000 else ("event", "speech")))
    again(project, "b.wav")
    assert found(other, 1000) < before[0] - 0.15
    assert found(other, 4000) == pytest.approx(before[1], abs=0.1)
    assert "has learnt from" in api.get("/projects/study/settings/").text

    spans = spans_of(other)
    paths.vectors(other.digest, other.segmentation, project.extractor).unlink()
    assert spans_of(other) == spans
