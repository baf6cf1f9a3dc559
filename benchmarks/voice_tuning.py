"""What a project's corrections do for the voice network. The corrections are simulated from known answers.

A project's recordings hold read speech, with everyday sounds between the phrases. Half of the speakers and of the
sounds are in the recordings that are corrected. `--develop` is as for `benchmarks.voice`.
"""

import sys
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.random import Generator

from benchmarks import voice_material as material
from benchmarks.bench import DATA, table
from benchmarks.voice import by_trained
from benchmarks.voice_material import Recording
from ml.arrays import Floats, Mask
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.surroundings import pink
from ml.time import Span
from ml.voice.network import Network
from ml.voice.spectra import STEP_MS
from ml.voice.stretches import runs
from ml.voice.tuning import Example, tune
from scripts.train_voice.corpus import Corpus, Part, sounding
from scripts.train_voice.synthesis import at_speed, decibels, unit
from scripts.train_voice.tracks import STEP, phrases

RECORDINGS = 150
DRAWS = 3
WIDER_MS = 120
CLICKS = ("lip-popping", "teeth-chattering", "tongue-clicking")


def project(speech: Sequence[Floats], sounds: Sequence[Floats], rng: Generator) -> list[Recording]:
    """Each is a phrase, a sound and a phrase. No sound comes twice at one speed or level."""

    def recording() -> Recording:
        before, after = (speech[n] for n in rng.integers(len(speech), size=2))
        sound = at_speed(sounds[int(rng.integers(len(sounds)))], rng.uniform(0.9, 1.1))
        pieces = [
            np.pad(unit(each) * decibels(rng, -36, -26), (RATE // 2, RATE // 2 + -len(each) % STEP))
            for each in (before, sound, after)
        ]
        truth = np.concatenate([sounding(piece) & (n != 1) for n, piece in enumerate(pieces)])
        samples = np.concatenate(pieces)
        return Recording(samples + pink(len(samples), rng) * 0.01, truth)

    return [recording() for _ in range(RECORDINGS)]


def spans(voice: Mask) -> list[Span]:
    return [Span(*map(int, run)) for run in runs(voice) * STEP_MS]


def corrections(recordings: Sequence[Recording]) -> tuple[list[Example], list[Example]]:
    """The network's false segments marked "not voice", and its true ones confirmed."""
    false, true = [], []
    for each, found in zip(recordings, by_trained(Network(), recordings), strict=True):
        for span in spans(found.voice):
            if each.truth[span.start // STEP_MS : span.end // STEP_MS].any():
                true.append(Example(each.samples, RATE, voice=[span]))
            else:
                false.append(Example(each.samples, RATE, not_voice=[span]))
    return false, true


def scores(network: Network, projects: Sequence[Sequence[Recording]], events: Sequence[Recording]) -> Iterator[float]:
    """False segments in each project, then the shares of speech missed in the last and of events and clicks found."""
    for recordings in projects:
        pairs = [
            (each.truth, found.voice) for each, found in zip(recordings, by_trained(network, recordings), strict=True)
        ]
        yield sum(not truth[start:end].any() for truth, voice in pairs for start, end in runs(voice))
    yield 1 - np.concatenate([voice[truth] for truth, voice in pairs]).mean()
    hit = np.array(
        [(found.voice & each.truth).any() for each, found in zip(events, by_trained(network, events), strict=True)]
    )
    clicks = np.isin([each.kind for each in events], CLICKS)
    yield from (hit[~clicks].mean(), hit[clicks].mean())


def main(part: Part) -> None:
    rng, corpus = np.random.default_rng(0), Corpus(DATA, part)
    speech, sounds = (
        [each for file in corpus.speech() for each in phrases(load(file))],
        [load(file) for file in corpus.noises()],
    )
    half = len(speech) // 2
    false, true = corrections(project(speech[:half], sounds[::2], rng))
    later = [project(speech[half:], sounds[::2], rng), project(speech[half:], sounds[1::2], rng)]
    events = material.events(part)

    mistaken = [Example(each.samples, RATE, not_voice=each.voice) for each in true]

    def row(title: str, *drawn: tuple[list[Example], int]) -> list[str]:
        def examples() -> list[Example]:
            return [pool[n] for pool, count in drawn for n in rng.permutation(len(pool))[:count]]

        tunings = [tune(examples()) for _ in range(DRAWS if drawn else 1)]
        same, other, *shares = np.mean([list(scores(Network(tuning), later, events)) for tuning in tunings], axis=0)
        return [title, f"{same:.0f}", f"{other:.0f}", *(f"{share:.1%}" for share in shares)]

    table(
        [
            "Labels",
            "False segments, same sounds",
            "Other sounds",
            "Speech missed",
            "Events found",
            "Mouth clicks found",
        ],
        [
            row("none"),
            row("5 not voice", (false, 5)),
            row(f"all {len(false)} not voice", (false, len(false))),
            row("those, and 60 confirmed", (false, len(false)), (true, 60)),
            row("100 phrases wrongly marked not voice", (mistaken, 100)),
        ],
    )
    widened = [
        Example(each.samples, RATE, [Span(a - WIDER_MS, b + WIDER_MS) for a, b in each.voice]) for each in true[:20]
    ]
    before, after = 10 * np.subtract(Network(tune(widened)).rule.padding, Network().rule.padding)
    print(f"After 20 segments were widened by {WIDER_MS} ms at each end, the padding grew by {before} and {after} ms.")


if __name__ == "__main__":
    main("develop" if "--develop" in sys.argv else "test")
