"""A perceptron with one hidden layer of radial basis units, a transfer function that scikit-learn's MLP lacks."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints

UNITS = 100
#: The loss is the summed cross-entropy plus this much of half the squared weights.
DECAY = 1.0
ITERATIONS = 100


@dataclass(frozen=True)
class Mlp:
    """A hidden unit answers exp(−(w·x + b)²), and a softmax over their weighted sums gives the class."""

    classes: Ints  # (classes,)
    mean: Floats  # (dims,)
    deviation: float
    hidden: Floats  # (dims + 1, UNITS)
    output: Floats  # (UNITS + 1, classes)

    @classmethod
    def fit(cls, vectors: Floats, labels: Ints, rng: np.random.Generator) -> Self:
        """Fit (n, dims) vectors of any scale to (n,) labels by L-BFGS."""
        classes, index = np.unique(labels, return_inverse=True)
        mean, deviation = vectors.mean(axis=0), max(float(np.sqrt(vectors.var(axis=0).mean())), 1e-6)
        inputs = _with_ones((vectors - mean) / deviation)
        hidden = rng.normal(0, inputs.shape[1] ** -0.5, inputs.shape[1] * UNITS)
        start = np.concatenate([hidden, np.zeros((UNITS + 1) * len(classes))])
        best = scipy.optimize.minimize(
            loss, start, (inputs, index), "L-BFGS-B", jac=True, options={"maxiter": ITERATIONS}
        )
        return cls(classes, mean, deviation, *_layers(best.x, inputs))

    def predict(self, vectors: Floats) -> Ints:
        answers = _radial(_with_ones((vectors - self.mean) / self.deviation) @ self.hidden)
        predicted: Ints = self.classes[(answers @ self.output[:-1] + self.output[-1]).argmax(axis=1)]
        return predicted


def loss(weights: Floats, inputs: Floats, index: Ints) -> tuple[float, Floats]:
    """The loss and its gradient, for both layers' weights end to end, (n, dims + 1) inputs and (n,) class numbers."""
    hidden, output = _layers(weights, inputs)
    sums = inputs @ hidden
    answers = _radial(sums)
    logs = scipy.special.log_softmax(answers @ output[:-1] + output[-1], axis=1)
    truth = np.arange(len(index)), index
    errors = np.exp(logs)
    errors[truth] -= 1
    slopes = [-2 * inputs.T @ (errors @ output[:-1].T * sums * answers), answers.T @ errors, errors.sum(axis=0)]
    value = DECAY * weights @ weights / 2 - logs[truth].sum(dtype=np.float64)
    return float(value), DECAY * weights + np.concatenate(slopes, axis=None)


def _radial(sums: Floats) -> Floats:
    answers: Floats = np.exp(-np.minimum(np.square(sums), 30))  # smaller answers would be subnormal, and slow
    return answers


def _layers(weights: Floats, inputs: Floats) -> tuple[Floats, Floats]:
    hidden, output = np.split(weights.astype(inputs.dtype), [inputs.shape[1] * UNITS])
    return hidden.reshape(-1, UNITS), output.reshape(UNITS + 1, -1)


def _with_ones(rows: Floats) -> Floats:
    return np.hstack([rows, np.ones((len(rows), 1))], dtype=np.float32)
