"""The label page as an annotator uses it."""

import re

from playwright.sync_api import expect

from ml.time import Span

READY = "performance.getEntriesByName('earmark:ready').length"


class Annotator:
    def __init__(self, page):
        self.page = page

    def open(self, url):
        self.page.goto(url)
        return self.wait()

    def wait(self, marks=0):
        # Polled from here, because the page's policy forbids the eval that `wait_for_function` needs.
        for _ in range(3000):
            if self.page.evaluate(READY) > marks:
                return self
            self.page.wait_for_timeout(10)
        raise AssertionError("no clip became ready")

    def press(self, *keys):
        """Press keys, the last of which brings another clip or span, and wait until that plays."""
        marks = self.page.evaluate(READY)
        for key in keys:
            self.page.keyboard.press(key)
        self.wait(marks)

    def name_label(self, name):
        self.page.keyboard.press("/")
        self.page.keyboard.type(name)
        self.press("Enter")

    def saved(self):
        expect(self.page.locator("#saved")).to_have_text("✓ Saved")

    @property
    def file(self):
        return self.page.locator("#name").text_content()

    @property
    def span(self):
        return Span(
            *(int(self.page.locator(f"#{edge}-edge").get_attribute("aria-valuenow")) for edge in ("start", "end"))
        )

    @property
    def suggestion(self):
        names = self.page.locator(".active .suggested .text").all_text_contents()
        return names[0] if names else None

    @property
    def is_check(self):
        return self.page.locator("#is-check").is_visible()

    @property
    def labels(self):
        return self.page.locator(".active .choice:not(.denial) .text").all_text_contents()

    @property
    def next_round(self):
        found = re.search(r"round (\d+) after", self.page.locator("#round").text_content())
        return found and int(found[1])
