from typing import NamedTuple

#: How often an interval is meant to hold the truth.
LEVEL = 0.9
#: Nothing is estimated from fewer checks.
FEWEST_CHECKS = 8


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
