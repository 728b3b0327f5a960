"""A builder makes attempts of growing size until its share of the limits is spent.

A paced builder makes one attempt at a time, on all threads. Other builders make one attempt on
each thread. So does a paced one on a cluster, unless it can share its beam out in waves.
"""

import math
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.limits import UNLIMITED
from e2exact.builders.bookmark import Bookmark
from e2exact.builders.builder import Attempt, Builder, make_attempt
from e2exact.builders.ledger import Calibration, Counters
from e2exact.builders.tuning import BuilderTuning
from e2exact.running.cluster import Cluster
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.workers import Workers

_MOST_GROWTH_STEPS = 32  # By then any size is past its limit, and more could overflow.


@dataclass(frozen=True)
class Hooks:
    """`enter` gets each attempt that has ended, and `watch` often gets those that are running.

    `bookmark` gives the bookmark of the attempt with a number, and `keep` is as in `Attempt`.
    """

    enter: Callable[[Attempt], None]
    watch: Callable[[list[Attempt]], None]
    bookmark: Callable[[int], Bookmark | None] = lambda _: None
    keep: int | None = None


class _Started(NamedTuple):
    """An attempt and its number, which together with the seed decides its random choices."""

    number: int
    attempt: Attempt


class Attempts(Workload[_Started, Attempt]):
    """Under a node limit, attempts count in the order of their start, so threads change nothing."""

    # These are known once `run` has been given the workers.
    _workers: Workers
    _cluster_for_waves: Cluster | None
    _remote_memory_mb: int
    _on_all_threads: bool

    def __init__(
        self,
        builder: Builder,
        clock: Clock,
        tuning: BuilderTuning,
        hooks: Hooks,
        counters: Counters,
    ) -> None:
        """Take the builder's share of the clock, less what a resumed run has already spent."""
        self._builder = builder
        self._tuning = tuning
        self._hooks = hooks
        self._counters = counters
        self.in_order = clock.repeatable

        run = counters.run
        self._share_nodes = math.ceil(builder.share * clock.nodes_left)
        self._share_seconds = builder.share * (clock.remaining + run.seconds)
        seconds_left = max(0.0, self._share_seconds - run.seconds)
        self.clock = clock.counting_apart(self._share_nodes, seconds_left)
        self.clock.spend(run.nodes)
        self._next_number = counters.next_number
        self._attempts_left = builder.most_attempts - run.attempts

        self._largest = max(1, builder.largest)
        self._most_side_by_side = UNLIMITED
        if builder.bytes_per_size:
            memory = tuning.memory_share * clock.limits.memory_mb * 2**20
            size_that_fits = int(memory / builder.bytes_per_size)
            self._largest = max(1, min(builder.largest, size_that_fits))
            self._most_side_by_side = max(1, size_that_fits // self._largest)

    @property
    def nodes_within_share(self) -> int:
        """The nodes to charge. The last attempt may overrun, but not at the cost of the finish."""
        return min(self.clock.nodes, self._share_nodes)

    def run(self, workers: Workers, memory_mb: int | None = None) -> None:
        """Make attempts, and enter them, also those that the clock or a signal cut short.

        `memory_mb` is for each attempt on a cluster.
        """
        self._cluster_for_waves = workers.cluster if self._builder.in_waves else None
        if self._builder.in_waves:
            workers = workers.on_this_machine()
        self._workers = workers
        self._remote_memory_mb = memory_mb or self.clock.limits.memory_mb
        self._on_all_threads = self._builder.paced and not workers.cluster
        dispatch(self, workers, self.clock)

    # Starting attempts

    def goes_on(self, open_jobs: Collection[_Started]) -> bool:
        if open_jobs:
            self._hooks.watch([started.attempt for started in open_jobs])
        return not self.clock.expired

    def slots(self, workers: Workers) -> int:
        # No spare attempt waits in a queue, since its time would run out there.
        if workers.cluster:
            return workers.at_once
        return min(workers.at_once, self._most_side_by_side)

    def next_jobs(self, open_jobs: Collection[_Started]) -> Iterator[Job[_Started, Attempt]]:
        # Under a node limit, the first attempt's cost decides the size of the others.
        calibrating = self.clock.repeatable and self._counters.calibration is None
        one_at_a_time = self._on_all_threads or calibrating
        make = _attempt_remotely if self._workers.cluster else make_attempt
        while self._attempts_left > 0 and not (one_at_a_time and open_jobs):
            started = _Started(self._next_number, self._next_attempt())
            self._next_number += 1
            self._attempts_left -= 1
            yield Job(started, partial(make, self._builder.run, started.attempt))

    def _next_attempt(self) -> Attempt:
        on_all_threads = self._on_all_threads
        return Attempt(
            self._next_size(),
            np.random.default_rng([self.clock.limits.seed, self._next_number]),
            self._next_clock(),
            self._tuning,
            variant=self._counters.variant or 0,
            threads=self._workers.threads if on_all_threads else 1,
            keep=self._hooks.keep,
            bookmark=self._hooks.bookmark(self._next_number) if on_all_threads else None,
            in_waves=self._builder.in_waves,
            cluster=self._cluster_for_waves,
        )

    def _next_clock(self) -> Clock:
        # Attempts that run side by side all get the same nodes, whichever of them has ended.
        nodes = self.clock.nodes_left if self._on_all_threads else self._share_nodes
        clock = self.clock.counting_apart(nodes)
        if self._workers.cluster:
            # A part refers to its parents, which cannot be sent to another machine.
            return Clock(replace(clock.what_is_left(), memory_mb=self._remote_memory_mb))
        return clock

    def _next_size(self) -> int:
        builder, tuning, clock = self._builder, self._tuning, self.clock
        known = self._counters.calibration
        if known is None:
            return min(builder.smallest, self._largest)
        if clock.repeatable:
            size_of_whole_share = known.size * (self._share_nodes / known.nodes)
        else:
            size_of_whole_share = known.size * (self._share_seconds / known.seconds)

        size: float = builder.smallest * tuning.growth ** min(self._next_number, _MOST_GROWTH_STEPS)
        if clock.repeatable and not self._on_all_threads:
            size = min(size, tuning.node_share * size_of_whole_share)
        elif not builder.paced:
            size = min(size, tuning.time_share * clock.remaining * known.size / known.seconds)
        elif size_of_whole_share == math.inf:
            # Earlier runs with limits may have made many attempts that were no larger than the one
            # before. So this attempt's number can suggest a size far beyond any that was reached.
            size = min(size, tuning.growth * known.size)
        elif size >= tuning.ramp_share * size_of_whole_share:
            size = UNLIMITED  # A paced attempt shrinks to fit, so this one takes all that is left.
        return min(max(builder.smallest, int(size)), self._largest)

    # Ending attempts

    @property
    def _wants_more_boards(self) -> bool:
        """Attempts that time cut short still count, but none after the last node or a solution."""
        return not self.clock.stopped and self.clock.nodes_left > 0

    def wind_down(self, open_jobs: Collection[_Started]) -> float | None:
        for started in open_jobs:
            started.attempt.clock.stop()
        if not self._workers.cluster:
            return None
        # A remote attempt hears of no signal, but it has the same time limit, and so ends soon.
        worth_waiting = self._wants_more_boards and not self.clock.interrupted
        return self._tuning.remote_patience if worth_waiting else 0

    def enter(self, key: _Started, value: Attempt) -> None:
        attempt, counters = value, self._counters
        if not self._wants_more_boards:
            return
        if self.clock.interrupted or attempt.goes_on_later:
            # It is not counted, so that a resumed run makes it again, or goes on from its bookmark.
            self._hooks.enter(attempt)
            if attempt.failure:
                raise attempt.failure
            if attempt.put_off:
                self.clock.spend(attempt.clock.nodes)
                self.clock.stop()
            return
        nodes = max(attempt.clock.nodes, self._tuning.least_nodes)
        self.clock.spend(nodes)
        if self._calibrates(attempt):
            counters.calibration = Calibration(attempt.size, nodes, attempt.seconds)
        self._hooks.enter(attempt)
        counters.totals.update(attempt.counters, attempts=1, nodes=attempt.earlier_nodes + nodes)
        counters.run.nodes = self.clock.nodes
        counters.run.attempts += 1
        counters.next_number = max(counters.next_number, key.number + 1)
        # An attempt may be so short that it is never seen running.
        self._hooks.watch([attempt])
        if attempt.exhausted or attempt.solved:
            self.clock.stop()

    def _calibrates(self, attempt: Attempt) -> bool:
        """Whether this attempt is a better measure of cost than the one that is known."""
        known = self._counters.calibration
        if known is None:
            return True
        if self.clock.repeatable and not self._on_all_threads:
            # The later sizes would depend on how many attempts had begun when this one ended.
            return False
        return known.size <= attempt.size < UNLIMITED


def _attempt_remotely(run: Callable[[Attempt], None], attempt: Attempt) -> Attempt:
    """Make the attempt on a new clock, since machines count time from different moments."""
    return make_attempt(run, replace(attempt, clock=Clock(attempt.clock.limits)))
