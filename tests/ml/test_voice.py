from itertools import pairwise

import numpy as np
import pytest

from ml.audio.levels import band_levels
from ml.audio.load import load
from ml.voice.energy import find_voice, without_silent_ends
from tests.sounds import RATE, noise, tone, vowel, with_sounds


def found(samples, rate=RATE, by=find_voice):
    return np.array(by(band_levels(samples[:, None], rate), rate, len(samples) * 1000 // rate))


@pytest.mark.parametrize("start", [2, 2.003, 2.005, 2.008])
@pytest.mark.parametrize("rate", [8000, 22_050, 48_000])
def test_an_event_of_50_ms_is_kept(start, rate):
    samples = with_sounds(noise(5, rate=rate), {start: noise(0.05, 0.05, rate, seed=1)}, rate)
    np.testing.assert_allclose(found(samples, rate), [[1000 * start, 1000 * start + 50]], atol=11)


def test_a_click_is_not_voice():
    assert not len(found(with_sounds(noise(5), {2: noise(0.004, 0.3, seed=1)})))


def test_the_release_of_a_stop_stays_with_its_word():
    samples = with_sounds(noise(5), {1: vowel(0.5, 150), 1.58: noise(0.03, 0.03, seed=1), 3: noise(0.03, 0.03, seed=1)})
    np.testing.assert_allclose(found(samples), [[1000, 1610]], atol=10)


def test_pauses_within_speech_are_closed_and_longer_ones_are_not():
    samples = with_sounds(noise(6), {1: vowel(0.5, 150), 1.7: vowel(0.5, 150), 3: vowel(0.5, 150)})
    np.testing.assert_allclose(found(samples), [[1000, 2200], [3000, 3500]], atol=10)


def test_the_floor_follows_a_machine_that_starts_and_stops():
    room = np.concatenate([noise(30, 0.0003), noise(30, 0.01), noise(30, 0.0003)]) + tone(90, 60, level=0.05)
    samples = with_sounds(room, {10: vowel(1, 150) / 20, 45: vowel(1, 150), 80: vowel(1, 150) / 20})
    np.testing.assert_allclose(found(samples), [[10_000, 11_000], [45_000, 46_000], [80_000, 81_000]], atol=10)


def test_faint_room_noise_between_digital_silences_is_not_voice():
    clip = with_sounds(noise(4, 0.0003), {1.5: vowel(1, 150)})
    samples = with_sounds(np.zeros(12 * RATE, np.float32), {1: clip, 7: clip})
    np.testing.assert_allclose(found(samples), [[2500, 3500], [8500, 9500]], atol=10)


def test_the_recording_level_does_not_matter():
    samples = with_sounds(noise(10, 0.003), {2: vowel(1, 150), 6: vowel(0.3, 250)})
    np.testing.assert_array_equal(found(samples / 100), found(samples))


def test_a_long_stretch_is_split_at_its_quietest_points():
    words = {1 + n / 2: vowel(0.3 if n in (13, 29) else 0.45, 150) for n in range(44)}
    segments = found(with_sounds(noise(25), words))
    assert len(segments) == 3
    assert all(before[1] == after[0] for before, after in pairwise(segments))
    assert 7800 <= segments[1][0] <= 8000
    assert 15_800 <= segments[2][0] <= 16_000


def test_a_clip_loses_its_silent_ends():
    samples = with_sounds(noise(4, 0.0003), {1: vowel(0.5, 150), 2.5: vowel(0.5, 150)})
    np.testing.assert_array_equal(found(samples, by=without_silent_ends), [900, 3100])


def test_most_of_the_speech_in_real_meetings_is_found(shared_data):
    turns = [line.split() for line in (shared_data / "ami" / "reference.rttm").read_text().splitlines()]
    spoken, heard = np.zeros((2, 10, 30_000), bool)
    for n in range(10):
        for start, end in found(load(shared_data / "ami" / f"trn0{n}.flac")):
            heard[n, start:end] = True
        for start, length in ((float(turn[3]), float(turn[4])) for turn in turns if turn[1] == f"trn0{n}"):
            spoken[n, round(start * 1000) : round((start + length) * 1000)] = True
    assert heard[spoken].mean() > 0.85
    assert heard[~spoken].mean() < 0.45
