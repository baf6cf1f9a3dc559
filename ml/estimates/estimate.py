from typing import NamedTuple

#: How often an interval is meant to hold the truth.
LEVEL = 0.9
#: Nothing is estimated from fewer checks.
FEWEST_CHECKS = 8
#: Recordings are beyond the checks' reach until about this many have been drawn since they were added.
THINNEST = 4


class Estimate(NamedTuple):
    value: float
    low: float
    high: float
