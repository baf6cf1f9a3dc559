import pytest
from playwright.sync_api import expect

from tests.installation import eventually
from tests.sounds import HIGH, LOW, PLAIN_OPTIONS, turns, wav


def test_settings_and_removal(earmark, page, tmp_path):
    earmark("add", "study", wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 3)), *PLAIN_OPTIONS)
    page.goto(earmark.serve())
    page.get_by_role("link", name="study").click()

    (labels := tmp_path / "labels.csv").write_text("file,start,end,tier,label\ntalk,0.5,1.5,event,giggle\n")
    earmark("import", "study", labels)
    page.get_by_role("link", name="Settings").click()
    page.get_by_label("Merge giggle into").fill("laugh")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of the label giggle")).to_have_count(0)
    page.get_by_label("Name of the label laugh").fill("cough")
    page.keyboard.press("Enter")
    expect(page.get_by_text("To join the two, merge them.")).to_be_visible()
    page.get_by_label("Name of the label laugh").fill("laughter")
    page.keyboard.press("Enter")
    page.get_by_label("Colour of laughter").fill("#112233")
    expect(page.locator('[value="#112233"]')).to_be_visible()
    page.get_by_label("New tier").fill("gesture")
    page.keyboard.press("Enter")
    page.get_by_label("New label on gesture").fill("nod")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Name of the label nod")).to_be_visible()
    expect(page.get_by_label("New label on gesture")).to_be_focused()
    assert [row["label"] for row in earmark.export("study")] == ["laughter"]

    page.get_by_role("link", name="Recordings").click()
    page.get_by_role("button", name="Remove talk.wav").click()
    expect(page.get_by_text("No recordings yet")).to_be_visible()
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Delete project").click()
    expect(page.get_by_text("Start your first project")).to_be_visible()
    eventually(lambda: not list(earmark.folder.rglob("*.flac")) + list(earmark.folder.rglob("*.np?")), 5)


@pytest.mark.usefixtures("routed")
def test_no_form_can_be_used_before_its_script_has_come(earmark, page):
    link, held = earmark.serve(), []
    page.route("**/forms.js", lambda route: held.append(route))
    page.goto(link, wait_until="commit")
    eventually(lambda: page.locator("main form").count() and held)
    # Nothing is painted before the styles have come, but `is_visible` would lay the page out without them.
    eventually(lambda: page.evaluate("[...document.querySelectorAll('[rel=stylesheet]')].every((link) => link.sheet)"))
    assert not page.locator("main form").first.is_visible()
    held[0].continue_()
    expect(page.locator("main form").first).to_be_visible()


def test_a_dropped_folder_is_added_and_no_page_overflows_a_phone(earmark, page, tmp_path):
    earmark("add", "study", wav(tmp_path / f"{'long' * 30}.wav", turns([LOW])), *PLAIN_OPTIONS)
    for name in ("day1/a.wav", "day1/later/b.wav"):
        wav(tmp_path / name, turns([HIGH] * 300))  # more than one piece
    (tmp_path / "day1/notes.pdf").write_text("notes")
    (tmp_path / "day1/a.txt").write_text("0.5\t1.5\tlaugh\n")
    page.goto(earmark.serve())
    page.get_by_role("link", name="study").click()
    page.wait_for_load_state("networkidle")
    tools = page.context.new_cdp_session(page)
    dragged = {"x": 400, "y": 400, "data": {"items": [], "files": [str(tmp_path / "day1")], "dragOperationsMask": 1}}
    for step in ("dragEnter", "dragOver", "drop"):
        tools.send("Input.dispatchDragEvent", {"type": step, **dragged})
    expect(page.get_by_text("Passed over 1 file of other kinds.")).to_be_visible()
    expect(page.locator("#state")).to_contain_text("segments601")
    page.get_by_role("button", name="Preview their import").click()
    expect(page.get_by_text("This will add 1 annotation")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported 1 annotation.")).to_be_visible()
    assert [(row["file"], row["label"]) for row in earmark.export("study")] == [("day1/a.wav", "laugh")]

    page.set_viewport_size({"width": 360, "height": 700})
    for name in ("Label", "Review", "Map", "Progress", "Import", "Export", "Settings", "Overview", "Recordings"):
        page.get_by_role("link", name=name, exact=True).click()
        page.wait_for_load_state("networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, name
    page.get_by_role("link", name="day1/later/b.wav").click()
    expect(page.get_by_role("group", name="Lane event")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
