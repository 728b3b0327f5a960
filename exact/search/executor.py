"""Runs a sweep's units: in this thread, on a pool of threads, or on a cluster."""

import queue
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Protocol, TypeVar

from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.search.units import Report, Sweep, Task, Unit, Worker

# About a tenth of a second, which is how long a limit or Ctrl-C may have to wait.
UNIT_NODES = 2**22
_SMALLEST_UNIT = 2**19  # replaying the way to a unit takes some ten thousand nodes
_WORTH_THREADS = 10**5
_POLL_SECONDS = 0.1

Item = TypeVar("Item")
Value = TypeVar("Value")
Submit = Callable[[Unit, int], "Future[Report]"]


class ClusterLostError(RuntimeError):
    """The cluster went away. The units that it held are still pending."""


class Remote(Protocol):
    """Somewhere else to run units."""

    @property
    def slots(self) -> int:
        """How many units to keep in flight."""

    def submitter(self, task: Task) -> Submit: ...


class Executor:
    """The threads or the cluster of one run."""

    def __init__(
        self,
        candidates: Candidates,
        clock: Clock,
        threads: int,
        pool: ThreadPoolExecutor,
        remote: Remote | None,
    ) -> None:
        self.candidates, self.threads, self._pool, self._remote = candidates, threads, pool, remote
        self._clock = clock

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        return list((map if self.threads == 1 else self._pool.map)(function, items))

    def work(self, sweep: Sweep, expected_nodes: float, keep_going: Callable[[], bool]) -> None:
        """Run units until none is left, one finds a filling, or `keep_going` says no."""
        worker = Worker(self.candidates, sweep.task, self.threads, lambda: self._clock.expired)
        largest = max(1, UNIT_NODES // self.candidates.planes)

        def unit_nodes() -> int:
            return int(min(largest, max(_SMALLEST_UNIT, max(expected_nodes, sweep.nodes) / 64)))

        def wanted() -> bool:
            return keep_going() and bool(sweep.pending) and sweep.filling is None

        def alone() -> bool:
            small = max(expected_nodes, sweep.nodes) < _WORTH_THREADS
            return self._remote is None and (self.threads == 1 or small)

        while alone() and wanted():
            unit = sweep.pending[-1]
            sweep.enter(unit, worker.run(unit, unit_nodes()))
        if alone():
            return

        def to_thread(unit: Unit, max_nodes: int) -> Future[Report]:
            return self._pool.submit(worker.run, unit, max_nodes)

        submit = self._remote.submitter(sweep.task) if self._remote else to_thread
        running: dict[Future[Report], Unit] = {}
        done: queue.SimpleQueue[Future[Report]] = queue.SimpleQueue()
        try:
            while wanted():
                # One spare unit hides the time that this thread takes to hand out the next.
                room = (self._remote.slots if self._remote else self.threads + 1) - len(running)
                busy = set(running.values())
                for unit in [u for u in reversed(sweep.pending) if u not in busy][: max(0, room)]:
                    future = submit(unit, unit_nodes())
                    running[future] = unit
                    future.add_done_callback(done.put)
                with suppress(queue.Empty):
                    future = done.get(timeout=_POLL_SECONDS)
                    sweep.enter(running.pop(future), future.result())
        finally:
            for future in running:
                future.cancel()


@contextmanager
def open_executor(
    candidates: Candidates, clock: Clock, scheduler: str | None = None
) -> Iterator[Executor]:
    # Under a node limit, where the run stops must not depend on a race between threads.
    threads = clock.threads if clock.limits.node_limit is None else 1
    with ExitStack() as stack:
        remote = None
        if scheduler:
            with clock.paused():
                from e2exact.search.cluster import open_cluster

                remote = stack.enter_context(
                    open_cluster(scheduler, candidates.problem, clock.threads)
                )
        pool = ThreadPoolExecutor(threads)
        stack.callback(pool.shutdown, cancel_futures=True)
        try:
            yield Executor(candidates, clock, threads, pool, remote)
        except KeyboardInterrupt:
            # Before the pool waits for its threads, which watch the clock.
            clock.interrupt()
            raise
