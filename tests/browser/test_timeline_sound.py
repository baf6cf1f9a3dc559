"""What is seen and heard on the timeline, checked on the screen's pixels and at the loudspeaker."""

import re

import numpy as np
import pytest
import soundfile
from playwright.sync_api import expect

from tests.browser.timeline import Timeline
from tests.installation import eventually
from tests.sounds import noise, tone, vowel, wav, with_sounds


@pytest.fixture
def timeline(study, page):
    return Timeline(page, study).listen()


def sounding_ms(samples, rate, hz):
    """For how long a tone is heard, judged every millisecond over five."""
    turned = samples * np.exp(2j * np.pi * hz * np.arange(len(samples)) / rate)
    window = np.hanning(rate // 200)
    levels = 2 * np.abs(np.convolve(turned, window / window.sum()))
    return 1000 * np.count_nonzero(levels > 0.15) / rate


def columns_with_sound(timeline):
    """The moments of the waveform's columns that reach far from its middle line."""
    picture, (start, end) = timeline.picture("#waveform"), timeline.view
    row = picture[len(picture) // 3]
    return start + np.flatnonzero(np.abs(row - 255).sum(axis=1) > 150) * (end - start) / len(row)


def test_a_60_ms_region_plays_and_nothing_after_it_also_looped_and_at_half_speed(timeline, page, tmp_path):
    timeline.study.add(wav(tmp_path / "a.wav", np.concatenate([tone(1, 5000), tone(0.06, 1000), tone(1, 3000)])))
    timeline.open(at=(1000, 1060))

    def check(least_ms, most_ms):
        heard = timeline.heard()
        assert least_ms <= sounding_ms(*heard, 1000) <= most_ms
        assert sounding_ms(*heard, 3000) == sounding_ms(*heard, 5000) == 0

    timeline.press("Space")
    check(55, 65)
    timeline.press("<", "<", "Space")
    expect(page.get_by_label("Speed")).to_have_value("0.5")
    check(90, 140)  # twice as long, at the same pitch
    timeline.press("l", "Space")
    eventually(lambda: page.evaluate("heard.filter((block) => block.some((sample) => sample > 0.2)).length") > 3)
    timeline.press("Space")
    check(250, np.inf)


@pytest.mark.usefixtures("routed")
def test_a_seek_before_the_audio_has_loaded_plays_from_there(timeline, page, tmp_path):
    timeline.study.add(wav(tmp_path / "a.wav", np.concatenate([tone(9, 3000), tone(1, 1000)])))
    held = []
    page.route("**/audio/*", lambda route: held.append(route), times=1)
    timeline.open().press("Space")
    eventually(lambda: timeline.frame() or held)
    timeline.click(9500, "#waveform")
    heard = timeline.heard()
    assert sounding_ms(*heard, 3000) == 0
    assert sounding_ms(*heard, 1000) == pytest.approx(500, abs=30)


def test_a_channel_is_picked_and_the_gain_raised(timeline, tmp_path):
    timeline.study.add(wav(tmp_path / "a.wav", np.column_stack([tone(0.3, 1000), tone(0.3, 3000, level=0.05)])))
    timeline.open(at=(0, 300)).press("h", "h", "g", "g", "g", "Space")
    samples, rate = timeline.heard()
    assert sounding_ms(samples, rate, 1000) == 0
    assert np.percentile(np.abs(samples[samples != 0]), 99) == pytest.approx(0.05 * 10 ** (18 / 20), rel=0.05)


def test_spectrogram_tiles_meet_without_a_seam_and_the_last_is_not_stretched(timeline, page, tmp_path):
    # A tile here is 2.048 s. A tone sounds throughout, and another stops 0.2 s before the end.
    timeline.study.add(wav(tmp_path / "a.wav", with_sounds(tone(5.3, 2000), {0: tone(5.1, 6000, level=0.3)})))
    timeline.study.say("event", (1900, 2200, "laugh"))
    timeline.open()

    def rows():
        light = timeline.picture("#spectrogram").sum(axis=2)
        return [light[int(len(light) * (1 - hz / 8000)) - 3 :][:7].max(axis=0) for hz in (2000, 6000)]

    eventually(lambda: rows()[0][5:-5].min() > 300)
    steady, stopping = rows()
    assert np.ptp(steady[5:-5]) <= 6
    assert np.flatnonzero(stopping[:-10] > 300).max() * 5300 / len(stopping) == pytest.approx(5100, abs=25)
    lane = timeline.picture('[aria-label="Lane event"] canvas')
    filled = np.flatnonzero(np.abs(lane[8] - lane[8, 5]).sum(axis=1) > 40)
    filled = filled[(filled > 5) & (filled < lane.shape[1] / 2)]  # without the ends of the segment that the tone is
    assert (np.diff(filled) == 1).all()
    assert filled[[0, -1]] * 5300 / lane.shape[1] == pytest.approx([1900, 2200], abs=10)


def test_the_pitch_is_drawn_on_request_at_its_height(timeline, page, tmp_path):
    timeline.study.add(wav(tmp_path / "a.wav", vowel(3, 150)))
    timeline.open(window=0)
    expect(page.locator("#spectrogram")).to_be_hidden()
    page.get_by_label("Pitch").check()

    def heights():
        column = timeline.picture("#spectrogram")[:, 300]
        return 1 - np.flatnonzero(column[:, 1] > 150) / len(column)

    eventually(lambda: len(heights()))
    assert 60 * 10 ** heights().mean() == pytest.approx(150, rel=0.03)  # the scale runs from 60 to 600 Hz


@pytest.mark.parametrize(("channels", "mode"), [(1, "VARIABLE"), (2, "CONSTANT")])
def test_a_beep_at_59_minutes_of_an_mp3_is_seen_heard_found_and_exported_there(timeline, tmp_path, channels, mode):
    beep, rate, path = 59 * 60_000, 8000, tmp_path / "hour.mp3"
    samples = np.zeros(3600 * rate, np.float32)
    samples[: 20 * rate] = noise(20, 0.002, rate)  # so that the bit rate varies
    # What is played ends 100 ms into the beep and starts 100 ms before another tone ends. A shift would change both.
    samples = with_sounds(samples, {3540: tone(0.3, 1000, rate), 3539.2: tone(0.2, 3000, rate)}, rate)
    with soundfile.SoundFile(path, "w", rate, channels, bitrate_mode=mode, compression_level=0.5) as file:
        for minute in np.split(samples, 60):
            file.write(np.column_stack([minute] * channels))
    timeline.study.add(path)

    timeline.open(view=(beep - 500, beep + 500), at=(beep - 700, beep + 100))
    assert columns_with_sound(timeline).min() == pytest.approx(beep, abs=20)
    timeline.press("Space")
    heard = timeline.heard()
    assert (sounding_ms(*heard, 3000), sounding_ms(*heard, 1000)) == pytest.approx((100, 100), abs=20)
    timeline.click(beep + 200)
    assert timeline.selection[0] == pytest.approx(beep, abs=20)
    timeline.press("1")
    assert timeline.said()[0][0] == pytest.approx(beep, abs=20)


def test_memory_stays_flat_across_three_hours(study, page, tmp_path):
    timeline = Timeline(page, study)  # without the tap, which keeps all that it hears
    with soundfile.SoundFile(path := tmp_path / "long.flac", "w", 8000, 1) as file:
        for _ in range(18):
            file.write(with_sounds(np.zeros(600 * 8000, np.float32), {300: vowel(1, 150, 8000)}, 8000))
    timeline.study.add(path).say("event", *((ms, ms + 900, "laugh") for ms in range(0, 10_800_000, 20_000)))
    timeline.open()
    tools = page.context.new_cdp_session(page)
    page.evaluate("""() => {
      const [make, close] = [createImageBitmap, ImageBitmap.prototype.close];
      window.bitmaps = 0;
      window.createImageBitmap = (...given) => make(...given).then((bitmap) => (bitmaps++, bitmap));
      ImageBitmap.prototype.close = function () { bitmaps--; close.call(this); };
    }""")
    fetched = []
    page.on("response", lambda response: fetched.append((response.url, int(response.headers["content-length"]))))

    def roam(first, last):
        for ms in np.linspace(first, last, 15):
            page.get_by_label("Start", exact=True).fill(str(round(ms / 1000)))
            tiles = sum("spectrogram" in url for url, _ in fetched)
            timeline.press("Enter", "Space")
            eventually(lambda: timeline.frame() or sum("spectrogram" in url for url, _ in fetched) >= tiles + 2)  # noqa: B023
            timeline.press("Escape")
        tools.send("HeapProfiler.collectGarbage")
        usage = tools.send("Runtime.getHeapUsage")
        return usage["usedSize"] + usage["backingStorageSize"], tools.send("Memory.getDOMCounters")["nodes"]

    (heap, nodes), (later_heap, later_nodes) = roam(60_000, 5_000_000), roam(5_100_000, 10_700_000)
    assert later_heap < heap + 1_000_000
    assert later_nodes <= nodes + 60  # the browser keeps a few for undoing what is typed
    assert page.evaluate("bitmaps") <= 34
    assert max(size for _, size in fetched) <= 1 << 20


@pytest.mark.usefixtures("routed")
def test_a_failing_server_is_named_and_the_tracks_come_back_by_themselves(timeline, page, tmp_path):
    timeline.study.add(wav(tmp_path / "a.wav", tone(60)))
    timeline.open(view=(0, 1000))
    page.route("**/api/**", lambda route: route.abort())
    timeline.press("End")
    expect(page.get_by_role("alert")).to_have_text("Earmark cannot be reached.")
    timeline.press("Space")
    expect(page.get_by_role("alert")).to_have_text(re.compile("audio could not be loaded"))
    page.unroute("**/api/**")
    timeline.press("End")
    eventually(lambda: len(columns_with_sound(timeline)) > 500)
    expect(page.get_by_role("alert")).to_have_count(0)
