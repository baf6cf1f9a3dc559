import io

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from ml.audio import tiles
from ml.audio.read import Reader
from ml.audio.store import store
from ml.audio.stream import WavStream
from ml.time import Span
from tests.sounds import noise, tone, wav, with_sounds


def kept(folder, samples, rate):
    stored = store(wav(folder / "a.wav", samples, rate), folder / "a.flac")
    return Reader(folder / "a.flac"), stored.peaks


def tile_at(ms, zoom):
    """The tile that holds a moment, and the moment's column in it."""
    number, column = divmod(int(ms / tiles.Tile(zoom, 0).column_ms), tiles.COLUMNS)
    return tiles.Tile(zoom, number), column


@pytest.mark.parametrize("rate", [8000, 22_050, 48_000])
def test_a_click_is_in_its_column_at_every_zoom(tmp_path, rate):
    samples = np.zeros(100 * rate, np.float32)
    samples[round(91.24 * rate)] = 0.5
    reader, peaks = kept(tmp_path, samples, rate)
    for zoom in range(3, 20):
        tile, column = tile_at(91_240, zoom)
        heights = tiles.waveform(reader, peaks, tile, None)[:, 1]
        assert abs(heights.argmax() - column) <= 1, zoom
        assert heights.max() > 8000
        if tile.column_ms >= 4:
            brightest = tiles.shades(reader, peaks, tile, None, 8, 0.05).sum(axis=0)
            assert abs(brightest.argmax() - column) <= 1, zoom


def test_a_tone_is_in_its_row_and_as_bright_in_one_tile_as_in_the_next(tmp_path):
    loud_then_not = with_sounds(tone(9, 2000, 44_100, 0.05), {0: tone(1, 500, 44_100, 0.9)}, 44_100)
    reader, peaks = kept(tmp_path, loud_then_not, 44_100)
    first, second, last = (tiles.shades(reader, peaks, tiles.Tile(9, n), None, 32, 0.9) for n in range(3))
    assert 8000 * (1 - second[:, 100].argmax() / 256) == 2000
    np.testing.assert_allclose(first[192, -1], second[192, 0], atol=0.002)
    # The recording ends 808 ms, or 101 columns, into the third.
    assert np.flatnonzero(last[192] > 0.5 * second[192, 0]).max() == pytest.approx(101, abs=2)


def test_channels_are_drawn_apart_and_do_not_cancel_together(tmp_path):
    reader, peaks = kept(tmp_path, np.column_stack([tone(20), -tone(20), 0 * tone(20)]), 16_000)
    for tile in (tiles.Tile(7, 1), tiles.Tile(11, 0)):
        assert [tiles.waveform(reader, peaks, tile, c)[5, 1] // 1000 for c in (None, 2, 3)] == [16, 16, 0]
        assert [tiles.shades(reader, peaks, tile, c, 32, 0.5)[:, 5].max() for c in (None, 2, 3)] == [1, 1, 0]


def test_tiles_past_the_end_and_of_silence_are_blank(tmp_path):
    reader, peaks = kept(tmp_path, np.zeros(320), 16_000)
    for tile in (tiles.Tile(0, 0), tiles.Tile(0, 1 << 28), tiles.Tile(tiles.LAST_ZOOM, 0), tiles.Tile(26, 1 << 28)):
        assert not tiles.waveform(reader, peaks, tile, None).any()
        assert not tiles.shades(reader, peaks, tile, None, 32, tiles.loud_peak(peaks)).any()


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stereo")
    kept(folder, np.column_stack([noise(1, 0.2, 22_050, seed) for seed in (1, 2)]), 22_050)
    return folder / "a.flac", soundfile.read(folder / "a.wav", dtype="int16")[0]


@given(st.lists(st.integers(0, 10_000), max_size=5), st.sampled_from([None, 2]))
def test_a_stream_is_the_same_samples_however_it_is_cut(stereo, cuts, channel):
    flac, original = stereo
    stream = WavStream(flac, Span(200, 300), channel=channel, pause_ms=20)
    edges = sorted(min(cut, stream.size) for cut in [0, *cuts, stream.size])
    data = b"".join(map(stream.read, edges, edges[1:], strict=False))
    assert (len(data), data) == (stream.size, b"".join(stream))
    samples, rate = soundfile.read(io.BytesIO(data), dtype="int16")
    assert (rate, len(samples)) == (22_050, 2205 + 441)
    np.testing.assert_array_equal(samples[:2205], original[4410:6615] if channel is None else original[4410:6615, 1])
    assert not samples[2205:].any()
