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
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.chains import with_chains
from e2exact.mitm.charges import Int64s, charged_depths, charges_along
from e2exact.mitm.route import (
    Pruning,
    Route,
    build_route,
    depths_of_neighbours,
    limit_rows,
    set_keys,
)
from e2exact.mitm.simd import Bytes
from e2exact.mitm.spread import Plan
from e2exact.mitm.suffix import add_suffix_tables, choose_axes

# Cells past the lap's end. Stored cursors depend on this, and on the cells before the lap.
_HORIZON = 20


class _Lap(NamedTuple):
    """The tables, and for each position in the plan's order how to read them."""

    allowed: Bytes
    rows: Int64s  # [position, cost], as in a route
    caps: Int64s
    seams: Int64s  # [position, axis]: 4 × the earlier cell's distance ahead, at most 0, + its side
    strides: Int64s
    lowest: Int64s
    behind: Int64s  # [position]: how far back the seams on its axes begin,
    ahead: Int64s  # and how far on they end


class Routes:
    """For any number of threads. Building tables raises AbandonedError if the clock runs out."""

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
        self.sharing = len(plan.starts(budget)) if self._shared else 1  # starts to a set of tables
        self._lock = threading.Lock()
        self._lap: _Lap | None = None

    def without_tables(self, start: int) -> Route:
        order, limits = self._plan.from_start(start, self._budget)
        route = build_route(self._candidates, order, limits, replace(self._pruning, suffix_keys=0))
        return with_chains(self._candidates, order, route) if self._pruning.chains else route

    def with_tables(self, start: int) -> Route:
        if self._pruning.chains or not self._pruning.suffix_keys:
            return self.without_tables(start)
        if not self._shared:
            order, limits = self._plan.from_start(start, self._budget)
            return build_route(self._candidates, order, limits, self._pruning, self._clock)
        route = self.without_tables(start)
        with self._lock:
            self._lap = self._lap or self._build_lap()
        return _on_lap(route, start, self._lap)

    def _build_lap(self) -> _Lap:
        candidates, size, pruning = self._candidates, self._candidates.size, self._pruning
        cycle, first = np.array(self._plan.order, np.int32), size // 2
        line = np.arange(first + size + _HORIZON, dtype=np.int32)[:, None]
        positions, own = (line[:, 0] - first) % size, np.arange(size)[:, None]

        # Each seam runs forward from the cell that it is charged to.
        neighbours = depths_of_neighbours(candidates.problem, cycle)
        gaps = (neighbours - own) % size - size * (charged_depths(neighbours, cycle) != own)
        across = (line + gaps[positions]).astype(np.int32)
        across[(neighbours[positions] == NONE) | (across < 0) | (across >= len(line))] = NONE
        # Raised by the budget, so that a node's cost is not negative here, whatever its slack.
        limits = self._budget + 1 + np.cumsum(np.array(self._plan.weights)[positions])
        charges = charges_along(limits, np.where(across == NONE, line, np.minimum(across, line)))

        order, lap = cycle[positions], range(first, first + size)
        rows = limit_rows(candidates, order, charges)
        axes = choose_axes(candidates, order, across, pruning.suffix_keys)
        allowed = add_suffix_tables(
            candidates, order, across, charges, axes, pruning.suffix_levels, rows, self._clock, lap
        )
        used = axes.seams != NONE
        seams = np.where(used, axes.seams - 4 * line, 0)
        ahead = np.where(used, across.ravel()[axes.seams] - line, 0).max(axis=1)
        columns = rows, charges.caps, seams, axes.strides, axes.lowest[axes.seams]
        return _Lap(allowed, *(c[lap] for c in (*columns, -(seams // 4).min(axis=1), ahead)))


def _on_lap(route: Route, start: int, lap: _Lap) -> Route:
    """Point a route that has no tables at the lap's."""
    size, costs = route.rows.shape[:2]
    depths = np.arange(size)
    at = (start + depths) % size
    usable = (lap.behind[at] <= depths) & (depths + lap.ahead[at] < size)
    # A table that knows no rebates cannot place a cost that may have one.
    usable &= lap.caps[at] % 2 >= route.caps % 2
    # Where only the lap has an odd cap, this grants every node a rebate, which can only help it.
    shifted = np.arange(costs) + (lap.caps[at] - route.caps)[:, None]
    rows = lap.rows[at[:, None], np.minimum(shifted, lap.rows.shape[1] - 1)]
    route.rows[usable] = rows[usable]
    seams = np.where(usable[:, None], lap.seams[at] + 4 * depths[:, None], 0)
    set_keys(route.steps, seams, lap.strides[at] * usable[:, None], lap.lowest[at])
    return route._replace(allowed=lap.allowed)
