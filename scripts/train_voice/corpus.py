"""Which recordings train the detectors, which guide choices, and which only measure."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy import ndimage

from ml.arrays import Floats, Mask
from ml.time import Span
from ml.voice.spectra import STEP_MS, band_powers, levels
from ml.voice.stretches import runs

#: The weights that ship are trained on `final`, which is `train` and `develop` together.
type Part = Literal["train", "develop", "final", "test"]

FOLDS = {"train": "123", "develop": "4", "final": "1234", "test": "5"}
MEETINGS = {"train": "0123", "develop": "45", "final": "012345", "test": "6789"}
VOCAL = ("baby-cry", "person-sneeze")
LONGEST_PAUSE = 300 // STEP_MS


@dataclass(frozen=True)
class Corpus:
    folder: Path
    part: Part
    #: Classes of ESC-10 to do without.
    without: tuple[str, ...] = ()

    def speech(self) -> list[Path]:
        if self.part == "test":
            return sorted((self.folder / "librispeech" / "ten-speakers").glob("*.opus"))
        files = sorted((self.folder / "librispeech" / "background").glob("*.opus"))
        return [
            file for n, file in enumerate(files) if self.part == "final" or (n % 10 == 0) == (self.part == "develop")
        ]

    def noises(self) -> list[Path]:
        return [file for file in self._sounds() if file.parent.name not in VOCAL]

    def sneezes_and_cries(self) -> list[Path]:
        return [file for file in self._sounds() if file.parent.name in VOCAL]

    def meetings(self) -> dict[Path, list[Span]]:
        """Each with its speakers' turns."""
        turns = [line.split() for line in (self.folder / "ami" / "reference.rttm").read_text("utf-8").splitlines()]
        timed = [(turn[1], round(float(turn[3]) * 1000), round(float(turn[4]) * 1000)) for turn in turns]
        files = [self.folder / "ami" / f"trn0{n}.flac" for n in MEETINGS[self.part]]
        return {file: [Span(at, at + length) for name, at, length in timed if name == file.stem] for file in files}

    def _sounds(self) -> list[Path]:
        files = sorted((self.folder / "esc10").glob(f"*/[{FOLDS[self.part]}]-*.opus"))
        return [file for file in files if file.parent.name not in self.without]


def sounding(clean: Floats, sustain_db: float = 38, onset_db: float = 22) -> Mask:
    """(samples,) of a voice and little else → (steps,): where it is heard, with pauses under 0.3 s closed.

    A run of steps within `sustain_db` of the loud ones, and clear of the noise, counts if it comes within `onset_db`.
    """
    level = levels(band_powers(clean))
    loud, floor = np.percentile(level[level > level.max() - 60], 95), np.percentile(level, 3)
    heard = np.zeros(len(level), bool)
    for start, end in runs(level > max(loud - sustain_db, min(floor + 8, loud - onset_db))):
        if len(strong := start + np.flatnonzero(level[start:end] > loud - onset_db)):
            # Further from the strong part than a consonant lasts, it is a breath or an echo.
            heard[max(start, strong[0] - 7) : min(end, strong[-1] + 10)] = True
    return closed(heard)


def closed(mask: Mask, pause: int = LONGEST_PAUSE) -> Mask:
    """With the gaps that are shorter than `pause` filled."""
    filled: Mask = ndimage.binary_closing(np.pad(mask, pause), np.ones(pause))[pause:-pause]
    return filled


def steps_in(spans: Iterable[Span], steps: int) -> Mask:
    inside = np.zeros(steps, bool)
    for start, end in spans:
        inside[round(start / STEP_MS) : round(end / STEP_MS)] = True
    return inside
