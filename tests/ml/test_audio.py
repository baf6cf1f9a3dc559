import io

import numpy as np
import pytest
import soundfile
from PIL import Image

from ml.audio.decode import UnreadableAudio
from ml.audio.levels import band_levels, frame_peaks
from ml.audio.read import Reader
from ml.audio.spectrogram import as_png, spectrogram
from ml.audio.store import store
from ml.time import Span
from ml.voice.energy import find_voice
from tests.sounds import RATE, encoded, noise, tone, vowel, wav, with_sounds


class Recorder:
    """Keeps what `store` lets it hear of the last file."""

    def begin(self, rate, channels):
        self.rate, self.blocks = rate, []

    def hear(self, block):
        self.blocks.append(band_levels(block, self.rate))

    @property
    def levels(self):
        return np.vstack(self.blocks)


EAR = Recorder()


def kept(original):
    flac = original.with_name(f"{original.name}.flac")
    return store(original, flac, ear=EAR), soundfile.read(flac, dtype="float32")[0]


def voice(stored):
    return find_voice(EAR.levels, stored.rate, stored.duration_ms)


@pytest.mark.parametrize(
    ("kind", "subtype", "tolerance"),
    [
        ("WAV", "PCM_U8", 1e-2),
        ("WAV", "PCM_16", 4e-5),
        ("WAV", "PCM_24", 3e-7),
        ("WAV", "PCM_32", 3e-7),
        ("WAV", "FLOAT", 3e-7),
        ("WAV", "DOUBLE", 3e-7),
        ("WAV", "ULAW", 2e-2),
        ("RF64", "PCM_16", 4e-5),
        ("AIFF", "PCM_24", 3e-7),
        ("FLAC", "PCM_24", 3e-7),
    ],
)
def test_every_sample_format_gives_the_same_sound_length_and_level(tmp_path, kind, subtype, tolerance):
    signal = np.column_stack([tone(1.237, 440), tone(1.237, 700, level=0.2)])
    stored, samples = kept(wav(tmp_path / "a.audio", signal, format=kind, subtype=subtype))
    assert (stored.rate, stored.channels, stored.duration_ms) == (RATE, 2, 1237)
    np.testing.assert_allclose(samples, signal, atol=tolerance)


def test_sixteen_bit_audio_is_stored_bit_for_bit(tmp_path):
    integers = np.random.default_rng(0).integers(-32768, 32768, 300_001).astype(np.int16)
    kept(wav(tmp_path / "a.wav", integers, 22_050))
    np.testing.assert_array_equal(soundfile.read(tmp_path / "a.wav.flac", dtype="int16")[0], integers)


def test_planar_stereo_keeps_its_channels_apart(tmp_path):
    signal = np.column_stack([tone(1, 440), tone(1, 700, level=0.2)])
    np.testing.assert_allclose(kept(encoded(tmp_path / "a.m4a", signal, "alac"))[1], signal, atol=4e-5)


def test_real_files_of_one_sound_agree(shared_data, tmp_path):
    files = sorted((shared_data / "formats" / "audio").glob("pluck-*"))
    assert len(files) > 10
    reference = soundfile.read(shared_data / "formats" / "audio" / "pluck-pcm32.wav")[0]
    for file in files:
        assert store(file, tmp_path / "a.flac").duration_ms == 300, file
        np.testing.assert_allclose(soundfile.read(tmp_path / "a.flac")[0], reference, atol=0.04, err_msg=file.name)


def test_files_of_different_rates_lose_and_share_no_samples(tmp_path):
    for rate in (96_000, 8000, 44_100, 88_200, 11_025):
        stored, samples = kept(wav(tmp_path / f"{rate}.wav", np.r_[np.zeros(rate // 2), tone(0.5, 300, rate)], rate))
        assert (stored.rate, stored.duration_ms) == (min(rate, 48_000), 1000)
        assert not samples[:1000].any()
        assert np.abs(samples[-stored.rate // 200 :]).max() > 0.45


def test_float_audio_past_full_scale_is_scaled_and_not_clipped(tmp_path):
    signal = tone(1, level=4)
    signal[100] = np.nan
    samples = kept(wav(tmp_path / "a.wav", signal, subtype="FLOAT"))[1]
    np.testing.assert_allclose(samples, np.nan_to_num(signal) / 4, atol=1e-5)


@pytest.mark.parametrize(
    ("rate", "channels", "mode"),
    [(22_050, 1, "VARIABLE"), (8000, 2, "CONSTANT")],
    ids=["variable bit rate", "8 kHz stereo"],
)
def test_a_beep_at_59_minutes_of_an_mp3_stays_within_20_ms(tmp_path, rate, channels, mode):
    # Noise in the first minutes makes the bit rate uneven, so that seeking by bytes would go wrong.
    signal = with_sounds(
        np.zeros(3600 * rate, np.float32), {0: noise(120, 0.01, rate), 3540: tone(0.5, rate=rate)}, rate
    )
    # Written by libsndfile, because PyAV 19 states the encoder's delay 529 samples short.
    with soundfile.SoundFile(
        mp3 := tmp_path / "a.mp3", "w", rate, channels, bitrate_mode=mode, compression_level=0.5
    ) as out:
        for minute in np.split(signal, 60):
            out.write(np.column_stack([minute] * channels))
    stored = store(mp3, tmp_path / "a.flac", ear=EAR)

    segment = voice(stored)[-1]
    drawn = np.flatnonzero(stored.peaks[:, 0, 1] > 8000)[0] * stored.duration_ms / len(stored.peaks)
    with Reader(tmp_path / "a.flac") as reader:
        played = 3_539_000 + 1000 * np.argmax(np.abs(reader.read(Span(3_539_000, 3_541_000))) > 0.25) / rate
    assert [segment.start, segment.end - 500, drawn, played] == pytest.approx([3_540_000] * 4, abs=20)


def test_audio_that_starts_after_the_video_keeps_the_videos_clock(tmp_path):
    signal = with_sounds(noise(3), {1: vowel(0.5, 200)})
    stored, _ = kept(encoded(tmp_path / "a.mkv", signal, "flac", start=2, video=True))
    assert stored.duration_ms == pytest.approx(5000, abs=2)
    assert stored.peaks[:, 0, 1].argmax() in range(300, 350)


def test_streams_joined_end_to_end_may_change_rate(tmp_path):
    halves = [encoded(tmp_path / f"{rate}.aac", tone(2, rate=rate), "aac", rate) for rate in (44_100, 22_050)]
    (tmp_path / "a.aac").write_bytes(b"".join(half.read_bytes() for half in halves))
    stored, samples = kept(tmp_path / "a.aac")
    assert stored.duration_ms == pytest.approx(4000, abs=200)
    assert np.abs(np.fft.rfft(samples[-55_000:][:44_100])).argmax() == 1000


@pytest.mark.parametrize("other", [-1, 0], ids=["opposite phase", "one silent"])
def test_voice_survives_awkward_stereo(tmp_path, other):
    signal = with_sounds(noise(3), {1: vowel(1, 200)})
    stored, _ = kept(wav(tmp_path / "a.wav", np.column_stack([other * signal, signal])))
    assert voice(stored) == [Span(1000, 2000)]
    with Reader(tmp_path / "a.wav.flac") as reader:
        assert abs(np.corrcoef(reader.read(Span(0, 3000)), signal)[0, 1]) > 0.999


@pytest.mark.parametrize("samples", [np.zeros(RATE), tone(0.02)], ids=["digital silence", "20 ms"])
def test_next_to_nothing_is_stored_without_nan_or_voice(tmp_path, samples):
    stored, _ = kept(wav(tmp_path / "a.wav", samples))
    assert np.isfinite(EAR.levels).all()
    assert np.isfinite(spectrogram(samples.astype(np.float32))).all()
    assert voice(stored) == []


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.wav", lambda path: path.write_text("Dear diary,\n" * 50), "not audio"),
        ("a.wav", lambda path: path.touch(), "empty"),
        ("a.wav", lambda path: wav(path, np.zeros(0)), "empty"),
        ("a.mp4", lambda path: encoded(path, np.zeros(1), None, video=True), "no audio stream"),
        ("a.wav", lambda path: wav(path, np.zeros((100, 9))), "9 channels"),
    ],
)
def test_a_bad_file_says_why_and_leaves_nothing(tmp_path, name, make, cause):
    make(tmp_path / name)
    with pytest.raises(UnreadableAudio, match=cause):
        store(tmp_path / name, tmp_path / "kept" / "a.flac")
    assert not list((tmp_path / "kept").iterdir())


@pytest.mark.parametrize("name", ["a.flac", "a.mkv"])
def test_a_file_that_is_cut_short_says_so(tmp_path, name):
    file = encoded(tmp_path / name, noise(20, 0.1), "flac")
    assert kept(file)[0].remarks == []
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    assert kept(file)[0].remarks == ["it is cut short, at 10 of 20 seconds"]


def test_damage_in_the_middle_is_reported_and_shifts_nothing(tmp_path):
    file = encoded(tmp_path / "a.flac", with_sounds(noise(20, 0.01), {18: vowel(1, 200)}), "flac")
    file.write_bytes((data := file.read_bytes())[:100_000] + bytes(6000) + data[106_000:])
    stored, _ = kept(file)
    assert stored.remarks
    assert voice(stored)[-1] == Span(18_000, 19_000)


def test_tags_that_are_not_utf8_do_not_matter(tmp_path):
    with soundfile.SoundFile(file := tmp_path / "a.wav", "w", RATE, 1) as out:
        out.title = "Zoe?"
        out.write(tone(1))
    file.write_bytes(file.read_bytes().replace(b"Zoe?", "Zoë!".encode("cp1252")))
    assert kept(file)[0].duration_ms == 1000


def test_summaries_rebuilt_from_the_stored_copy_equal_the_first(tmp_path):
    stored, _ = kept(wav(tmp_path / "a.wav", noise(31.003, 0.1, 22_050), 22_050))
    with Reader(tmp_path / "a.wav.flac") as reader:
        np.testing.assert_array_equal(reader.summary(frame_peaks), stored.peaks)
        np.testing.assert_allclose(reader.summary(band_levels), EAR.levels, atol=1e-3)


def test_a_tone_has_its_known_level_in_its_own_band():
    levels = band_levels(tone(1, 1700)[:, None], RATE)
    assert levels[:, 1] == pytest.approx(10 * np.log10(0.5**2 / 2), abs=0.1)
    assert levels[:, [0, 2]].max() < -60


def test_the_spectrogram_puts_a_tone_at_its_time_and_frequency():
    png = as_png(spectrogram(with_sounds(np.zeros(2 * RATE, np.float32), {1.5: tone(0.2, 2000)})))
    lightness = np.asarray(Image.open(io.BytesIO(png)).convert("L"))
    rows, columns = np.nonzero(lightness > 0.95 * lightness.max())
    assert 8000 * (1 - rows.mean() / 256) == pytest.approx(2000, abs=32)
    assert 2 * columns.mean() / lightness.shape[1] == pytest.approx(1.6, abs=0.005)
