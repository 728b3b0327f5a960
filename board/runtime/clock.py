"""The clock that enforces a job's limits, and through which it reports and stops."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from e2exact.board.runtime.limits import UNLIMITED, Limits, Progress
from e2exact.board.runtime.machine import memory_quota_mb, usable_cores
from e2exact.board.runtime.signals import SIGNALS, in_main_thread, is_interrupt
from e2exact.board.runtime.stops import SIGNALLED, Stop
from e2exact.board.runtime.stopwatch import STOPWATCH

# The cap is on the tables. The rest of a quota is left for the interpreter and the compiler.
_QUOTA_SHARE = 0.5
_REPORT_SECONDS = 0.25
_SPENDING = threading.Lock()


@dataclass
class _Watcher:
    describe: Callable[[str], Progress]
    save: Callable[[], None]
    report_due: float = -math.inf
    busy: threading.Lock = field(default_factory=threading.Lock)


class Clock:
    """The one way to stop. A job `spend`s its nodes here, and ends when its clock has `expired`.

    That is so at the time limit, at the node limit, after a signal and after `stop`. A kernel,
    which cannot ask, polls `flag[0]`, and only `stop` sets that.

    A clock's limits never change. A step of a job that needs other limits takes a part, which
    runs out of time no later than its parent. The kinds of part differ in their nodes:

        part()              spends its parent's nodes, under the same limit.
        part(nodes=n)       has n nodes of its own, and so makes the step repeatable.
        afresh()            has the whole node limit again, if there is one.
        unmetered()         has no end of nodes.
        counting_apart(n)   counts from zero, and has the limit n only in a repeatable run.

    The clock also decides what work is measured in. Under a node limit a run must repeat exactly,
    so work is measured in nodes. Otherwise it is measured in seconds. Code that uses `work_done`,
    `work_left`, `for_work` or `allowing` need not know which.
    """

    def __init__(self, limits: Limits | None = None) -> None:
        self._limits = _on_this_machine(limits or Limits())
        self.stage = "getting ready"
        self.flag = bytearray(1)
        self._parent: Clock | None = None
        self._root = self  # A signal is noted here, for all the parts.
        self._payer = self  # The nodes are counted here.
        self._watcher: _Watcher | None = None
        self._interrupted = False
        self._failure: Stop | None = None
        self._nodes = 0
        self._started = STOPWATCH.now()

    @property
    def limits(self) -> Limits:
        return self._limits

    # Parts

    def part(
        self,
        seconds: float | None = None,
        *,
        nodes: int | None = None,
        stage: str | None = None,
        quiet: bool = False,
        threads: int | None = None,
        memory_mb: int | None = None,
    ) -> "Clock":
        """Make a clock for one step of the job. It also runs out of time when this one does.

        With `nodes`, the step has that many of its own, and spends none of this clock's.
        A `quiet` step reports no progress.
        """
        part = Clock(self.limits)
        part._limits = replace(
            self.limits,
            time_limit=seconds,
            node_limit=self.limits.node_limit if nodes is None else nodes,
            threads=threads or self.limits.threads,
            memory_mb=memory_mb or self.limits.memory_mb,
            on_progress=None if quiet else self.limits.on_progress,
        )
        part.stage = stage or self.stage
        part._watcher = self._watcher
        part._parent = self
        part._root = self._root
        part._payer = self._payer if nodes is None else part
        return part

    def afresh(self) -> "Clock":
        """Make a part that has the whole node limit to itself, if there is one."""
        return self.part(nodes=self.limits.node_limit)

    def unmetered(self) -> "Clock":
        """Make a part whose nodes count against no limit."""
        return self.part(nodes=UNLIMITED if self.repeatable else None)

    def counting_apart(
        self, nodes: int = UNLIMITED, seconds: float | None = None, *, quiet: bool = False
    ) -> "Clock":
        """Make a part that counts its nodes from zero. `nodes` limits only a repeatable one."""
        part = self.part(seconds, nodes=nodes if self.repeatable else None, quiet=quiet)
        part._payer = part
        return part

    def allowing(self, *, nodes: int, seconds: float, quiet: bool = False) -> "Clock":
        """Make a part that is limited by whichever of the two this clock measures work in."""
        if self.repeatable:
            return self.part(nodes=nodes, quiet=quiet)
        return self.part(seconds, quiet=quiet)

    def for_work(self, work: float) -> "Clock":
        """Make a part for this much work, in the unit of `work_left`. It counts its nodes apart."""
        if self.repeatable:
            return self.counting_apart(nodes=int(work))
        return self.counting_apart(seconds=work)

    def what_is_left(self) -> Limits:
        """Return the limits for a step that starts a quiet clock of its own, as in a child."""
        return replace(
            self.limits, time_limit=self.remaining, threads=self.threads, on_progress=None
        )

    # What there is to spend

    @property
    def repeatable(self) -> bool:
        """Whether there is a node limit, so that nothing may depend on time or on threads."""
        return self.limits.node_limit is not None

    @property
    def threads(self) -> int:
        return self.limits.threads or usable_cores()

    @property
    def racing_threads(self) -> int:
        """The threads for work whose course depends on which of them is first."""
        return 1 if self.repeatable else self.threads

    @property
    def elapsed(self) -> float:
        return STOPWATCH.now() - self._started

    @property
    def remaining(self) -> float:
        """The seconds left: infinite without a limit, and 0 after a signal or `stop`."""
        if self.stopped or self.interrupted:
            return 0.0
        limit = math.inf if self.limits.time_limit is None else self.limits.time_limit
        inherited = self._parent.remaining if self._parent else math.inf
        return max(0.0, min(limit - self.elapsed, inherited))

    @property
    def nodes(self) -> int:
        return self._payer._nodes

    @property
    def nodes_left(self) -> int:
        limit = self.limits.node_limit
        return UNLIMITED if limit is None else max(0, limit - self.nodes)

    @property
    def work_done(self) -> float:
        return self.nodes if self.repeatable else self.elapsed

    @property
    def work_left(self) -> float:
        return self.nodes_left if self.repeatable else self.remaining

    def nodes_within_reach(self, nodes_per_second: float) -> float:
        """Return the nodes that the work left amounts to, at this speed."""
        return self.nodes_left if self.repeatable else self.remaining * nodes_per_second

    # Stopping

    @property
    def expired(self) -> bool:
        return self.nodes_left == 0 or self.remaining <= 0

    @property
    def stopped(self) -> bool:
        return bool(self.flag[0])

    @property
    def interrupted(self) -> bool:
        return self._root._interrupted or SIGNALS.received is not None

    @property
    def failure(self) -> Stop | None:
        """The side failure that ended some work on this very clock, if there was one."""
        return self._failure

    @property
    def stopped_by(self) -> Stop | None:
        return SIGNALLED if self.interrupted else self._failure

    def interrupt(self) -> None:
        """End the whole job, as a signal does."""
        self._root._interrupted = True

    def stop(self) -> None:
        """End this step and its parts."""
        self.flag[0] = 1

    def fail(self, failure: Stop) -> None:
        """Note a side failure. The clock runs on, since other work may still be possible."""
        self._failure = failure

    # Spending and reporting

    def spend(self, nodes: int) -> None:
        with _SPENDING:
            self._payer._nodes += nodes
        self.tick()

    def watch(
        self, describe: Callable[[str], Progress], save: Callable[[], None] = lambda: None
    ) -> None:
        """From now on a tick, here or in a new part, may report progress and may `save`."""
        self._watcher = _Watcher(describe, save)

    def tick(self) -> None:
        """Any thread may call this, and should a few times a second."""
        watcher = self._watcher
        if watcher is None or watcher.busy.locked():
            return
        with watcher.busy:
            if (now := STOPWATCH.now()) >= watcher.report_due:
                watcher.report_due = now + _REPORT_SECONDS
                self.report(watcher.describe(self.stage))
            watcher.save()

    def report(self, progress: Progress) -> None:
        if self.limits.on_progress:
            self.limits.on_progress(progress)

    @contextmanager
    def interruptible(self) -> Iterator[None]:
        """A signal ends the block and expires every clock of the job, so the best is kept."""

        def on_sigint(*_: object) -> None:
            # The flag still stops the job if a library swallows the exception.
            self.interrupt()
            raise KeyboardInterrupt

        ours = in_main_thread() and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        try:
            if ours:
                signal.signal(signal.SIGINT, on_sigint)
            with SIGNALS.raising(True):
                # A signal that comes before the block has begun is left to the caller.
                try:
                    yield
                except (KeyboardInterrupt, SystemError) as error:
                    if not is_interrupt(error):
                        raise
                    self.interrupt()
        finally:
            if ours:
                signal.signal(signal.SIGINT, signal.default_int_handler)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Leave start-up, such as a solver's import, out of the solving time."""
        STOPWATCH.pause()
        try:
            yield
        finally:
            STOPWATCH.resume()


def _on_this_machine(limits: Limits) -> Limits:
    """Fit the default memory cap to a container's quota, and raise a node limit of 0 to 1."""
    quota = memory_quota_mb()
    if quota is not None and not limits.memory_is_chosen:
        affordable = max(1, int(_QUOTA_SHARE * quota))
        limits = replace(limits, memory_mb=min(limits.memory_mb, affordable))
    # A job that counts no nodes, such as a SAT solver's, must not find itself out of them.
    return replace(limits, node_limit=1) if limits.node_limit == 0 else limits
