"""The timeline as an annotator uses it, sees it and hears it."""

import io

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from tests.browser.labelling import Annotator
from tests.installation import eventually

# Keeps what reaches the loudspeaker.
TAP = """
const connect = AudioNode.prototype.connect;
window.heard = [];
AudioNode.prototype.connect = function (to) {
  if (to instanceof AudioDestinationNode) {
    const tap = (window.tap = this.context.createScriptProcessor(16384, 1, 1));
    tap.onaudioprocess = ({ inputBuffer }) => heard.push(Array.from(inputBuffer.getChannelData(0)));
    connect.call(connect.call(this, tap), to);
  }
  return connect.call(this, to);
};
"""


def to_ms(clock):
    return round(1000 * sum(float(part) * 60**n for n, part in enumerate(reversed(clock.split(":")))))


class Timeline:
    def __init__(self, page, study):
        self.page, self.study = page, study

    def open(self, tier="event", **query):
        """Tuples are stretches, such as `view=(0, 5000)`."""
        query["tier"] = self.study.tier(tier)["id"]
        spelt = [f"{key}={'-'.join(map(str, np.atleast_1d(value)))}" for key, value in query.items()]
        self.page.goto(f"{self.study.pages}recordings/{self.study.recording['id']}/?{'&'.join(spelt)}")
        return self.wait()

    def wait(self):
        Annotator(self.page).wait()
        eventually(lambda: self.page.evaluate("performance.getEntriesByName('earmark:whole').length"))
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def frame(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    @property
    def view(self):
        self.frame()
        return tuple(map(to_ms, self.page.locator("#overview").get_attribute("aria-valuetext").split(" to ")))

    @property
    def selection(self):
        return tuple(to_ms(self.page.locator(edge).input_value()) for edge in ("#start", "#end"))

    @property
    def what(self):
        return self.page.locator("#what")

    def at(self, ms, track="event", down=0.5):
        """The place on screen of a moment in a lane, or in `#waveform`, `down` of the way from its top."""
        canvas = self.page.locator(track if track[0] == "#" else f'[aria-label="Lane {track}"] canvas')
        (start, end), box = self.view, canvas.bounding_box()
        return box["x"] + box["width"] * (ms - start) / (end - start), box["y"] + box["height"] * down

    def click(self, *place):
        self.page.mouse.click(*self.at(*place))

    def drag(self, start, end, track="event", down=0.5, down_to=None):
        first, last = self.at(start, track, down), self.at(end, track, down if down_to is None else down_to)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last, steps=4)
        self.page.mouse.up()

    def said(self, tier="event"):
        expect(self.page.locator("#saved")).to_have_text("✓ Saved")
        return self.study.said(tier)

    def picture(self, track):
        """(rows, columns, 3) as it is on screen, without the lines over it."""
        # Not the screenshot's own `style`, which the content security policy refuses.
        show = "(lines, display) => lines.forEach((each) => (each.style.display = display))"
        self.page.locator(".lines").evaluate_all(show, "none")
        shot = self.page.locator(track).screenshot()
        self.page.locator(".lines").evaluate_all(show, "")
        return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), float)[1:-1]

    def listen(self):
        self.page.add_init_script(TAP)
        return self

    def heard(self):
        """All that has been played since this was last asked, once it is over, and its sample rate."""
        expect(self.page.get_by_role("button", name="Play")).to_be_visible()
        blocks = self.page.evaluate("heard.length")
        eventually(lambda: self.page.evaluate("heard.length") >= blocks + 2)
        samples, rate = self.page.evaluate("[heard.splice(0).flat(), tap.context.sampleRate]")
        return np.array(samples), rate
