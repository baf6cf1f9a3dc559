"""A share of plain counts."""

from statistics import NormalDist

from ml.estimates.estimate import LEVEL, Estimate

Z = NormalDist().inv_cdf((1 + LEVEL) / 2)


def wilson(hits: int, size: int, z: float = Z) -> Estimate:
    """With Wilson's score interval, which stays between 0 and 1 and does not vanish at either."""
    middle = (hits + z**2 / 2) / (size + z**2)
    reach = z * (hits * (size - hits) / size + z**2 / 4) ** 0.5 / (size + z**2)
    return Estimate(hits / size, max(0, middle - reach), min(1, middle + reach))
