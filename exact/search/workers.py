"""Where jobs run: on a pool of threads, or on a Dask cluster."""

import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from typing import TypeVar

from e2exact.board.runtime.limits import Clock
from e2exact.search.cluster import Cluster, open_cluster
from e2exact.search.tuning import TUNING

_POLL_SECONDS = 0.1

Key = TypeVar("Key")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Workers:
    """`pool` has `threads` threads on this machine. With a `cluster`, jobs go there instead."""

    threads: int
    pool: ThreadPoolExecutor
    cluster: Cluster | None

    @property
    def slots(self) -> int:
        """How many jobs to keep in flight. A spare one hides the time of handing out the next."""
        return self.cluster.slots if self.cluster else self.threads + 1

    def submit(self, job: Callable[[], Value]) -> Future[Value]:
        """For a cluster the job must pickle, and this may raise ClusterLostError."""
        return (self.cluster or self.pool).submit(job)

    def run(
        self,
        waiting: Callable[[], Iterator[Key] | None],
        job: Callable[[Key], Callable[[], Value]],
        enter: Callable[[Key, Value], None],
    ) -> None:
        """Keep the workers busy with the keys that are `waiting`, until that gives None.

        `enter` gets each job's value in this thread, and should strike its key off.
        """
        running: dict[Future[Value], Key] = {}
        done: queue.SimpleQueue[Future[Value]] = queue.SimpleQueue()
        try:
            while (keys := waiting()) is not None:
                busy, slots = set(running.values()), self.slots
                for key in keys:
                    if len(running) >= slots:
                        break
                    if key not in busy:
                        future = self.submit(job(key))
                        running[future] = key
                        future.add_done_callback(done.put)
                with suppress(queue.Empty):
                    future = done.get(timeout=_POLL_SECONDS)
                    enter(running.pop(future), future.result())
        finally:
            for future in running:
                future.cancel()


@contextmanager
def open_workers(
    clock: Clock,
    threads: int,
    scheduler: str | None = None,
    warm_up: Callable[[], object] = object,
    connect_seconds: float = TUNING.connect_seconds,
) -> Iterator[Workers]:
    """Starting a cluster, and its workers' `warm_up`, take none of the clock's time."""
    with ExitStack() as stack:
        cluster = None
        if scheduler:
            with clock.paused():
                cluster = stack.enter_context(
                    open_cluster(scheduler, clock.threads, connect_seconds, warm_up)
                )
        pool = ThreadPoolExecutor(threads)
        stack.callback(pool.shutdown, cancel_futures=True)
        try:
            yield Workers(threads, pool, cluster)
        except KeyboardInterrupt:
            # Before the pool waits for its threads, which watch the clock.
            clock.interrupt()
            raise
