"""The history, the guidelines, and what an annotator is told of other people's labels."""

import re

import pytest
from playwright.sync_api import expect

from tests.annotation.helpers import turn
from tests.browser.labelling import Annotator
from tests.browser.timeline import Timeline
from tests.sounds import HIGH, LOW, turns, wav

PASSWORD = "a long enough phrase"


@pytest.fixture
def talk(study, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 4)))
    study.say("event", (*turn(0), "laugh"))
    study.say("voice", (*turn(0), "voice"))
    return study


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def join_as_annotator(page, study):
    page.context.clear_cookies()
    page.goto(study.call("invitations/", "POST", role="annotator")["link"])
    for label, text in {"Name": f"first-{study.name}", "Password": PASSWORD, "Password again": PASSWORD}.items():
        page.get_by_label(label, exact=True).fill(text)
    button(page, "Join").click()
    expect(page).to_have_url(study.pages)


def test_from_an_annotation_to_its_history_and_back_to_how_it_was(talk, page):
    timeline = Timeline(page, talk).open(at=turn(0))
    timeline.press("3")
    assert timeline.said() == [(*turn(0), "cough")]
    timeline.press("w")
    expect(page.locator(".did")).to_have_text(["Replaced “laugh” with “cough”"])
    page.get_by_role("link", name="Show all").click()
    page.get_by_label("Tier").select_option(label="event")
    expect(page.locator(".did")).to_have_count(2)
    button(page, "Revert: Added “laugh”").click()
    expect(page.get_by_role("alert")).to_contain_text("Revert that first")
    button(page, "Revert: Replaced “laugh” with “cough”").click()
    expect(page.locator(".did").first).to_contain_text("Reverted: Replaced")
    page.get_by_role("link", name="talk.wav at 0:00").first.click()
    expect(timeline.wait().what).to_have_text("“laugh” by owner")


def test_an_annotator_has_the_guidelines_at_hand_and_is_told_what_is_not_theirs(talk, page):
    timeline = Timeline(page, talk).open(at=turn(0))
    timeline.press("e")
    page.get_by_label("What to listen for").fill("a clear one")
    timeline.press("Enter")
    expect(page.locator("#said")).to_have_text("Added to the guidelines")
    page.goto(f"{talk.pages}team/guidelines/?tier={talk.tier('event')['id']}")
    button(page, "Edit the guideline of laugh").click()
    page.keyboard.type("Voiced <b>laughter</b>.\nNot a smile.")
    button(page, "Save").click()
    expect(page.locator(".words").last).to_contain_text("Not a smile.")

    join_as_annotator(page, talk)
    Annotator(page).open(f"{talk.pages}label/?tier=event")
    page.keyboard.press("g")
    dialog = page.get_by_role("dialog", name="Guidelines")
    expect(dialog).to_contain_text(re.compile(r"Voiced <b>laughter</b>.*a clear one", re.DOTALL))
    with page.expect_response(re.compile(r"/clip/\?start_ms=500&end_ms=1500")) as heard:
        button(page, "Play example 1 of laugh").click()
    assert heard.value.ok
    page.keyboard.press("1")  # which labels nothing behind the dialog
    page.keyboard.press("g")
    expect(dialog).to_be_hidden()

    timeline.open(at=turn(0))
    for key in ("3", "Delete"):
        timeline.press(key)
        expect(page.locator("#said")).to_have_text("That label is by owner, and only a reviewer can change it.")
    # The page does not know whose a complete stretch is, so the server refuses. What follows is saved all the same.
    place = {"recording": talk.recording["id"], "tier": talk.tier("event")["id"]}
    talk.call("completions/", "POST", start_ms=0, end_ms=2000, **place)
    timeline.open(at=turn(0)).press("c", "n")
    expect(page.locator("#unsaved")).to_contain_text("only a reviewer can change it")
    button(page, "Discard").click()
    assert timeline.said() == [(*turn(0), "laugh")]
    assert talk.call("history/")["results"][0]["summary"] == "Added “not voice”"


def test_the_grid_leaves_a_colleagues_label_alone_and_still_takes_not_voice(talk, page):
    talk.train()
    join_as_annotator(page, talk)
    page.goto(f"{talk.pages}review/?view=similar&tier=event&recording={talk.recording['id']}&at=4500-5500")
    page.locator("[name=labelled]").check()
    card = page.locator(".cell", has_text="laugh")
    card.locator(".card-tick").check()
    for name, said in [("cough", "only a reviewer can change it"), ("Not voice", "Marked 1 segment as not voice")]:
        page.locator("#actions").get_by_role("button", name=name).click()
        expect(page.locator("#said")).to_contain_text(said)
    assert [each["summary"] for each in talk.call("history/")["results"][:2]] == ["Added “not voice”", "Added “voice”"]


def test_a_label_drawn_over_a_colleagues_is_not_blind(talk, page):
    join_as_annotator(page, talk)
    timeline = Timeline(page, talk)
    for n in (0, 1):
        timeline.open(at=(turn(n)[0] + 100, turn(n)[1] - 100)).press("3")
        expect(page.locator("#saved")).to_have_text("✓ Saved")
    given = [each for each in talk.call("annotations/")["results"] if each["author"] != "owner"]
    assert sorted((each["start_ms"], each["how"]) for each in given) == [(600, "shown"), (2600, "blind")]
