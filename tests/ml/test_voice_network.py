"""The trained detectors. The demo's synthetic speakers and events are in no training set."""

import csv
import hashlib
import tracemalloc
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soxr
from sklearn.ensemble import RandomForestClassifier

from ml.audio.levels import frame_length
from ml.audio.load import load
from ml.errors import EarmarkError
from ml.time import Span
from ml.voice import listening
from ml.voice.forest import Forest, votes
from ml.voice.listening import WEIGHTS, Rule
from ml.voice.network import TUNING_SIZE, Network
from ml.voice.spectra import band_powers, levels
from ml.voice.tuning import Example, tune
from scripts.train_voice.corpus import Corpus, steps_in
from scripts.train_voice.trees import as_arrays
from tests.installation import ROOT
from tests.sounds import RATE, noise, tone, with_sounds

DEMO = ROOT / "annotation" / "demo"
both = pytest.mark.parametrize("detector", [Network(), Forest()], ids=["network", "forest"])


@cache
def conversation():
    return load(DEMO / "conversation.opus")


@cache
def labelled(*events):
    with (DEMO / "conversation.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["tier"] == "event" and row["label"] in events]
    return [conversation()[round(float(row["start"]) * RATE) : round(float(row["end"]) * RATE)] for row in rows]


def sentence():
    """From 2 s to 4.6 s of 7."""
    return with_sounds(noise(7), {2: labelled("speech")[2]})


def heard(detector, samples, rate=RATE, frames=1000):
    listener, size = detector.listener(rate), frames * frame_length(rate)
    for start in range(0, len(samples), size):
        listener.hear(samples.reshape(len(samples), -1)[start : start + size])
    return listener


def found(detector, samples, rate=RATE):
    return heard(detector, samples, rate).spans(len(samples) * 1000 // rate)


def ends(spans):
    return [spans[0].start, spans[-1].end]


@both
@pytest.mark.parametrize("rate", [8000, 11_025, 16_000, 22_050, 44_100, 48_000])
def test_a_sentence_is_found_at_any_rate(detector, rate):
    spans = found(detector, soxr.resample(sentence(), RATE, rate), rate)
    np.testing.assert_allclose(ends(spans), [2000, 4600], atol=200)


def test_times_do_not_drift_where_a_frame_is_not_quite_10_ms():
    late = soxr.resample(np.r_[noise(200), sentence()], RATE, 22_050, "LQ")
    np.testing.assert_allclose(ends(found(Network(), late, 22_050)), [202_000, 204_600], atol=150)


@both
def test_the_level_does_not_matter(detector):
    assert found(detector, sentence() / 128) == found(detector, sentence())


@both
@pytest.mark.parametrize("gains", [(1, -1), (0, 1), (1, 1)])
def test_channels_may_be_opposed_or_silent(detector, gains):
    assert found(detector, sentence()[:, None] * np.float32(gains)) == found(detector, sentence())


@both
@pytest.mark.parametrize("length", [0, 1, 320, 5 * RATE])
def test_digital_silence_holds_no_voice(detector, length):
    assert found(detector, np.zeros(length, np.float32)) == []


@both
@pytest.mark.parametrize("length", [1, 16, 320, 321, 2000])
def test_a_tiny_file_has_no_span_outside_it(detector, length):
    assert all(0 <= start < end <= length // 16 for start, end in found(detector, sentence()[40_000:][:length]))


def test_a_sentence_is_found_between_digital_silences():
    spans = found(Network(), np.pad(labelled("speech")[2], 2 * RATE))
    np.testing.assert_allclose(ends(spans), [2000, 4600], atol=150)


@both
def test_neither_blocks_nor_chunks_change_the_odds(detector, monkeypatch):
    samples = conversation()[: 150 * RATE] * np.geomspace(1, 0.01, 150 * RATE, dtype=np.float32)
    odds = heard(detector, samples).verdicts()[0]
    assert len(odds) == 7500
    np.testing.assert_array_equal(heard(detector, samples, frames=37).verdicts()[0], odds)
    monkeypatch.setattr(listening, "CHUNK", 8000)
    np.testing.assert_allclose(heard(detector, samples).verdicts()[0], odds, atol=1e-3)


def test_a_listener_keeps_a_few_numbers_for_each_step():
    listener, minute, held = Network().listener(RATE), noise(60)[:, None], []
    tracemalloc.start()
    for _ in range(12):
        listener.hear(minute)
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert (held[-1] - held[1]) / (10 * 3000) < 32  # bytes. Its powers alone take 256.


def test_talk_without_a_pause_is_cut_into_segments_of_at_most_10_s():
    spans = found(Network(), np.concatenate(labelled("speech")[:14]))
    assert sum(span.length for span in spans) > 25_000
    assert max(span.length for span in spans) <= 10_000
    assert all(before.end <= after.start for before, after in pairwise(spans))


def test_coughs_sighs_and_laughs_are_voice():
    assert all(found(Network(), with_sounds(noise(5), {2: each})) for each in labelled("cough", "sigh", "laugh"))


@pytest.mark.parametrize(
    "sound",
    [tone(1, 1000), noise(3, 0.1, seed=1), sum(tone(3, 50 * n, level=0.1 / n) for n in range(1, 30))],
    ids=["beep", "hiss", "mains hum"],
)
def test_machines_are_not_voice(sound):
    assert found(Network(), with_sounds(noise(7), {2: sound})) == []


def test_a_tones_power_lies_in_its_band_at_any_rate():
    for rate in (8000, 44_100):
        powers = band_powers(tone(1, 1000, rate, level=0.1), rate)[5:-5]
        np.testing.assert_allclose(levels(powers), 10 * np.log10(0.1**2 / 2), atol=0.05)
        assert set(powers.argmax(axis=1)) <= {20, 21}  # 1 kHz is 15 of 45.2 mels, cut into 65


def test_a_stretch_must_reach_the_onset_and_a_faint_one_must_pass_it():
    odds, level = np.full(500, -5.0), np.full(500, -20.0)
    odds[50:100], odds[70], odds[150:200], odds[300:320], odds[400:420] = 1, 3, 1, 3, 8
    level[280:] = -55
    spans = Rule(onset=2, sustain=0, smoothing=1, padding=(3, 6)).spans(odds, level, RATE, 10_000)
    assert spans == [(970, 2060), (7970, 8460)]


def test_the_forests_arrays_vote_as_scikit_learn_does():
    rows = np.random.default_rng(0).normal(size=(600, 5)).astype(np.float32)
    forest = RandomForestClassifier(4, max_depth=6, random_state=0).fit(rows[:400], rows[:400, 0] > rows[:400, 3] ** 2)
    shares = 1 / (1 + np.exp(-votes(as_arrays(forest), rows[400:])))
    np.testing.assert_allclose(shares, forest.predict_proba(rows[400:])[:, 1].clip(0.01, 0.99), atol=1e-3)


@pytest.mark.parametrize(
    ("detector", "file", "digest"),
    [(Network, "network.onnx", "network1 8069e08379a4"), (Forest, "forest.npz", "forest1 153e3e8dde72")],
)
def test_new_weights_get_a_new_version(detector, file, digest):
    """Projects rebuild their segments from the version's name."""
    assert f"{detector.version} {hashlib.sha256((WEIGHTS / file).read_bytes()).hexdigest()[:12]}" == digest


def test_the_speech_of_unseen_meetings_is_found_and_little_else(shared_data):
    meetings = Corpus(shared_data, "test").meetings()
    spoken = np.concatenate([steps_in(turns, 1500) for turns in meetings.values()])
    voice = np.concatenate([steps_in(found(Network(), load(file)), 1500) for file in meetings])
    assert voice[spoken].mean() > 0.8
    assert voice[~spoken].mean() < 0.1


def test_few_unseen_noises_yield_a_segment(shared_data):
    assert np.mean([bool(found(Network(), load(file))) for file in Corpus(shared_data, "test").noises()]) <= 0.3


def test_most_real_vocal_events_are_found(shared_data):
    events = [load(file) for file in sorted(Path(shared_data, "vocal-events").rglob("*.opus"))[::4]]
    alone = [with_sounds(noise(4 + len(event) / RATE), {2: event * 0.03 / event.std()}) for event in events]
    assert np.mean([bool(found(Network(), each)) for each in alone]) >= 0.9


def bleat(seed):
    """Enough like a voice to be taken for one."""
    rng, t = np.random.default_rng(seed), np.arange(round(0.7 * RATE)) / RATE
    cycles = np.cumsum(rng.uniform(280, 320) * (1.1 - 0.4 * t + 0.03 * np.sin(50 * t))) / RATE
    sound = sum(np.sin(2 * np.pi * n * cycles) / (1 + (n - 3) ** 2) for n in range(1, 12)) * np.hanning(len(t))
    return with_sounds(noise(4, seed=seed), {1.5: 0.1 * sound})


def rejected(samples):
    return Example(samples, RATE, not_voice=found(Network(), samples))


def test_not_voice_labels_silence_that_sound_and_spare_speech_and_coughs():
    assert all(found(Network(), bleat(seed)) for seed in range(12))
    tuning = tune(rejected(bleat(seed)) for seed in range(8))
    assert (tuning.shape, tuning.dtype) == ((TUNING_SIZE,), np.float32)
    assert not any(found(Network(tuning), bleat(seed)) for seed in range(8, 12))
    np.testing.assert_allclose(ends(found(Network(tuning), sentence())), ends(found(Network(), sentence())), atol=60)
    assert all(found(Network(tuning), with_sounds(noise(5), {2: each})) for each in labelled("cough"))


def test_voice_that_people_drew_is_found_from_then_on():
    def whistle(seed):
        return with_sounds(noise(4, seed=seed), {1.5: tone(0.6, 1500 + 10 * seed, level=0.1)})

    assert not found(Network(), whistle(20))
    tuning = tune(Example(whistle(seed), RATE, voice=[Span(1500, 2100)]) for seed in range(18))
    np.testing.assert_allclose(found(Network(tuning), whistle(20)), [[1500, 2100]], atol=200)
    assert not found(Network(tuning), noise(5))


def test_sentences_marked_not_voice_do_not_silence_speech():
    network = Network(tune(rejected(with_sounds(noise(8), {2: each})) for each in 4 * labelled("speech")[3:18]))
    np.testing.assert_allclose(ends(found(network, sentence())), [2000, 4600], atol=200)


def confirmed(before=0, after=0):
    for each in labelled("speech")[3:15]:
        start, end = ends(found(Network(), samples := with_sounds(noise(8), {2: each})))
        yield Example(samples, RATE, [Span(start - before, end + after)], [Span(end + after, end)] * (after < 0))


@pytest.mark.parametrize(("before", "after"), [(100, 200), (0, -100)])
def test_moved_edges_move_those_of_other_segments(before, after):
    moves = np.subtract(*(ends(found(Network(each), sentence())) for each in (tune(confirmed(before, after)), None)))
    np.testing.assert_allclose(moves, [-before, after], atol=20)


def test_there_is_no_tuning_from_too_little_or_from_agreement():
    assert tune([]) is None
    assert tune([rejected(bleat(0)), Example(np.zeros(0, np.float32), RATE), Example(noise(1), RATE)]) is None
    assert tune(confirmed()) is None
    assert tune([Example(np.zeros((320, 2), np.float32), RATE, not_voice=[Span(0, 20)])] * 5) is None


@pytest.mark.parametrize("tuning", [np.zeros(3), np.full(TUNING_SIZE, np.nan)])
def test_a_damaged_tuning_is_refused(tuning):
    with pytest.raises(EarmarkError, match="Segment again"):
        Network(tuning)
