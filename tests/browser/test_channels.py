"""An interview with a microphone for each person, from the upload to its labels."""

from playwright.sync_api import expect

from tests.browser.labelling import Annotator
from tests.browser.timeline import Timeline
from tests.installation import eventually
from tests.sounds import HIGH, LOW, interview, vowel, wav


def test_the_overview_asks_and_labels_then_keep_to_their_channel(page, study, tmp_path):
    sounds = {at: vowel(1, LOW) for at in (1, 5, 9)}, {at: vowel(1, HIGH + 17) for at in (3, 7, 11)}
    study.add(wav(tmp_path / "pair.wav", interview(*sounds, seconds=13)))
    page.goto(study.pages)
    page.get_by_role("button", name="Yes, a speaker on each channel").click()
    expect(page.get_by_role("region", name="Channels")).to_be_hidden()
    eventually(lambda: study.rows("speaker", "model"))
    study.settle()

    annotator = Annotator(page).open(f"{study.pages}label/?tier=speaker")
    channel = annotator.file[-1]
    assert annotator.suggestion == f"pair:{channel}"
    annotator.name_label("Ann")
    annotator.saved()
    assert [(row["label"], row["channel"]) for row in study.rows("speaker")] == [("Ann", channel)]

    timeline = Timeline(page, study).open(view=(0, 13_000))
    expect(page.locator("#channel-names span")).to_have_text(["channel 1", "channel 2"])
    picture = timeline.picture("#waveform")
    drawn = abs(picture - picture[0, -1]).sum(axis=2) > 100
    upper, lower = drawn[: len(drawn) // 2].sum(axis=0), drawn[len(drawn) // 2 :].sum(axis=0)
    first, second = (round(len(upper) * seconds / 13) for seconds in (1.5, 3.5))
    assert upper[first] > 3 * lower[first]
    assert lower[second] > 3 * upper[second]
    timeline.drag(4200, 4800, "#waveform", 0.75)
    timeline.press("2")
    assert len(timeline.said()) == 1
    assert study.rows("event")[0]["channel"] == "2"
