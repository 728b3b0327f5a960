"""Runs one work unit: builds its route, searches it, and counts or lists what it finds."""

import functools
import math
import threading
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.errors import SoundnessError
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.cycle import Routes
from e2exact.mitm.depth_first import DepthFirstSearch, Paths, batch_size
from e2exact.mitm.merging import Layer, layers
from e2exact.mitm.once import Numberings, Starts
from e2exact.mitm.route import Route
from e2exact.mitm.simd import Bytes
from e2exact.mitm.suffix import AbandonedError
from e2exact.search.units import Sweep, Task, Unit, UnitReport, is_full

_NODES_A_BATCH = 30_000  # Sorting out one batch of fillings takes as long as this many nodes.
_NODES_A_TABLE = 1500  # So does building the suffix table of one depth.
_DEEPER_LAYER_MARGIN = 1.1  # A deeper layer costs more to hold, so it must save this much more.

_per_thread = threading.local()


def thread_search() -> DepthFirstSearch:
    """Return this thread's own search state, with its count of nodes at zero."""
    if not hasattr(_per_thread, "dfs"):
        _per_thread.dfs = DepthFirstSearch()
    dfs: DepthFirstSearch = _per_thread.dfs
    dfs.nodes = 0
    return dfs


class UnitRunner:
    """Runs the units of one task, from any number of threads."""

    def __init__(
        self,
        candidates: Candidates,
        task: Task,
        threads: int = 1,
        clock: Clock | None = None,
    ) -> None:
        self.candidates = candidates
        self.task = task
        self._routes = Routes(candidates, task.plan, task.budget, task.pruning, clock)
        # The cache must not refer to the runner, or its tables would outlive the sweep.
        self._route_with_tables = functools.lru_cache(threads + 1)(self._routes.with_tables)
        self._lock = threading.Lock()
        self._merged_batches: list[tuple[Bytes, int]] = []
        # With a budget of 0 there is one start, so the search meets each filling once. If each
        # also stands for equally many numbered fillings, they can be counted without a look.
        meets_each_once = task.counting and not task.listing and task.budget == 0
        self._counts_unseen = meets_each_once and _same_multiplicity(candidates)

    def run(self, unit: Unit, max_nodes: int) -> UnitReport:
        start = 0 if self.task.merged else unit.start
        wasted_nodes = 0
        is_new = not unit.cursor.taken
        if is_new and self.task.pruning.suffix_keys:
            # Most starts are over sooner than their suffix tables could be built, so try without.
            cost = _NODES_A_TABLE * self.candidates.size // math.isqrt(self._routes.sharing)
            route = self._routes.without_tables(start)
            without_tables = self._search(route, unit, min(4 * max_nodes, cost))
            if not without_tables.remainder:
                return without_tables
            wasted_nodes = without_tables.nodes
        try:
            route = self._route_with_tables(start)
        except AbandonedError:
            # The clock ran out before the tables were built, so the whole unit remains.
            return UnitReport(wasted_nodes, 0, None, [unit])
        report = self._search(route, unit, max_nodes)
        return report._replace(nodes=report.nodes + wasted_nodes)

    def _search(self, route: Route, unit: Unit, max_nodes: int) -> UnitReport:
        dfs = thread_search()
        dfs.begin(self.candidates.masks, route)
        copies_of_each_root = 1
        if self.task.merged:
            roots, copies_of_each_root = self._merged_batch(unit.start)
            dfs.stand_on(roots, self.task.merged)
        dfs.seek(unit.cursor)

        count = 0
        listed: list[Ints] = []
        if not self.task.counting:
            if dfs.advance(max_nodes):
                _, paths, _ = dfs.arrivals()
                filling = self._fillings(unit.start, paths[0])
                return UnitReport(dfs.nodes, 0, tuple(filling.tolist()), [])
        elif self._counts_unseen:
            arrivals = dfs.advance(max_nodes, stop_at_goal=False)
            count = arrivals * copies_of_each_root * self._common_multiplicity()
        else:
            count = self._count_one_by_one(dfs, unit.start, max_nodes, listed)
        remainder = [Unit(unit.start, cursor) for cursor in dfs.remainder()]
        return UnitReport(dfs.nodes, count, None, remainder, listed, dfs.by_depth)

    def _fillings(self, start: int, paths: Paths) -> Ints:
        order, _ = self.task.plan.from_start(start, self.task.budget)
        return self.candidates.filling(order, paths)

    # Counting. The search treats identical pieces, and rotations that look alike, as one. So each
    # filling that it finds stands for several by numbered pieces, which is its *multiplicity*.

    def _count_one_by_one(
        self, dfs: DepthFirstSearch, start: int, max_nodes: int, listed: list[Ints]
    ) -> int:
        """Count the fillings that the search arrives at. For a listing, add them to `listed`."""
        count = 0
        sorting_cost = 0
        while not (dfs.finished or dfs.nodes + sorting_cost >= max_nodes or is_full(listed)):
            if not dfs.advance(max_nodes - dfs.nodes):
                continue
            _, paths, _ = dfs.arrivals()
            sorting_cost += _NODES_A_BATCH
            if self.task.budget or self.task.listing:
                # Several starts may reach a filling, but it belongs to only one of them.
                fillings = self._fillings(start, paths)
                ours = self._starts.belong_to(start, fillings)
                paths, fillings = paths[ours], fillings[ours]
                if self.task.listing:
                    listed.extend(fillings[self._numberings.are_standard(fillings)])
            count += self._total_multiplicity(paths)
        return count

    @functools.cached_property
    def _starts(self) -> Starts:
        task = self.task
        return Starts(self.candidates.problem, task.plan, task.budget, task.pruning.cyclic)

    @functools.cached_property
    def _numberings(self) -> Numberings:
        return Numberings(self.candidates.problem)

    def _common_multiplicity(self) -> int:
        """Return the multiplicity that all fillings have, when they all have the same."""
        multiplicities = self.candidates.multiplicities
        pieces = self.candidates.pieces[: len(multiplicities)].tolist()
        by_piece = dict(zip(pieces, multiplicities, strict=True))
        return math.prod(by_piece.values())

    def _total_multiplicity(self, paths: Paths) -> int:
        if not len(paths):
            return 0
        factors = np.array(self.candidates.multiplicities)[paths]
        largest_total = int(factors.max()) ** paths.shape[1] * len(paths)
        if largest_total >= 2**63:
            factors = factors.astype(object)  # Python's own integers cannot overflow.
        return int(factors.prod(axis=1).sum())

    # Merged counts

    def merged_sweep(self, least_saving: float, clock: Clock) -> Sweep | None:
        """Return a sweep from the layer whose merging saves most, if the count can be merged."""
        if not self._counts_unseen:
            return None
        best = None
        for layer in self._layers():
            clock.tick()
            if layer.saving >= _DEEPER_LAYER_MARGIN * (best.saving if best else least_saving):
                best = layer
            if clock.expired:
                break
        if best is None:
            return None
        size = batch_size(self._routes.without_tables(0))
        task = replace(self.task, merged=best.depth, merged_digest=best.digest(size))
        return Sweep(task, [Unit(number) for number in range(len(best.batches(size)))])

    def _layers(self) -> Iterator[Layer]:
        order, _ = self.task.plan.from_start(0, 0)
        return layers(self.candidates, order, self._routes.without_tables(0))

    def _merged_batch(self, number: int) -> tuple[Bytes, int]:
        """Return one batch of the merged layer, and how many equal nodes each stands for."""
        with self._lock:
            if not self._merged_batches:
                task, size = self.task, batch_size(self._routes.without_tables(0))
                layer = next((one for one in self._layers() if one.depth == task.merged), None)
                if layer is None or layer.digest(size) != task.merged_digest:
                    raise SoundnessError("a work unit does not belong to this search")
                self._merged_batches = layer.batches(size)
        return self._merged_batches[number]


def _same_multiplicity(candidates: Candidates) -> bool:
    return candidates.problem.exact_pool or max(candidates.multiplicities) == 1
