import re
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.installation import rows_of
from tests.sounds import HIGH, LOW, turns, wav


def fetch(page, element):
    with page.expect_download() as download:
        element.click()
    return rows_of(download.value.path().read_text())


def test_find_conversations_change_the_gap_and_export_them(study, page, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 12)))
    page.goto(f"{study.pages}recordings/")
    page.get_by_role("link", name="Conversations").click()
    expect(page.get_by_role("heading", name="No conversations yet")).to_be_visible()

    study.say("speaker", *((2000 * n + 500, 2000 * n + 1500, ["Ann", "Bob"][n % 2]) for n in (0, 1, 2, 3, 22)))
    study.train()
    page.reload()
    listed = page.locator(".glances li")
    expect(listed).to_have_text([re.compile(r"5 turns.*Ann\s+60%\s+Bob\s+40%", re.S)])
    page.get_by_label("Whose labels").select_option("Labels and suggestions")
    expect(listed).to_contain_text(["24 turns"])
    page.get_by_label("Whose labels").select_option("People’s labels")
    page.get_by_label("Gap in seconds").fill("0")
    expect(page.get_by_role("alert")).to_contain_text("from 1 second to 24 hours")
    page.get_by_label("Gap in seconds").fill("10")
    expect(listed).to_have_count(2)

    page.get_by_role("link", name="Export the figures").click()
    expect(page.get_by_label("Gap in seconds")).to_be_visible()
    rows = fetch(page, page.get_by_role("button", name="Download Conversations CSV"))
    assert [(row["start"], row["speaker"]) for row in rows] == [("0.500", "Ann"), ("0.500", "Bob"), ("44.500", "Ann")]

    page.goto(f"{study.pages}conversations/?gap=10")
    assert study.call("conversations/study/")["gap_ms"] == 60_000
    page.get_by_role("button", name="Save for the project").click()
    expect(page.get_by_text("Only this view is changed")).to_have_count(0)
    assert study.call("conversations/study/")["gap_ms"] == 10_000


def test_go_from_a_plot_to_a_conversation_and_on_to_a_moment(study, page, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 21)))
    study.say("speaker", (500, 40_000, "Ann"), (39_000, 80_500, "Bob"))
    page.goto(f"{study.pages}conversations/interruptibility/")
    page.get_by_role("button", name="Add the template").click()
    together = page.get_by_role("link", name="Label conversations")
    assert len(parse_qs(urlsplit(together.get_attribute("href")).query)["tier"]) == 6

    study.say("conversation type", (500, 80_500, "informal"))
    whole = {"recording": study.recording["id"], "start_ms": 500, "end_ms": 80_500}
    study.call("edits/", "POST", add=[whole | {"tier": study.tier("interruptibility")["id"], "rating": 4}])
    page.reload()
    expect(page.get_by_text("has no segment with a rating of valence")).to_be_visible()
    [row] = fetch(page, page.get_by_role("link", name="By conversation type, as CSV"))
    assert (row["group"], row["interruptibility"]) == ("informal", "4")

    page.locator(".strips circle").click(position={"x": 2, "y": 5})
    expect(page.get_by_role("row", name="Bob")).to_contain_text("−1.00 s")
    page.get_by_label("Zoom").fill("1")
    expect(page.locator("#ruler")).to_contain_text("0:45")
    # Zooming keeps the middle of the conversation in the middle.
    box = page.get_by_role("group", name="Who talked when").bounding_box()
    page.mouse.click(box["x"] + box["width"] * 3 / 4, box["y"] + 10)
    page.wait_for_url(re.compile(r"/recordings/\d+/"))
    [at] = parse_qs(urlsplit(page.url).query)["at"]
    assert abs(int(at.partition("-")[0]) - 50_500) < 200


def test_the_navigation_takes_two_lines_at_most_with_its_twelfth_entry(study, page):
    page.goto(f"{study.pages}conversations/")
    page.locator(".crumb").evaluate("(name) => (name.textContent = 'a long name '.repeat(8))")
    entries = page.locator(".top nav a")
    expect(entries).to_have_count(12)
    for width in range(390, 1401, 10):
        page.set_viewport_size({"width": width, "height": 800})
        assert entries.evaluate_all("(all) => new Set(all.map((each) => each.offsetTop)).size") <= 2, width
        assert page.evaluate("document.documentElement.scrollWidth") == width
