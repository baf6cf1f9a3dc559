"""The recordings list, the review grid, more like this, and the map."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.annotation.helpers import turn
from tests.browser.timeline import Timeline
from tests.installation import eventually
from tests.sounds import HIGH, LOW, noise, turns, wav, with_sounds

VOICES = ["low", "high"]


@pytest.fixture
def talk(study, tmp_path):
    """64 turns by two voices in alternation, of which the first eight are labelled."""
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 32)))
    study.say("speaker", *((*turn(n), VOICES[n % 2]) for n in range(8)))
    study.train()
    return study


def speakers(study):
    """By turn."""
    return {start // 2000: label for start, _, label in study.said("speaker")}


def turns_shown(page):
    links = page.locator(".cell .from a:first-child").evaluate_all("(links) => links.map((link) => link.href)")
    return [int(re.search(r"at=(\d+)", link)[1]) // 2000 for link in links]


def test_the_grid_accepts_a_page_without_what_is_unticked(talk, page):
    page.goto(f"{talk.pages}review/?tier=speaker&label=high")
    expect(page.locator("#tally")).to_have_text("24 of 24 ticked, 4 more to come")
    shown = turns_shown(page)
    assert all(n % 2 for n in shown)
    eventually(lambda: page.locator(".cell img").evaluate_all("(images) => images.every((i) => i.naturalWidth > 100)"))
    for key in ("ArrowRight", "ArrowRight", "Space"):
        page.keyboard.press(key)
    assert eventually(lambda: page.evaluate("window.played"))[1] == pytest.approx(1, abs=0.2)
    page.reload()
    expect(page.get_by_role("button", name="Accept 23")).to_be_enabled()
    # The second press comes the moment that the next page does.
    page.evaluate("""new MutationObserver((_, observer) => {
      if (document.querySelectorAll(".cell").length !== 4) return;
      observer.disconnect();
      document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
    }).observe(document.getElementById("cards"), { childList: true })""")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Accept 4")).to_be_enabled()
    assert set(speakers(talk)) == {*range(8), *shown} - {shown[1]}
    assert {row["how"] for row in talk.rows("speaker")[8:]} == {"bulk"}

    page.keyboard.press("u")
    expect(page.locator("#tally")).to_have_text("23 of 24 ticked, 4 more to come")
    assert len(speakers(talk)) == 8
    page.get_by_role("button", name="Accept 23").click()
    page.get_by_role("button", name="Label the 1 segment that you passed over").click()
    page.locator(".cell .value").click()
    page.keyboard.type("third\n")
    expect(page.locator("#said")).to_have_text("Labelled 1 segment “third”")
    assert speakers(talk)[shown[1]] == "third"
    expect(page.locator(".cell")).to_have_count(4)


@pytest.mark.usefixtures("routed")
def test_a_digit_corrects_one_suggestion_and_a_lost_reply_saves_once(talk, page):
    page.goto(f"{talk.pages}review/?tier=speaker&label=high")
    page.locator(".picture").nth(2).click()
    page.route("**/edits/", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("n")
    page.get_by_role("button", name="Try again").click()
    expect(page.locator("#said")).to_have_text("Marked 1 segment as not voice")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("1")
    expect(page.locator("#said")).to_have_text("Labelled 1 segment “low”")
    assert [start // 2000 for start, *_ in talk.said("voice") + talk.said("speaker")[8:]] == turns_shown(page)[2:4]


def test_the_grid_does_not_label_over_what_someone_else_has_just_labelled(talk, page):
    page.goto(f"{talk.pages}review/?tier=speaker&label=low")
    expect(page.locator(".cell")).to_have_count(24)
    taken = turns_shown(page)[0]
    talk.say("speaker", (*turn(taken), "high"))
    page.get_by_role("button", name="Accept 24").click()
    expect(page.get_by_role("alert")).to_contain_text("Nothing was saved")
    assert len(speakers(talk)) == 9
    page.get_by_role("button", name="Accept 23").click()
    expect(page.locator("#said")).to_have_text("Accepted 23 suggestions")
    assert (speakers(talk)[taken], len(talk.said("speaker"))) == ("high", 32)


def test_disputed_labels_are_changed_or_kept(talk, page):
    talk.say("speaker", *((*turn(n), VOICES[(n + (n in (20, 31))) % 2]) for n in range(8, 40)))
    talk.train()
    page.goto(f"{talk.pages}review/?tier=speaker")
    page.get_by_role("link", name="Disputed labels").click()
    expect(page.locator(".cell")).to_have_count(2)
    page.get_by_role("checkbox", name=re.compile("at 0:40.* high or low")).check()
    page.keyboard.press("Enter")
    expect(page.locator("#said")).to_have_text("Accepted 1 suggestion")
    page.get_by_role("checkbox", name=re.compile("at 1:02")).check()
    page.get_by_role("button", name="Keep").click()
    expect(page.get_by_text("Nothing more is disputed")).to_be_visible()
    assert (speakers(talk)[20], speakers(talk)[31], len(talk.said("speaker"))) == ("low", "low", 40)


def test_one_cough_leads_to_the_others(study, page, tmp_path):
    coughs = [3, 9, 14, 22]
    sounds = {2 * n + 0.5: noise(0.4, 0.2, seed=n) * np.linspace(1, 0.2, 6400, dtype="f") for n in coughs}
    talk = turns([LOW, HIGH] * 14)
    for n in coughs:
        talk[32_000 * n :][:32_000] = noise(2, seed=n)
    study.add(wav(tmp_path / "talk.wav", with_sounds(talk, sounds)))
    timeline = Timeline(page, study).open(view=(5000, 9000))
    timeline.drag(6550, 6850, "#waveform")  # by hand, so it is no segment
    timeline.press("s")
    expect(page.locator(".cell")).to_have_count(24)
    assert sorted(turns_shown(page)[:3]) == coughs[1:]
    page.locator(".card-tick").first.click()
    page.locator(".card-tick").nth(2).click(modifiers=["Shift"])
    page.get_by_role("button", name="cough").click()
    expect(page.locator("#said")).to_have_text("Labelled 3 segments “cough”")
    assert [(start // 2000, label) for start, _, label in study.said("event")] == [(n, "cough") for n in coughs[1:]]


def test_the_map_plays_under_the_pointer_and_its_lasso_fills_the_grid(talk, page):
    page.goto(f"{talk.pages}map/?tier=speaker")
    page.get_by_role("button", name=re.compile("^high")).click()
    box = page.locator("#map").bounding_box()
    # Where the points of that voice are drawn.
    xs, ys = page.locator("#points").evaluate("""async (canvas) => {
      await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      const isColoured = (at) => data[4 * at + 3] > 200 && Math.abs(data[4 * at] - data[4 * at + 2]) > 80;
      const found = [...Array(data.length / 4).keys()].filter(isColoured);
      return [found.map((at) => at % canvas.width), found.map((at) => Math.floor(at / canvas.width))];
    }""")
    xs, ys = np.add(xs, box["x"]), np.add(ys, box["y"])
    page.get_by_role("button", name=re.compile("^high")).click()
    page.mouse.move(xs[0], ys[0])
    expect(page.locator("#pointed")).to_contain_text("“high”")
    eventually(lambda: page.evaluate("window.played"))

    left, right, top, bottom = xs.min() - 5, xs.max() + 5, ys.min() - 5, ys.max() + 5
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in [(right, top), (right, bottom), (left, bottom)]:
        page.mouse.move(*corner, steps=2)
    page.mouse.up()
    expect(page.locator("#tally")).to_contain_text("8 more to come")
    assert all(n % 2 for n in turns_shown(page))
    page.keyboard.press("a")
    page.keyboard.press("2")
    expect(page.locator("#said")).to_contain_text("Labelled")
    assert len(said := speakers(talk)) == len(talk.said("speaker")) >= 28
    assert all(label == VOICES[n % 2] for n, label in said.items())

    page.get_by_label("Colour by").select_option("outlier score")
    expect(page.get_by_role("button", name="oddest 2%")).to_be_visible()
    page.locator("#map").focus()
    for key in ("ArrowLeft", "ArrowLeft", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#pointed")).to_have_text("Sent 24 segments to the grid")


def test_recordings_are_searched_and_sorted(study, page, tmp_path):
    for name, count in [("b-Anna.wav", 2), ("c-Ben.wav", 1), ("A-anna.wav", 4)]:
        study.add(wav(tmp_path / name, turns([LOW] * count)))
    study.say("event", (*turn(0), "laugh"))
    names = page.get_by_role("rowheader")
    page.goto(f"{study.pages}recordings/")
    expect(names).to_have_text(["A-anna.wav", "b-Anna.wav", "c-Ben.wav"])
    expect(page.get_by_role("row", name="A-anna.wav")).to_contain_text("25%")
    page.get_by_role("link", name="Length").click()
    expect(names).to_have_text(["c-Ben.wav", "b-Anna.wav", "A-anna.wav"])
    page.get_by_label("Search names").fill("ANNA")
    expect(names).to_have_text(["b-Anna.wav", "A-anna.wav"])
    page.get_by_label("Search names").fill("nobody")
    expect(page.get_by_text("No name holds “nobody”")).to_be_visible()


def test_every_control_has_a_name(talk, page):
    talk.tier("valence", "rating")
    timeline = f"recordings/{talk.recording['id']}/?tier="
    for path in ("recordings/", timeline, timeline + str(talk.tier("valence")["id"]), "review/", "map/"):
        page.goto(talk.pages + path)
        expect(page.locator(".working:visible")).to_have_count(0)
        tree = page.context.new_cdp_session(page).send("Accessibility.getFullAXTree")["nodes"]
        roles = {
            "button",
            "link",
            "checkbox",
            "combobox",
            "slider",
            "spinbutton",
            "textbox",
            "searchbox",
            "application",
        }
        controls = [node for node in tree if not node["ignored"] and node["role"]["value"] in roles]
        assert len(controls) > 10
        assert [node["role"] for node in controls if not node["name"]["value"].strip()] == [], path
