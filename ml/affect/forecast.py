"""One rating tier's part of a round: from rated segments to a rating for all of them."""

from dataclasses import dataclass

import numpy as np

from ml.affect import methods
from ml.affect.material import FEWEST_EXAMPLES, Material, sample
from ml.arrays import Floats, Ints, Records
from ml.learning.centring import candidates, choose
from ml.learning.pool import Part, Pool
from ml.threads import threads_for

#: What a round keeps for each row of the pool. NaN is none.
RATING = np.dtype([("rating", np.float64)])


@dataclass(frozen=True)
class Forecast:
    """The estimator that modAL's learner holds for a rating tier, as a `Belief` is for a category tier."""

    pool: Pool
    #: (examples, PLACE_DIMS) where the examples lie: first the pool's in order, then those from outside it.
    known: Floats
    #: (examples,) their ratings.
    targets: Floats
    #: (segments,) within the range of the examples' ratings. None until there are enough of those.
    ratings: Floats | None
    #: (segments,) how far models that were fitted to different examples differ, on the ratings' scale.
    disagreement: Floats
    #: (examples,) each as rated by a model that was not fitted to it, or NaN.
    held_out: Floats
    #: The centring that was chosen, as a phrase for people to read. Empty if none was.
    choice: str = ""

    @property
    def segments(self) -> Records:
        return self.pool.segments


def forecast(
    pool: Pool,
    ratings: Floats,
    extra: tuple[Part, Floats] | None = None,
    speakers: Ints | None = None,
    method: str = methods.DEFAULT,
) -> Forecast:
    """Train on the rows of the pool whose rating is not NaN, and on `extra` examples from outside it.

    `speakers` is an id or 0 for each row of the pool.
    """
    rows: Ints = np.flatnonzero(~np.isnan(ratings))
    known, targets = pool.segments["place"][rows], ratings[rows]
    if extra:
        known, targets = np.vstack([known, extra[0].segments["place"]]), np.concatenate([targets, extra[1]])
    held_out = np.full(len(targets), np.nan)
    if len(targets) < FEWEST_EXAMPLES or not np.ptp(targets):
        return Forecast(pool, known, targets, None, np.zeros(len(pool), np.float32), held_out)

    chosen = methods.usable(method)
    taught = sample(len(targets), chosen.most_examples)
    inside, outside = rows[taught[taught < len(rows)]], taught[taught >= len(rows)] - len(rows)
    vectors = np.vstack([pool.vectors(inside), extra[0].vectors(outside)]) if extra else pool.vectors(inside)
    inside = np.pad(inside, (0, len(outside)), constant_values=-1)
    mean, deviation = targets.mean(), targets.std()
    standard = ((targets[taught] - mean) / deviation).astype(np.float32)
    with threads_for(len(taught)):
        coordinates = vectors @ pool.survey.axes
        if centring := choose(candidates(pool, speakers), inside, coordinates, standard):
            vectors -= centring.offsets(inside, coordinates)
        opinion = methods.load(chosen)(Material(pool, centring, inside, vectors, standard))

    def on_scale(said: Floats) -> Floats:
        scaled: Floats = (mean + deviation * said.astype(float)).clip(targets.min(), targets.max())
        return scaled

    # The examples that the sample left out are held out as they are.
    held_out[: len(rows)], held_out[taught] = on_scale(opinion.ratings[rows]), on_scale(opinion.held_out)
    choice = centring.phrase if centring else ""
    return Forecast(pool, known, targets, on_scale(opinion.ratings), deviation * opinion.disagreement, held_out, choice)
