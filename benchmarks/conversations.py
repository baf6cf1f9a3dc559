"""Made-up conversations whose turns are known, in a room and noises of which no shipped weights have heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.bench import DATA
from ml.arrays import Floats, Mask
from ml.audio.load import load
from ml.audio.mel import HOP, RATE
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import casts, scene
from ml.mixing.surroundings import Surroundings
from scripts.train_voice.corpus import Corpus, Part

#: A phrase ends at a pause of this many 10 ms frames, or is left out if it is shorter than the other.
PAUSE, SHORTEST = 30, 50
RECIPES = {
    "The thesis's recipe": Recipe(),
    "Quick turns": Recipe(snippets=(4, 10), overlap=0, pause_s=(0, 0.3)),
}


@dataclass(frozen=True)
class Conversation:
    samples: Floats
    #: (frames of 10 ms, people) who speaks.
    speaking: Mask


@cache
def surroundings(part: Part = "test") -> Surroundings:
    files = Corpus(DATA, part).noises()
    ambient = [
        [load(file) for file in files if file.parent == kind] for kind in sorted({file.parent for file in files})
    ]
    return Surroundings(ambient, rooms=[load(file) for file in sorted((DATA / "rooms").glob("*.wav"))])


def sounding(clean: Floats) -> list[tuple[int, int]]:
    """The first and last samples of each run of sound between pauses."""
    powers = clean[: len(clean) // HOP * HOP].reshape(-1, HOP).var(axis=1)
    loud = np.flatnonzero(powers > np.percentile(powers, 95) / 300)
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > PAUSE) + 1)
    return [(int(run[0]) * HOP, int(run[-1] + 1) * HOP) for run in runs]


def phrases(utterance: Floats) -> list[Floats]:
    return [utterance[start:end] for start, end in sounding(utterance) if end - start >= SHORTEST * HOP]


def conversation(
    said: Sequence[Sequence[Floats]], around: Surroundings, recipe: Recipe, rng: np.random.Generator
) -> Conversation:
    """Each person's phrases, each used once, in the mixer's scenes end to end."""
    turns = [(person, phrase) for person, theirs in enumerate(said) for phrase in theirs]
    scenes, speaking = [], []
    for cast in casts(len(turns), rng, recipe):
        people, snippets = zip(*(turns[index] for index in cast), strict=True)
        mixed = scene(snippets, people, around, rng, recipe)
        scenes.append(np.pad(mixed.samples, (0, -len(mixed.samples) % HOP)))
        speaking.append(np.zeros((len(scenes[-1]) // HOP, len(said)), bool))
        for person, snippet, start in zip(people, snippets, mixed.starts, strict=True):
            speaking[-1][start // HOP : (start + len(snippet)) // HOP, person] = True
    return Conversation(np.concatenate(scenes), np.vstack(speaking))


def meetings(part: Part) -> list[Conversation]:
    """Real ones, with the turns that their publishers marked."""
    turns = [line.split() for line in (DATA / "ami" / "reference.rttm").read_text("utf-8").splitlines()]
    made = []
    for file in Corpus(DATA, part).meetings():
        samples, theirs = load(file), [turn for turn in turns if turn[1] == file.stem]
        people = sorted({turn[7] for turn in theirs})
        speaking = np.zeros((len(samples) // HOP, len(people)), bool)
        for turn in theirs:
            start, length = (round(float(seconds) * RATE / HOP) for seconds in turn[3:5])
            speaking[start : start + length, people.index(turn[7])] = True
        made.append(Conversation(samples, speaking))
    return made
