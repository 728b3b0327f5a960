"""Where jobs run: on a pool of threads, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from e2exact.board.runtime.activity import activity
from e2exact.board.runtime.clock import Clock
from e2exact.running.cluster import Cluster, open_cluster

CONNECT_SECONDS = 4.0  # A mistyped address should fail soon.

Value = TypeVar("Value")


@dataclass(frozen=True)
class Workers:
    """`pool` has `threads` threads on this machine. With a `cluster`, jobs go there instead."""

    threads: int
    pool: ThreadPoolExecutor
    cluster: Cluster | None

    @property
    def at_once(self) -> int:
        """How many jobs can run at the same time."""
        return self.cluster.threads if self.cluster else self.threads

    @property
    def slots(self) -> int:
        """How many jobs to keep in flight. The spare ones hide the time of handing out the next."""
        return 2 * self.at_once if self.cluster else self.threads + 1

    def on_this_machine(self) -> "Workers":
        return replace(self, cluster=None)

    def submit(self, job: Callable[[], Value]) -> Future[Value]:
        """Start a job. For a cluster it must pickle, and this may raise ClusterLostError."""
        return (self.cluster or self.pool).submit(job)


@contextmanager
def open_workers(
    clock: Clock,
    threads: int,
    scheduler: str | None = None,
    warm_up: Callable[[], object] = object,
    connect_seconds: float = CONNECT_SECONDS,
) -> Iterator[Workers]:
    """Start the threads, and with a `scheduler` a cluster, each of whose workers calls `warm_up`.

    That takes none of the clock's time.
    """
    with ExitStack() as stack:
        cluster = None
        if scheduler:
            doing = "starting a cluster" if scheduler == "local" else "connecting to the cluster"
            with clock.paused(), activity(doing):
                cluster = stack.enter_context(
                    open_cluster(scheduler, clock.threads, connect_seconds, warm_up)
                )
        pool = ThreadPoolExecutor(threads)
        stack.callback(pool.shutdown, cancel_futures=True)
        try:
            yield Workers(threads, pool, cluster)
        except KeyboardInterrupt:
            # The pool is about to wait for its threads, and they watch the clock.
            clock.interrupt()
            raise
