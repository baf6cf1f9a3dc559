"""python -m benchmarks.speaker: every way of comparing voices, side by side. See docs/speakers.md."""

import argparse
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from annotation.formats.charts import MEDIA_TYPES, write
from benchmarks import speaker_trials
from benchmarks.bench import scratch, table
from benchmarks.speaker_trials import Trials, Windows
from ml.arrays import Floats, Ints, Mask
from ml.audio.mel import RATE
from ml.features.extractor import Extractor
from ml.learning.belief import Belief
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.learning.svm import HeldOut
from ml.simulation.replay import pool_of, replay
from ml.simulation.scores import uar
from ml.speaker.backend import Backend
from ml.speaker.blending import blended
from ml.speaker.clusters import cluster
from ml.speaker.enrolment import in_conditions
from ml.speaker.fusion import parts_of
from ml.speaker.known import SOMEONE_NEW, Known, examples_of
from ml.speaker.methods import METHODS, ONNX, default_method, load_backend
from ml.speaker.rates import Det, det_chart

DEFAULT = default_method("encoder", "")


@dataclass(frozen=True)
class Printed:
    """Trials as one back end hears them. A speaker's label is their number plus one."""

    backend: Backend
    trials: Trials
    enrolment: Floats  # (windows, conditions, dims)
    tests: Floats  # (windows, dims)

    def folds(self, speakers: Ints | None = None) -> Iterator[tuple[Known, Mask, Ints]]:
        """The speakers as one half enrols them, which tests are of the other half, and the clusters of those."""
        whose, halves = self.trials.enrolment.speakers, self.trials.enrolment.halves
        for half in (0, 1):
            enrolled = np.unique(whose) if speakers is None else speakers
            samples = {n + 1: [self.enrolment[(whose == n) & (halves != half)]] for n in enrolled.tolist()}
            examples = examples_of(samples, self.tests[:0], np.zeros(0, int))
            corpus = self.tests[tested := self.trials.tests.halves == half]
            clusters = cluster(self.backend, corpus)[0]
            yield Known.of(self.backend, examples, corpus, clusters), tested, clusters

    def scores(self) -> tuple[Floats, Floats, Mask]:
        """(tests, speakers) each: the scores, the speakers' own thresholds, and whether the test is theirs."""
        is_own = self.trials.tests.speakers[:, None] == np.unique(self.trials.enrolment.speakers)
        scores, thresholds = np.zeros((2, *is_own.shape))
        for known, tested, _ in self.folds():
            scores[tested], thresholds[tested] = known.scores(self.tests[tested]), known.thresholds
        return scores, thresholds, is_own


class Ears:
    """Back ends that share an extractor share its vectors."""

    def __init__(self) -> None:
        self._vectors: dict[tuple[object, ...], Floats] = {}
        self._costs: dict[str, float] = {}

    def __call__(self, backend: Backend, trials: Trials) -> Printed:
        enrolments, tests = zip(*(self._hear(part, trials) for part in parts_of(backend.extractor)), strict=True)
        enrolled = backend.prints(np.vstack(list(np.dstack(enrolments)))).reshape(*enrolments[0].shape[:2], -1)
        return Printed(backend, trials, enrolled, backend.prints(np.hstack(tests)))

    def speed(self, backend: Backend) -> float:
        """Seconds of voice that it hears in a second of processor time."""
        return 1 / sum(self._costs[part.version] for part in parts_of(backend.extractor))

    def _hear(self, extractor: Extractor, trials: Trials) -> tuple[Floats, Floats]:
        if (key := (extractor.version, trials.enrolment)) not in self._vectors:
            self._vectors[key] = in_conditions(trials.enrolment.sounds, extractor)
        if (tested := (extractor.version, trials.tests, "as they are")) not in self._vectors:
            began, seconds = time.process_time(), sum(map(len, trials.tests.sounds)) / RATE
            self._vectors[tested] = np.array([extractor(sound) for sound in trials.tests.sounds])
            self._costs.setdefault(extractor.version, (time.process_time() - began) / seconds)
        return self._vectors[key], self._vectors[tested]


def equal_errors(printed: Printed) -> str:
    """The mean of the speakers' own rates, as in the thesis, and then the rate with one threshold for all."""
    scores, _, is_own = printed.scores()
    each = [Det.of(own[mask], own[~mask]).equal_error()[0] for own, mask in zip(scores.T, is_own.T, strict=True)]
    return f"{100 * np.mean(each):.1f} ({100 * pooled(printed).equal_error()[0]:.1f})"


def pooled(printed: Printed) -> Det:
    scores, _, is_own = printed.scores()
    return Det.of(scores[is_own], scores[~is_own])


def decisions(printed: Printed) -> list[str]:
    """With thresholds that were set before the tests: the back end's, and each speaker's own."""
    scores, thresholds, is_own = printed.scores()
    passes = (scores >= printed.backend.scale.threshold, scores >= thresholds)
    return [percents(passed[~is_own], ~passed[is_own]) for passed in passes]


def clustering(printed: Printed) -> str:
    clusters, speakers = cluster(printed.backend, printed.tests)[0], printed.trials.tests.speakers
    majorities = np.array(
        [np.bincount(speakers[clusters == n], minlength=1).argmax() for n in range(clusters.max() + 1)]
    )
    return f"{clusters.max()}: {percents(clusters > 0, (majorities[clusters] == speakers)[clusters > 0])}"


def newcomers(printed: Printed) -> list[str]:
    """With half of the speakers enrolled, and then the other half."""
    speakers, said, truth, is_known = np.unique(printed.trials.enrolment.speakers), [], [], []
    for enrolled in np.array_split(np.random.default_rng(0).permutation(speakers), 2):
        for known, tested, clusters in printed.folds(enrolled):
            found = known.recognise(printed.tests[tested], clusters)
            said += np.where(found["rival"] == SOMEONE_NEW, SOMEONE_NEW, found["label"]).tolist()
            truth += (printed.trials.tests.speakers[tested] + 1).tolist()
            is_known += np.isin(printed.trials.tests.speakers[tested], enrolled).tolist()
    right, new, named = np.equal(said, truth), np.equal(said, SOMEONE_NEW), np.greater(said, 0)
    old = np.array(is_known)
    return [percents(right[old], (named & ~right)[old], new[old]), percents(new[~old], named[~old])]


def learning(backend: Backend, clips: Windows) -> Iterator[list[str]]:
    """The speaker tier without the default's voiceprints and with them, on five folds and three seeds."""
    vectors = np.array([backend.extractor(sound) for sound in clips.sounds])
    prints, own = backend.prints(vectors), vectors[:, : parts_of(backend.extractor)[0].size]
    folds = [clips.halves == fold for fold in np.unique(clips.halves)]
    pools = [pool_of(own, ~test, np.random.default_rng(0)) for test in folds]

    def with_prints(pool: Pool, labels: Ints) -> tuple[Belief, HeldOut | None]:
        return blended(*learn(pool, labels), labels, backend, prints, np.arange(len(pool)))

    for name, learner in (("no", learn), ("yes", with_prints)):
        curves = [
            [uar(clips.speakers[test], step.belief.suggestions()["label"][test]) for step in steps]
            for pool, test in zip(pools, folds, strict=True)
            for rng in map(np.random.default_rng, range(1, 4))
            for steps in [replay(pool, clips.speakers * ~test, budget=200, batch=10, rng=rng, learner=learner)]
        ]
        yield [name, *(f"{100 * score:.1f}" for score in np.mean(curves, axis=0)[[4, 9, 19]])]


def percents(*masks: Mask) -> str:
    return " / ".join(f"{100 * mask.mean():.1f}" if len(mask) else "–" for mask in masks)


def report(backends: dict[str, Backend], mixes: Sequence[Trials], others: Sequence[Trials], det: Path | None) -> None:
    ears = Ears()
    print("Equal error rate, %: the mean over speakers (and with one threshold for all)\n")
    table(
        ["Back end", *(each.name for each in mixes), "the first, with plain enrolment", "times real time"],
        (
            [name, *map(equal_errors, [*heard, plain]), f"{ears.speed(backend):.0f}"]
            for name, backend in backends.items()
            for heard in [[ears(backend, each) for each in mixes]]
            for plain in [replace(heard[0], enrolment=heard[0].enrolment[:, :1])]
        ),
    )
    if det:
        curves = {name: pooled(ears(backend, mixes[0])) for name, backend in backends.items()}
        det.write_bytes(write(det_chart(f"Ten readers in {mixes[0].name}", curves), det.suffix[1:]))
    names = ["Back end", *(each.name for each in others)]
    printed = {name: [ears(backend, each) for each in others] for name, backend in backends.items()}
    table(names, ([name, *map(equal_errors, own)] for name, own in printed.items()))
    print("Clusters: how many, then % of windows that are in one / % of those whose cluster is mostly their speaker\n")
    table(names, ([name, *map(clustering, own)] for name, own in printed.items()))
    print(f"{DEFAULT}, %. False accepts / rejects. Enrolled: right / wrong / new. Strangers: new / named\n")
    table(
        ["Corpus", "one threshold", "each speaker's own", "enrolled", "strangers"],
        ([each.trials.name, *decisions(each), *newcomers(each)] for each in printed[DEFAULT]),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="", metavar="FOLDER", help="also measure the ONNX model in this folder")
    parser.add_argument("--det", type=Path, metavar="FILE", help="write the DET curves: .svg, .pdf, .png or .csv")
    options = parser.parse_args()
    if options.det and options.det.suffix[1:] not in MEDIA_TYPES:
        parser.error(f"--det takes a file that ends in one of: {', '.join(MEDIA_TYPES)}")
    mixes = [
        speaker_trials.read_speech(name, noisy, 6)
        for name, noisy in (("the thesis's mixes", 0.56), ("noise in all", 1))
    ]
    # Mixed only once, since a cluster would otherwise be of one utterance in several noises.
    once = speaker_trials.read_speech("LibriSpeech, mixed", 0.56, mixes=1)
    others = [once, speaker_trials.meetings(), speaker_trials.acted(), speaker_trials.digits()]
    with scratch() as graphs:
        methods = [name for name in METHODS if name != ONNX or options.model]
        report({name: load_backend(name, graphs, options.model) for name in methods}, mixes, others, options.det)
        header = ["Voiceprints", "UAR on RAVDESS's speakers at 50 labels", "100", "200"]
        table(header, learning(load_backend(DEFAULT, graphs), speaker_trials.acted_task()))


if __name__ == "__main__":
    main()
