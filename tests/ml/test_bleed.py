import tracemalloc

import numpy as np
import pytest
import soxr

from ml.segments.bleed import own_voice
from ml.segments.microphones import channels_differ
from ml.time import Span
from tests.sounds import RATE, interview, noise, vowel, wav, with_sounds


def talk(seconds, hz):
    """A vowel whose level jumps about, as it does from one sound of speech to the next."""
    levels = np.random.default_rng([seconds, hz]).uniform(-20, 0, seconds * 11)
    return vowel(seconds, hz) * 10 ** (levels[np.arange(seconds * RATE) * 11 // RATE] / 20)


def kept(tmp_path, samples, heard, rate=RATE):
    """(start, end, channel) with times in seconds, when the detector hears the same on every channel."""
    found = own_voice(wav(tmp_path / "talk.flac", samples, rate), [heard] * samples.shape[1])
    return np.array([(span.start / 1000, span.end / 1000, channel) for span, channel in found])


def about(*turns):
    return pytest.approx(np.array(turns), abs=0.2)


@pytest.fixture(scope="module")
def two():
    """The second person answers at once, and later talks over the first."""
    return interview({1: talk(3, 110), 9: talk(4, 110)}, {4: talk(3, 290), 11: talk(3, 290)}, 16)


HEARD = [Span(1000, 7000), Span(9000, 14_000)]
TURNS = about((1, 4, 1), (4, 7, 2), (9, 13, 1), (11, 14, 2))


@pytest.mark.parametrize("gains", [(1, 1), (1, 0.05), (0.05, 1), (1, -1)])
def test_each_microphone_keeps_its_own_speaker_whatever_its_gain(two, gains, tmp_path):
    assert kept(tmp_path, two * gains, HEARD) == TURNS


@pytest.mark.parametrize("rate", [8000, 22_050, 44_100])
def test_turns_keep_their_times_at_any_rate(two, rate, tmp_path):
    assert kept(tmp_path, soxr.resample(two, RATE, rate), HEARD, rate) == TURNS


@pytest.mark.parametrize("ms", [-100, 100])
def test_channels_that_are_out_of_step_lose_their_bleed_too(two, ms, tmp_path):
    found = kept(tmp_path, np.c_[two[:, 0], np.roll(two[:, 1], ms * RATE // 1000)], HEARD)
    found[found[:, 2] == 2, :2] -= ms / 1000
    assert found == TURNS


def test_a_dead_channel_has_no_voice_and_takes_none(two, tmp_path):
    assert kept(tmp_path, np.c_[two, np.zeros(len(two))], HEARD) == TURNS


def test_the_microphone_of_someone_who_never_speaks_stays_empty_even_if_it_is_the_louder(tmp_path):
    samples = interview({1: noise(3, 0.02, seed=5), 5: noise(3, 0.02, seed=6)}, {}, 10) * (1, 20)
    assert kept(tmp_path, samples, [Span(1000, 4000), Span(5000, 8000)]) == about((1, 4, 1), (5, 8, 1))


def test_eight_people_get_a_turn_each(tmp_path):
    own = np.column_stack([with_sounds(np.zeros(26 * RATE), {1 + 3 * n: talk(2, 100 + 25 * n)}) for n in range(8)])
    samples = own + 0.15 * (own.sum(axis=1, keepdims=True) - own) + noise(26 * 8).reshape(-1, 8)
    heard = [Span(1000 + 3000 * n, 3000 + 3000 * n) for n in range(8)]
    assert kept(tmp_path, samples, heard) == about(*((1 + 3 * n, 3 + 3 * n, n + 1) for n in range(8)))


@pytest.mark.parametrize("ms", [20, 300, 3000])
def test_digital_silence_of_any_length_is_no_error(ms, tmp_path):
    samples = np.zeros((ms * RATE // 1000, 2))
    assert all(end <= ms / 1000 for _, end, _ in kept(tmp_path, samples, [Span(0, ms)]))
    assert not channels_differ(samples, RATE)


def test_memory_hardly_grows_with_the_recording(two, tmp_path, monkeypatch):
    monkeypatch.setattr("ml.segments.bleed.NOISE_SAMPLE", 500)
    monkeypatch.setattr("ml.segments.bleed.MOST_EXAMPLES", 20)
    peaks = []
    for copies in (2, 32):
        flac = wav(tmp_path / "long.flac", np.tile(two[::2], (copies, 1)), RATE // 2)
        tracemalloc.start()
        own_voice(flac, [HEARD, HEARD])
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 500_000  # the spectra of the longer would take 2 MB


@pytest.mark.parametrize(
    ("matrix", "differ"),
    [
        pytest.param([[1, 0], [0, 1]], True, id="a microphone each"),
        pytest.param([[1, 0], [0, 0.05]], True, id="at unequal gains"),
        pytest.param([[1, 1], [1, 1]], False, id="dual mono"),
        pytest.param([[1, -1], [1, -1]], False, id="opposite phase"),
        pytest.param([[1, 0.1], [1, 0.1]], False, id="one side quieter"),
        pytest.param([[1, 0], [1, 0]], False, id="one side dead"),
        pytest.param([[1, 0.75], [0.75, 1]], False, id="panned stereo"),
    ],
)
def test_channels_differ_only_with_a_microphone_for_each_person(two, matrix, differ):
    assert channels_differ(two @ np.array(matrix, np.float32), RATE) == differ
