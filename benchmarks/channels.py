"""What is kept of each microphone in made-up interviews, with and without dropping bleed."""

import sys
import time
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
from ml.mixing.dynamics import at_reference, faded, gain
from ml.mixing.surroundings import pink
from ml.segments.bleed import channels_differ, own_voice
from ml.time import Span
from ml.voice.energy import Energy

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
    heard[1] *= gain(setup.gain_db)
    return heard.T / np.abs(heard).max() * 0.9, turns, backchannels


def detected(samples: Floats) -> list[list[Span]]:
    listeners = [Energy().listener(RATE) for _ in samples.T]
    for listener, channel in zip(listeners, samples.T, strict=True):
        listener.hear(channel[:, None])
    return [listener.spans(SECONDS * 1000) for listener in listeners]


def marked(stretches: list[tuple[Span, int]], people: int) -> Mask:
    mask = np.zeros((SECONDS * 100, people), bool)
    for span, channel in stretches:
        mask[span.start // 10 : span.end // 10, channel - 1] = True
    return mask


def counts(flac: Path, heard: list[list[Span]], turns: Mask, backchannels: list[tuple[slice, int]]) -> Floats:
    """(4, 2) parts and wholes: bleed taken for voice before and after, own voice kept, and backchannels kept."""
    before = marked([(span, c + 1) for c, spans in enumerate(heard) for span in spans], len(heard))
    after = marked(own_voice(flac, heard), len(heard))
    near = signal.oaconvolve(turns, np.ones((41, 1)), "same") > 0.5
    bleed, own = turns.any(axis=1, keepdims=True) & ~near, turns & before
    kept = sum(after[steps, person].mean() > 0.5 for steps, person in backchannels)
    shares = [(mask[where].sum(), where.sum()) for mask, where in ((before, bleed), (after, bleed), (after, own))]
    return np.array([*shares, (kept, len(backchannels))], float)


def row(name: str, seed: int, flac: Path) -> list[str]:
    total, asked = np.zeros((4, 2)), 0
    for run in range(RUNS):
        samples, turns, backchannels = interview(SETUPS[name], np.random.default_rng([seed, run]))
        soundfile.write(flac, samples, RATE, "PCM_16")
        total += counts(flac, detected(samples), turns, backchannels)
        asked += channels_differ(samples[: 30 * RATE], RATE)
    shares = [f"{part / whole:.1%}" for part, whole in total[:3]]
    return [name, *shares, f"{total[3, 0]:.0f} of {total[3, 1]:.0f}", f"{asked} of {RUNS}"]


if __name__ == "__main__":
    with scratch() as folder:
        header = ["Bleed taken for voice, before", "After", "Own voice kept", "Backchannels kept", "Channels differ"]
        table(["Recording", *header], (row(name, 1, folder / "interview.flac") for name in sys.argv[1:] or SETUPS))
        began = time.process_time()
        own_voice(
            folder / "interview.flac",
            [[Span(0, 10_000)]] * (count := soundfile.info(folder / "interview.flac").channels),
        )
        print(f"{(time.process_time() - began) * 3600 / SECONDS / count:.1f} CPU seconds an hour for each channel")
