"""Where stretches of voice are cut, and what the cuts do for the speaker tier.

`python -m benchmarks.segments [cuts] [confusion]`. The speakers, rooms, noises and events are left out of training.
"""

import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.bench import DATA, scratch, table
from benchmarks.conversations import RECIPES, Conversation, conversation, meetings, phrases, sounding, surroundings
from benchmarks.talkers import TALKERS, utterances
from ml.arrays import Floats, Ints, Mask, Records
from ml.audio.load import load
from ml.audio.mel import HOP, RATE
from ml.audio.read import Reader
from ml.features.extractor import Extractor
from ml.features.load import load_extractor
from ml.features.vectors import encode, split_and_encode
from ml.learning.learn import learn
from ml.mixing.dynamics import at_reference, gain
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import scene
from ml.mixing.surroundings import Surroundings
from ml.simulation.replay import Learner, pool_of, replay
from ml.speaker.blending import blended
from ml.speaker.methods import default_method, load_backend
from ml.time import Span, from_samples
from ml.voice.segmentation import Hearing, Segmentation

TRIALS, CONVERSATIONS, ORDERS = 200, 8, 3
LABELS, BATCH = 20, 10
#: A cut this near a change finds it.
NEAR_MS = 300
EVENTS = ("laughing", "coughing", "sighing", "throat-clearing")
ALONE = Recipe(pause_s=(0.1, 0.1))


@dataclass(frozen=True)
class Trial:
    """One stretch, and where it should be cut."""

    samples: Floats
    joins: list[int]

    @property
    def span(self) -> Span:
        return Span(0, from_samples(len(self.samples), RATE))


def joined(parts: Sequence[Floats], around: Surroundings, rng: np.random.Generator) -> Trial:
    """With no pause between them, and then through the mixer's room and noise as one."""
    dry = np.concatenate([at_reference(part) * gain(rng.uniform(-3, 3)) for part in parts])
    mixed = scene([dry], [0], around, rng, ALONE)
    joins = mixed.starts[0] + np.cumsum([len(part) for part in parts[:-1]], dtype=int)
    return Trial(mixed.samples, [from_samples(join, RATE) for join in joins.tolist()])


def trimmed(file: Path) -> Floats:
    runs = sounding(samples := load(file))
    return samples[runs[0][0] : runs[-1][1]]


def burst(file: Path) -> Floats:
    """An event's loudest run of sound, up to 2.5 s of it."""
    samples = load(file)
    return max((samples[start:end] for start, end in sounding(samples)), key=lambda run: run @ run)[: 5 * RATE // 2]


def trials(said: Sequence[Sequence[Floats]], around: Surroundings, half: int = 0) -> dict[str, list[Trial]]:
    """`half` is that of RAVDESS's actors and of the events. The other was looked at while settings were chosen."""
    rng = np.random.default_rng(0)

    def two(first: int, second: int) -> list[Floats]:
        return [said[person][int(rng.integers(len(said[person])))][: 7 * RATE // 2] for person in (first, second)]

    def holding(event: Floats) -> list[Floats]:
        before, after = two(person := int(rng.integers(len(said))), person)
        return [before, event, after]

    made = {"Two speakers": [joined(two(*rng.permutation(len(said))[:2].tolist()), around, rng) for _ in range(TRIALS)]}
    for kind in EVENTS:
        files = sorted((DATA / "vocal-events" / kind).glob("*.opus"))[half::2]
        made[f"Mid-sentence {kind}"] = [joined(holding(burst(file)), around, rng) for file in files for _ in range(2)]
    read = [phrase[: 9 * RATE] for theirs in said for phrase in theirs]
    acted = [file for file in sorted((DATA / "ravdess").glob("*.opus")) if int(file.stem[-2:]) % 4 // 2 == half]
    made["Read speech"] = [joined([phrase], around, rng) for phrase in read]
    made["Acted emotions"] = [joined([trimmed(acted[n])], around, rng) for n in rng.permutation(len(acted))[:TRIALS]]
    return made


def meeting_trials(talks: Sequence[Conversation]) -> Iterator[Trial]:
    """The stretches of a second or more in which one person speaks alone, in pieces of at most 10 s."""
    for talk in talks:
        for alone in (talk.speaking & (talk.speaking.sum(axis=1, keepdims=True) == 1)).T:
            for start, end in np.flatnonzero(np.diff(alone, prepend=False, append=False)).reshape(-1, 2):
                pieces = np.array_split(talk.samples[start * HOP : end * HOP], (end - start) // 1000 + 1)
                yield from (Trial(piece, []) for piece in pieces if len(piece) >= RATE)


def verdict(some: Sequence[Trial], found: Sequence[Sequence[int]]) -> str:
    """The share of trials in which every join was cut, and the cuts a minute that lie at no join."""
    near = [np.abs(np.subtract.outer(each.joins, at)) <= NEAR_MS for each, at in zip(some, found, strict=True)]
    false = sum((~each.any(axis=0)).sum() for each in near) * 60_000 / sum(each.span.length for each in some)
    return (
        f"{np.mean([each.any(axis=1).all() for each in near]):.0%} / {false:.1f}" if some[0].joins else f"{false:.1f}"
    )


def cuts_in(trial: Trial, extractor: Extractor, flac: Path) -> list[int]:
    soundfile.write(flac, trial.samples, RATE, "PCM_16")
    starts: list[int] = split_and_encode(flac, [(trial.span, 0)], extractor)["start"][1:].tolist()
    return starts


def segmented(flac: Path, extractor: Extractor, splits: bool) -> Records:
    hearing = Hearing(Segmentation("network", splits))
    with Reader(flac) as reader:
        reader.play_to(hearing)
    return hearing.segments(flac, round(soundfile.info(flac).duration * 1000), extractor)


def shares(rows: Records, speaking: Mask) -> Ints:
    """(segments, people + 1): the frames in which each person speaks, and those in which anyone does."""
    marked = np.c_[speaking, speaking.any(axis=1)]
    return np.array([marked[start // 10 : end // 10].sum(axis=0) for start, end in rows[["start", "end"]].tolist()])


def with_voiceprints(flac: Path, rows: Records) -> Learner:
    """The speaker tier's learner."""
    backend = load_backend(default_method("encoder", ""), flac.parent)
    spans = [(Span(*ends), 0) for ends in rows[["start", "end"]].tolist()]
    prints = backend.prints(encode(flac, spans, backend.extractor)["vector"])
    return lambda pool, labels: blended(*learn(pool, labels), labels, backend, prints, np.arange(len(pool)))


def confusion(rows: Records, speaking: Mask, learners: Sequence[Learner]) -> list[float]:
    """Of the speech time: what lies in no segment, and what is given to someone who is not speaking, first if every
    segment had its main speaker and then after the queue's labels, for each learner.
    A segment that is mostly not speech is skipped.
    """
    frames = shares(rows, speaking)
    main, spoken = frames[:, :-1].argmax(axis=1), frames[:, -1]
    truth, whole = np.where(spoken * 20 > rows["end"] - rows["start"], main + 1, 0), speaking.any(axis=1).sum()

    def confused(named: Ints) -> float:
        return float((spoken - frames[np.arange(len(rows)), named] * (named >= 0)).sum() / whole)

    def after_labels(learner: Learner, seed: int) -> float:
        pool = pool_of(rows["vector"], np.ones(len(rows), bool), rng := np.random.default_rng(seed))
        *_, last = replay(pool, truth, budget=LABELS, batch=BATCH, rng=rng, learner=learner)
        return confused(np.where(last.labels, last.labels, last.belief.suggestions()["label"]) - 1)

    after = [sum(after_labels(learner, seed) for seed in range(ORDERS)) / ORDERS for learner in learners]
    return [1 - spoken.sum() / whole, confused(main), *after]


def confusion_rows(said: Sequence[Sequence[Floats]], extractor: Extractor, flac: Path) -> Iterator[list[str]]:
    places = {"two rooms": surroundings(), "no room": replace(surroundings(), rooms=())}
    for (name, recipe), (place, around) in product(RECIPES.items(), places.items()):
        results, hours = np.zeros((2, CONVERSATIONS, 6)), 0.0
        for index, rng in enumerate(map(np.random.default_rng, range(CONVERSATIONS))):
            talk = conversation([said[n] for n in rng.permutation(len(said))[:4]], around, recipe, rng)
            soundfile.write(flac, talk.samples, RATE, "PCM_16")
            hours += len(talk.samples) / RATE / 3600
            for splits in (False, True):
                began = time.process_time()
                rows = segmented(flac, extractor, splits)
                seconds, learners = time.process_time() - began, [learn, with_voiceprints(flac, rows)]
                results[int(splits), index] = seconds, len(rows), *confusion(rows, talk.speaking, learners)
        for split, result in zip(("no", "yes"), results, strict=True):
            seconds, count, *means = result.mean(axis=0)
            spread = f"{result[:, -1].min():.1%} to {result[:, -1].max():.1%}"
            cost = f"{seconds * CONVERSATIONS / hours:.1f}"
            yield [f"{name}, {place}", split, f"{count:.0f}", *(f"{mean:.1%}" for mean in means), spread, cost]


def cut_rows(said: Sequence[Sequence[Floats]], extractors: Sequence[Extractor], flac: Path) -> Iterator[list[str]]:
    def cell(some: Sequence[Trial], extractor: Extractor) -> str:
        return verdict(some, [cuts_in(trial, extractor, flac) for trial in some])

    clean, mixed = trials(said, Surroundings()), trials(said, surroundings())
    for name in clean:
        yield [name, str(len(clean[name])), *(cell(some[name], each) for each in extractors for some in (clean, mixed))]
    real = list(meeting_trials(meetings("test")))
    yield ["One person in a meeting", str(len(real)), *(text for each in extractors for text in ("", cell(real, each)))]


def meeting_row(extractor: Extractor, splits: bool, flac: Path) -> list[str]:
    count = wrong = whole = 0
    for talk in meetings("test"):
        soundfile.write(flac, talk.samples, RATE, "PCM_16")
        frames = shares(segmented(flac, extractor, splits), talk.speaking)
        count, whole = count + len(frames), whole + int(talk.speaking.any(axis=1).sum())
        wrong += (frames[:, -1] - frames[:, :-1].max(axis=1)).sum()
    return ["Real meetings", "yes" if splits else "no", str(count), f"{wrong / whole:.1%}"]


def main(wanted: Sequence[str], folder: Path) -> None:
    said = [[phrase for utterance in utterances(talker) for phrase in phrases(utterance)] for talker in TALKERS]
    extractors, flac = [load_extractor(name, folder) for name in ("encoder", "classic")], folder / "heard.flac"
    if "cuts" in wanted:
        columns = [f"{name}, {place}" for name in ("Encoder", "Classic") for place in ("clean", "room and noise")]
        table(["Found / false cuts a minute", "Trials", *columns], cut_rows(said, extractors, flac))
        header = ["Recordings", "Split", "Segments", "Confusion, all labelled"]
        table(header, (meeting_row(extractors[0], splits, flac) for splits in (False, True)))
    if "confusion" in wanted:
        header = [
            "Segments",
            "Speech missed",
            "Confusion, all labelled",
            f"{LABELS} labels, vectors alone",
            f"{LABELS} labels",
            "Range",
        ]
        table(["Mix", "Split", *header, "CPU s an hour"], confusion_rows(said, extractors[0], flac))


if __name__ == "__main__":
    with scratch() as temporary:
        main(sys.argv[1:] or ["cuts", "confusion"], temporary)
