"""The routes of a plan's starts, which share one set of suffix tables.

With K + 1 units of weight, and at least one at each start, a prefix's limit is its weight less one.
So it rises by the same steps at the same cells, wherever the start is. Then what a node can still
do depends on its cell and on how far its cost is below the cap, and not on the start. The tables
are built once, along the cycle unrolled into a line.

They look past a route's end, into a second lap of the same cells. That loses nothing: a lap has at
most K breaks and raises the limit by K + 1, so a filling that keeps the first lap's limits keeps
the second's. No table is used where it indexes a seam across the start, since that seam's colour is
either not known yet, or counted already. A seam that it does not index costs nothing.
"""

import threading
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from e2exact.board.problem import NONE
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.clock import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.chains import with_chains
from e2exact.mitm.charges import Int64s, charged_depths, charges_along
from e2exact.mitm.route import (
    Pruning,
    Route,
    build_route,
    depths_of_neighbours,
    limit_lookups,
    set_keys,
)
from e2exact.mitm.simd import Bytes
from e2exact.mitm.spread import Plan
from e2exact.mitm.suffix import add_suffix_tables, choose_axes

# The line has this many cells past the lap's end, and half a lap before its beginning. Stored
# cursors depend on both.
_HORIZON = 20


class Lap(NamedTuple):
    """The shared tables, and how to read them at each position in the plan's order."""

    allowed: Bytes  # this and the next two are as in a route
    lookups: Int64s  # [position, cost, 2]
    caps: Int64s  # [position]
    seams: Int64s  # [position, axis]: as in `Axes`, with depths counted from this position
    strides: Int64s  # [position, axis]
    lowest: Int64s  # [position, axis]: the lowest colour on that axis
    behind: Int64s  # [position]: how many cells back the seams on its axes begin
    ahead: Int64s  # [position]: how many cells on they end


class Routes:
    """Builds the route of each start of a plan. Any number of threads may share it.

    Building tables raises AbandonedError if the clock runs out.
    """

    def __init__(
        self,
        candidates: Candidates,
        plan: Plan,
        budget: int,
        pruning: Pruning,
        clock: Clock | None = None,
    ) -> None:
        self._candidates, self._plan, self._budget = candidates, plan, budget
        self._pruning, self._clock = pruning, clock
        self._shared = pruning.cyclic and budget > 0 and sum(plan.weights) == budget + 1
        # This many starts use each set of tables.
        self.sharing = len(plan.starts(budget)) if self._shared else 1
        self._lock = threading.Lock()
        self._lap: Lap | None = None

    def without_tables(self, start: int) -> Route:
        """Return the start's route with no suffix tables, which is quick to build."""
        order, limits = self._plan.from_start(start, self._budget)
        route = build_route(self._candidates, order, limits, replace(self._pruning, suffix_keys=0))
        return with_chains(self._candidates, order, route) if self._pruning.chains else route

    def with_tables(self, start: int) -> Route:
        """Return the start's route with all the pruning that was asked for."""
        if self._pruning.chains or not self._pruning.suffix_keys:
            return self.without_tables(start)
        if not self._shared:
            order, limits = self._plan.from_start(start, self._budget)
            return build_route(self._candidates, order, limits, self._pruning, self._clock)
        return _on_lap(self.without_tables(start), start, self.lap())

    def lap(self) -> Lap:
        """Return the tables that the starts share. The first caller builds them."""
        with self._lock:
            if self._lap is None:
                self._lap = self._build_lap()
            return self._lap

    def _build_lap(self) -> Lap:
        candidates, size, pruning = self._candidates, self._candidates.size, self._pruning
        cycle = np.array(self._plan.order, np.int32)
        lap = range(size // 2, size // 2 + size)
        depths = np.arange(lap.stop + _HORIZON, dtype=np.int32)[:, None]
        positions = (depths[:, 0] - lap.start) % size
        order = cycle[positions]
        across = _neighbours_on_the_line(candidates, cycle, positions)

        # The limits are raised by the budget, so that no node's cost is negative here.
        weights = np.array(self._plan.weights)[positions]
        limits = (self._budget + 1 + np.cumsum(weights)).astype(np.int32)
        earlier_cells = np.where(across == NONE, depths, np.minimum(across, depths))
        charges = charges_along(limits, earlier_cells)

        lookups = limit_lookups(candidates, order, charges)
        axes = choose_axes(candidates, order, across, pruning.suffix_keys)
        levels = pruning.suffix_levels
        allowed = add_suffix_tables(
            candidates, order, across, charges, axes, levels, lookups, self._clock, lap
        )
        used = axes.seams != NONE
        seams = np.where(used, axes.seams - 4 * depths, 0)
        cells_ahead = np.where(used, across.ravel()[axes.seams] - depths, 0)
        return Lap(
            allowed=allowed,
            lookups=lookups[lap],
            caps=charges.caps[lap],
            seams=seams[lap],
            strides=axes.strides[lap],
            lowest=axes.lowest[axes.seams[lap]],
            behind=-(seams[lap] // 4).min(axis=1),
            ahead=cells_ahead[lap].max(axis=1),
        )


def _neighbours_on_the_line(candidates: Candidates, cycle: Ints, positions: Ints) -> Ints:
    """Do what `depths_of_neighbours` does, for a line that visits these positions of the cycle.

    A cell occurs on the line more than once, so a seam could run either way. Each one runs forward
    from the cell that it is charged to.
    """
    size, length = len(cycle), len(positions)
    own = np.arange(size)[:, None]
    neighbours = depths_of_neighbours(candidates.problem, cycle)
    forward = (neighbours - own) % size
    gaps = np.where(charged_depths(neighbours, cycle) == own, forward, forward - size)
    across = np.arange(length)[:, None] + gaps[positions]
    on_the_line = (neighbours[positions] != NONE) & (across >= 0) & (across < length)
    return np.where(on_the_line, across, NONE).astype(np.int32)


def _on_lap(route: Route, start: int, lap: Lap) -> Route:
    """Point a route that has no tables at the lap's."""
    size, costs = route.lookups.shape[:2]
    depths = np.arange(size)
    positions = (start + depths) % size
    lap_caps = lap.caps[positions]

    # A table is of no use if one of its seams crosses the start.
    usable = (lap.behind[positions] <= depths) & (depths + lap.ahead[positions] < size)
    # A cap is odd where rebates count. A table that knows none cannot judge a cost that has one.
    usable &= lap_caps % 2 >= route.caps % 2

    # A cost on the route stands for the cost on the lap that is as far below its cap. Where only
    # the lap has an odd cap, this grants every node a rebate, which can only help it.
    lap_costs = np.arange(costs) + (lap_caps - route.caps)[:, None]
    lap_costs = np.minimum(lap_costs, lap.lookups.shape[1] - 1)
    route.lookups[usable] = lap.lookups[positions[:, None], lap_costs][usable]

    seams = np.where(usable[:, None], lap.seams[positions] + 4 * depths[:, None], 0)
    strides = np.where(usable[:, None], lap.strides[positions], 0)
    set_keys(route.steps, seams, strides, lap.lowest[positions])
    return route._replace(allowed=lap.allowed)
