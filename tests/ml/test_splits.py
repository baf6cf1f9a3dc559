from itertools import pairwise, permutations

import numpy as np
import onnx
import pytest

from ml.audio.load import load
from ml.features import load as loading
from ml.features.classic import Classic
from ml.features.vectors import encode, split_and_encode
from ml.mixing.dynamics import at_reference
from ml.segments.changes import cuts
from ml.segments.head import Reading
from ml.time import Span
from tests.sounds import RATE, noise, wav

STEPS = 50  # 4 s


def cut(events=(), changes=(), voices="a" * STEPS, dips_ms=()):
    """The cuts in steady noise of which a head is sure: `events` are ranges of steps, `voices` a letter for each."""
    event, change, samples = np.full(STEPS, -9.0), np.full(STEPS, -9.0), noise(4, 0.1)
    for first, end in events:
        event[first:end] = 9
    change[list(changes)] = 3
    for ms in dips_ms:
        samples[(ms - 10) * RATE // 1000 : (ms + 10) * RATE // 1000] = 0
    return cuts(Reading(np.eye(3)[["abc".index(name) for name in voices]], change, event), samples)


def near(*ms):
    return pytest.approx(list(ms), abs=80)


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        pytest.param([], [], id="speech"),
        pytest.param([(0, 50)], [], id="one event"),
        pytest.param([(20, 30)], [1600, 2400], id="in the middle"),
        pytest.param([(0, 10)], [800], id="first"),
        pytest.param([(40, 50)], [3200], id="last"),
        pytest.param([(0, 10), (25, 35)], [800, 2000, 2800], id="two"),
        pytest.param([(20, 21)], [], id="a click"),
        pytest.param([(10, 20), (21, 30)], [800, 2400], id="a gasp within a laugh"),
    ],
)
def test_an_event_is_cut_from_the_speech_beside_it(events, expected):
    assert cut(events) == near(*expected)


def test_a_change_is_cut_only_between_different_voices():
    assert cut(changes=[15, 30], voices="a" * 15 + "b" * 15 + "a" * 20) == near(1200, 2400)
    assert cut(changes=[15, 30], voices="a" * 30 + "b" * 20) == near(2400)


def test_no_change_is_cut_within_an_event_or_to_leave_a_sliver():
    assert cut([(10, 40)], changes=[25], voices="a" * 25 + "b" * 25) == near(800, 3200)
    assert cut(changes=[2, 48], voices="bb" + "a" * 46 + "cc") == []


def test_a_cut_moves_to_the_quiet_between_two_syllables():
    assert cut([(20, 30)], dips_ms=[1550, 2430]) == [1550, 2430]


@pytest.fixture(params=["encoder", "classic"])
def extractor(request):
    return request.getfixturevalue("encoder") if request.param == "encoder" else Classic()


@pytest.fixture(scope="module")
def readers(shared_data):
    """Three seconds each of four people on whom the heads were not trained."""
    files = sorted((shared_data / "librispeech" / "ten-speakers").glob("*.opus"))
    theirs = (max(map(load, files[first : first + 3]), key=len) for first in (0, 10, 20, 30))
    return [at_reference(samples[RATE : 4 * RATE]) for samples in theirs]


def split(tmp_path, extractor, *parts):
    samples = np.concatenate(parts)
    span = Span(0, len(samples) * 1000 // RATE)
    return split_and_encode(wav(tmp_path / "stretch.flac", samples), [(span, 0)], extractor)


def cut_near(rows, *ms):
    return all(np.abs(rows["start"] - each).min() <= 300 for each in ms)


def test_most_changes_of_speaker_are_cut_and_one_speaker_seldom_is(extractor, readers, tmp_path):
    assert sum(cut_near(split(tmp_path, extractor, *pair), 3000) for pair in permutations(readers, 2)) >= 7
    assert sum(len(split(tmp_path, extractor, one)) - 1 for one in readers) <= 1


def test_a_laugh_in_the_middle_of_a_sentence_is_a_segment(encoder, readers, shared_data, tmp_path):
    found = 0
    for file, speech in zip(
        sorted((shared_data / "vocal-events" / "laughing").iterdir())[:8], readers * 2, strict=True
    ):
        laugh = load(file)
        loudest = np.square(laugh[: len(laugh) // 1600 * 1600]).reshape(-1, 1600).sum(axis=1)
        laugh = laugh[np.convolve(loudest, np.ones(10), "valid").argmax() * 1600 :][:RATE]
        rows = split(tmp_path, encoder, speech[: 3 * RATE // 2], at_reference(laugh), speech[3 * RATE // 2 :])
        found += len(rows) == 3 and cut_near(rows, 1500, 2500)
    assert found >= 6


def test_pieces_fill_their_stretches_and_each_has_the_vector_of_its_own_interval(extractor, readers, tmp_path):
    talk = np.concatenate(readers)
    flac = wav(tmp_path / "talk.flac", np.c_[noise(12), talk])
    stretches = [(Span(100, 9000), 2), (Span(9200, 9300), 2), (Span(9500, 12_000), 2)]
    rows = split_and_encode(flac, stretches, extractor)
    pieces = [Span(*ends) for ends in rows[["start", "end"]].tolist()]
    assert len(pieces) > len(stretches)
    assert [(a.end, b.start) for a, b in pairwise(pieces) if a.end != b.start] == [(9000, 9200), (9300, 9500)]
    assert (pieces[0].start, pieces[-1].end) == (100, 12_000)
    assert rows.tobytes() == encode(flac, [(piece, 2) for piece in pieces], extractor).tobytes()


@pytest.mark.parametrize("ms", [0, 20, 480, 10_000])
def test_digital_silence_stays_whole(extractor, ms, tmp_path):
    rows = split_and_encode(wav(tmp_path / "silence.flac", np.zeros(10 * RATE)), [(Span(0, ms), 0)], extractor)
    assert rows[["start", "end"]].tolist() == [(0, ms)]
    assert np.isfinite(rows["vector"]).all()


def test_a_graph_stored_by_the_last_release_splits_without_a_download(encoder, readers, tmp_path, monkeypatch):
    loading.load_extractor("encoder", tmp_path / "new")
    (graph,) = (tmp_path / "new").glob("*.onnx")
    model = onnx.load(graph)
    del model.graph.output[1:]
    (tmp_path / "old").mkdir()
    onnx.save(model, tmp_path / "old" / graph.name.replace(".frames", ""))
    monkeypatch.setattr(loading, "_download", None)
    upgraded = loading.load_extractor("encoder", tmp_path / "old")
    assert split(tmp_path, upgraded, *readers[:3]).tobytes() == split(tmp_path, encoder, *readers[:3]).tobytes()
