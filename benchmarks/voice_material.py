"""What voice detectors are measured on. Nothing in the part `test` has trained one, or guided a choice."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import soxr

from benchmarks.bench import DATA
from ml.arrays import Floats, Mask
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.dynamics import gain
from ml.mixing.recipe import Recipe
from ml.mixing.surroundings import Surroundings, through
from ml.time import Span
from scripts.train_voice.corpus import Corpus, Part, closed, steps_in
from scripts.train_voice.noises import motor, music, rustle, typing
from scripts.train_voice.synthesis import room
from scripts.train_voice.tracks import STEP, mixes, phrases

SCENES = 100
FAINT_DB = 30
AROUND = 2 * RATE


@dataclass(frozen=True)
class Recording:
    samples: Floats
    #: (steps,) of 20 ms that hold voice.
    truth: Mask
    kind: str = ""


def marked(samples: Floats, voice: Sequence[Span], kind: str = "") -> Recording:
    return Recording(samples, closed(steps_in(voice, -(-len(samples) // STEP))), kind)


def meetings(part: Part) -> list[Recording]:
    return [marked(load(file), turns) for file, turns in Corpus(DATA, part).meetings().items()]


def read_speech(part: Part, *, indoors: bool = True) -> list[Recording]:
    return mixed(
        [phrase for file in Corpus(DATA, part).speech() for phrase in phrases(load(file))], part, indoors=indoors
    )


def other_speech(part: Part) -> list[Recording]:
    """Acted emotions and spoken digits: corpora that training never sees."""
    acted = [file for file in sorted((DATA / "ravdess").rglob("*.opus")) if _in(part, file.stem[-2:])][::3]
    digits = [file for file in sorted((DATA / "digits").glob("*.opus")) if _in(part, file.stem.split("_")[1])][::7]
    return mixed([load(file) for file in acted + digits], part)


def mixed(speech: Sequence[Floats], part: Part, *, indoors: bool = True) -> list[Recording]:
    """By the thesis's recipe. The rooms of the part `test` are measured ones, and all others are synthetic."""
    rng, kinds = np.random.default_rng(7), dict[str, list[Floats]]()
    for file in Corpus(DATA, part).noises():
        kinds.setdefault(file.parent.name, []).append(load(file))
    measured = sorted((DATA / "rooms").glob("*.wav"))
    rooms = [load(file) for file in measured] if part == "test" else [room(rng) for _ in range(50)]
    surroundings = Surroundings(list(kinds.values()), [rustle(rng) for _ in range(10)], rooms if indoors else ())
    return [Recording(*each) for each in islice(mixes(speech, surroundings, rng, Recipe()), SCENES)]


def by_telephone(recordings: Sequence[Recording]) -> list[Recording]:
    """Through 8 kHz and 8-bit µ-law."""

    def sent(samples: Floats) -> Floats:
        narrow = soxr.resample(samples, RATE, 8000) / (2 * np.abs(samples).max())
        codes = np.round(127 * np.log1p(255 * np.abs(narrow)) / np.log(256))
        heard: Floats = soxr.resample(np.sign(narrow) * (256 ** (codes / 127) - 1) / 255, 8000, RATE)
        return np.pad(heard, (0, 1))[: len(samples)].astype(np.float32)

    return [Recording(sent(each.samples), each.truth) for each in recordings]


def events(part: Part) -> list[Recording]:
    files = sorted((DATA / "vocal-events").rglob("*.opus"))
    clips = [(load(file), file.parent.name) for file in files if _in(part, file.stem[:4])]
    return [over_faint_noise(Recording(clip, np.ones(-(-len(clip) // STEP), bool), kind)) for clip, kind in clips]


def noises(part: Part) -> list[Recording]:
    return [marked(load(file), [], file.parent.name) for file in Corpus(DATA, part).noises()]


def synthetic_noises(part: Part) -> list[Recording]:
    """The data has no real music or typing. These are new draws of what training synthesises."""
    rng = np.random.default_rng(zlib.crc32(part.encode()))
    made = [
        (through(make(rng), room(rng))[: 5 * RATE], make.__name__) for make in (music, motor, typing) for _ in range(40)
    ]
    return [over_faint_noise(marked(samples, [], kind)) for samples, kind in made]


def over_faint_noise(clip: Recording) -> Recording:
    """30 dB above white noise that goes on for 2 s on either side."""
    samples = np.pad(0.02 * clip.samples / clip.samples.std(), AROUND)
    samples += np.random.default_rng(0).normal(0, 0.02 * gain(-FAINT_DB), len(samples))
    return Recording(samples, np.pad(clip.truth, AROUND // STEP), clip.kind)


def _in(part: Part, speaker: str) -> bool:
    """Half the speakers of the sets that only measure may guide choices."""
    return zlib.crc32(speaker.encode()) % 2 == (part == "test")
