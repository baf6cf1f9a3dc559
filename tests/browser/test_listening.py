"""Live listening in real time, from a file as the microphone to a real server."""

import json
from base64 import b64decode

import pytest
from playwright.sync_api import expect

from conversations.ml.windows import SIZE
from tests.browser.chromium import launch, options
from tests.browser.phone import Phone, reading, switches
from tests.installation import eventually
from tests.relay import Relay
from tests.sounds import LOW, noise, turns, wav

PASSWORD = "a long enough phrase"


@pytest.fixture
def microphone(tmp_path):
    return wav(tmp_path / "microphone.wav", noise(5))


@pytest.fixture
def browser(driver, microphone):
    return launch(driver, *switches(microphone))


@pytest.fixture
def line(site):
    """Playwright's own pretence of being offline lapses while a page unloads."""
    with Relay(int(site[0].rpartition(":")[2]), drop_after=[]) as relay:
        yield relay


@pytest.fixture
def phone(study, page, site, line, microphone):
    page.context.grant_permissions(["microphone", "screen-wake-lock"])
    return Phone(page, f"{study.pages}conversations/listen/".replace(site[0], line.address), microphone)


def kept(study):
    return study.call("listening/windows/")["results"]


def test_it_finds_the_enrolled_voice_and_no_other_and_sends_only_features(phone, page, study, shared_data):
    sent = []
    page.on("request", lambda request: request.method in ("POST", "PUT") and sent.append(request))
    phone.hear(reading(shared_data, 1998, slice(4)))
    phone.open().press("Enrol my voice")
    phone.shows(sign="Microphone on", enrolment_left="s left")
    eventually(lambda: page.evaluate("level.value") > 0.3)
    expect(page.get_by_role("button", name="Enrol again")).to_be_visible(timeout=90_000)
    assert phone.open_microphones == 0

    phone.hear(reading(shared_data, 1998, slice(4, None)))
    phone.press("Start listening")
    phone.is_in_state("Speaker")
    phone.shows(speech="Yes", taking_part="Yes", doing="without a break")
    assert study.call("context/")["in_conversation"]
    phone.press("Stop listening")
    eventually(lambda: not study.call("context/")["heard"])

    own = len(kept(study))
    phone.hear(reading(shared_data, 2033, slice(3)))
    phone.press("Start listening")
    eventually(lambda: page.wait_for_timeout(500) or len(kept(study)) >= own + 5)
    phone.shows(speech="Yes", taking_part="No")
    phone.is_in_state("Speech")
    assert {(each["has_speech"], each["is_user"]) for each in kept(study)[:-own]} == {(True, False)}
    expect(page.locator("#strip .user").first).to_be_attached()

    features = []
    for request in sent:
        body = json.loads(request.post_data or "{}")
        assert "/listening/" in request.url
        assert all(set(window) == {"id", "age_ms", "features"} for window in body.get("windows", []))
        features += body.pop("features", []) + [window["features"] for window in body.pop("windows", [])]
        assert body == {}
    assert {len(b64decode(each)) for each in features} == {SIZE}
    assert (phone.stored("audio"), study.call("recordings/")["count"]) == (0, 0)

    phone.press("Delete my voice")
    expect(page.get_by_role("button", name="Enrol my voice")).to_be_visible()
    phone.press("Delete my listening data")
    expect(page.get_by_text("All of it is deleted.")).to_be_visible()
    assert (kept(study), page.locator("#strip i").count(), phone.open_microphones) == ([], 0, 0)


def test_in_silence_it_stays_idle_and_gives_the_microphone_back(phone, page, study):
    page.clock.install()
    phone.open().press("Start listening")
    expect(page).to_have_title(f"● Microphone on · Listen · {study.name} · Earmark")
    settings = page.evaluate("tracks[0].getSettings()")
    assert not any(settings[each] for each in ("echoCancellation", "noiseSuppression", "autoGainControl"))
    phone.shows(doing="Listens again in", sign="Microphone off", speech="No")
    phone.is_in_state("Idle")
    assert ([each["has_speech"] for each in kept(study)], phone.open_microphones) == ([False, False], 0)
    assert page.evaluate("wakeLocks.map((lock) => lock.released)") == [False]

    page.evaluate("() => { navigator.permissions.query = async () => ({ state: 'prompt' }) }")  # it would ask again
    page.clock.fast_forward(60_000)
    phone.shows(sign="Microphone muted")
    assert page.evaluate("tracks.map((track) => track.readyState === 'live' && !track.enabled)") == [False, True]
    phone.press("Stop listening")
    phone.shows(doing="Not listening", sign="Microphone off")
    assert (phone.open_microphones, page.evaluate("wakeLocks[0].released")) == (0, True)


def test_the_page_spares_the_battery_by_polling_seldom(phone, page, study):
    page.clock.install()
    phone.open().wait_for_copy()
    polls = []
    page.on("request", lambda request: request.url.endswith(("/listen/", "/workers/")) and polls.append(request.url))
    study.call("notifications/", "POST")
    page.clock.fast_forward(60_000)
    page.wait_for_timeout(300)
    assert polls == []
    page.clock.fast_forward(60_000)
    expect(page.locator("#prompts")).to_be_visible()


def test_a_prompt_is_there_on_coming_back_and_is_answered_on_the_page(phone, page, study):
    phone.open().hide()
    study.call("notifications/", "POST", sender_group="friends")
    phone.hide(False)
    page.locator("#prompts").get_by_role("button", name="Chime").click()
    expect(page.locator("#prompts")).to_be_hidden()
    assert [each["answer"] for each in study.call("notifications/")["results"]] == ["chime"]


def test_navigation_and_prompts_leave_start_on_a_phones_first_screen(phone, page, study):
    for group in ("family", "work", "friends"):
        study.call("notifications/", "POST", sender_group=group)
    phone.open()
    expect(page.locator("#toggle")).to_be_in_viewport(ratio=1)
    page.locator("#prompts", has_text="friends").get_by_role("button", name="Skip").click()
    expect(page.locator("#prompts")).to_contain_text("from work")


def test_an_enrolment_with_too_little_voice_goes_on(phone, page, study):
    phone.open().press("Enrol my voice")
    page.evaluate("import('/static/js/listen/enrolment.js').then(({ enrolment }) => (enrolment.wanted = 1))")
    phone.shows(enrolment_trouble="Talk for about 15 s more", sign="Microphone off")
    phone.press("Go on talking")
    phone.shows(sign="Microphone on")
    phone.press("Cancel")
    phone.shows(sign="Microphone off")
    assert not study.call("listening/")["enrolled"]


def test_windows_and_audio_outlast_a_lost_connection_and_a_closed_tab(phone, page, study, line, microphone):
    phone.hear(turns([LOW] * 10))
    phone.open().wait_for_copy()
    line.refuses = True
    page.reload()
    page.get_by_role("switch").check()
    phone.shows(sign="Recording into the project", backlog="Earmark cannot be reached. 2 windows are waiting")
    seconds = phone.stored("audio")
    again = Phone(page.context.new_page(), phone.url, microphone)
    page.close()

    again.open().shows(backlog="windows are waiting", recordings="Kept on this device.", sign="Microphone off")
    expect(again.page.get_by_role("switch")).not_to_be_checked()
    waiting = again.stored("windows")
    assert kept(study) == []
    line.refuses = False
    again.shows(recordings="Sent to the project.")
    expect(again.page.locator("#backlog")).to_be_hidden()
    study.settle()
    [recording] = study.call("recordings/")["results"]
    assert recording["name"].startswith("live/owner-")
    assert recording["duration_ms"] > 900 * seconds >= 2700
    assert recording["segments"] >= 2
    assert len(kept(study)) == waiting
    assert again.stored("windows") == again.stored("audio") == 0


def test_the_oldest_windows_make_way(phone, page, line):
    phone.open().wait_for_copy()
    line.refuses = True
    fill = """async () => {
      const { inStore } = await import("/static/js/listen/storage.js");
      const ages = [25 * 3600, ...Array(2003).keys()];
      const window = (age) => ({ id: crypto.randomUUID(), ended: 1000 * (second - age), features: new Uint8Array(1) });
      const second = Math.floor(Date.now() / 1000);
      await inStore("windows", (store) => ages.forEach((age) => store.put(window(age))));
      return async () => second - (await inStore("windows", (store) => store.getAll(null, 1)))[0].ended / 1000;
    }"""
    age_of_oldest = page.evaluate_handle(fill)
    phone.shows(backlog="2,000 windows are waiting on this device. 4 windows could not be kept.")
    assert age_of_oldest.evaluate("(age) => age()") == 1999


def test_nothing_of_one_person_is_sent_as_or_left_for_another(phone, page, study, line):
    link = study.call("invitations/", "POST", role="annotator")["link"].partition("/join/")[2]
    phone.open().wait_for_copy()
    line.refuses = True
    phone.press("Start listening")
    phone.shows(backlog="waiting")
    phone.press("Stop listening")
    first = page.context.cookies()
    page.context.clear_cookies()
    line.refuses = False
    other = page.context.new_page()
    other.goto(f"{line.address}/join/{link}")
    for label, text in {"Name": study.name, "Password": PASSWORD, "Password again": PASSWORD}.items():
        other.get_by_label(label, exact=True).fill(text)
    other.get_by_role("button", name="Join").click()
    eventually(lambda: other.url.endswith(f"/{study.name}/") or other.wait_for_timeout(50))
    with page.expect_response("**/listening/windows/") as retry:
        pass
    assert retry.value.status == 403
    assert other.request.get(f"{line.address}{study.api}listening/").json()["windows_kept"] == 0
    assert other.evaluate("caches.keys()") == []

    page.route("**/listening/windows/", lambda route: route.abort())
    page.context.add_cookies(first)
    page.context.route("**/sign-out/", lambda route: route.fulfill(body="Signed out"))  # other tests need the session
    phone.open().wait_for_copy()
    phone.shows(backlog="waiting")
    other.reload()
    with other.expect_event("dialog") as question:
        other.get_by_role("button", name="Sign out").click()
    assert "has not been sent yet" in question.value.message
    expect(other.get_by_text("Signed out")).to_be_visible()
    assert other.evaluate("Promise.all([caches.keys(), indexedDB.databases()])") == [[], []]
    expect(page.get_by_text("You have signed out")).to_be_visible()


def test_it_says_what_keeps_it_from_listening_and_recovers(phone, page, microphone):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    phone.open().press("Start listening")
    expect(page.get_by_text("The microphone is not allowed.")).to_be_visible()
    page.context.grant_permissions(["microphone"])
    page.get_by_role("switch").check()
    phone.shows(sign="Recording")

    second = Phone(page.context.new_page(), phone.url, microphone).open()
    second.press("Start listening")
    expect(second.page.get_by_text("Listening was started in another tab.")).to_be_visible()
    assert (phone.open_microphones, second.open_microphones) == (1, 0)

    phone.hide()
    phone.shows(doing="Paused", sign="Microphone off")
    assert phone.open_microphones == 0
    phone.hide(False)
    phone.shows(gap="the page was hidden", sign="Microphone on", recording_trouble="Recording has stopped")
    expect(page.get_by_role("switch")).not_to_be_checked()

    page.evaluate("tracks.at(-1).dispatchEvent(new Event('ended'))")
    expect(page.get_by_text("The microphone was taken away")).to_be_visible()
    phone.shows(gap="the microphone was not available")


def test_it_can_be_installed_and_controls_no_other_page(driver, site, tmp_path):
    address, visitor = site
    visitor.call("/api/projects/", "POST", name="installed", features="classic")
    page = driver.chromium.launch_persistent_context(tmp_path / "profile", **options()).new_page()  # not incognito
    visitor.sign_in(page)
    tools = page.context.new_cdp_session(page)
    Phone(page, url := f"{address}/projects/installed/conversations/listen/", None).open().wait_for_copy()
    assert tools.send("Page.getInstallabilityErrors") == {"installabilityErrors": []}
    manifest = tools.send("Page.getAppManifest")
    assert (manifest["errors"], manifest["manifest"]["scope"], manifest["manifest"]["startUrl"]) == ([], url, url)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390

    page.goto(f"{address}/projects/installed/conversations/")
    assert page.evaluate("navigator.serviceWorker.controller") is None
    assert tools.send("Page.getInstallabilityErrors")["installabilityErrors"]


def test_over_plain_http_it_asks_for_https(browser, study, site):
    address, visitor = site
    visitor.sign_in(page := browser.new_page())
    page.route("**", lambda route: route.fulfill(response=route.fetch(url=route.request.url.replace(plain, address))))
    page.goto(f"{(plain := 'http://earmark.test')}/projects/{study.name}/conversations/listen/")
    expect(page.get_by_text("A phone needs HTTPS to listen")).to_be_visible()
    expect(page.get_by_role("button", name="Start listening")).to_be_hidden()
