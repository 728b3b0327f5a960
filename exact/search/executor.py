"""Runs a sweep's units: in this thread, on a pool of threads, or on a cluster."""

import math
import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.search.cluster import Cluster, open_cluster
from e2exact.search.tuning import SearchTuning
from e2exact.search.units import Report, Sweep, Unit, Worker

_POLL_SECONDS = 0.1

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass
class Executor:
    """The threads or the cluster of one run. `nodes` counts those of the units that reported."""

    candidates: Candidates
    tuning: SearchTuning
    threads: int
    _pool: ThreadPoolExecutor
    _cluster: Cluster | None
    nodes: int = 0

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        return list((map if self.threads == 1 else self._pool.map)(function, items))

    def work(
        self, sweep: Sweep, expected_nodes: float, clock: Clock, until: float = math.inf
    ) -> None:
        """Run units until none is left, one finds a filling, or the sweep has `until` nodes."""
        tuning, cluster = self.tuning, self._cluster
        worker = Worker(self.candidates, sweep.task, self.threads, clock)
        largest = max(1, tuning.unit_nodes // self.candidates.planes)

        def unit_nodes() -> int:
            size = max(expected_nodes, sweep.nodes) / 64
            return int(min(largest, max(tuning.smallest_unit, size)))

        def wanted() -> bool:
            clock.tick()
            return not (sweep.finished or sweep.nodes >= until or clock.expired)

        def enter(unit: Unit, report: Report) -> None:
            sweep.enter(unit, report)
            self.nodes += report.nodes
            clock.spend(report.nodes)

        def alone() -> bool:
            small = max(expected_nodes, sweep.nodes) < tuning.worth_threads
            return cluster is None and (self.threads == 1 or small)

        def submit(unit: Unit) -> Future[Report]:
            if cluster:
                return cluster.submit(sweep.task, unit, unit_nodes() * tuning.remote_unit_scale)
            return self._pool.submit(worker.run, unit, unit_nodes())

        while alone() and wanted():
            enter(sweep.pending[-1], worker.run(sweep.pending[-1], unit_nodes()))
        running: dict[Future[Report], Unit] = {}
        done: queue.SimpleQueue[Future[Report]] = queue.SimpleQueue()
        try:
            while wanted():
                # One spare unit hides the time that this thread takes to hand out the next.
                room = (cluster.slots if cluster else self.threads + 1) - len(running)
                busy = set(running.values())
                for unit in [u for u in reversed(sweep.pending) if u not in busy][: max(0, room)]:
                    future = submit(unit)
                    running[future] = unit
                    future.add_done_callback(done.put)
                with suppress(queue.Empty):
                    future = done.get(timeout=_POLL_SECONDS)
                    enter(running.pop(future), future.result())
        finally:
            for future in running:
                future.cancel()


@contextmanager
def open_executor(
    candidates: Candidates, clock: Clock, tuning: SearchTuning, scheduler: str | None = None
) -> Iterator[Executor]:
    # Under a node limit, where the run stops must not depend on a race between threads.
    threads = 1 if clock.repeatable else clock.threads
    with ExitStack() as stack:
        cluster = None
        if scheduler:
            with clock.paused():
                cluster = stack.enter_context(
                    open_cluster(
                        scheduler, candidates.problem, clock.threads, tuning.connect_seconds
                    )
                )
        pool = ThreadPoolExecutor(threads)
        stack.callback(pool.shutdown, cancel_futures=True)
        try:
            yield Executor(candidates, tuning, threads, pool, cluster)
        except KeyboardInterrupt:
            # Before the pool waits for its threads, which watch the clock.
            clock.interrupt()
            raise
