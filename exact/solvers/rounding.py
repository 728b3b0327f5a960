"""From a solver's floating-point bound to a number of breaks."""

import math

# Far above the solvers' own tolerances, so that 3.0001 is never read as a proof of 4.
_TOLERANCE = 1e-3


def whole_bound(bound: float) -> int:
    """The fewest breaks that the bound allows. A negative or missing bound says nothing."""
    return max(0, math.ceil(bound - _TOLERANCE)) if abs(bound) < 1e9 else 0
