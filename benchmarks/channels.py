"""What is kept of each microphone in made-up interviews, with and without dropping bleed."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import soundfile
from scipy import signal

from benchmarks.bench import DATA, scratch, table
from benchmarks.talkers import TALKERS, utterances
from ml.arrays import Floats, Mask
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.audio.read import Reader
from ml.mixing.dynamics import at_reference, faded, gain
from ml.mixing.surroundings import pink
from ml.segments.bleed import own_voice
from ml.segments.microphones import channels_differ
from ml.time import Span
from ml.voice.network import Network

SECONDS, RUNS = 90, 4
STEP = RATE // 100


@dataclass(frozen=True)
class Setup:
    people: int = 2
    bleed_db: float = -15
    #: Of the second microphone, and of the second person.
    gain_db: float = 0
    voice_db: float = 0
    #: The last person's chance of speaking when it is their turn.
    last_talks: float = 1
    #: "measured" for the seminar room, or the seconds in which a made-up room's echo falls by 60 dB.
    room: float | str = 0.5
    noise_db: float = -45
    #: How much later the second channel was recorded.
    delay_ms: int = 0


SETUPS = {
    "Bleed at −6 dB": Setup(bleed_db=-6),
    "Bleed at −15 dB": Setup(),
    "Bleed at −25 dB": Setup(bleed_db=-25),
    "Bleed at −40 dB": Setup(bleed_db=-40, noise_db=-60),
    "Telephone, no bleed": Setup(bleed_db=-200),
    "No echo": Setup(room=0.001),
    "Echo of 1 s": Setup(room=1),
    "Measured room": Setup(room="measured"),
    "Noise at −20 dB": Setup(noise_db=-20),
    "One microphone 20 dB down": Setup(gain_db=-20),
    "One channel 60 ms late": Setup(delay_ms=60),
    "One channel 150 ms late": Setup(delay_ms=150),
    "One channel dead": Setup(last_talks=0, gain_db=-300),
    "One person 15 dB quieter": Setup(voice_db=-15),
    "One person says little": Setup(last_talks=0.15),
    "One never speaks, on a microphone 20 dB up": Setup(last_talks=0, gain_db=20),
    "Four people, one silent": Setup(people=4, last_talks=0, bleed_db=-10),
    "Eight people": Setup(people=8),
}


@cache
def _speech(talker: str) -> Floats:
    return np.concatenate([at_reference(utterance) for utterance in utterances(talker)])


def _path(setup: Setup, rng: np.random.Generator) -> Floats:
    """An impulse response of unit energy, from a mouth to a microphone 1 to 4 m away."""
    if isinstance(setup.room, str):
        response = load(DATA / "rooms" / "rir_clap.wav")
        response = response[np.abs(response).argmax() :][:RATE]
    else:
        steps = np.arange(int(setup.room * RATE)) / (setup.room * RATE)
        response = rng.standard_normal(len(steps)) * 10 ** (-3 * steps)
        response[0] = np.linalg.norm(response) * gain(rng.uniform(-6, 3))
    delayed: Floats = np.pad(response / np.linalg.norm(response), (int(rng.uniform(0.003, 0.012) * RATE), 0))
    return delayed.astype(np.float32)


def interview(setup: Setup, rng: np.random.Generator) -> tuple[Floats, Mask, list[tuple[slice, int]]]:
    """(samples, people), who has a turn every 10 ms, and the 10 ms steps and person of each backchannel."""
    voices = [_speech(talker) for talker in rng.permutation(TALKERS)[: setup.people]]
    dry = np.zeros((setup.people, SECONDS * RATE), np.float32)
    turns, backchannels = np.zeros((SECONDS * 100, setup.people), bool), []

    def say(person: int, start: int, steps: int) -> bool:
        if person == setup.people - 1 and rng.random() >= setup.last_talks:
            return False
        firsts = rng.integers(len(voices[person]) - steps * STEP, size=5)
        words = max((voices[person][first : first + steps * STEP] for first in firsts), key=lambda x: np.abs(x).mean())
        dry[person, start * STEP : (start + steps) * STEP] += faded(words) * gain(setup.voice_db * (person == 1))
        turns[start : start + steps, person] = True
        return True

    at, person = 100, 0
    while at < SECONDS * 100 - 900:
        steps, following = int(rng.integers(150, 800)), (person + int(rng.integers(1, setup.people))) % setup.people
        if say(person, at, steps):
            if steps > 400 and say(following, start := at + int(rng.integers(100, steps - 200)), 40):
                backchannels.append((slice(start, start + 40), following))
            at += steps + int(rng.integers(-70, 120))
        person = following
    heard = dry + np.stack([pink(dry.shape[1], rng) for _ in dry]) * gain(setup.noise_db)
    for source, microphone in np.ndindex(setup.people, setup.people):
        leak = gain(-25 if source == microphone else setup.bleed_db)
        heard[microphone] += signal.oaconvolve(dry[source], _path(setup, rng))[: dry.shape[1]] * leak
    heard[1] = np.roll(heard[1], setup.delay_ms * RATE // 1000) * gain(setup.gain_db)
    return heard.T / np.abs(heard).max() * 0.9, turns, backchannels


def detected(samples: Floats) -> list[list[Span]]:
    listeners = [Network().listener(RATE) for _ in samples.T]
    for listener, channel in zip(listeners, samples.T, strict=True):
        listener.hear(channel[:, None])
    return [listener.spans(SECONDS * 1000) for listener in listeners]


def marked(stretches: list[tuple[Span, int]], people: int) -> Mask:
    mask = np.zeros((SECONDS * 100, people), bool)
    for span, channel in stretches:
        mask[span.start // 10 : span.end // 10, channel - 1] = True
    return mask


def counts(flac: Path, heard: list[list[Span]], turns: Mask, backchannels: list[tuple[slice, int]]) -> Floats:
    """(5, 2) parts and wholes: bleed taken for voice before and after; own voice kept, in all and while another
    person speaks; and backchannels kept.
    """
    before = marked([(span, c + 1) for c, spans in enumerate(heard) for span in spans], len(heard))
    after = marked(own_voice(flac, heard), len(heard))
    near = signal.oaconvolve(turns, np.ones((41, 1)), "same") > 0.5
    bleed, own = turns.any(axis=1, keepdims=True) & ~near, turns & before
    kept = sum(after[steps, person].mean() > 0.5 for steps, person in backchannels)
    at_once = own & (turns.sum(axis=1, keepdims=True) > 1)
    pairs = (before, bleed), (after, bleed), (after, own), (after, at_once)
    shares = [(mask[where].sum(), where.sum()) for mask, where in pairs]
    return np.array([*shares, (kept, len(backchannels))], float)


def asks(samples: Floats, flac: Path) -> bool:
    """Whether the upload page would, from excerpts of the voice in the mix."""
    soundfile.write(flac, samples, RATE, "PCM_16")
    listener = Network().listener(RATE)
    listener.hear(samples)
    with Reader(flac) as reader:
        return channels_differ(reader.excerpts(listener.spans(SECONDS * 1000)), RATE)


def row(name: str, flac: Path) -> list[str]:
    total, asked = np.zeros((5, 2)), 0
    for run in range(RUNS):
        samples, turns, backchannels = interview(SETUPS[name], np.random.default_rng([1, run]))
        asked += asks(samples, flac)
        total += counts(flac, detected(samples), turns, backchannels)
    shares = [f"{part / whole:.1%}" if whole else "–" for part, whole in total[:4]]
    return [name, *shares, f"{total[4, 0]:.0f} of {total[4, 1]:.0f}", f"{asked} of {RUNS}"]


def _pair(people: Floats, rng: np.random.Generator, leaning_db: float = 0) -> Floats:
    """Two microphones on the table, each of which hears both people by a path of its own."""
    heard = np.zeros_like(people)
    for person, side in np.ndindex(2, 2):
        path = _path(Setup(), rng) * gain(-leaning_db * (person != side))
        heard[:, side] += signal.oaconvolve(people[:, person], path)[: len(people)]
    return heard


#: From (samples, 2) with one person in each, recordings that are not a microphone for each.
STEREO: dict[str, Callable[[Floats, np.random.Generator], Floats]] = {
    "Dual mono": lambda people, rng: people @ np.ones((2, 2)),
    "Opposite phase": lambda people, rng: people @ np.array([[1, -1], [1, -1]]),
    "One side 15 dB down": lambda people, rng: people @ np.array([[1, gain(-15)], [1, gain(-15)]]),
    "Panned 3 dB to either side": lambda people, rng: people @ np.array([[1, gain(-3)], [gain(-3), 1]]),
    "A spaced pair in a room": _pair,
    "The same, each person 2 dB nearer one": lambda people, rng: _pair(people, rng, 2),
}


def stereo_row(name: str, flac: Path) -> list[str]:
    asked = 0
    for rng in map(np.random.default_rng, range(2 * RUNS)):
        samples = STEREO[name](interview(Setup(bleed_db=-200), rng)[0], rng).astype(np.float32)
        asked += asks(samples / np.abs(samples).max() * 0.9, flac)
    return [name, f"{asked} of {2 * RUNS}"]


def cost_row(minutes: int, flac: Path) -> list[str]:
    samples, copies = interview(Setup(), np.random.default_rng(0))[0], minutes * 60 // SECONDS
    with soundfile.SoundFile(flac, "w", RATE, 2, "PCM_16") as file:
        for _ in range(copies):
            file.write(samples)
    shifts = range(0, minutes * 60_000, SECONDS * 1000)
    heard = [[Span(a + ms, b + ms) for ms in shifts for a, b in spans] for spans in detected(samples)]
    tracemalloc.start()
    began = time.process_time()
    own_voice(flac, heard)
    seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [f"{minutes} min", f"{seconds:.1f} s", f"{peak / 1e6:.0f} MB"]


if __name__ == "__main__":
    with scratch() as folder:
        flac = folder / "interview.flac"
        header = ["Bleed taken for voice", "After", "Own voice kept", "Both at once", "Backchannels kept", "Asked"]
        table(["Recording", *header], (row(name, flac) for name in SETUPS))
        table(["Stereo", "Asked"], (stereo_row(name, flac) for name in STEREO))
        table(["Two channels", "CPU time", "Most memory"], (cost_row(minutes, flac) for minutes in (30, 180)))
