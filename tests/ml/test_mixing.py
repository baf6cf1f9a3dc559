"""The mixer on arrays, against the thesis's figures and hand calculations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

from ml.errors import EarmarkError
from ml.mixing.dynamics import at_reference, compressed, replay_gain
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import casts, scene
from ml.mixing.snippets import snippets_of
from ml.mixing.surroundings import Surroundings, through
from ml.mixing.sweeps import impulse_response, sweep
from tests.sounds import LOW, RATE, noise, tone, turns, vowel, with_sounds

QUICK = Recipe(pause_s=(0.05, 0.1), compress=False)


def level(samples):
    return 20 * np.log10(samples.std())


def test_every_snippet_is_dealt_once_into_scenes_of_one_to_five():
    dealt = casts(500, np.random.default_rng(0), Recipe())
    assert sorted(at for cast in dealt for at in cast) == list(range(500))
    assert {len(cast) for cast in dealt} == {1, 2, 3, 4, 5}


def test_overlaps_and_noises_come_as_often_as_the_thesis_says():
    rng, snippet, hiss = np.random.default_rng(0), vowel(0.15, LOW), [noise(1)]
    scenes = [scene([snippet] * 2, "ab", Surroundings([hiss], hiss), rng, QUICK) for _ in range(600)]
    assert np.mean([each.starts[1] < each.starts[0] + len(snippet) for each in scenes]) == pytest.approx(0.44, abs=0.05)
    snrs = [each.ambient_snr_db for each in scenes if each.ambient is not None]
    assert len(snrs) / 600 == pytest.approx(0.56, abs=0.05)
    assert np.mean([each.pocket_snr_db is not None for each in scenes]) == pytest.approx(0.055, abs=0.025)
    assert (min(snrs), max(snrs)) == pytest.approx((-2, 20), abs=0.5)
    assert np.percentile([each.gain_db for each in scenes], [0, 100]) == pytest.approx([-20, 3], abs=0.5)


@pytest.mark.parametrize(("speakers", "most"), [("abcdefgh", 3), ("abababab", 2), ("aaaaaaaa", 1)])
def test_at_most_three_speak_at_once_and_nobody_over_their_own_voice(speakers, most):
    rng, snippet, seen = np.random.default_rng(0), vowel(0.15, LOW), set()
    for _ in range(20):
        starts = np.array(scene([snippet] * 8, speakers, Surroundings(), rng, replace(QUICK, overlap=1)).starts)
        seen |= {int(((starts <= at) & (at < starts + len(snippet))).sum()) for at in starts}
    assert max(seen) == most


def test_the_snr_and_the_gain_hold_whatever_the_sources_levels():
    recipe = Recipe(gain_db=(-6, -6), snr_db=(20, 20), ambient=1, pause_s=(1, 1), compress=False)
    made = scene(
        [tone(1, level=0.01)], "a", Surroundings([[tone(5, 1001, level=0.9)]]), np.random.default_rng(0), recipe
    )
    assert (made.starts, len(made.samples)) == ([RATE], 3 * RATE)
    reference = level(at_reference(tone(1)))
    assert level(made.samples[4000:12_000]) == pytest.approx(reference - 26, abs=0.2)
    spoken = scene([tone(1, level=0.01)], "a", Surroundings(), np.random.default_rng(0), recipe)
    assert level(spoken.samples[20_000:28_000]) == pytest.approx(reference - 6, abs=0.2)


def test_loudness_follows_the_ear():
    assert replay_gain(tone(1, level=0.05)) - replay_gain(tone(1, level=0.5)) == pytest.approx(20, abs=0.01)
    # The contour is 10 dB lower at 3.7 kHz than at 1 kHz.
    assert replay_gain(tone(1, 1000)) - replay_gain(tone(1, 3700)) == pytest.approx(10, abs=0.2)
    assert replay_gain(np.zeros(RATE, np.float32)) == 0


def test_the_compressor_takes_four_fifths_of_what_is_above_its_threshold():
    loud, quiet = np.ones(RATE, np.float32), tone(1, level=0.1)
    assert 20 * np.log10(compressed(loud)[-1]) == pytest.approx(-10 + 10 / 5, abs=0.1)
    assert compressed(quiet) == pytest.approx(quiet, abs=1e-6)


def test_a_room_does_not_move_the_speech_from_its_labels():
    click, response = np.eye(1, 1000, 100, np.float32)[0], np.zeros(2000, np.float32)
    response[[700, 1500]] = 0.8, 1
    assert np.flatnonzero(through(click, response) > 0.1).tolist() == [100, 900]


def test_a_long_file_is_cut_at_pauses_and_loses_no_voice():
    snippets = snippets_of(turns([LOW] * 40))
    assert [len(snippet.voice) for snippet in snippets] == [15, 15, 10]
    assert np.array([snippet.span for snippet in snippets]) == pytest.approx(
        np.array([(350, 29_650), (30_350, 59_650), (60_350, 79_650)]), abs=20
    )
    assert snippets_of(np.zeros(RATE, np.float32)) == snippets_of(tone(0.1)) == []


def test_a_sweep_gives_back_the_echoes_that_it_went_through():
    response = np.zeros(4000)
    response[[0, 480, 1600]] = 1, -0.5, 0.25
    heard = with_sounds(noise(5, 0.003), {0.8: signal.fftconvolve(sweep(RATE), 0.3 * response)})
    found = impulse_response(sweep(RATE), heard, RATE)
    peak = np.abs(found).argmax()
    assert found[peak + np.array([0, 480, 1600])] == pytest.approx([1, -0.5, 0.25], abs=0.03)


@pytest.mark.parametrize("heard", [noise(5, 0.1), np.zeros(5 * RATE, np.float32), noise(0.01)])
def test_a_recording_without_the_sweep_is_refused(heard):
    with pytest.raises(EarmarkError, match="cannot be heard"):
        impulse_response(sweep(RATE), heard, RATE)
