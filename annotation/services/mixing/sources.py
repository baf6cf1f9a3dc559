"""The audio that goes into a mix. Each file is decoded once, and waits on disk until a scene needs it."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import overload
from uuid import uuid4

import numpy as np

from annotation.services.ingest import find_files
from ml.arrays import Floats
from ml.audio.decode import UnreadableAudio
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.cores import CORES
from ml.errors import refuse
from ml.mixing.snippets import Snippet, snippets_of
from ml.time import Span, from_samples, to_samples

LONGEST_RESPONSE_S = 10


@dataclass
class Sound:
    #: As `earmark add` would name it.
    name: str
    path: Path
    decoded: Path = Path()
    duration_ms: int = 0
    snippets: list[Snippet] = field(default_factory=list)

    def samples(self, span: Span | None = None) -> Floats:
        whole: Floats = np.asarray(np.load(self.decoded, "r"))
        return np.array(whole[to_samples(span.start, RATE) : to_samples(span.end, RATE)]) if span else whole


@dataclass
class Pool(Sequence[Floats]):
    """Sounds that are read when they are asked for."""

    sounds: list[Sound]

    def __len__(self) -> int:
        return len(self.sounds)

    @overload
    def __getitem__(self, at: int) -> Floats: ...
    @overload
    def __getitem__(self, at: slice) -> Pool: ...
    def __getitem__(self, at: int | slice) -> Floats | Pool:
        return Pool(self.sounds[at]) if isinstance(at, slice) else self.sounds[at].samples()


def sounds_in(paths: Sequence[Path]) -> list[Sound]:
    """In order of name, so that the order of `paths` changes nothing."""
    found = find_files(paths)
    refuse(found.errors)
    names = {path: name for name, path in sorted(found.files, reverse=True)}
    return [Sound(name, path) for name, path in sorted((name, path) for path, name in names.items())]


def decode(
    speech: Sequence[Sound],
    noises: Sequence[Sound],
    responses: Sequence[Sound],
    folder: Path,
    progress: Callable[[float], None],
) -> None:
    """Into `folder`. To leave a file out would make another corpus of the same seed, so any bad one stops the mix."""

    def one(sound: Sound, role: str) -> str:
        try:
            samples = load(sound.path)
        except UnreadableAudio as error:
            return f"{sound.path}: {error}"
        if role == "speech":
            sound.snippets = snippets_of(samples)
        elif not samples.any():
            return f"{sound.path}: it is silent, so it is no {role}"
        elif role == "impulse response" and len(samples) > LONGEST_RESPONSE_S * RATE:
            return f"{sound.path}: it lasts over {LONGEST_RESPONSE_S} s. If it is a sweep, give it to `earmark sweep`"
        sound.decoded, sound.duration_ms = folder / f"{uuid4().hex}.npy", from_samples(len(samples), RATE)
        np.save(sound.decoded, samples)
        return ""

    sounds = [*speech, *noises, *responses]
    roles = ["speech"] * len(speech) + ["noise"] * len(noises) + ["impulse response"] * len(responses)
    errors = []
    with ThreadPoolExecutor(CORES) as threads:
        for done, error in enumerate(threads.map(one, sounds, roles), 1):
            errors += [error] * bool(error)
            progress(done / len(sounds))
    refuse(errors)
