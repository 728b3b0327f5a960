"""How wide a beam is at each step: as wide as asked, or as its clock can afford."""

from collections.abc import Sequence

import numpy as np

from e2exact.board.runtime.clock import Clock
from e2exact.mitm.beam.tuning import BeamTuning


class Widths:
    """Chooses the width of each step.

    Step i gets `shares[i]` times the `widest` width. If the steps to come would then overrun the
    clock, all of them are narrowed by the same factor.

    `spent` and `states` are fading sums over the steps so far, whose ratio is a state's cost.
    """

    def __init__(
        self, widest: int, shares: Sequence[float], clock: Clock, tuning: BeamTuning
    ) -> None:
        self._widest, self._shares, self._clock, self._tuning = widest, shares, clock, tuning
        # This is, for each step, the sum of its share and all later ones.
        self._to_come = np.cumsum(shares[::-1])[::-1].tolist()
        self.spent = self.states = 0.0
        self._left = self._clock.work_left

    def measure(self) -> None:
        """Call this before each step, to count what the last one cost."""
        left = self._clock.work_left
        # A signal takes all the time that is left, which no step has cost.
        if self._left > left > 0:
            self.spent += self._left - left
        self._left = left

    def next(self, step: int, states: int) -> int:
        """Return the width for this step, which starts from so many states."""
        tuning, widest = self._tuning, float(self._widest)
        if self.spent:
            affordable = tuning.margin * self._left * self.states / self.spent - states
            widest = min(widest, affordable / self._to_come[step])
        self.spent *= tuning.memory_of_costs
        self.states = tuning.memory_of_costs * self.states + states
        width = min(widest * self._shares[step], tuning.most_growth * max(states, tuning.sample))
        narrowest = min(tuning.narrowest, self._widest)
        return max(int(width), narrowest)
