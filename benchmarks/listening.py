"""Live listening: whether probing finds the user, how much of a silent hour it listens to, and the server's time.

python -m benchmarks.listening [detection] [silence] [time]
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks import listening_time
from benchmarks.bench import DATA, table
from benchmarks.conversations import surroundings
from benchmarks.listening_trials import Person, actors, probe, readers, talk
from benchmarks.talkers import TALKERS
from conversations.ml import probing, voiceprints
from conversations.ml.speech import speech_in
from conversations.ml.windows import WINDOW_MS, packed, unpacked
from ml.arrays import Floats
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.dynamics import gain
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import SILENCE_DB
from ml.mixing.surroundings import pink, stretch_of
from ml.speaker.enrolment import WINDOW
from ml.time import to_samples
from scripts.train_voice.corpus import Corpus

MINUTE_MS, HOUR_MS = 60_000, 3_600_000
#: A conversation is scored as if it ended after each of these. The shortest is the hardest.
MINUTES = (2, 4)
STRANGERS = 2
SCHEDULES: dict[str, Callable[[], AbstractContextManager[object]]] = {
    "Earmark": nullcontext,
    "Five windows a probe": partial(patch.multiple, probing, FIRST_LOOK_MS=0, SECOND_LOOK_MS=0),
}


class Trial(NamedTuple):
    schedule: str
    listener: str
    takes_part: bool
    #: Until they were said to take part, and the share that was heard by then.
    found_ms: float
    heard: float


def trials(people: Sequence[Person], n: int, rng: np.random.Generator) -> Iterator[Trial]:
    """One conversation, as heard by the device of each who takes part and of some who do not."""
    size, length_ms = 2 + n % 3, max(MINUTES) * MINUTE_MS
    drawn = [people[index] for index in rng.choice(len(people), size + STRANGERS, replace=False)]
    said = talk(drawn[:size], length_ms, surroundings(), Recipe(), rng, long=n // 3 % 2 == 1)
    # A probe may have begun just before the conversation does.
    samples = np.concatenate([pink(2 * WINDOW, rng) * gain(SILENCE_DB), said])

    @cache
    def voiceprint(start_ms: int) -> Floats | None:
        speech = speech_in(unpacked(packed(samples[2 * WINDOW + to_samples(start_ms, RATE) :][:WINDOW])))
        return voiceprints.voiceprint(speech) if len(speech) else None

    def hear(voice: Floats, start_ms: int) -> tuple[bool, float | None]:
        heard = voiceprint(start_ms)
        return (False, None) if heard is None else (True, voiceprints.score(voice, heard))

    for place, person in enumerate(drawn):
        first_ms = int(rng.integers(MINUTE_MS)) - 2 * WINDOW_MS
        for name, schedule in SCHEDULES.items():
            windows, found_ms = 0, np.inf
            with schedule():
                for state in probe(partial(hear, person.voice), first_ms, length_ms):
                    windows += 1
                    if state.since_ms is not None:
                        found_ms = state.heard_ms or 0
                        break
            yield Trial(name, person.name, place < size, found_ms, windows * WINDOW_MS / length_ms)


def summary(name: str, every: Iterable[Trial], schedule: str = "Earmark") -> list[str]:
    chosen = [each for each in every if each.schedule == schedule]
    own, other = (np.array([each.found_ms for each in chosen if each.takes_part == side]) for side in (True, False))
    return [
        f"{name}, {len(own)} with / {len(other)} without",
        schedule,
        *(" / ".join(f"{np.mean(ms <= limit * MINUTE_MS):.1%}" for ms in (own, other)) for limit in MINUTES),
        " / ".join(f"{ms / 1000:.0f}" for ms in np.quantile(own, [0.5, 0.9], method="higher")),
        f"{np.mean([each.heard for each in chosen if not each.takes_part and np.isinf(each.found_ms)]):.0%}",
    ]


def detection() -> None:
    rng = np.random.default_rng(1)
    read = [trial for n in range(180) for trial in trials(readers(n // 6 % 2), n, rng)]
    acted = [trial for n in range(36) for trial in trials(actors(), n, rng)]
    rows = [
        *(summary("LibriSpeech", read, schedule) for schedule in SCHEDULES),
        summary("Readers who guided no constant", (each for each in read if each.listener in TALKERS[1::2])),
        summary("RAVDESS", acted),
    ]
    found = [f"Found in {minutes} min: with / without the user" for minutes in MINUTES]
    table(["Trials", "Probing", *found, "Seconds: median / 90%", "Heard of others' talk"], rows)


def silence() -> None:
    """Each probe meets another stretch of its noise, since the device hears nothing in between."""
    rng, rooms = np.random.default_rng(0), surroundings().rooms
    sounds: dict[str, Callable[[int], Floats]] = {
        "digital silence": lambda length: np.zeros(length, np.float32),
        "a quiet room": lambda length: pink(length, rng) * gain(SILENCE_DB),
    }

    def noise(clips: Sequence[Floats], length: int) -> Floats:
        heard = stretch_of(clips, length, rooms[int(rng.integers(len(rooms)))], rng) * gain(rng.uniform(-30, 0))
        return heard + sounds["a quiet room"](length)

    corpus, kinds = Corpus(DATA, "test"), defaultdict(list)
    for file in corpus.noises() + corpus.sneezes_and_cries():
        kinds[file.parent.name].append(load(file))
    sounds |= {kind: partial(noise, clips) for kind, clips in kinds.items()}

    def share(sound: Callable[[int], Floats]) -> float:
        left, next_ms = np.zeros(0, np.float32), 0

        def hear(start_ms: int) -> tuple[bool, None]:
            nonlocal left, next_ms
            window, left = np.split(left if len(left) and start_ms == next_ms else sound(7 * WINDOW), [WINDOW])
            next_ms = start_ms + WINDOW_MS
            return bool(len(speech_in(unpacked(packed(window))))), None

        return sum(1 for _ in probe(hear, 0, HOUR_MS)) * WINDOW_MS / HOUR_MS

    table(["An hour of", "Spent listening"], ([name, f"{share(sound):.1%}"] for name, sound in sounds.items()))


if __name__ == "__main__":
    parts = {"detection": detection, "silence": silence, "time": listening_time.main}
    for part in sys.argv[1:] or parts:
        parts[part]()
