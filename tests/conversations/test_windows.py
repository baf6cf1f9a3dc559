import numpy as np
import pytest

from conversations.ml import voiceprints
from conversations.ml.speech import speech_in
from conversations.ml.windows import SIZE, at_fixed_level, mel_powers, packed, shares_of_power, unpacked
from ml.audio.load import load
from ml.speaker.enrolment import WINDOW
from tests.sounds import noise, tone


@pytest.fixture
def spoken(shared_data):
    files = sorted(shared_data.glob("librispeech/ten-speakers/*.opus"))[::25]
    return [np.resize(load(file)[8000:], WINDOW) for file in files]


def test_a_byte_keeps_a_power_to_a_quarter_of_a_decibel():
    samples = tone(2.56, level=0.9) + noise(2.56, 0.001)
    assert len(packed(samples)) == SIZE == 20_480
    assert np.abs(10 * np.log10(unpacked(packed(samples)) / mel_powers(samples))).max() <= 0.2501
    assert packed(np.zeros(WINDOW, np.float32)) == bytes(SIZE)


def test_the_bands_add_up_to_the_mean_square():
    assert mel_powers(tone(2.56, level=0.5)).mean(axis=0) @ shares_of_power(80) == pytest.approx(0.125, rel=0.01)


def test_the_models_make_of_features_what_they_make_of_the_audio(spoken, encoder):
    exact = np.stack([encoder(samples) for samples in spoken])
    for samples, vector in zip(spoken, exact, strict=True):
        powers = unpacked(packed(samples / 3))
        assert voiceprints.voiceprint(powers) @ voiceprints.network()(samples) > 0.95
        error = encoder.of_powers(at_fixed_level(powers)) - vector
        assert np.linalg.norm(error) < 0.15 * np.linalg.norm(vector - exact.mean(axis=0))


def test_speech_is_speech_and_crying_and_noise_are_not(spoken, shared_data):
    def has_speech(samples):
        return len(speech_in(unpacked(packed(samples[:WINDOW])))) > 0

    assert all(map(has_speech, spoken))
    assert not any(map(has_speech, [np.zeros(WINDOW, np.float32), noise(3, 0.1), tone(3)]))
    cries = [load(file) for file in sorted(shared_data.glob("esc10/baby-cry/5-*.opus"))]
    assert np.mean(list(map(has_speech, cries))) < 0.2


@pytest.mark.parametrize("features", [bytes(SIZE), b"\xff" * SIZE, np.random.default_rng(0).bytes(SIZE)], ids=len)
def test_any_bytes_give_finite_numbers(features):
    speech_in(powers := unpacked(features))
    assert np.isfinite(voiceprints.voiceprint(powers)).all()
