"""Finding and starting Chromium, for the tests and the benchmarks."""

import os
import shutil


def find_chromium():
    return os.environ.get("CHROMIUM") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )


def options(*switches):
    return {"executable_path": find_chromium(), "args": ["--disable-background-networking", "--mute-audio", *switches]}


def launch(playwright, *switches):
    return playwright.chromium.launch(**options(*switches))
