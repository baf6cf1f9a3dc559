"""What a device makes of sound, against what the server would make of it."""

import json
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import numpy as np
import pytest
import soxr

from conversations.ml.windows import SIZE, packed
from ml.speaker.enrolment import WINDOW
from tests.installation import ROOT
from tests.sounds import LOW, RATE, noise, tone, vowel

PACKED = """async (samples) => {
  const { packed } = await import("./features.js");
  return [...packed(Float32Array.from(samples))];
}"""
# The page's own worklet, run faster than real time.
WINDOWS = """async ([samples, rate, length]) => {
  const context = new OfflineAudioContext(1, samples.length, rate);
  await context.audioWorklet.addModule("./worklet.js");
  const source = new AudioBufferSourceNode(context, { buffer: context.createBuffer(1, samples.length, rate) });
  source.buffer.copyToChannel(Float32Array.from(samples), 0);
  const cutter = new AudioWorkletNode(context, "windows", { processorOptions: { rate: 16000, length } });
  source.connect(cutter).connect(context.destination);
  source.start();
  context.startRendering();
  const windows = [];
  await new Promise((done) => {
    cutter.port.onmessage = ({ data }) => data.samples && windows.push([...data.samples]) === 2 && done();
  });
  return windows;
}"""


@pytest.fixture
def device(page):
    """The page's scripts, without Earmark."""
    handler = partial(SimpleHTTPRequestHandler, directory=ROOT / "static/js/listen")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as files:
        Thread(target=files.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{files.server_port}/")
        # As one text each way, since Playwright takes seconds to pass that many numbers.
        wrapped = "async (text) => JSON.stringify(await ({})(JSON.parse(text)))"
        yield lambda script, argument: json.loads(page.evaluate(wrapped.format(script), json.dumps(argument)))
        files.shutdown()


def steps_apart(device, on_device, on_server):
    """(frames, bands), in half decibels."""
    ours = np.array(device(PACKED, on_device))
    assert len(ours) == SIZE
    return abs(ours - np.frombuffer(packed(on_server), np.uint8)).reshape(-1, 80)


def test_features_are_the_servers_to_half_a_decibel(device):
    for samples in (vowel(2.56, LOW) + noise(2.56), noise(2.56, 0.3), tone(2.56, level=1), np.zeros(WINDOW, "f")):
        apart = steps_apart(device, samples.tolist(), samples)
        assert apart.max() <= 1
        assert apart.mean() < 0.01


def test_any_rate_gives_the_windows_that_the_servers_resampler_would(device):
    for rate in (44_100, 48_000):
        # A whistle above 8 kHz must not fold down into the speech.
        sound = vowel(5.2, LOW, rate) + noise(5.2, 0.01, rate) + tone(5.2, 9000, rate, 0.2)
        expected = soxr.resample(sound, rate, RATE)[: 2 * WINDOW].reshape(2, WINDOW)
        for ours, theirs in zip(device(WINDOWS, [sound.tolist(), rate, WINDOW]), expected, strict=True):
            apart = steps_apart(device, ours, theirs)
            assert apart.max() <= 2
            assert apart.mean() < 0.02
