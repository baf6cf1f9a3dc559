"""The Speakers page, and "someone new" on the label page."""

from playwright.sync_api import expect

from tests.browser.labelling import Annotator
from tests.sounds import HIGH, LOW, turns, wav


def test_voices_are_named_enrolled_verified_and_found_to_be_new(study, page, tmp_path):
    pitches = [LOW, HIGH, LOW, 50, LOW, HIGH] * 4
    study.add(wav(tmp_path / "talk.wav", turns(pitches)))
    page.goto(f"{study.pages}speakers/")
    expect(page.locator(".cluster .size")).to_have_text(["12 segments", "8 segments", "4 segments"], timeout=120_000)

    def name_largest():
        largest = page.locator(".cluster").first
        largest.get_by_role("checkbox").last.uncheck()
        largest.get_by_label("Who is this?").fill("<b>Lo")
        largest.get_by_role("button", name="Name 11 segments").click()
        expect(page.locator(".naming")).to_contain_text("Labelled 11 segments as <b>Lo.")
        expect(page.locator(".cluster")).to_have_count(2)

    page.locator(".cluster .picture").first.click()
    expect(page.locator(".cell.playing")).to_have_count(1)
    name_largest()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".cluster")).to_have_count(3)
    assert study.said("speaker") == []
    name_largest()
    assert [pitches[start // 2000] for start, _, _ in study.said("speaker")] == [LOW] * 11

    page.locator("#enrol").get_by_label("Name").fill("Hi")
    page.get_by_label("Samples").set_input_files(wav(tmp_path / "hi.wav", turns([HIGH] * 3, seed=1)))
    page.get_by_role("button", name="Enrol").click()
    expect(page.locator(".cluster .like").first).to_have_text("Sounds like Hi", timeout=120_000)
    expect(page.locator("line-chart .legend button")).to_have_count(2)
    page.get_by_label("Audio to verify").set_input_files(wav(tmp_path / "who.wav", turns([LOW], seed=2)))
    page.get_by_role("button", name="Verify", exact=True).click()
    expect(page.locator("#verdict .note")).to_have_text("It matches <b>Lo.")

    study.settle()
    annotator = Annotator(page).open(f"{study.pages}label/?tier=speaker")
    assert (annotator.suggestion, pitches[(span := annotator.span).start // 2000]) == ("Someone new", 50)
    annotator.press("Enter")
    annotator.saved()
    assert (*span, "Speaker 3") in study.said("speaker")
