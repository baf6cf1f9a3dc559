"""A stand-in for the corpus of Thiam et al.: one speaker's digits with vocal events between them, in a room."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from scipy import ndimage, signal

from benchmarks.bench import DATA
from ml.arrays import Floats, Ints
from ml.audio.mel import HOP, RATE
from ml.features.classic import Classic
from ml.paper.windows import windows
from ml.time import Span, from_samples, to_samples

SPEECH, EVENT = 1, 2
#: The share of events among each speaker's windows. They are those of six of the paper's nine participants.
SHARES = {"george": 0.12, "jackson": 0.19, "lucas": 0.21, "nicolas": 0.29, "theo": 0.35, "yweweler": 0.50}
KINDS = ("coughing", "laughing", "moaning", "panting", "sighing", "throat-clearing")
DIGIT_RATE = 8000
#: An utterance is what lies within this of a clip's loudest moment, as the paper's boundaries were tight.
RANGE_DB = 30
LONGEST_EVENT_MS = 800
PAUSE_MS = (500, 2000)
NOISE_DB = 25  # below the utterances


@dataclass(frozen=True)
class Session:
    samples: Floats
    #: Each one's span and label, in order.
    utterances: list[tuple[Span, int]]

    def items(self, length: int) -> tuple[Floats, Ints]:
        """The (n, 910) vectors and (n,) labels of the windows of `length` ms, in order."""
        items = [(window, label) for span, label in self.utterances for window in windows(span, length)]
        cuts = (self.samples[to_samples(start, RATE) : to_samples(end, RATE)] for (start, end), _ in items)
        return np.array(list(map(Classic(), cuts))), np.array([label for _, label in items])


def session(speaker: str, rng: np.random.Generator) -> Session:
    """Every digit is spoken once, since a repeat would let half the labels stand for all."""
    files = sorted((DATA / "digits").glob(f"*_{speaker}_*.opus"))
    digits = [_utterance(files[n]) for n in rng.permutation(len(files))]
    wanted = sum(map(_windows_in, digits)) * SHARES[speaker] / (1 - SHARES[speaker])
    events = [event * digits[rng.integers(len(digits))].std() / event.std() for event in _events(wanted, rng)]
    # Each event falls at random within its own stretch of the session, so that every fold has some.
    moments = [*range(len(digits)), *(np.arange(len(events)) + rng.random(len(events))) * len(digits) / len(events)]
    sounds = [(digit, SPEECH) for digit in digits] + [(event, EVENT) for event in events]

    pieces, utterances, now = [], [], 0
    for sound, label in (sounds[n] for n in np.argsort(moments)):
        pause = int(rng.integers(*PAUSE_MS))
        pieces.append(np.pad(sound, (0, to_samples(pause, RATE))))
        utterances.append((span := Span(now, now + from_samples(len(sound), RATE)), label))
        now = span.end + pause
    return Session(_in_room(np.concatenate(pieces), float(np.concatenate(digits).std()), rng), utterances)


def _events(wanted: float, rng: np.random.Generator) -> Iterator[Floats]:
    """One burst each from as many clips as make `wanted` windows."""
    files = sorted(file for kind in KINDS for file in (DATA / "vocal-events" / kind).glob("*.opus"))
    for n in rng.permutation(len(files)):
        yield (event := _utterance(files[n])[: to_samples(LONGEST_EVENT_MS, RATE)])
        if (wanted := wanted - _windows_in(event)) <= 0:
            return


def _utterance(file: Path) -> Floats:
    """The sound around a clip's loudest moment, up to pauses of 100 ms, in the band that the digits have."""
    samples = soxr.resample(soxr.resample(soundfile.read(file, dtype="float32")[0], RATE, DIGIT_RATE), DIGIT_RATE, RATE)
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    power = frames.var(axis=1)
    loud = power > power.max() / 10 ** (RANGE_DB / 10)
    runs = ndimage.label(loud | ndimage.binary_closing(loud, np.ones(10)))[0]
    utterance: Floats = frames[runs == runs[power.argmax()]].ravel()
    utterance -= utterance.mean()
    return utterance


def _windows_in(sound: Floats) -> int:
    return len(windows(Span(0, from_samples(len(sound), RATE))))


def _in_room(dry: Floats, level: float, rng: np.random.Generator) -> Floats:
    response, rate = soundfile.read(DATA / "rooms" / "rir_clap.wav", dtype="float32")
    response = soxr.resample(response, rate, RATE)
    wet = signal.oaconvolve(dry, response)[: len(dry)]
    heard: Floats = wet * dry.std() / wet.std() + rng.normal(0, level / 10 ** (NOISE_DB / 20), len(dry))
    return heard.astype(np.float32)
