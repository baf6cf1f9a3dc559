"""People to enrol, conversations among them, and a device that probes as the server tells it to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from benchmarks.bench import DATA
from benchmarks.conversations import conversation, phrases
from benchmarks.talkers import TALKERS, utterances
from conversations.ml import voiceprints
from conversations.ml.probing import Probing
from conversations.ml.speech import speech_in
from conversations.ml.windows import WINDOW_MS, packed, unpacked
from ml.arrays import Floats
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.recipe import Recipe
from ml.mixing.surroundings import Surroundings
from ml.speaker.enrolment import WINDOW
from ml.time import to_samples

#: Everyone has talked about as much after each round, which has this many samples of speech.
ROUND = 30 * RATE
#: What the page records for an enrolment.
ENROLLED_WINDOWS = 12


@dataclass(frozen=True, eq=False)
class Person:
    name: str
    #: What they enrol with, and the other utterances, which they say in conversations.
    sample: Floats
    said: Sequence[Floats]

    @cached_property
    def voice(self) -> Floats:
        speeches = [speech_in(unpacked(each)) for each in in_windows(self.sample)[:ENROLLED_WINDOWS]]
        return voiceprints.enrolled([each for each in speeches if len(each)])


@cache
def readers(half: int) -> list[Person]:
    """Enrolled from one half of their ten utterances."""
    halves = {talker: (utterances(talker)[:5], utterances(talker)[5:]) for talker in TALKERS}
    return [Person(name, np.concatenate(own[half]), own[1 - half]) for name, own in halves.items()]


@cache
def actors() -> list[Person]:
    """Enrolled from one sentence when neutral, calm, happy or sad. They say the other in every emotion."""

    def takes(actor: int, emotions: str, sentence: int) -> list[Floats]:
        files = sorted(DATA.glob(f"ravdess/03-01-0[{emotions}]-*-0{sentence}-*-{actor:02}.opus"))
        return [np.concatenate(phrases(samples) or [samples]) for samples in map(load, files)]

    return [Person(str(n), np.concatenate(takes(n, "1-4", 1)), takes(n, "1-8", 2)) for n in range(1, 25)]


def in_windows(samples: Floats) -> list[bytes]:
    return [packed(samples[first : first + WINDOW]) for first in range(0, len(samples) - WINDOW + 1, WINDOW)]


def talk(
    cast: Sequence[Person], ms: int, around: Surroundings, recipe: Recipe, rng: np.random.Generator, *, long: bool
) -> Floats:
    """A turn is a phrase, or if they are `long` a whole utterance."""
    length, made = to_samples(ms, RATE), np.zeros(0, np.float32)
    turns = [person.said if long else [each for whole in person.said for each in phrases(whole)] for person in cast]
    while len(made) < length:
        said = [list(_lasting(own, ROUND // len(cast), rng)) for own in turns]
        made = np.concatenate([made, conversation(said, around, recipe, rng).samples])
    return made[:length]


def _lasting(turns: Sequence[Floats], length: int, rng: np.random.Generator) -> Iterator[Floats]:
    while length > 0:
        yield (turn := turns[int(rng.integers(len(turns)))])
        length -= len(turn)


def probe(hear: Callable[[int], tuple[bool, float | None]], start_ms: int, end_ms: int) -> Iterator[Probing]:
    """The probing after each window, from idle. `hear` takes a window's start, and gives its speech and its score."""
    probing = Probing()
    while (ended_ms := start_ms + WINDOW_MS) <= end_ms:
        yield (probing := probing.after(ended_ms, *hear(start_ms)))
        start_ms = ended_ms + probing.rest_ms(ended_ms)
