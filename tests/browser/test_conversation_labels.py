"""Labelling whole conversations on the label page."""

from uuid import uuid4

import numpy as np
from playwright.sync_api import expect

from ml.time import Span
from tests.browser.labelling import Annotator
from tests.installation import eventually
from tests.sounds import HIGH, LOW, RATE, turns, wav

#: Too long for one clip. A minute later comes a short one.
LONG, SHORT = Span(500, 329_500), Span(400_500, 403_500)
PLAYHEAD = "Number(getComputedStyle(document.querySelector('#playhead')).getPropertyValue('--at'))"


def add_talks(study, tmp_path):
    sound = np.zeros(404 * RATE, np.float32)
    for second in (0, 40, 80, 120, 160, 200, 240, 280, 326, 400):
        sound[second * RATE :][: 4 * RATE] = turns([LOW, HIGH])
    study.add(wav(tmp_path / f"{uuid4().hex}.wav", sound))
    study.call("tiers/", "POST", name="topic", unit="conversation")
    study.call("tiers/", "POST", name="depth", unit="conversation", kind="rating")
    study.settle()


def test_a_long_conversation_is_skimmed_and_labelled_on_two_tiers(study, page, tmp_path):
    add_talks(study, tmp_path)
    page.goto(study.pages + "label/")
    page.get_by_role("link", name="Label conversations").click()
    expect(page.locator("#empty-title")).to_have_text("There are no conversations yet")

    study.say("speaker", (500, 200_000, "<b>host</b>"), (199_000, 329_500, "guest"), (*SHORT, "guest"))
    study.say("topic", (*SHORT, "weather"))
    study.train()
    annotator = Annotator(page).open(study.pages + "label/?tier=topic&tier=depth")
    if annotator.span == SHORT:
        annotator.press("S")
    assert annotator.span == LONG
    expect(page.locator("#speakers span")).to_have_text(["<b>host</b>", "guest"])
    expect(page.get_by_role("button", name="Not voice")).to_have_count(0)

    for _ in range(3):
        page.keyboard.press("L")
    before = eventually(lambda: (at := page.evaluate(PLAYHEAD)) >= 0.3 and at)
    assert eventually(lambda: (at := page.evaluate(PLAYHEAD)) > before and at) < 0.4

    page.keyboard.press("1")
    page.keyboard.press("End")
    eventually(lambda: study.said("depth"))
    assert study.said("topic")[0] == (*LONG, "weather")
    assert [(Span(start, end), float(rating)) for start, end, rating in study.said("depth")] == [(LONG, 1)]


def test_a_long_conversation_is_heard_whole_in_a_disagreement_and_in_practice(study, page, tmp_path):
    add_talks(study, tmp_path)
    study.say("speaker", (*LONG, "host"))
    place = f"{study.recording['name']},{LONG.start / 1000},{LONG.end / 1000}"
    study.load(f"file,start,end,tier,label,annotator\n{place},topic,work,first\n{place},topic,weather,second\n")
    study.load(f"file,start,end,tier,label,annotator\n{place},depth,1,first\n", "depth.csv")

    for address in ("label/practice/?tier=depth", "team/disagreements/"):
        assert Annotator(page).open(study.pages + address).span == LONG
        assert int(page.locator("#end-edge").get_attribute("aria-valuemax")) >= LONG.end
        expect(page.locator("#speakers span")).to_have_text(["host"])
    expect(page.get_by_role("button", name="Keep all")).to_be_enabled()
    expect(page.get_by_role("button", name="Not voice")).to_be_disabled()


def test_an_assignment_of_conversations_counts_conversations(study, page, tmp_path):
    add_talks(study, tmp_path)
    study.say("speaker", (*LONG, "host"), (*SHORT, "guest"))
    study.call("assignments/", "POST", people=["owner"], tiers=[study.tier("topic")["id"]])
    study.train()
    page.goto(study.pages + "label/")
    expect(page.locator("#tally")).to_have_text("0 of 2 conversations done.")
