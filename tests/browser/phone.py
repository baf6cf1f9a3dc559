"""The Listen page, with a file for a microphone."""

import numpy as np
from playwright.sync_api import expect

from ml.audio.load import load
from tests.installation import eventually
from tests.sounds import wav

# Notes each stream and wake lock that the browser gives the page.
WATCH = """
[window.tracks, window.wakeLocks] = [[], []];
const note = (owner, name, noted) => {
  const original = owner?.[name].bind(owner);
  if (owner) owner[name] = (...terms) => original(...terms).then((given) => (noted(given), given));
};
note(navigator.mediaDevices, "getUserMedia", (stream) => tracks.push(...stream.getTracks()));
note(navigator.wakeLock, "request", (lock) => wakeLocks.push(lock));
"""
HIDE = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""
STORED = """async (store) => {
  const { inStore } = await import("/static/js/listen/storage.js");
  return inStore(store, (each) => each.count());
}"""


def switches(microphone):
    return ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}"]


def reading(shared_data, speaker, utterances):
    files = sorted((shared_data / "librispeech/ten-speakers").glob(f"{speaker}-*"))[utterances]
    return np.concatenate([load(file) for file in files])


class Phone:
    def __init__(self, page, url, microphone):
        self.page, self.url, self._microphone = page, url, microphone
        page.set_viewport_size({"width": 390, "height": 844})
        page.add_init_script(WATCH)

    def open(self):
        self.page.goto(self.url)
        return self

    def hear(self, samples):
        """From when the microphone is next opened. Chromium plays the file in a loop."""
        wav(self._microphone, samples)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def shows(self, **texts):
        for name, text in texts.items():
            expect(self.page.locator(f"#{name.replace('_', '-')}")).to_contain_text(text, timeout=60_000)

    def is_in_state(self, state):
        expect(self.page.locator("#states [aria-current] b")).to_have_text(state, timeout=60_000)

    def hide(self, hidden=True):
        """Playwright's pages are always visible, so this only tells the page otherwise."""
        self.page.evaluate(HIDE, hidden)

    def stored(self, store):
        return self.page.evaluate(STORED, store)

    def wait_for_copy(self):
        self.page.evaluate("navigator.serviceWorker.ready")
        eventually(lambda: self.page.evaluate("caches.match(location.href, { ignoreVary: true }).then(Boolean)"))

    @property
    def open_microphones(self):
        return self.page.evaluate("tracks.filter((track) => track.readyState === 'live').length")
