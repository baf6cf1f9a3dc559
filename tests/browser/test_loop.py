"""The whole loop on real speech, with real workers."""

import re

import numpy as np
import soundfile
from playwright.sync_api import expect

from ml.time import Span
from tests.browser.labelling import Annotator
from tests.installation import eventually, rows_of
from tests.sounds import RATE, noise, wav

SPEAKERS, TURNS_EACH, RECORDINGS = 9, 30, 3


def conversations(shared_data, folder):
    """Recordings in which nine actors speak in turn. Returns who speaks when, by recording."""
    rng = np.random.default_rng(0)
    clips = [
        (f"actor {actor}", file)
        for actor in range(1, SPEAKERS + 1)
        for file in rng.permutation(sorted((shared_data / "ravdess").glob(f"*-{actor:02}.opus")))[:TURNS_EACH]
    ]
    truth = {}
    for number, order in enumerate(np.array_split(rng.permutation(len(clips)), RECORDINGS)):
        sounds = [soundfile.read(clips[index][1], dtype="float32")[0] for index in order]
        edges = np.cumsum([0, *map(len, sounds)]) * 1000 // RATE
        samples = np.concatenate([0.3 * sound / np.abs(sound).max() for sound in sounds])
        wav(folder / f"part {number}.flac", samples + noise(len(samples) / RATE, 0.0005))
        truth[f"{folder.name}/part {number}.flac"] = {
            Span(*edges[n : n + 2]): clips[index][0] for n, index in enumerate(order)
        }
    return truth


def test_upload_label_by_keyboard_see_it_improve_and_export(earmark, page, encoder, shared_data, tmp_path):
    truth = conversations(shared_data, tmp_path / "session")
    (tmp_path / "session/broken.wav").write_text("no sound")

    def speaker(file, span):
        return truth[file][max(truth[file], key=span.overlap)]

    def corpus():
        page.get_by_role("link", name="Export").click()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download CSV").click()
        rows = [row for row in rows_of(download.value.path().read_text()) if row["tier"] == "speaker"]
        for row in rows:
            row["span"] = Span(round(1000 * float(row["start"])), round(1000 * float(row["end"])))
            row["right"] = row["label"] == speaker(row["file"], row["span"])
        return [[row for row in rows if row["source"] == source] for source in ("person", "model")]

    def label(batches):
        annotator = Annotator(page).open(f"{earmark.address}/projects/actors/label/?tier=speaker")
        for _ in range(batches):
            coming = annotator.next_round
            for _ in range(10):
                name = speaker(annotator.file, annotator.span)
                if name == annotator.suggestion:
                    annotator.press("Enter")
                elif name in annotator.labels:
                    annotator.press(str(annotator.labels.index(name) + 1))
                else:
                    annotator.name_label(name)
            expect(page.locator("#round")).to_contain_text(re.compile(f"round (?!{coming} )[0-9]+ after 10 more"))

    def has_voiceprints():
        clusters, jobs = (
            page.request.get(f"{earmark.address}/api/projects/actors/{path}/").json() for path in ("clusters", "jobs")
        )
        return clusters["stem"] and not any(job["state"] in ("waiting", "running") for job in jobs["results"])

    page.goto(earmark.serve())
    page.get_by_label("Project name").fill("actors")
    page.keyboard.press("Enter")
    page.locator("#folder").set_input_files(tmp_path / "session")
    expect(page.get_by_text("session/broken.wav: it is not audio")).to_be_visible()
    expect(page.locator("#state")).to_contain_text(f"recordings{RECORDINGS}")
    expect(page.get_by_text("The models retrain after every 10 labels")).to_be_visible()

    label(batches=1)
    eventually(has_voiceprints, 180)  # the first speaker labels ask for them, and they bring a round of their own
    early = sum(row["right"] for row in corpus()[1]) / (SPEAKERS * TURNS_EACH - 10)
    label(batches=5)
    page.get_by_role("link", name="Progress").click()
    expect(page.locator("line-chart canvas").first).to_be_visible()
    people, machine = corpus()
    late = np.mean([row["right"] for row in machine])

    assert len({(row["file"], row["span"]) for row in people}) == len(people) == 60
    assert all(row["right"] for row in people)
    assert {row["how"] for row in people} == {"blind", "shown", "accepted"}
    assert len(machine) >= 0.9 * (SPEAKERS * TURNS_EACH - 60)  # a voice that seems new gets no suggestion
    assert late > max(0.8, early + 0.1), (early, late)
