"""The one loop that keeps threads or a cluster busy.

The search's work units, the checker's units, a builder's attempts and trials, and the turns of
`rank` all go through it. Each of them is a `Workload`, which says what to run next, and what to do
with a finished job's value. The loop does the rest: it hands jobs out, waits, and stops.

A job only returns a value. All bookkeeping happens in `Workload.enter`, in the thread that called
`dispatch`. So a job that is lost or cancelled leaves no trace, and can never count as finished.
"""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from typing import Generic, NamedTuple, TypeVar

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.signals import SIGNALS
from e2exact.board.runtime.stops import SideFailureError
from e2exact.running.workers import Workers

_POLL_SECONDS = 0.05

Key = TypeVar("Key")
Value = TypeVar("Value")


class Job(NamedTuple, Generic[Key, Value]):
    """A function to call on a worker, and the key by which its workload knows it."""

    key: Key
    run: Callable[[], Value]


class Workload(ABC, Generic[Key, Value]):
    """A supply of jobs, and the owner of their values."""

    # If true, values are entered in the order in which their jobs began, whichever ends first.
    in_order = False

    @abstractmethod
    def goes_on(self, open_jobs: Collection[Key]) -> bool:
        """Say whether more work is wanted. This is called many times a second, so it may report.

        A job is *open* from its start until its value has been entered.
        """

    @abstractmethod
    def next_jobs(self, open_jobs: Collection[Key]) -> Iterator[Job[Key, Value]]:
        """Yield jobs to start. The loop starts each one that it takes, and takes what fits."""

    @abstractmethod
    def enter(self, key: Key, value: Value) -> None:
        """Take the value of a finished job."""

    def slots(self, workers: Workers) -> int:
        """Say how many jobs may be running or waiting for a worker."""
        return workers.slots

    def wind_down(self, open_jobs: Collection[Key]) -> float | None:
        """Tell the open jobs that the work has ended, and return how many seconds to wait for them.

        None means as long as they take. Those that have ended by then are still entered.
        """
        return 0


def dispatch(workload: Workload[Key, Value], workers: Workers, clock: Clock) -> None:
    """Run the workload until it wants no more, has no more, or a signal comes.

    The exception of a job, such as ClusterLostError, is raised here. After a side failure, the
    other jobs may first hand in what they have.
    """
    jobs = _OpenJobs(workload, workers)
    try:
        try:
            with clock.interruptible(), jobs.noting_a_side_failure():
                while workload.goes_on(jobs.keys):
                    jobs.start_more()
                    if not jobs.keys:
                        break
                    jobs.wait_for_one()
                    jobs.enter_finished()
        finally:
            patience = workload.wind_down(jobs.keys)
        jobs.enter_the_rest(patience)
    finally:
        jobs.cancel()
    if jobs.side_failure:
        raise jobs.side_failure


class _OpenJobs(Generic[Key, Value]):
    """The jobs that have begun and are not yet entered, in the order of their start."""

    def __init__(self, workload: Workload[Key, Value], workers: Workers) -> None:
        self._workload = workload
        self._workers = workers
        self._futures: dict[Future[Value], Key] = {}
        self._one_has_ended = threading.Event()
        self.keys = self._futures.values()  # This view follows the dictionary.
        self.side_failure: Exception | None = None

    def start_more(self) -> None:
        ended = sum(future.done() for future in self._futures) if self._workload.in_order else 0
        room = self._workload.slots(self._workers) - (len(self._futures) - ended)
        supply = self._workload.next_jobs(self.keys)
        while room > 0 and (job := next(supply, None)):
            future = self._workers.submit(job.run)
            self._futures[future] = job.key
            future.add_done_callback(lambda _: self._one_has_ended.set())
            room -= 1

    def wait_for_one(self) -> None:
        self._one_has_ended.wait(_POLL_SECONDS)
        self._one_has_ended.clear()

    def enter_finished(self) -> None:
        for future in self._ready_to_enter():
            self._enter(future)

    def enter_the_rest(self, patience: float | None) -> None:
        with SIGNALS.raising(False):
            wait(self._futures, patience)
            for future in self._ready_to_enter():
                with self.noting_a_side_failure():
                    self._enter(future)

    def _ready_to_enter(self) -> Iterator[Future[Value]]:
        """Yield the jobs that have ended. If order matters, stop at the first that has not."""
        for future in list(self._futures):
            if future.done():
                yield future
            elif self._workload.in_order:
                return

    def _enter(self, future: Future[Value]) -> None:
        # The command puts off a signal until the value is entered. In a user's own program,
        # Ctrl-C may still strike here, and then the job counts as lost.
        with SIGNALS.raising(False):
            self._workload.enter(self._futures.pop(future), future.result())

    @contextmanager
    def noting_a_side_failure(self) -> Iterator[None]:
        try:
            yield
        except (SideFailureError, MemoryError) as error:
            self.side_failure = self.side_failure or error

    def cancel(self) -> None:
        for future in self._futures:
            future.cancel()
