"""Checks and hunts on the label page, and what the progress page makes of them."""

import pytest
from playwright.sync_api import expect

from tests.annotation.helpers import turn, voice_at
from tests.browser.labelling import Annotator
from tests.installation import rows_of
from tests.sounds import HIGH, LOW, turns, wav

LAUGHS = [turn(n) for n in range(3, 40, 8)]


@pytest.fixture
def laughs(study, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([HIGH if turn(n) in LAUGHS else LOW for n in range(40)])))
    return study


def test_every_fifth_item_is_a_blind_check_and_the_progress_page_uses_them(study, page, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 45)))
    study.say("speaker", *[(*turn(n), voice_at(turn(n))) for n in range(4)])
    study.train()
    annotator, seen = Annotator(page).open(f"{study.pages}label/?tier=speaker"), []
    for _ in range(55):
        seen.append((annotator.is_check, annotator.suggestion is None))
        assert (page.locator("#name").get_attribute("href") is None) == annotator.is_check
        annotator.press(str(annotator.labels.index(voice_at(annotator.span)) + 1))
    annotator.saved()
    checks = [n for n, (is_check, _) in enumerate(seen) if is_check]
    assert all(is_check == is_blind for is_check, is_blind in seen)
    assert len(checks) >= 10
    assert all(later - earlier >= 5 for earlier, later in zip([-1, *checks], checks, strict=False))
    assert [row["how"] for row in study.rows("speaker")].count("blind") == 4 + len(checks)

    page.get_by_role("link", name="Progress").click()
    card = page.get_by_role("region", name="speaker")
    expect(card.locator(".figures")).to_contain_text(f"checks{len(checks)}")
    expect(card.locator(".figures")).to_contain_text("–100%")
    card.get_by_title("“high” rightly suggested").click()
    expect(page.locator("#playing")).to_contain_text("“high” rightly suggested, 1 of")
    assert page.evaluate("played[1]") == 1
    card.get_by_role("link", name="By minutes").click()
    with page.expect_download() as download:
        card.get_by_label("How good the suggestions are, as CSV").click()
    assert float(rows_of(download.value.path().read_text())[-1]["Minutes spent"]) > 0


def test_a_hunt_serves_the_hits_and_takes_no_for_an_answer(laughs, page):
    laughs.say("event", (*LAUGHS[0], "laugh"))
    annotator = Annotator(page).open(f"{laughs.pages}label/?tier=event#start-hunt")
    page.locator("#start-hunt").get_by_label("laugh").check()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    annotator.wait()
    for _ in range(5):  # one of the four that are left may be the check
        annotator.press("2" if annotator.span in LAUGHS else "0")
    missed = annotator.span
    annotator.press("0")
    annotator.press("u")
    assert annotator.span == missed
    annotator.press("0")
    annotator.saved()
    expect(page.get_by_role("region", name="Hunt")).to_contain_text("5 found.")
    assert laughs.said("event") == [(*span, "laugh") for span in LAUGHS]
    assert annotator.open(page.url).span != missed

    laughs.call(f"hunts/{laughs.call('hunts/')[0]['id']}/", "DELETE")
    with page.expect_response(lambda response: response.status == 400):
        annotator.press("1")
    annotator.page.wait_for_timeout(200)
    page.keyboard.press("s")
    expect(page.get_by_text("This page is out of date")).to_be_visible()


def test_the_unusual_is_marked_with_one_key_and_named_in_a_second_step(laughs, page):
    annotator = Annotator(page).open(f"{laughs.pages}label/?tier=event")
    page.get_by_role("button", name="Find the unusual").click()
    with page.expect_navigation():
        page.get_by_role("button", name="Start").click()
    annotator.wait()
    found = []
    while len(found) < 2:
        found += [annotator.span] * (annotator.span in LAUGHS)
        annotator.press("0" if annotator.span in LAUGHS else "1")
    expect(page.locator("#unnamed")).to_have_text("2")
    with page.expect_navigation():
        page.get_by_role("link", name="Name it").click()
    annotator.wait().press("2")
    page.keyboard.press("3")
    expect(page.get_by_text("Nothing is waiting for a name")).to_be_visible()
    named = [said for said in laughs.said("event") if said[2] != "speech"]
    assert named == sorted([(*found[0], "laugh"), (*found[1], "cough")])
