"""Tuning the network to a project, from what people said is voice and is not.

The network stays as it is. A linear correction to its log odds is fitted to the labelled steps, and to anchors: steps
of the training material that ship with it, and that it must go on judging as before. They are what keeps labels that
all say "not voice" from teaching it that nothing is.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize, special

from ml.arrays import Floats, Ints
from ml.time import Span, from_samples
from ml.voice.listening import Judging, shipped
from ml.voice.network import FEATURES, RULE, TUNING_SIZE, Network, layers
from ml.voice.spectra import step_length

#: Audio to give on either side of what was labelled, where the recording has it. The network hears levels this far.
CONTEXT_MS = 15_000
MOST_EXAMPLES = 400
FEWEST_EXAMPLES = FOLDS = 3
#: Steps taken from one example for each of voice and not voice.
MOST_STEPS = 60
#: The anchors together weigh as much as this many examples.
ANCHOR_WEIGHT = 30
RIDGE = 0.05
#: A tuning must take away this share of the errors on examples that it was not fitted to.
LEAST_GAIN = 0.05
FEWEST_EDGES = 8
FARTHEST_EDGE_MS = 300


@dataclass(frozen=True)
class Example:
    #: (samples,) or (samples, channels): what was labelled, with `CONTEXT_MS` around it.
    samples: Floats
    rate: int
    #: Counted from the first sample. What lies in neither is not known, and what lies in both is voice.
    voice: Sequence[Span] = ()
    not_voice: Sequence[Span] = ()


@dataclass(frozen=True)
class _Heard:
    """An example without its samples."""

    odds: Floats
    #: (steps, FEATURES)
    features: Floats
    levels: Floats
    rate: int
    voice: Sequence[Span]
    #: (steps,): 1 for voice, 0 for none, and -1 where nobody said.
    said: Ints

    def spans(self, network: Network) -> list[Span]:
        duration_ms = from_samples(len(self.odds) * step_length(self.rate), self.rate)
        return network.rule.spans(network.tuned(self.odds, self.features[::2]), self.levels, self.rate, duration_ms)

    def error(self, network: Network) -> float:
        """The share of the labelled steps that it gets wrong."""
        found = _inside(self.spans(network), len(self.odds), self.rate)
        return float(np.mean((found != self.said)[self.said >= 0]))


def tune(examples: Iterable[Example]) -> Floats | None:
    """A (TUNING_SIZE,) float32 tuning for `Network`, or None unless one does better on examples left out in turn.

    Only the first `MOST_EXAMPLES` are read, one at a time.
    """
    every = (_hear(example) for _, example in zip(range(MOST_EXAMPLES), examples, strict=False) if len(example.samples))
    heard = [each for each in every if (each.said >= 0).any()]
    if len(heard) < FEWEST_EXAMPLES:
        return None
    before, after = sum(each.error(Network()) for each in heard), 0.0
    for fold in range(FOLDS):
        network = Network(_fit([each for n, each in enumerate(heard) if n % FOLDS != fold]))
        after += sum(each.error(network) for each in heard[fold::FOLDS])
    return _fit(heard) if after < (1 - LEAST_GAIN) * before else None


def _hear(example: Example) -> _Heard:
    def judge(planes: Floats) -> Floats:
        odds, features = layers()(planes)
        return np.column_stack([odds, features.repeat(2, axis=0)]).astype(np.float16)

    listener = Judging(judge, RULE, example.rate)
    listener.hear(example.samples.reshape(len(example.samples), -1))
    verdicts, levels = listener.verdicts()
    voice, not_voice = (_inside(spans, len(levels), example.rate) for spans in (example.voice, example.not_voice))
    said = np.select([voice, not_voice], [1, 0], -1)
    return _Heard(verdicts[:, 0].astype(np.float32), verdicts[:, 1:], levels, example.rate, example.voice, said)


def _inside(spans: Iterable[Span], steps: int, rate: int) -> Ints:
    """(steps,) whether the middle of each lies in one of the spans."""
    middles, inside = (np.arange(steps) + 0.5) * step_length(rate) * 1000 / rate, np.zeros(steps, bool)
    for span in spans:
        inside[slice(*np.searchsorted(middles, span))] = True
    return inside


def _fit(heard: Sequence[_Heard]) -> Floats:
    tuning = np.zeros(TUNING_SIZE, np.float32)
    tuning[:-2] = _correction(heard)
    tuning[-2:] = _padding(heard, Network(tuning))
    return tuning


def _correction(heard: Sequence[_Heard]) -> Floats:
    """(FEATURES + 1,) by logistic regression, with the network's own log odds as an offset."""
    anchors = shipped("anchors")
    count = len(anchors["odds"])
    parts = [(anchors["features"], anchors["odds"], special.expit(anchors["odds"]), ANCHOR_WEIGHT / count)]
    for each in heard:
        for said in (0, 1):
            if len(steps := np.flatnonzero(each.said == said)):
                steps = steps[:: -(-len(steps) // MOST_STEPS)]
                parts.append((each.features[steps], each.odds[steps], np.full(len(steps), said), 1 / MOST_STEPS))
    features, odds, targets = (np.concatenate([part[n] for part in parts], dtype=np.float64) for n in range(3))
    weights = np.concatenate([np.full(len(part[1]), part[3]) for part in parts])
    mean, deviation = features[:count].mean(axis=0), features[:count].std(axis=0) + 0.05
    rows = np.column_stack([(features - mean) / deviation, np.ones(len(features))])

    def cost(w: Floats) -> tuple[float, Floats]:
        corrected = odds + rows @ w
        loss = weights @ (np.logaddexp(0, corrected) - targets * corrected) + RIDGE * w @ w
        return float(loss), (weights * (special.expit(corrected) - targets)) @ rows + 2 * RIDGE * w

    w = optimize.minimize(cost, np.zeros(FEATURES + 1), jac=True, method="L-BFGS-B", options={"maxiter": 100}).x
    return np.append(w[:-1] / deviation, w[-1] - w[:-1] @ (mean / deviation))


def _padding(heard: Sequence[_Heard], network: Network) -> list[float]:
    """How many frames further out than the network people put starts, and ends, as a rule."""
    further: tuple[list[int], list[int]] = ([], [])
    for each in heard:
        if each.voice and (found := each.spans(network)):
            for theirs in each.voice:
                further[0].append(min((ours.start - theirs.start for ours in found), key=abs))
                further[1].append(min((theirs.end - ours.end for ours in found), key=abs))
    near = [[ms for ms in side if abs(ms) <= FARTHEST_EDGE_MS] for side in further]
    return [float(np.median(side)) / 10 if len(side) >= FEWEST_EDGES else 0.0 for side in near]
