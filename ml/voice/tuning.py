"""Tuning the network to a project, from what people said is voice and is not.

The network stays as it is, and gets a linear correction to its log odds. The correction pays for every change that it
would make on the training material's voice, which keeps labels that all say "not voice" from teaching it that nothing
is. Edges that people moved change only the padding.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask
from ml.time import Span, from_samples
from ml.voice.listening import Judging, shipped
from ml.voice.network import RULE, TUNING_SIZE, Network, layers
from ml.voice.spectra import STEP_MS, step_length

#: Audio to give on either side of what was labelled, where the recording has it. The network hears levels this far.
CONTEXT_MS = 15_000
MOST_EXAMPLES = 400
FEWEST_EXAMPLES = FOLDS = 3
#: Steps of each kind that are taken from one example.
MOST_STEPS = 30
LOUD_DB = 15
#: In log odds. A label asks for no greater fall than this, so one that rejects clear speech soon stops pulling.
MOST_FALL, MOST_RISE = 10, 8
#: The price of moving the log odds of the training material by 1, against the loss of one example.
STIFFNESS = 2.5
#: Beyond this many corrections, the price rises with their number.
ENOUGH_EXAMPLES = 15
RIDGE = 0.01
#: A tuning must take away this share of the errors on examples that it was not fitted to.
LEAST_GAIN = 0.05
FEWEST_EDGES = 8
FARTHEST_EDGE_MS = 400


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
    #: (steps / 2, FEATURES), in 16 bits to save memory.
    features: Floats
    levels: Floats
    rate: int
    voice: Sequence[Span]
    #: (steps,): 1 for voice, 0 for none, and -1 where nobody said.
    said: Ints

    @cached_property
    def lesson(self) -> tuple[Floats, Floats, Floats]:
        """The features, log odds and target probabilities of the steps to fit."""
        voice, found = self.said == 1, _inside(self.spans(Network()), len(self.odds), self.rate)
        # Of what is not voice, the steps that sound most like it are the ones that make a segment.
        rejected = np.flatnonzero((self.said == 0) & ~_near(voice))
        rejected = rejected[np.argsort(-self.odds[rejected], kind="stable")[:MOST_STEPS]]
        # Voice as people mark it takes in pauses. So what was found should stay as it is, and of what was missed
        # only the loud part is sure.
        loud = self.levels > self.levels[voice].max(initial=-np.inf) - LOUD_DB
        kept, missed = voice & found, voice & loud & ~_near(found)
        steps = np.concatenate([rejected, _some(kept), _some(missed)])
        targets = scipy.special.expit(self.odds + np.select([kept, missed], [0.0, np.inf], -MOST_FALL))
        return self.features[steps // 2], self.odds[steps], targets[steps]

    def spans(self, network: Network) -> list[Span]:
        duration_ms = from_samples(len(self.odds) * step_length(self.rate), self.rate)
        return network.rule.spans(network.tuned(self.odds, self.features), self.levels, self.rate, duration_ms)

    def error(self, network: Network) -> float:
        """The share of the labelled steps that it gets wrong."""
        found = _inside(self.spans(network), len(self.odds), self.rate)
        return float(np.mean((found != self.said)[self.said >= 0]))


def tune(examples: Iterable[Example]) -> Floats | None:
    """A (TUNING_SIZE,) float32 tuning for `Network`, or None unless one does better on examples left out in turn.

    Only the first `MOST_EXAMPLES` are read, one at a time.
    """
    every = (_hear(example) for example in islice(examples, MOST_EXAMPLES) if len(example.samples))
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
    return _Heard(
        verdicts[:, 0].astype(np.float32), verdicts[::2, 1:].copy(), levels, example.rate, example.voice, said
    )


def _inside(spans: Iterable[Span], steps: int, rate: int) -> Mask:
    """(steps,) whether the middle of each lies in one of the spans."""
    middles, inside = (np.arange(steps) + 0.5) * step_length(rate) * 1000 / rate, np.zeros(steps, bool)
    for span in spans:
        inside[slice(*np.searchsorted(middles, span))] = True
    return inside


def _near(steps: Mask) -> Mask:
    near: Mask = scipy.ndimage.maximum_filter1d(steps, 2 * FARTHEST_EDGE_MS // STEP_MS + 1)
    return near


def _some(steps: Mask) -> Ints:
    return np.flatnonzero(steps)[:: steps.sum() // MOST_STEPS + 1]


def _fit(heard: Sequence[_Heard]) -> Floats:
    tuning = np.zeros(TUNING_SIZE, np.float32)
    tuning[:-2] = _correction(heard)
    tuning[-2:] = _padding(heard, Network(tuning))
    return tuning


def _correction(heard: Sequence[_Heard]) -> Floats:
    """Weights, bias and most rise, by logistic regression with the network's own log odds as an offset."""
    features, odds, targets = (
        np.concatenate(part, dtype=float) for part in zip(*(each.lesson for each in heard), strict=True)
    )
    moments = shipped("anchors")["moments"].astype(float)
    # In these coordinates, the squared length of the weights is the mean squared change on the training material.
    whitening = np.linalg.inv(np.linalg.cholesky(moments + RIDGE * np.eye(len(moments)))).T
    rows = np.column_stack([features, np.ones(len(features))]) @ whitening
    stiffness = STIFFNESS * max(1, np.abs(targets - scipy.special.expit(odds)).sum() / MOST_STEPS / ENOUGH_EXAMPLES)

    def cost(w: Floats) -> tuple[float, Floats]:
        corrected = odds + rows @ w
        loss = np.sum(np.logaddexp(0, corrected) - targets * corrected) / MOST_STEPS + stiffness * w @ w
        return float(loss), (scipy.special.expit(corrected) - targets) @ rows / MOST_STEPS + 2 * stiffness * w

    weights = whitening @ scipy.optimize.minimize(cost, np.zeros(len(moments)), jac=True, method="L-BFGS-B").x
    # Unless somebody marked voice that was missed, nothing should come to sound more like voice.
    return np.append(weights, MOST_RISE * (targets == 1).any())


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
