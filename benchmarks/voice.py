"""The three voice detectors against Silero, on speakers, noises, rooms and meetings that were left out of training.

`--develop` measures the material that may guide choices instead.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import voice_material as material
from benchmarks.bench import PEERS, scratch, table
from benchmarks.voice_material import Recording
from ml.arrays import Floats, Mask
from ml.audio.levels import band_levels
from ml.audio.mel import RATE
from ml.time import Span, from_samples
from ml.voice import energy
from ml.voice.forest import Forest
from ml.voice.network import Network
from ml.voice.spectra import STEP_MS
from scripts.train_voice.corpus import Part, closed, steps_in

SILERO_MS = 32


class Found(NamedTuple):
    #: (steps,) within a segment, with pauses under 0.3 s closed.
    voice: Mask
    #: (steps,), higher for voice.
    scores: Floats


def found(recording: Recording, spans: Sequence[Span], scores: Floats, every_ms: int = STEP_MS) -> Found:
    middles = (np.arange(len(recording.truth)) + 0.5) * STEP_MS
    resampled = np.interp(middles, (np.arange(len(scores)) + 0.5) * every_ms, scores)
    return Found(closed(steps_in(spans, len(middles))), resampled)


def by_trained(detector: Network | Forest, recordings: Sequence[Recording]) -> list[Found]:
    def judge(recording: Recording) -> Found:
        (listener := detector.listener(RATE)).hear(recording.samples[:, None])
        return found(recording, listener.spans(from_samples(len(recording.samples), RATE)), listener.verdicts()[0])

    return [judge(each) for each in recordings]


def by_energy(recordings: Sequence[Recording]) -> list[Found]:
    def judge(recording: Recording) -> Found:
        levels = band_levels(recording.samples[:, None], RATE)
        spans = energy.find_voice(levels, RATE, from_samples(len(recording.samples), RATE))
        return found(recording, spans, energy.above_floor(levels), 10)

    return [judge(each) for each in recordings]


def by_silero(recordings: Sequence[Recording]) -> list[Found]:
    with scratch() as folder:
        np.savez(file := folder / "recordings.npz", *(each.samples for each in recordings))
        results = json.loads(subprocess.check_output([PEERS, Path(__file__).parent / "peers" / "silero_odds.py", file]))
    return [found(each, spans, scores, SILERO_MS) for each, (spans, scores) in zip(recordings, results, strict=True)]


def errors(recordings: Sequence[Recording], results: Sequence[Found]) -> str:
    truth, voice = np.concatenate([each.truth for each in recordings]), np.concatenate([each.voice for each in results])
    missed, false = 1 - voice[truth].mean(), voice[~truth].mean()
    return f"{(missed + false) / 2:.1%} ({missed:.1%}, {false:.1%})"


def auc(recordings: Sequence[Recording], results: Sequence[Found]) -> str:
    truth = np.concatenate([each.truth for each in recordings])
    return f"{roc_auc_score(truth, np.concatenate([each.scores for each in results])):.3f}"


def hits(recordings: Sequence[Recording], results: Sequence[Found], kind: str = "") -> str:
    """The share with a segment on their voice, or anywhere if they have none."""
    pairs = [(each.truth, result.voice) for each, result in zip(recordings, results, strict=True) if kind in each.kind]
    return f"{np.mean([(voice[truth] if truth.any() else voice).any() for truth, voice in pairs]):.1%}"


DETECTORS: dict[str, Callable[[Sequence[Recording]], list[Found]]] = {
    "Network": partial(by_trained, Network()),
    "Forest": partial(by_trained, Forest()),
    "Energy": by_energy,
    "Silero": by_silero,
}


def sets(part: Part) -> dict[str, list[Recording]]:
    read = material.read_speech(part)
    return {
        "meetings": material.meetings(part),
        "mixes of read speech": read,
        "mixes of acted speech and digits": material.other_speech(part),
        "mixes of read speech, with no room": material.read_speech(part, indoors=False),
        "mixes by telephone": material.by_telephone(read),
        "vocal events": material.events(part),
        "non-vocal clips": (noises := material.noises(part)),
        "non-vocal clips over faint noise": [material.over_faint_noise(each) for each in noises],
        "synthetic noises": material.synthetic_noises(part),
    }


if __name__ == "__main__":
    every = sets("develop" if "--develop" in sys.argv else "test")
    results = {name: [detect(recordings) for detect in DETECTORS.values()] for name, recordings in every.items()}
    speech, clips = list(every)[:5], list(every)[5:]

    def row(title: str, measure: Callable[..., str], name: str, *kind: str) -> list[str]:
        return [title, *(measure(every[name], each, *kind) for each in results[name])]

    table(["Half total error rate (missed, false)", *DETECTORS], [row(name, errors, name) for name in speech])
    table(["AUC", *DETECTORS], [row(name, auc, name) for name in speech])
    for name in clips:
        kinds = sorted({each.kind for each in every[name]})
        rows = [row(f"all {len(every[name])}", hits, name), *(row(kind, hits, name, kind) for kind in kinds)]
        table([f"{name.capitalize()} that yield a segment", *DETECTORS], rows)
