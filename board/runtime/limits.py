"""What a run may spend, and the clock that enforces it."""

import math
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from e2exact.board.runtime.errors import InputError
from e2exact.board.runtime.signals import SIGNALS, in_main_thread, is_interrupt
from e2exact.board.runtime.stopwatch import STOPWATCH

MAX_THREADS = 1024
UNLIMITED = 2**62
_REPORT_SECONDS = 0.25
_SPENDING = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Progress:
    """A snapshot of a running job. A field is None where the job has nothing to say.

    A builder gives the `seconds` so far, its beam's `width`, and the `boards` with that `score`.
    """

    stage: str
    lower_bound: int | None = None
    breaks: int | None = None
    score: int | None = None
    nodes_per_second: float | None = None
    fraction: float | None = None
    seconds_left: tuple[float, float] | None = None
    seconds: float | None = None
    width: int | None = None
    boards: int | None = None


@dataclass(frozen=True, kw_only=True)
class Limits:
    """`time_limit` is in seconds of solving, and `threads` defaults to all cores.

    `node_limit` caps a search's work instead of its time, so that a run can be repeated exactly.
    """

    time_limit: float | None = None
    node_limit: int | None = None
    threads: int | None = None
    seed: int = 0
    memory_mb: int = 2048
    on_progress: Callable[[Progress], None] | None = None

    def __post_init__(self) -> None:
        if self.time_limit is not None and not self.time_limit >= 0:
            raise InputError(f"a time limit of {self.time_limit} is impossible", "use 0 or more")
        if self.node_limit is not None and self.node_limit < 0:
            raise InputError(f"a node limit of {self.node_limit} is impossible", "use 0 or more")
        if self.threads is not None and not 1 <= self.threads <= MAX_THREADS:
            raise InputError(f"cannot run on {self.threads} threads", f"use 1 to {MAX_THREADS}")
        if not 0 <= self.seed < 2**31:
            raise InputError(f"the seed {self.seed} is out of range", f"use 0 to {2**31 - 1}")
        if self.memory_mb < 1:
            raise InputError(f"a memory cap of {self.memory_mb} MB is too small", "use 1 or more")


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
    """

    def __init__(self, limits: Limits | None = None) -> None:
        limits = limits or Limits()
        # A job that counts no nodes, such as a SAT solver's, must not find itself out of them.
        self.limits = replace(limits, node_limit=1) if limits.node_limit == 0 else limits
        self.stage = "starting"
        self.flag = bytearray(1)
        self._parent: Clock | None = None
        self._root = self._payer = self
        self._watcher: _Watcher | None = None
        self._interrupted = False
        self._nodes = 0
        self._started = STOPWATCH.now()

    def part(
        self,
        seconds: float | None = None,
        *,
        nodes: int | None = None,
        stage: str | None = None,
        quiet: bool = False,
    ) -> "Clock":
        """A clock for one step of the job. It also runs out when this one does.

        With `nodes`, the step has that many of its own, and spends none of this clock's.
        """
        part = Clock()
        part.limits = replace(
            self.limits,
            time_limit=seconds,
            node_limit=self.limits.node_limit if nodes is None else nodes,
            on_progress=None if quiet else self.limits.on_progress,
        )
        part.stage, part._watcher = stage or self.stage, self._watcher
        part._parent, part._root = self, self._root
        part._payer = self._payer if nodes is None else part
        return part

    def unmetered(self) -> "Clock":
        """A part whose nodes count against no limit."""
        return self.part(nodes=self.limits.node_limit and UNLIMITED)

    def what_is_left(self) -> Limits:
        """Limits for a step that starts a clock of its own, here or in a child. It is quiet."""
        return replace(
            self.limits, time_limit=self.remaining, threads=self.threads, on_progress=None
        )

    @property
    def threads(self) -> int:
        if self.limits.threads:
            return self.limits.threads
        if hasattr(os, "sched_getaffinity"):
            return len(os.sched_getaffinity(0))
        return os.cpu_count() or 1

    @property
    def elapsed(self) -> float:
        return STOPWATCH.now() - self._started

    @property
    def remaining(self) -> float:
        """Seconds left: infinite without a limit, 0 after a signal or `stop`."""
        if self.flag[0] or self.interrupted:
            return 0.0
        limit = math.inf if self.limits.time_limit is None else self.limits.time_limit
        inherited = self._parent.remaining if self._parent else math.inf
        return max(0.0, min(limit - self.elapsed, inherited))

    @property
    def nodes(self) -> int:
        return self._payer._nodes

    @property
    def repeatable(self) -> bool:
        """Whether there is a node limit, so that nothing may depend on time or on threads."""
        return self.limits.node_limit is not None

    @property
    def nodes_left(self) -> int:
        limit = self.limits.node_limit
        return UNLIMITED if limit is None else max(0, limit - self.nodes)

    @property
    def expired(self) -> bool:
        return self.nodes_left == 0 or self.remaining <= 0

    @property
    def interrupted(self) -> bool:
        return self._root._interrupted or SIGNALS.received is not None

    def interrupt(self) -> None:
        """End the whole job, as a signal does."""
        self._root._interrupted = True

    def stop(self) -> None:
        """End this step and its parts."""
        self.flag[0] = 1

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
