import re

import pytest
from playwright.sync_api import expect

from tests.browser.timeline import Timeline
from tests.sounds import HIGH, LOW, turns, wav


@pytest.fixture
def timeline(study, page, tmp_path):
    """At the first of an audit's two stretches, which each last 12 s."""
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 6)))
    page.goto(f"{study.pages}audit/")
    page.get_by_role("button", name="Start auditing").click()
    page.wait_for_url(re.compile("audit="))
    return Timeline(page, study).wait()


def states(timeline):
    return [stretch["state"] for stretch in timeline.study.call("stretches/")["results"]]


def mark(timeline, start, end, label):
    timeline.drag(start, end)
    timeline.page.locator("#value").get_by_role("button", name=label).click()


def test_an_audit_from_start_to_results(timeline, page):
    start, end = timeline.selection
    assert (start, end) in [(0, 12_000), (12_000, 24_000)]
    frame = page.locator("#audited").bounding_box()
    assert (frame["x"], frame["x"] + frame["width"]) == pytest.approx(
        [timeline.at(ms)[0] for ms in (start, end)], abs=3
    )
    expect(page.locator(".lane")).to_have_count(1)
    timeline.click(start + 1000)
    expect(timeline.what).to_have_text("Cursor")  # no segment is there to be clicked

    mark(timeline, start + 1700, start + 2300, "cough")
    page.reload()
    timeline.wait().press("c")
    expect(page.locator(".heading")).to_contain_text("1 done")
    timeline.wait().press("s")
    expect(page.locator("#advice")).to_contain_text("cannot tell yet")
    assert states(timeline) == ["done", "skipped"]

    page.locator("#stretches li", has_text="skipped").get_by_role("link").click()
    timeline.wait()
    page.get_by_role("button", name="Done, next stretch").click()
    expect(page.locator("#advice")).to_contain_text("exact")
    expect(page.get_by_role("row", name="cough").get_by_role("cell")).to_have_text(
        ["1", "0", "150", "1", "0", "0", "0", "1"]
    )
    page.set_viewport_size({"width": 380, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.locator("#undetected").get_by_role("link").click()
    expect(timeline.wait().what).to_contain_text("cough")


@pytest.mark.usefixtures("routed")
def test_a_stretch_is_not_done_until_its_labels_are_saved(timeline, page):
    start, _ = timeline.selection
    page.route("**/edits/", lambda route: route.abort())
    mark(timeline, start + 500, start + 1500, "laugh")
    timeline.press("c")
    expect(page.locator("#audit-trouble")).to_contain_text("not saved yet")
    assert states(timeline) == ["open"]

    page.unroute("**/edits/")
    expect(page.locator("#saved")).to_have_text("✓ Saved")
    timeline.press("c")
    expect(page.locator(".heading")).to_contain_text("1 done")
    assert states(timeline) == ["done", "open"]
    assert [label for *_, label in timeline.study.said("event")] == ["laugh"]
