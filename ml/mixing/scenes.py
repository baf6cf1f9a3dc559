"""A scene: a few snippets of speech in turn or at once, in one room, with its noise."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats
from ml.audio.mel import RATE
from ml.mixing.dynamics import FADE, at_reference, compressed, faded, gain
from ml.mixing.recipe import Recipe
from ml.mixing.surroundings import Surroundings, pink, stretch_of, through

#: A shorter snippet could not fade in and out.
SHORTEST = 2 * FADE
#: Silence is pink noise, this far below the reference loudness whatever the scene's gain.
SILENCE_DB = -60


@dataclass(frozen=True)
class Scene:
    samples: Floats
    #: The sample at which each snippet begins.
    starts: list[int]
    gain_db: float
    #: Indices into the surroundings. None, here and for an SNR, where the scene has none.
    room: int | None
    ambient: int | None
    ambient_snr_db: float | None
    pocket_snr_db: float | None


def casts(count: int, rng: np.random.Generator, recipe: Recipe) -> list[list[int]]:
    """Deal `count` snippets into scenes, so that each is used once."""
    order, dealt = rng.permutation(count).tolist(), []
    while order:
        size = min(len(order), int(rng.integers(*recipe.snippets, endpoint=True)))
        dealt.append([order.pop() for _ in range(size)])
    return dealt


def scene(
    snippets: Sequence[Floats],
    speakers: Sequence[Hashable],
    surroundings: Surroundings,
    rng: np.random.Generator,
    recipe: Recipe,
) -> Scene:
    """Mix clean (samples,) snippets, in their order. There is a pause before the first and after the last."""
    room = int(rng.integers(len(surroundings.rooms))) if surroundings.rooms else None
    response = None if room is None else surroundings.rooms[room]
    starts, gains_db, length = _arrange([len(snippet) for snippet in snippets], speakers, rng, recipe)
    mixed = np.zeros(length, np.float32)
    for snippet, start, db in zip(snippets, starts, gains_db, strict=True):
        heard = at_reference(through(faded(snippet), response))[: length - start]
        mixed[start : start + len(heard)] += heard * gain(db)

    def add(noises: Sequence[Floats]) -> float:
        snr_db = rng.uniform(*recipe.snr_db)
        mixed[:] += stretch_of(noises, length, response, rng) * gain(-snr_db)
        return snr_db

    ambient = ambient_snr_db = None
    if surroundings.ambient and rng.random() < recipe.ambient:
        ambient = int(rng.integers(len(surroundings.ambient)))
        ambient_snr_db = add(surroundings.ambient[ambient])
    pocket_snr_db = add(surroundings.pocket) if surroundings.pocket and rng.random() < recipe.pocket else None
    gain_db = rng.uniform(*recipe.gain_db)
    samples = mixed * gain(gain_db) + pink(length, rng) * gain(SILENCE_DB)
    if recipe.compress:
        samples = compressed(samples)
    # What slips through the compressor's attack turns the whole scene down, and is not clipped.
    samples /= max(1.0, float(np.abs(samples).max()))
    return Scene(samples, starts, gain_db, room, ambient, ambient_snr_db, pocket_snr_db)


def _arrange(
    lengths: Sequence[int], speakers: Sequence[Hashable], rng: np.random.Generator, recipe: Recipe
) -> tuple[list[int], list[float], int]:
    """Each snippet's start and gain in dB, and the scene's length. Nobody talks over their own voice."""

    def pause() -> int:
        return round(rng.uniform(*recipe.pause_s) * RATE)

    starts, gains_db = [], []
    #: The snippets since the last pause, which a new one may overlap: their starts, ends and speakers.
    run: list[tuple[int, int, Hashable]] = []
    end = 0
    for length, speaker in zip(lengths, speakers, strict=True):
        earliest = max((stop for _, stop, who in run if who == speaker), default=run[0][0] if run else 0)
        if earliest < end and run and _most_at_once(run) < recipe.most_speakers and rng.random() < recipe.overlap:
            start, db = int(rng.integers(earliest, end)), rng.uniform(*recipe.overlap_db)
        else:
            start, db, run = end + pause(), 0.0, []
        run.append((start, start + length, speaker))
        starts.append(start)
        gains_db.append(db)
        end = max(end, start + length)
    return starts, gains_db, end + pause()


def _most_at_once(run: Sequence[tuple[int, int, Hashable]]) -> int:
    return max(sum(start <= moment < end for start, end, _ in run) for moment, _, _ in run)
