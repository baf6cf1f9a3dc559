"""Windows of known speakers: some to enrol them from, and others to test on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.bench import DATA
from benchmarks.tasks import shared_task
from ml.arrays import Floats, Ints
from ml.audio.levels import band_levels
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.recipe import Recipe
from ml.mixing.surroundings import Surroundings
from ml.speaker.conditions import heard
from ml.speaker.enrolment import WINDOW, windows_of
from ml.time import Span, from_seconds, to_samples
from ml.voice.energy import without_silent_ends
from scripts.train_speaker.corpus import UNHEARD_FOLD, UNHEARD_KINDS


@dataclass(frozen=True, eq=False)
class Windows:
    sounds: Sequence[Floats]
    speakers: Ints
    #: 0 or 1. Speakers are enrolled from one half and tested on the other, both ways round.
    halves: Ints

    @classmethod
    def of(cls, rows: Sequence[tuple[Floats, str, int]]) -> Windows:
        sounds, speakers, halves = zip(*rows, strict=True)
        return cls(sounds, np.unique(speakers, return_inverse=True)[1], np.array(halves))


@dataclass(frozen=True)
class Trials:
    name: str
    enrolment: Windows
    tests: Windows


def read_speech(name: str, ambient: float, mixes: int) -> Trials:
    """Enrolled from five clean utterances, and tested on whole 2.56 s windows of the other five, each mixed anew.

    The mixes have the thesis's gains, SNRs and compression, and noise with the chance `ambient`. Their rooms and noise
    recordings play no part in training or enrolment.
    """
    utterances, enrolment = _readers()
    around, recipe, rng = _unheard(), Recipe(ambient=ambient, pause_s=(0.5, 0.5)), np.random.default_rng(0)
    tests = [
        (mix[first : first + WINDOW], speaker, half)
        for speech, speaker, half in utterances
        for mix in (heard(speech, around, rng, recipe) for _ in range(mixes))
        for first in range(rng.integers(len(mix) % WINDOW + 1), len(mix) - WINDOW + 1, WINDOW)
    ]
    return Trials(name, enrolment, Windows.of(tests))


def acted() -> Trials:
    """The halves have different sentences. Enrolment is on six neutral and calm takes, tests on every emotion."""
    clips = [(file, file.stem.split("-")) for file in sorted(DATA.glob("ravdess/*.opus"))]
    rows = [
        (_voice(file), name[6], int(name[4]) - 1, name[2]) for file, name in clips if name[2] <= "02" or name[5] == "01"
    ]
    return Trials(
        "RAVDESS", Windows.of([row[:3] for row in rows if row[3] <= "02"]), Windows.of([row[:3] for row in rows])
    )


def acted_task() -> Windows:
    """The `speakers` task of the other benchmarks. Its five folds are in the place of halves."""
    task = shared_task("speakers")
    return Windows([_voice(DATA / file) for file in task.files], task.labels, task.folds)


def digits() -> Trials:
    """Single words at 8 kHz. The halves have different words."""
    clips = [(file, file.stem.split("_")) for file in sorted(DATA.glob("digits/*.opus"))]
    rows = [(load(file), speaker, int(digit) // 5) for file, (digit, speaker, take) in clips if int(take) < 5]
    return Trials("digits", Windows.of(rows), Windows.of(rows))


def meetings() -> Trials:
    """Windows of at least 1 s that one person has alone, of people who have four. The halves are early and late."""
    windows: dict[str, list[Floats]] = {}
    for speaker, stretch in _alone():
        windows.setdefault(speaker, []).extend(windows_of([stretch]))
    rows = [
        (window, speaker, 2 * n // len(own))
        for speaker, own in windows.items()
        for n, window in enumerate(own)
        if len(own) >= 4
    ]
    return Trials("AMI", Windows.of(rows), Windows.of(rows))


@cache
def _readers() -> tuple[list[tuple[Floats, str, int]], Windows]:
    files = sorted(DATA.glob("librispeech/ten-speakers/*.opus"))
    utterances = [(_voice(file), file.name.split("-")[0], n // 5 % 2) for n, file in enumerate(files)]
    return utterances, Windows.of(
        [(window, who, half) for speech, who, half in utterances for window in windows_of([speech])]
    )


def _alone() -> Iterator[tuple[str, Floats]]:
    lines = [line.split() for line in (DATA / "ami" / "reference.rttm").read_text("utf-8").splitlines()]
    for file in sorted(DATA.glob("ami/*.flac")):
        samples, own = load(file), [line for line in lines if line[1] == file.stem]
        starts, lengths = ([from_seconds(Decimal(line[field])) for line in own] for field in (3, 4))
        turns = [(Span(start, start + ms), line[7]) for start, ms, line in zip(starts, lengths, own, strict=True)]
        for turn, speaker in turns:
            for piece in turn.without(other for other, who in turns if who != speaker):
                if piece.length >= 1000:
                    yield speaker, _cut(samples, piece)


@cache
def _unheard() -> Surroundings:
    kinds = [
        [
            load(file)
            for file in sorted(kind.glob("*.opus"))
            if kind.name in UNHEARD_KINDS or file.name[0] == UNHEARD_FOLD
        ]
        for kind in sorted(DATA.glob("esc10/*/"))
    ]
    return Surroundings(kinds, (), [load(file) for file in sorted(DATA.glob("rooms/*.wav"))])


def _voice(file: Path) -> Floats:
    samples = load(file)
    return _cut(samples, without_silent_ends(band_levels(samples[:, None], RATE), RATE, len(samples) * 1000 // RATE))


def _cut(samples: Floats, span: Span) -> Floats:
    return samples[to_samples(span.start, RATE) : to_samples(span.end, RATE)]
