"""The thesis's trace model: one LSTM layer of 50 units, trained on inputs with added noise.

It needs the `lstm` extra. A step of its sequences is a segment, so a rating can depend on what was said just before.
"""

from typing import Any

import equinox
import jax
import numpy as np
import optax
from jax import numpy as jnp

from ml.affect.material import Material, Opinion, folds
from ml.arrays import Floats, Ints, Records

UNITS = 50
#: A segment is heard after this many others at most, none from before a pause of this length.
EARLIER, LONGEST_PAUSE_MS = 5, 10_000
#: As a share of an average input's deviation.
NOISE = 0.9
UPDATES, BATCH, RATE, DECAY = 300, 32, 0.01, 0.1
#: JAX compiles once for each shape, so the pool is padded to a multiple of this.
ROWS_AT_ONCE = 512

_OPTIMISER = optax.adamw(optax.cosine_decay_schedule(RATE, UPDATES), weight_decay=DECAY)


def lstm(material: Material) -> Opinion:
    """A network for each fold. Their mean is the rating."""
    examples, everything = material.points
    heard, inside = histories(material.pool.segments), material.rows >= 0
    taught = _sequences(everything, np.where(inside[:, None], heard[material.rows], -1))
    taught[:, -1] = np.column_stack([examples, np.ones(len(examples))])
    ratings, held_out, networks = material.ratings.astype(np.float32), np.zeros_like(material.ratings), []
    for seed, out in enumerate(folds(len(taught))):
        networks.append(network := _train(taught[~out], ratings[~out], seed))
        held_out[out] = _predict(network, taught[out])
    pieces = (
        _sequences(everything, heard[first : first + ROWS_AT_ONCE]) for first in range(0, len(heard), ROWS_AT_ONCE)
    )
    said = np.vstack([np.column_stack([_predict(network, piece) for network in networks]) for piece in pieces])
    return Opinion(said.mean(axis=1), said.std(axis=1), held_out)


def histories(segments: Records) -> Ints:
    """(segments, EARLIER + 1) the rows that lead up to each, ending with its own. −1 is no segment."""
    order = np.lexsort([segments["start"], segments["recording"]])
    recordings, starts, ends = (segments[field][order] for field in ("recording", "start", "end"))
    is_first = np.append(True, (np.diff(recordings) != 0) | (starts[1:] - ends[:-1] > LONGEST_PAUSE_MS))
    firsts = np.maximum.accumulate(np.where(is_first, np.arange(len(order)), 0))
    places = np.arange(len(order))[:, None] + np.arange(-EARLIER, 1)
    heard = np.empty_like(places)
    heard[order] = np.where(places >= firsts[:, None], order[places.clip(0)], -1)
    return heard


def _sequences(points: Floats, heard: Ints) -> Floats:
    """(n, steps, axes + 1): the last value of a step says whether it has a segment."""
    present = (heard >= 0)[..., None]
    return np.concatenate([points[heard] * present, present], axis=-1, dtype=np.float32)


def _train(sequences: Floats, ratings: Floats, seed: int) -> Any:
    rng, keys, inputs = np.random.default_rng(seed), jax.random.split(jax.random.key(seed)), sequences.shape[-1]
    network = (equinox.nn.LSTMCell(inputs, UNITS, key=keys[0]), equinox.nn.Linear(UNITS, "scalar", key=keys[1]))
    drawn = rng.integers(len(sequences), size=(UPDATES, BATCH))
    batches = sequences[drawn]
    batches[..., :-1] += NOISE / np.sqrt(inputs) * rng.standard_normal(batches[..., :-1].shape, np.float32)
    return _descend(network, batches, ratings[drawn])


@jax.jit
def _descend(network: Any, batches: Any, ratings: Any) -> Any:
    def update(state: Any, batch: Any) -> Any:
        network, moments = state
        gradient = jax.grad(lambda trial: jnp.mean(jnp.square(_run(trial, batch[0]) - batch[1])))(network)
        change, moments = _OPTIMISER.update(gradient, moments, network)
        return (optax.apply_updates(network, change), moments), None

    return jax.lax.scan(update, (network, _OPTIMISER.init(network)), (batches, ratings))[0][0]


@jax.jit
def _run(network: Any, sequences: Any) -> Any:
    cell, output = network

    def step(state: Any, inputs: Any) -> Any:
        return jax.tree.map(lambda part: part * inputs[-1], cell(inputs, state)), None

    def rate(sequence: Any) -> Any:
        return output(jax.lax.scan(step, (jnp.zeros(UNITS), jnp.zeros(UNITS)), sequence)[0][0])

    return jax.vmap(rate)(sequences)


def _predict(network: Any, sequences: Floats) -> Floats:
    padded = np.pad(sequences, ((0, -len(sequences) % ROWS_AT_ONCE), (0, 0), (0, 0)))
    pieces = np.split(padded, len(padded) // ROWS_AT_ONCE)
    return np.concatenate([_run(network, piece) for piece in pieces])[: len(sequences)]
