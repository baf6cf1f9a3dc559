"""How long a page takes to open in a fresh headless Chromium, and how much memory. Needs Linux."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from threading import Event
from typing import NamedTuple

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks.bench import scratch
from tests.browser.chromium import find_chromium

type Step = Callable[[Page], object]

FLAGS = [
    "--disable-background-networking",
    "--mute-audio",
    # Other hosts fail at once. Playwright's routing would do that too, but it turns the HTTP cache off.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--no-proxy-server",
]
PATIENCE_MS = 180_000
AFTERWARDS_MS = 2000
BETWEEN_SAMPLES_S = 0.02


class Memory(NamedTuple):
    """Proportional set size (PSS), which shares out a page among the processes that map it."""

    tab_mb: float
    browser_mb: float


def time_opening(sign_in: Step, open_page: Callable[[Page], float]) -> float:
    """The milliseconds that `open_page` reports. Sampling memory would slow it, so that takes another opening."""
    with fresh_tab(sign_in) as page:
        return open_page(page)


def weigh_opening(sign_in: Step, open_page: Step) -> Memory:
    """The peaks during the opening and the 2 s after it."""
    with fresh_tab(sign_in) as page, ThreadPoolExecutor(1) as pool:
        done = Event()
        peaks = pool.submit(_peaks, _browser_process(page), done)
        try:
            open_page(page)
            page.wait_for_timeout(AFTERWARDS_MS)
        finally:
            done.set()
        return peaks.result()


def weigh_blank_tab() -> Memory:
    return weigh_opening(lambda page: None, lambda page: page.goto("about:blank"))


@contextmanager
def fresh_tab(sign_in: Step) -> Iterator[Page]:
    """The only tab of a new browser. Signing in used another, so it leaves just its cookies and cached files."""
    with scratch() as profile, sync_playwright() as playwright:
        # Playwright's usual context is incognito, which would keep the HTTP cache in memory.
        context = playwright.chromium.launch_persistent_context(
            profile, executable_path=find_chromium(), args=FLAGS, viewport={"width": 1280, "height": 800}
        )
        with context:
            context.set_default_timeout(PATIENCE_MS)
            first = context.pages[0]
            sign_in(first)
            page = context.new_page()
            first.close()
            _let_settle(page)
            yield page


def _let_settle(page: Page) -> None:
    """A new browser is busy for a while, and the closed tab's process takes a moment to go."""
    page.wait_for_timeout(2000)


def _browser_process(page: Page) -> psutil.Process:
    assert page.context.browser
    processes = page.context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return psutil.Process(next(process["id"] for process in processes if process["type"] == "browser"))


def _peaks(browser: psutil.Process, done: Event) -> Memory:
    samples = [_sample(browser)]
    while not done.wait(BETWEEN_SAMPLES_S):
        samples.append(_sample(browser))
    return Memory(max(sample.tab_mb for sample in samples), max(sample.browser_mb for sample in samples))


def _sample(browser: psutil.Process) -> Memory:
    tab = total = 0
    for process in (browser, *browser.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            size, command = process.memory_full_info().pss, " ".join(process.cmdline())
            total += size
            # The other renderers are an idle spare, which is smaller, and those of Chromium's own interface.
            if "--type=renderer" in command and "--top-chrome-webui" not in command:
                tab = max(tab, size)
    return Memory(tab / 1e6, total / 1e6)
