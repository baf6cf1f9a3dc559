import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.chromium import find_chromium, launch
from tests.browser.studies import Study
from tests.conftest import missing
from tests.installation import Installation, Visitor

expect.set_options(timeout=30_000)

# Records what is played: the offset and length in the clip, and the clip's own length, in seconds.
LISTEN = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function (when, offset, length) {
  window.played = [offset, length, this.buffer.duration];
  return start.call(this, when, offset, length);
};
"""


# Not for the whole run: Playwright's event loop would make Django refuse queries in the tests that follow.
@pytest.fixture
def driver():
    if not find_chromium():
        missing("Chromium is not on the PATH. Install it, or set CHROMIUM to its program")
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture
def browser(driver):
    return launch(driver)


@pytest.fixture
def page(browser):
    """Any script error, any breach of the content security policy, or any request to another site, fails the test."""
    faults = []
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.add_init_script(LISTEN)
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
    context.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
    context.on("dialog", lambda dialog: dialog.accept())
    yield context.new_page()
    assert faults == []


@pytest.fixture
def routed(page):
    """For tests that call `page.route`. Interception is on before any page loads, and stays on.

    Switched on under a loaded page, Chromium lets about one request in a hundred slip past.
    """
    page.context.route("**/never-asked-for", lambda route: route.abort())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One server for all the tests of a module, each of which makes its own project."""
    with Installation(tmp_path_factory.mktemp("site") / "data") as earmark:
        visitor = Visitor(earmark.serve())
        yield earmark.address, visitor


@pytest.fixture
def study(site, page):
    address, visitor = site
    visitor.sign_in(page)
    return Study(address, visitor)
