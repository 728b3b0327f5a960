"""A builder makes attempts of growing size until its share is spent.

Paced attempts come one at a time, each on all threads. Others, and all on a cluster, each have one.
"""

import math
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from e2exact.board.runtime.limits import UNLIMITED, Clock
from e2exact.board.runtime.signals import SIGNALS
from e2exact.builders.bookmark import Bookmark
from e2exact.builders.builder import Attempt, Builder, make_attempt, own_clock
from e2exact.builders.ledger import Tally
from e2exact.builders.tuning import BuilderTuning
from e2exact.search.workers import Workers

POLL_SECONDS = 0.05


@dataclass(frozen=True)
class Hooks:
    """`enter` gets each attempt that has ended, and `watch` often gets those that are running.

    `bookmark` gives the bookmark of the attempt with a number, and `keep` is as in `Attempt`.
    """

    enter: Callable[[Attempt], None]
    watch: Callable[[list[Attempt]], None]
    bookmark: Callable[[int], Bookmark | None] = lambda _: None
    keep: int | None = None


class Attempts:
    """Under a node limit, attempts count in the order of their start, so threads change nothing."""

    def __init__(
        self, builder: Builder, clock: Clock, tuning: BuilderTuning, hooks: Hooks, tally: Tally
    ) -> None:
        """Take the builder's share of the clock, less what the tally's leg has spent."""
        leg = tally.leg
        nodes = math.ceil(builder.share * clock.nodes_left) if clock.repeatable else UNLIMITED
        self._seconds = builder.share * (clock.remaining + leg.seconds)
        self.clock = own_clock(clock, nodes, max(0.0, self._seconds - leg.seconds))
        self.clock.spend(leg.nodes)
        self._builder, self._tuning, self._hooks, self._tally = builder, tuning, hooks, tally
        self._allowance, self._repeatable = nodes, clock.repeatable
        memory = tuning.memory_share * clock.limits.memory_mb * 2**20
        room = int(memory / builder.bytes_per_size) if builder.bytes_per_size else UNLIMITED
        self._largest = max(1, min(builder.largest, room))
        self._room = max(1, room // self._largest) if builder.bytes_per_size else UNLIMITED
        self._pending: dict[Future[Attempt], tuple[int, Attempt]] = {}
        self._started, self._left = tally.next_number, builder.most_attempts - leg.attempts

    @property
    def nodes_within_share(self) -> int:
        """The last attempt may overrun, which must not take from what follows."""
        return min(self.clock.nodes, self._allowance)

    def run(self, workers: Workers, memory_mb: int | None = None) -> None:
        """Also enters the attempts that the clock or a signal cut short.

        `memory_mb` is for each attempt on a cluster.
        """
        self._workers, self._remote_memory = workers, memory_mb or self.clock.limits.memory_mb
        self._alone = self._builder.paced and not workers.cluster
        try:
            while not self.clock.expired and self._launch():
                with self.clock.interruptible():
                    wait(self._running(), POLL_SECONDS, FIRST_COMPLETED)
                    self._hooks.watch([attempt for _, attempt in self._pending.values()])
                self._collect()
        finally:
            for _, attempt in self._pending.values():
                attempt.clock.stop()
        # A remote attempt hears of no signal, but has the same time limit.
        patience = self._tuning.remote_patience * (not self.clock.interrupted)
        wanted = not self.clock.flag[0] and self.clock.nodes_left
        wait(self._pending, patience * bool(wanted) if workers.cluster else None)
        self._collect()

    def _running(self) -> list[Future[Attempt]]:
        return [future for future in self._pending if not future.done()]

    def _launch(self) -> bool:
        """Start attempts on the idle threads. Returns whether any attempt is pending."""
        cluster = self._workers.cluster
        # No spare attempts wait in a cluster's queue, since their time would run out there.
        threads = cluster.slots // 2 if cluster else min(self._workers.threads, self._room)
        # Under a node limit, the first attempt's cost decides the size of the others.
        alone = self._alone or (self._repeatable and self._tally.yardstick is None)
        room = 1 - len(self._pending) if alone else threads - len(self._running())
        for _ in range(min(room, self._left)):
            attempt = self._next_attempt()
            job = partial(
                _attempt_remotely if cluster else make_attempt, self._builder.run, attempt
            )
            self._pending[self._workers.submit(job)] = self._started, attempt
            self._started, self._left = self._started + 1, self._left - 1
        return bool(self._pending)

    def _next_attempt(self) -> Attempt:
        clock = own_clock(self.clock, self.clock.nodes_left if self._alone else self._allowance)
        seconds, limits = None if math.isinf(clock.remaining) else clock.remaining, clock.limits
        if self._workers.cluster:
            clock = Clock(
                replace(limits, time_limit=seconds, memory_mb=self._remote_memory, on_progress=None)
            )
        return Attempt(
            self._next_size(),
            np.random.default_rng([limits.seed, self._started]),
            clock,
            self._tuning,
            variant=self._tally.variant or 0,
            threads=self._workers.threads if self._alone else 1,
            keep=self._hooks.keep,
            bookmark=self._hooks.bookmark(self._started) if self._alone else None,
        )

    def _next_size(self) -> int:
        builder, tuning = self._builder, self._tuning
        if self._tally.yardstick is None:
            return min(builder.smallest, self._largest)
        known, nodes, seconds = self._tally.yardstick
        # The size that the whole share would buy.
        whole = known * (self._allowance / nodes if self._repeatable else self._seconds / seconds)
        size: float = builder.smallest * tuning.growth ** min(self._started, 32)
        if self._repeatable and not self._alone:
            size = min(size, tuning.node_share * whole)
        elif builder.paced:
            size = size if size < tuning.ramp_share * whole else UNLIMITED
        else:
            size = min(size, tuning.time_share * self.clock.remaining * known / seconds)
        return min(max(builder.smallest, int(size)), self._largest)

    def _collect(self) -> None:
        for future, (number, _) in list(self._pending.items()):
            if self.clock.flag[0] or not self.clock.nodes_left:
                return
            if future.done():
                with SIGNALS.raising(False):
                    del self._pending[future]
                    self._enter(number, future.result())
            elif self._repeatable:
                return

    def _enter(self, number: int, attempt: Attempt) -> None:
        tally, board = self._tally, attempt.board
        if self.clock.interrupted:
            # It is not counted, so that a resumed run makes it again, or goes on from its bookmark.
            self._hooks.enter(attempt)
            return
        nodes = max(attempt.clock.nodes, self._tuning.least_nodes)
        self.clock.spend(nodes)
        known = tally.yardstick
        in_step = attempt.size < UNLIMITED and (self._alone or not self._repeatable)
        if known is None or (in_step and attempt.size >= known[0]):
            tally.yardstick = attempt.size, nodes, attempt.seconds
        self._hooks.enter(attempt)
        tally.counters.update(attempt.counters, attempts=1, nodes=nodes)
        tally.leg.nodes, tally.leg.attempts = self.clock.nodes, tally.leg.attempts + 1
        tally.next_number = max(tally.next_number, number + 1)
        if attempt.exhausted or (board and board.score == board.max_score):
            self.clock.stop()


def _attempt_remotely(run: Callable[[Attempt], None], attempt: Attempt) -> Attempt:
    """On a new clock, since machines count time from different moments."""
    return make_attempt(run, replace(attempt, clock=Clock(attempt.clock.limits)))
