"""When a hunt's next point may come. This is an extrapolation, and is always called a forecast.

A beam's score grows about in step with the logarithm of its work. So a straight line is fitted to
the last beams, and extended to the score from which a beam is as likely as not to beat the best.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from e2exact.board.runtime.wording import YEAR, duration
from e2exact.hunting.record import FinishedBeam, RunningBeam

# Only beams with this share of the last one's work are fitted, since narrow beams gain faster.
_LEAST_SHARE = 1 / 2000
_FEWEST_BEAMS = 4
# A line so flat that a point costs more than this factor is no sign of any gain to come.
_MOST_COST_OF_A_POINT = 1000


class Forecast(NamedTuple):
    score: int
    nodes: float  # the hunt's whole work by then
    cost_of_a_point: float  # as a factor of the work
    seconds: float  # from now on, at the mean speed so far

    def __str__(self) -> str:
        when = "over a year" if self.seconds > YEAR else f"roughly {duration(self.seconds)}"
        return (
            f"Forecast, not a promise: a {self.score} may take {when} more, or much longer. "
            f"Lately a point has cost about {self.cost_of_a_point:.0f} times the work."
        )


def forecast(
    beams: Sequence[FinishedBeam],
    best_score: int,
    nodes: int,
    seconds: float,
    running: RunningBeam | None = None,
) -> Forecast | None:
    """Forecast the next point of a hunt that has done this work, if its beams show a trend."""
    fitted = [beam for beam in beams if beam.nodes >= _LEAST_SHARE * beams[-1].nodes]
    logs = np.log([beam.nodes for beam in fitted])
    if len(fitted) < _FEWEST_BEAMS or np.ptp(logs) < 1:
        return None
    slope, intercept = np.polyfit(logs, [beam.score for beam in fitted], 1)
    if slope < 1 / math.log(_MOST_COST_OF_A_POINT):
        return None
    # The line gives a mean of whole scores, so half a point above the best makes it even odds.
    beam_nodes = math.exp(min((best_score + 0.5 - intercept) / slope, 100))
    # If the line says that the point is overdue, it may come with the next beam of the same work.
    needed = fitted[-1].total_nodes + max(beam_nodes, fitted[-1].nodes)
    needed = max(needed, nodes + fitted[-1].nodes)
    if running and running.fraction > 0:
        # A beam's best boards come at its end, and its later cells cost more than those so far.
        needed = max(needed, nodes + running.nodes * (1 / running.fraction - 1))
    return Forecast(best_score + 1, needed, math.exp(1 / slope), (needed - nodes) * seconds / nodes)
