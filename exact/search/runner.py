"""Runs one work unit: builds its route, searches it, and counts or lists what it finds."""

import functools
import math
import threading
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.errors import SoundnessError
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.cycle import Routes
from e2exact.mitm.depth_first import DepthFirstSearch, Paths, batch_size
from e2exact.mitm.merging import Layer, layers
from e2exact.mitm.once import Numberings, Starts
from e2exact.mitm.route import Route
from e2exact.mitm.simd import Bytes
from e2exact.mitm.suffix import AbandonedError
from e2exact.search.units import Sweep, Task, Unit, UnitReport, is_full

_NODES_A_BATCH = 30_000  # what sorting out one batch of fillings costs
_NODES_A_TABLE = 1500  # what building one depth's suffix table costs


_per_thread = threading.local()


def thread_search() -> DepthFirstSearch:
    """This thread's own search state."""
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
        self.candidates, self.task = candidates, task
        self._routes = Routes(candidates, task.plan, task.budget, task.pruning, clock)
        # The cache must not refer to the runner, or its tables would outlive the sweep.
        self._route = functools.lru_cache(threads + 1)(self._routes.with_tables)
        self._lock, self._batches = threading.Lock(), list[tuple[Bytes, int]]()
        # With a budget of 0 there is one start, so the search meets each filling once.
        plain = not (task.listing or task.budget)
        self._uniform = task.counting and plain and _same_multiplicity(candidates)

    def merged_sweep(self, least_saving: float, clock: Clock) -> Sweep | None:
        """The task from the layer whose merging saves most, if it is a count that can be merged."""
        best = None
        for layer in self._layers() if self._uniform else ():
            clock.tick()
            if layer.saving >= 1.1 * (best.saving if best else least_saving):
                best = layer
            if clock.expired:
                break
        if best is None:
            return None
        size = batch_size(self._routes.without_tables(0))
        task = replace(self.task, merged=best.depth, merged_digest=best.digest(size))
        return Sweep(task, [Unit(number) for number in range(len(best.batches(size)))])

    def _layers(self) -> Iterator[Layer]:
        order = self.task.plan.from_start(0, 0)[0]
        return layers(self.candidates, order, self._routes.without_tables(0))

    def _batch(self, number: int) -> tuple[Bytes, int]:
        with self._lock:
            if not self._batches:
                task, size = self.task, batch_size(self._routes.without_tables(0))
                layer = next((one for one in self._layers() if one.depth == task.merged), None)
                if layer is None or layer.digest(size) != task.merged_digest:
                    raise SoundnessError("a work unit does not belong to this search")
                self._batches = layer.batches(size)
        return self._batches[number]

    def run(self, unit: Unit, max_nodes: int) -> UnitReport:
        wasted, start = 0, 0 if self.task.merged else unit.start
        if not unit.cursor.taken and self.task.pruning.suffix_keys:
            # Most starts are over sooner than their suffix tables could be built.
            nodes = _NODES_A_TABLE * self.candidates.size // math.isqrt(self._routes.sharing)
            plain = self._routes.without_tables(start)
            attempt = self._follow(plain, unit, min(4 * max_nodes, nodes))
            if not attempt.remainder:
                return attempt
            wasted = attempt.nodes
        try:
            route = self._route(start)
        except AbandonedError:
            return UnitReport(wasted, 0, None, [unit])
        report = self._follow(route, unit, max_nodes)
        return report._replace(nodes=report.nodes + wasted)

    def _follow(self, route: Route, unit: Unit, max_nodes: int) -> UnitReport:
        dfs = thread_search()
        dfs.begin(self.candidates.masks, route)
        weight = 1
        if self.task.merged:
            roots, weight = self._batch(unit.start)
            dfs.stand_on(roots, self.task.merged)
        dfs.seek(unit.cursor)
        count, listed = 0, list[Ints]()
        if not self.task.counting:
            if dfs.advance(max_nodes):
                order, _ = self.task.plan.from_start(unit.start, self.task.budget)
                filling = self.candidates.filling(order, dfs.arrivals()[1][0])
                return UnitReport(dfs.nodes, 0, tuple(filling.tolist()), [])
        elif self._uniform:
            count = dfs.advance(max_nodes, stop_at_goal=False) * weight * self._multiplicity()
        else:
            work = 0
            while not (dfs.finished or dfs.nodes + work >= max_nodes or is_full(listed)):
                if dfs.advance(max_nodes - dfs.nodes):
                    count += self._take(unit.start, dfs.arrivals()[1], listed)
                    work += _NODES_A_BATCH
        remainder = [Unit(unit.start, cursor) for cursor in dfs.remainder()]
        return UnitReport(dfs.nodes, count, None, remainder, listed, dfs.by_depth)

    def _take(self, start: int, paths: Paths, listed: list[Ints]) -> int:
        """Count, and perhaps list, those of these fillings that belong to this start."""
        task, (starts, numberings) = self.task, self._rules
        if task.budget or task.listing:
            fillings = self.candidates.filling(task.plan.from_start(start, task.budget)[0], paths)
            ours = starts.belong_to(start, fillings)
            paths, fillings = paths[ours], fillings[ours]
            if task.listing:
                listed.extend(fillings[numberings.are_standard(fillings)])
        return self._weigh(paths) if len(paths) else 0

    @functools.cached_property
    def _rules(self) -> tuple[Starts, Numberings]:
        problem, task = self.candidates.problem, self.task
        return Starts(problem, task.plan, task.budget, task.pruning.cyclic), Numberings(problem)

    def _multiplicity(self) -> int:
        """How many fillings by numbered pieces each one found stands for, when all pieces count."""
        candidates = self.candidates
        pieces = candidates.pieces[: len(candidates.multiplicities)]
        return math.prod(
            dict(zip(pieces.tolist(), candidates.multiplicities, strict=True)).values()
        )

    def _weigh(self, paths: Paths) -> int:
        factors = np.array(self.candidates.multiplicities)[paths]
        if int(factors.max()) ** paths.shape[1] * len(paths) >= 2**63:
            factors = factors.astype(object)
        return int(factors.prod(axis=1).sum())


def _same_multiplicity(candidates: Candidates) -> bool:
    return candidates.problem.exact_pool or max(candidates.multiplicities) == 1
