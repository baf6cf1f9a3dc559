"""The browser loses its connection, and gets it back."""

import pytest
from playwright.sync_api import Error, expect

from annotation.outages import Outage
from tests.browser.labelling import Annotator
from tests.browser.timeline import Timeline
from tests.installation import Visitor, eventually


@pytest.fixture
def context(site, corpus, page):
    site.visitor.sign_in(page)
    return page.context


def label_offline(corpus, page):
    """Two items, whose clips were fetched ahead. Returns all that should then be said."""
    before, fetched = corpus.said("speaker"), set()
    page.on("requestfinished", lambda request: "/excerpt/" in request.url and fetched.add(request.url))
    me = Annotator(page).open(f"{corpus.pages}label/?tier=speaker")
    eventually(lambda: page.evaluate("0") or len(fetched) >= 5)  # events come only during a call
    page.context.set_offline(True)
    said = []
    for key, name in [("1", "low"), ("2", "high")]:
        said.append((*me.span, name))
        me.press(key)
    expect(page.locator("#unsaved")).to_contain_text("2 changes not saved yet. Earmark cannot be reached.")
    assert corpus.said("speaker") == before
    return sorted(before + said)


def assert_saved_once(corpus, page, said):
    eventually(lambda: corpus.said("speaker") == said)
    expect(page.locator("#unsaved")).to_be_hidden()
    eventually(lambda: not page.evaluate("Object.keys(localStorage).filter((key) => key.match(/:\\d{9}:/)).length"))
    assert len(corpus.every("annotations/")) == len(said)


def test_labelling_goes_on_offline_and_is_saved_afterwards(corpus, page, context):
    said = label_offline(corpus, page)
    context.set_offline(False)
    assert_saved_once(corpus, page, said)
    me = Annotator(page)
    assert tuple(me.span) not in [row[:2] for row in said]
    me.press("1")
    me.saved()


@pytest.mark.parametrize("leave", ["reload", "close"])
def test_labels_outlive_a_page_that_is_left_offline(corpus, page, context, leave):
    said = label_offline(corpus, page)
    # Chromium stops pretending to be offline while a page unloads, and the page would send both labels after all.
    page.evaluate("() => { window.fetch = () => Promise.reject(new TypeError('offline')) }")
    if leave == "close":
        page.close()
        page = context.new_page()
    else:
        with pytest.raises(Error, match="ERR_INTERNET_DISCONNECTED"):
            page.reload()
        expect(page.locator("#unsaved")).to_have_count(0)
    # A request that is under way outlives its page, and Chromium's pretence of being offline with it.
    assert len(corpus.said("speaker")) < len(said)
    context.set_offline(False)
    Annotator(page).open(f"{corpus.pages}label/?tier=speaker")
    assert_saved_once(corpus, page, said)


def test_labels_outlive_a_session_that_ended_meanwhile(site, corpus, page):
    own = Visitor(site("link").stdout.strip())
    own.sign_in(page)
    said = label_offline(corpus, page)
    own.read("/sign-out/", "POST", b"")
    page.context.set_offline(False)
    expect(page.locator("#unsaved")).to_contain_text("You are signed out.")
    assert len(corpus.said("speaker")) == len(said) - 2
    with page.context.new_page() as other:
        other.goto(site("link").stdout.strip())
    assert_saved_once(corpus, page, said)


@pytest.mark.parametrize("closes", [False, True], ids=["staying", "closing the tab"])
def test_the_timeline_keeps_edits_made_offline(corpus, page, context, closes):
    before, timeline = corpus.said("speaker"), Timeline(page, corpus).open("speaker", at=(9700, 10300))
    context.set_offline(True)
    timeline.press("1", "Alt+ArrowRight")
    expect(page.locator("#unsaved")).to_contain_text("2 changes not saved yet")
    expect(timeline.what).to_contain_text("low")
    said = [*before, (*timeline.selection, "low")]
    assert said[-1][:2] != (9700, 10300)
    assert corpus.said("speaker") == before
    if closes:
        page.close()
    context.set_offline(False)
    if closes:
        Timeline(page := context.new_page(), corpus).open("speaker")
    assert_saved_once(corpus, page, said)


@pytest.mark.usefixtures("routed")
def test_a_label_is_kept_and_the_cause_shown_while_the_server_is_held_up(corpus, page, context):
    before, me = corpus.said("speaker"), Annotator(page).open(f"{corpus.pages}label/?tier=speaker")
    page.route("**/annotations/", lambda route: route.fulfill(status=503, json={"detail": Outage.DATABASE}))
    said = sorted([*before, (*me.span, "low")])
    me.press("1")
    expect(page.locator("#unsaved")).to_contain_text("1 change not saved yet. The database does not answer.")
    page.unroute("**/annotations/")
    assert_saved_once(corpus, page, said)
