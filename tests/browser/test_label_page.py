import pytest
from playwright.sync_api import expect

from ml.time import Span
from tests.browser.labelling import Annotator
from tests.installation import eventually
from tests.sounds import HIGH, LOW, PLAIN_OPTIONS, noise, turns, wav, with_sounds


@pytest.fixture
def start(earmark, page, tmp_path):
    def start(samples=None, query="?tier=event", labels=""):
        file = wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 15) if samples is None else samples)
        earmark("add", "study", file, *PLAIN_OPTIONS)
        if labels:
            (tmp_path / "labels.csv").write_text("file,start,end,tier,label\n" + labels)
            earmark("import", "study", "labels.csv", "--annotator", "earlier")
        page.goto(earmark.serve("--processes", 1))
        return Annotator(page).open(f"{earmark.address}/projects/study/label/{query}")

    return start


@pytest.fixture
def said(earmark, page):
    """The owner's annotations as (span, label), once the page has saved all that it has."""

    def said():
        Annotator(page).saved()
        api = f"{earmark.address}/api/projects/study"
        names = {
            label["id"]: label["name"] for tier in page.request.get(f"{api}/tiers/").json() for label in tier["labels"]
        }
        rows = page.request.get(f"{api}/annotations/?limit=1000").json()["results"]
        return sorted(
            (Span(row["start_ms"], row["end_ms"]), names[row["label"]]) for row in rows if row["author"] == "owner"
        )

    return said


def test_keys_label_skip_go_back_and_undo(start, said, page):
    me = start(labels="talk,0.5,1.5,event,speech\ntalk,2.5,3.5,event,laugh\n")
    first = me.span
    page.keyboard.press("u")  # nothing to undo, though a suggestion is showing
    assert (me.span, said(), bool(me.suggestion)) == (first, [], True)

    me.press("3")
    second = me.span
    me.press("s")
    third = me.span
    me.press("n")
    assert said() == sorted([(first, "cough"), (third, "not voice")])

    for expected in (third, second, first):
        me.press("ArrowLeft")
        assert me.span == expected
    expect(page.get_by_role("button", name="cough")).to_have_attribute("aria-pressed", "true")
    me.press("4")
    assert me.span not in (first, second, third)
    assert said() == sorted([(first, "sigh"), (third, "not voice")])

    me.press("u")
    assert said() == sorted([(first, "cough"), (third, "not voice")])
    for _ in range(3):
        me.press("Control+z")
    assert (me.span, said()) == (first, [])

    page.keyboard.press("?")
    expect(page.get_by_role("dialog", name="Keys")).to_contain_text("Accept the suggestion")
    page.keyboard.press("1")
    page.keyboard.press("Escape")
    page.keyboard.down("1")
    for _ in range(5):
        page.wait_for_timeout(30)
        page.keyboard.down("1")  # held down
    assert said() == [(first, "speech")]


def test_a_60_ms_segment_plays_exactly_and_so_does_its_context(start, page):
    me = start(with_sounds(noise(5), {2: noise(0.06, 0.1, seed=1)}))
    assert (me.span, page.evaluate("played")) == ((2000, 2060), pytest.approx([1, 0.06, 2.06], abs=0.001))
    page.keyboard.press("c")
    assert page.evaluate("played") == pytest.approx([0, 2.06, 2.06], abs=0.001)
    page.keyboard.press("Space")
    assert page.evaluate("played")[:2] == pytest.approx([1, 0.06])
    expect(page.locator("#playhead")).to_be_hidden()

    page.keyboard.press("s")
    page.get_by_role("button", name="Bring back 1 skipped segment").click()
    me.wait(1)
    page.keyboard.press("3")
    expect(page.get_by_role("heading", name="Everything is labelled")).to_be_visible()


def test_edges_can_be_dragged_and_a_segment_split(start, said, page):
    me = start(with_sounds(noise(6), {2: noise(0.7, 0.1, seed=1), 2.9: noise(1.1, 0.1, seed=2)}))
    stage = page.locator("#stage").bounding_box()

    def at(ms):  # the window is 1 to 5 s
        return stage["x"] + stage["width"] * (ms - 1000) / 4000, stage["y"] + 60

    page.mouse.move(*at(2000))
    page.mouse.down()
    page.mouse.move(*at(1800), steps=4)
    page.mouse.up()
    assert me.span == pytest.approx((1800, 4000), abs=5)

    me.press("x")
    assert 2700 < me.span.end < 2900
    left = me.span
    me.press("3")
    page.mouse.click(*at(3500))
    me.press("x")
    middle = me.span
    assert middle == pytest.approx((left.end, 3500), abs=5)
    me.press("2")
    page.get_by_role("slider", name="End of the segment").focus()
    me.press("Shift+ArrowRight")
    page.keyboard.press("1")
    assert said() == [(left, "cough"), (middle, "laugh"), ((middle.end, 4100), "speech")]


def test_the_smaller_piece_of_a_split_comes_back(start, said, page):
    me = start(with_sounds(noise(6), {2: noise(1.4, 0.1, seed=1), 3.6: noise(0.4, 0.1, seed=2)}))
    me.press("x")
    me.press("1")
    rest = me.span
    me.saved()
    page.reload()
    assert me.wait().span == rest
    expect(page.locator("#reason")).to_contain_text("the unlabelled rest")


def test_a_new_name_is_not_taken_for_part_of_another(start, said):
    me = start(query="?tier=speaker")
    for typed in ("female", "male", "P10", "P1", "fem", "p10"):
        me.name_label(typed)
    assert sorted(name for _, name in said()) == ["P1", "P10", "P10", "female", "female", "male"]


@pytest.mark.usefixtures("routed")
def test_a_new_label_outlives_a_reply_that_left_before_it(start, page):
    me = start(query="?tier=speaker")
    page.wait_for_load_state("networkidle")
    held = []
    page.route("**/queue/", lambda route: held.append((route, route.fetch())))
    me.name_label("first")
    eventually(lambda: page.wait_for_timeout(10) or held)
    me.name_label("second")
    route, stale = held[0]
    route.fulfill(response=stale)
    eventually(lambda: page.wait_for_timeout(10) or len(held) > 1)
    assert me.labels == ["first", "second"]


def test_all_tiers_are_asked_in_turn_and_labels_are_found_by_typing(start, said, page):
    many = "".join(f"talk,{2 * n}.5,{2 * n + 1}.5,speaker,voice {chr(97 + n)}\n" for n in range(16))
    me = start(query="", labels=many + "talk,0,0,speaker,Zoë\n")
    while page.locator(".question").count() < 3:
        me.press("s")
    first = me.span
    for key in ("/", *"zoe", "Enter", "2", "/", *"<b>hum</b>"):
        page.keyboard.press(key)
    expect(page.get_by_role("option")).to_have_text("Add “<b>hum</b>” as a new label")
    me.press("Enter")
    assert said() == [(first, "<b>hum</b>"), (first, "Zoë"), (first, "happy")]
    expect(page.get_by_role("button", name="<b>hum</b>")).to_be_visible()


def test_a_failed_save_is_shown_and_survives_the_server_and_the_tab(start, said, page, earmark):
    me = start()
    page.wait_for_load_state("networkidle")
    earmark.stop()
    spans = []
    for key in "23":
        spans.append(me.span)
        me.press(key)
    expect(page.locator("#unsaved")).to_contain_text("2 changes not saved yet")
    page.goto("about:blank")
    earmark.serve(port=earmark.port)
    me.open(f"{earmark.address}/projects/study/label/?tier=event")
    assert me.span not in spans
    assert said() == sorted(zip(spans, ["laugh", "cough"], strict=True))


@pytest.mark.usefixtures("routed")
def test_a_lost_reply_saves_once_and_a_refusal_is_not_dropped(start, said, page, earmark):
    me = start()
    page.route("**/annotations/", lambda route: (route.fetch(), route.abort()), times=1)
    first = me.span
    me.press("2")
    assert said() == [(first, "laugh")]

    page.route("**/annotations/", lambda route: route.fulfill(status=400, json={"detail": "No such label."}), times=1)
    second = me.span
    me.press("3")
    expect(page.locator("#unsaved")).to_contain_text("No such label.")
    page.reload()
    page.get_by_role("button", name="Try again").click()
    assert said() == sorted([(first, "laugh"), (second, "cough")])

    # A correction that is refused leaves the label that it would have replaced, even across a rename.
    token = next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "csrftoken")
    third = me.wait().span
    me.press("4")
    me.saved()
    me.press("ArrowLeft")
    page.route("**/annotations/", lambda route: route.fulfill(status=400, json={"detail": "No."}), times=1)
    api, headers = f"{earmark.address}/api/projects", {"X-CSRFToken": token}
    assert page.request.patch(f"{api}/study/", data={"name": "renamed"}, headers=headers).ok
    me.press("5")
    expect(page.locator("#unsaved")).to_contain_text("The earlier label is kept")
    page.get_by_role("button", name="Discard").click()
    fourth = me.span
    me.press("1")
    me.saved()
    page.request.patch(f"{api}/renamed/", data={"name": "study"}, headers=headers)
    assert said() == sorted([(first, "laugh"), (second, "cough"), (third, "sigh"), (fourth, "speech")])


def test_two_tabs_share_the_work(start, said, page):
    tabs = [start(turns([LOW, HIGH] * 20))]
    tabs.append(Annotator(page.context.new_page()).open(page.url))
    asked = []
    for _ in range(13):
        for key, tab in zip("12", tabs, strict=True):
            asked.append(tab.span)
            tab.press(key)
    assert len(set(asked)) == 26
    assert [span for span, _ in said()] == sorted(asked)


def test_memory_stays_flat_over_many_clips(start, page):
    me = start(turns([LOW, HIGH] * 90))
    tools = page.context.new_cdp_session(page)

    def alive(kind):
        prototype = tools.send("Runtime.evaluate", {"expression": f"{kind}.prototype"})["result"]["objectId"]
        found = tools.send("Runtime.queryObjects", {"prototypeObjectId": prototype, "objectGroup": "count"})["objects"]
        tools.send("Runtime.releaseObjectGroup", {"objectGroup": "count"})
        return int(found["description"].removeprefix("Array(").removesuffix(")"))

    for n in range(150):
        me.press("12"[n % 2])
    assert eventually(lambda: 0 < alive("AudioBuffer") <= 16 and 0 < alive("ImageBitmap") <= 16, 10)
    assert alive("HTMLCanvasElement") < 10
