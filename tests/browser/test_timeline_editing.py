import re

import pytest
from playwright.sync_api import expect

from tests.annotation.helpers import turn
from tests.browser.labelling import Annotator
from tests.browser.timeline import Timeline
from tests.installation import eventually
from tests.sounds import HIGH, LOW, turns, wav


@pytest.fixture
def timeline(study, page, tmp_path):
    study.add(wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 5 + [190, LOW])))
    return Timeline(page, study)


@pytest.fixture
def trained(timeline):
    timeline.study.say("speaker", *((*turn(n), ["low", "high"][n % 2]) for n in range(6)))
    timeline.study.train()
    return timeline


def about(*said):
    """To within a pixel or two."""
    return [(pytest.approx(start, abs=20), pytest.approx(end, abs=20), value) for start, end, value in said]


def number_of(timeline, label):
    return str([each["name"] for each in timeline.study.tier("event")["labels"]].index(label) + 1)


def test_a_drag_inside_a_region_makes_a_new_one_and_leaves_the_old(timeline):
    timeline.study.say("event", (1000, 7000, "speech"))
    timeline.open(view=(0, 10_000))
    timeline.click(2000)
    timeline.drag(3000, 3800)
    timeline.press(number_of(timeline, "cough"))
    assert timeline.said() == [(1000, 7000, "speech"), *about((3000, 3800, "cough"))]
    # Each of the two can still be reached.
    timeline.click(3300, "event", 0.25)
    expect(timeline.what).to_contain_text("speech")
    timeline.click(3300, "event", 0.75)
    expect(timeline.what).to_contain_text("cough")


def test_the_mouse_resizes_moves_splits_merges_relabels_and_deletes(timeline, page):
    timeline.study.say("event", (1000, 3000, "laugh"))
    timeline.open(view=(0, 10_000))
    timeline.drag(3000, 4000)
    assert timeline.said() == about((1000, 4000, "laugh"))
    timeline.drag(2000, 3000, down=0.15)
    [(start, end, _)] = moved = timeline.said()
    assert moved == about((2000, 5000, "laugh"))
    timeline.click(3000, "#waveform")
    page.get_by_role("button", name="Split").click()
    page.get_by_role("button", name="cough").click()
    assert timeline.said() == about((2000, 3000, "laugh"), (3000, 5000, "cough"))
    timeline.click(2400)
    page.get_by_role("button", name="Merge").click()
    assert timeline.said() == [(start, end, "laugh")]
    page.get_by_role("button", name="Delete").click()
    assert timeline.said() == []


def test_the_keyboard_alone_does_the_same_and_every_step_is_undone_and_redone(timeline):
    timeline.open(view=(0, 8000), at=(2000, 2000), tier="affect")  # a step of the cursor is 50 ms
    laugh, cough = number_of(timeline, "laugh"), number_of(timeline, "cough")
    steps = [
        (["ArrowDown", *["Shift+ArrowRight"] * 6, laugh], [(2000, 2300, "laugh")]),
        (["ArrowRight", "ArrowRight", "]"], [(2000, 2400, "laugh")]),
        (["Alt+ArrowRight"], [(2050, 2450, "laugh")]),
        ([*["ArrowLeft"] * 4, "x"], [(2050, 2200, "laugh"), (2200, 2450, "laugh")]),
        ([cough], [(2050, 2200, "laugh"), (2200, 2450, "cough")]),
        ([",", "m"], [(2050, 2450, "laugh")]),
        (["Delete"], []),
    ]
    for keys, result in steps:
        timeline.press(*keys)
        assert timeline.said() == result, keys
    for _, result in [*steps[-2::-1], (None, [])]:
        timeline.press("Control+z")
        assert timeline.said() == result
    for _, result in steps[:-1]:
        timeline.press("Control+Shift+z")
        assert timeline.said() == result


def test_undo_straight_after_opening_with_suggestions_does_nothing(trained, page):
    before, writes = trained.study.said("speaker"), []
    page.on("request", lambda request: request.method == "GET" or writes.append(request.url))
    picture = trained.open("speaker").picture("#lanes")
    trained.press("Control+z", "u")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert (trained.picture("#lanes") == picture).all()
    assert (trained.said("speaker"), writes) == (before, [])


def test_suggestions_are_visited_accepted_and_taught_to_the_next_round(trained, page):
    study = trained.study
    trained.open("speaker").press("d")
    # The one voice that lies between the two that were taught.
    expect(trained.what).to_have_text(re.compile(r"Suggested “\w+”, \d+% confident"))
    assert trained.selection == pytest.approx(turn(10), abs=100)
    trained.press(",", "Enter")
    assert trained.said("speaker")[-1] == (*trained.selection, "high")
    trained.drag(12_000, 18_000, "#waveform")
    page.get_by_role("button", name="Accept 3").click()
    assert [label for *_, label in trained.said("speaker")[6:]] == ["low", "high", "low", "high"]
    assert [row["how"] for row in study.rows("speaker")[6:]] == ["bulk", "bulk", "bulk", "accepted"]

    page.get_by_role("link", name="Progress").click()
    eventually(lambda: study.visitor.progress(study.name)["speaker"]["curve"][-1]["examples"] == 10)


def test_a_complete_stretch_loses_its_suggestions_and_gets_them_back(trained, page):
    study = trained.study
    trained.open("speaker", at=(12_000, 24_000)).press("c")
    expect(page.get_by_role("button", name="Complete")).to_have_attribute("aria-pressed", "true")
    trained.said()
    assert study.said("speaker", "model") == []
    trained.drag(14_000, 16_000, "#waveform")
    trained.press("c")
    trained.said()
    assert [label for *_, label in study.said("speaker", "model")] == ["high"]
    trained.press("u", "u")
    trained.said()
    assert (len(study.said("speaker", "model")), study.call("completions/")["count"]) == (6, 0)


@pytest.mark.usefixtures("routed")
def test_two_tabs_never_overwrite_each_other(timeline, page):
    timeline.study.say("event", (1000, 3000, "laugh"))
    other = Timeline(page.context.new_page(), timeline.study)
    for tab in (timeline, other):
        tab.open(at=(1000, 3000))
    held = []
    other.page.route("**/lanes/*", lambda route: held.append(route))
    eventually(lambda: other.frame() or held)
    timeline.press(number_of(timeline, "cough"))
    assert timeline.said() == [(1000, 3000, "cough")]

    other.press(number_of(timeline, "sigh"))
    expect(other.page.locator("#unsaved")).to_contain_text("changed in another tab")
    assert timeline.study.said("event") == [(1000, 3000, "cough")]
    other.page.unroute("**/lanes/*")
    expect(other.page.get_by_role("button", name="Undo")).to_be_disabled()
    eventually(lambda: other.click(2000) or "cough" in other.what.text_content())
    other.page.get_by_role("button", name="Save mine as well").click()
    assert sorted(other.said()) == [(1000, 3000, "cough"), (1000, 3000, "sigh")]
    other.press("u")
    assert other.said() == [(1000, 3000, "cough")]


@pytest.mark.usefixtures("routed")
def test_edits_made_without_a_connection_stay_on_screen_and_are_saved_later(timeline, page):
    timeline.open(at=(1000, 3000))
    laugh = number_of(timeline, "laugh")
    page.route("**/edits/", lambda route: route.abort())
    timeline.press(laugh, "Alt+ArrowRight")
    expect(page.locator("#unsaved")).to_contain_text("2 changes not saved yet")
    page.wait_for_timeout(2500)  # a poll
    expect(timeline.what).to_contain_text("laugh")
    page.unroute("**/edits/")
    assert timeline.said() == [(*timeline.selection, "laugh")]


def test_text_is_saved_by_enter_or_by_leaving_and_stays_text(timeline, page):
    timeline.open(view=(0, 10_000))
    page.get_by_role("button", name="Add tier").click()
    page.keyboard.type("words\n")
    timeline.drag(1000, 2000, "words")
    timeline.press("Enter")
    page.keyboard.type("<b>u x</b>")
    timeline.press("Shift+Enter")
    page.keyboard.type("1\n")
    timeline.drag(3000, 4000, "words")
    page.get_by_label("Text on words").fill("not lost")
    timeline.click(8000)
    assert timeline.said("words") == about((1000, 2000, "<b>u x</b>\n1"), (3000, 4000, "not lost"))
    timeline.click(1200, "words")
    timeline.press("Enter")
    page.keyboard.type(" taken back")
    timeline.press("Escape", "Control+z", "Alt+m")
    assert timeline.said("words") == about((1000, 4000, "<b>u x</b>\n1 not lost"))


def test_typing_on_a_text_lane_is_never_a_command(timeline, page):
    timeline.study.tier("words", "text")
    timeline.open("words", at=(1000, 2000))
    page.keyboard.type("man c")
    page.evaluate("dispatchEvent(new Event('visibilitychange'))")  # as on a change of window
    assert timeline.said("words") == [(1000, 2000, "man c")]
    page.keyboard.type("ans")
    timeline.press("Backspace")
    page.reload()
    expect(page.get_by_label("Text on words")).to_have_value("man can")
    assert (timeline.said("words"), timeline.said("voice")) == ([(1000, 2000, "man can")], [])


def test_marking_one_interval_after_another_keeps_each(timeline, page):
    timeline.open(view=(0, 8000))
    for start, end, key in [(1800, 2200, "1"), (2200, 3800, "2")]:
        timeline.drag(start, end, "#waveform")
        timeline.press(key)
    timeline.press("ArrowRight", "[", "ArrowRight", "]", "3", "Enter", "Enter", "Escape")
    assert timeline.said() == about((1800, 2200, "speech"), (2200, 3800, "laugh"), (3850, 3900, "cough"))
    timeline.drag(2200, 2000)  # the edge that two share
    assert timeline.said()[:2] == about((1800, 2000, "speech"), (2000, 3800, "laugh"))
    timeline.click(5000)
    timeline.press("n", ".", "2")
    assert [label for *_, label in timeline.said("voice") + timeline.said()[3:]] == ["not voice", "laugh"]


def test_a_merge_passes_over_what_is_nested(timeline):
    timeline.study.say("event", (1000, 7600, "speech"), (3000, 3800, "cough"), (7600, 9000, "speech"))
    timeline.open(at=(1000, 7600)).press("m")
    assert timeline.said() == [(1000, 9000, "speech"), (3000, 3800, "cough")]


def test_a_rating_is_given_to_an_interval_or_drawn_as_a_trace(timeline, page):
    timeline.study.tier("valence", "rating")
    timeline.open("valence", view=(0, 10_000), at=(1000, 2000)).press("9")
    assert timeline.said("valence") == [(1000, 2000, "1.0")]
    page.get_by_label("Rating of valence").fill("7")
    timeline.press("Enter")
    page.get_by_label("Rating of valence").fill("-0.25")
    timeline.press("Enter", "t")
    timeline.drag(950, 5050, "valence", 1 - 4 / 72, 4 / 72)

    def trace():
        return {start: float(value) for start, end, value in timeline.said("valence") if start == end}

    rising = trace()
    assert rising == pytest.approx({ms: (ms - 3000) / 2050 for ms in range(1000, 5001, 100)}, abs=0.04)
    timeline.drag(1950, 4050, "valence")
    flat = {ms: value for ms, value in trace().items() if 2000 <= ms <= 4000}
    assert flat == pytest.approx({2000: 0, 3000: 0, 4000: 0}, abs=0.04)
    timeline.drag(2450, 2650, "valence", 0.2)
    assert (trace()[2400], trace()[2700]) == pytest.approx((0, 0), abs=0.04)
    timeline.press("u", "u")
    assert trace() == rising
    assert (1000, 2000, "-0.25") in timeline.said("valence")


def test_a_trace_is_steered_while_the_audio_plays_and_undone_in_one_step(timeline, page):
    timeline.study.tier("valence", "rating")
    timeline.open("valence", at=(1000, 1000), speed=2).press("t", "ArrowDown", "ArrowDown", "Space")
    expect(page.locator("#now")).to_have_text(re.compile(r"0:0[3-9]"))
    timeline.press(*["ArrowUp"] * 7)
    expect(page.locator("#now")).to_have_text(re.compile(r"0:1\d"))
    timeline.press("Space")
    points = timeline.said("valence")
    assert (points[0], points[-1][2]) == ((1000, 1000, "-0.2"), "0.5")
    assert points[-1][0] >= 9900
    timeline.press("u")
    assert timeline.said("valence") == []


def test_leaving_the_lane_ends_a_trace(timeline, page):
    for name in ("valence", "power"):
        timeline.study.tier(name, "rating")
    timeline.open("valence").press("t", "Space")
    expect(page.locator("#now")).to_have_text(re.compile(r"0:0[1-9]"))
    page.get_by_role("button", name="power").click()
    expect(page.get_by_role("button", name="Trace")).to_have_attribute("aria-pressed", "false")
    timeline.press("Space")
    assert (len(timeline.said("valence")) > 1, timeline.said("power")) == (True, [])


def test_a_link_reopens_the_place_and_the_label_page_leads_to_its_segment(timeline, page):
    timeline.open()
    timeline.drag(7000, 7400, "affect")
    timeline.press("z", "-", "p")
    page.get_by_label("Speed").select_option("0.5")
    expect(page).to_have_url(re.compile("speed=0.5"))
    other = Timeline(page.context.new_page(), timeline.study)
    other.page.goto(page.url)
    assert (other.wait().view, other.selection) == (timeline.view, timeline.selection)
    expect(other.page.locator("#tier")).to_have_text("affect")
    expect(other.page.get_by_label("Pitch")).to_be_checked()

    span = Annotator(page).open(f"{timeline.study.pages}label/?tier=event").span
    page.get_by_role("link", name="talk.wav").click()
    expect(timeline.what).to_have_text("Segment with no label")
    assert timeline.selection == span


def test_a_recording_can_be_limited_to_some_speakers(trained, page):
    trained.open("speaker")
    page.get_by_role("button", name="Speakers").click()
    page.get_by_label("low", exact=True).check()
    page.get_by_role("button", name="Save").click()
    eventually(lambda: {label for *_, label in trained.study.said("speaker", "model")} == {"low"})
