"""Runs a sweep's units: in this thread, on a pool of threads, or on a cluster."""

import json
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import TypeVar

from e2exact.board.problem import Problem, warm_up_problem
from e2exact.board.runtime.clock import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.route import Pruning
from e2exact.mitm.spread import Plan
from e2exact.running.cluster import worker_threads
from e2exact.running.dispatch import Job, Workload, dispatch
from e2exact.running.workers import Workers, open_workers
from e2exact.search.first_run import compile_tables_aside
from e2exact.search.runner import UnitRunner
from e2exact.search.tuning import SearchTuning
from e2exact.search.units import Sweep, Task, Unit, UnitReport

_UNITS_A_SWEEP = 64  # A small sweep is cut into about this many, so that threads can share it.

Item = TypeVar("Item")
Value = TypeVar("Value")


@dataclass
class Executor:
    """The threads or the cluster of one run. `nodes` counts those of the units that reported."""

    candidates: Candidates
    tuning: SearchTuning
    workers: Workers
    nodes: int = 0

    @property
    def threads(self) -> int:
        return self.workers.threads

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        """Call the function on each item, on this machine's threads."""
        if self.threads == 1:
            return [function(item) for item in items]
        return list(self.workers.pool.map(function, items))

    def work(
        self, sweep: Sweep, expected_nodes: float, clock: Clock, until: float = math.inf
    ) -> None:
        """Run units until none is left, one finds a filling, or the sweep has `until` nodes."""
        units = _Units(self, sweep, expected_nodes, clock, until)
        while units.best_run_here:
            if not units.goes_on(()):
                return
            job = units.job_for(sweep.pending[-1])
            units.enter(job.key, job.run())
        dispatch(units, self.workers, clock)


@dataclass
class _Units(Workload[Unit, UnitReport]):
    """The pending units of one sweep. The newest run first, which keeps the list of them short."""

    executor: Executor
    sweep: Sweep
    expected_nodes: float
    clock: Clock
    until: float

    @property
    def best_run_here(self) -> bool:
        """Whether handing units to other threads would gain nothing."""
        executor = self.executor
        if executor.workers.cluster:
            return False
        return executor.threads == 1 or self._sweep_size < executor.tuning.worth_threads

    def goes_on(self, open_jobs: Collection[Unit]) -> bool:
        sweep = self.sweep
        self.clock.tick()
        return not (sweep.finished or sweep.full or sweep.nodes >= self.until or self.clock.expired)

    def next_jobs(self, open_jobs: Collection[Unit]) -> Iterator[Job[Unit, UnitReport]]:
        running = set(open_jobs)
        return (self.job_for(unit) for unit in reversed(self.sweep.pending) if unit not in running)

    def job_for(self, unit: Unit) -> Job[Unit, UnitReport]:
        tuning = self.executor.tuning
        largest = max(1, tuning.unit_nodes // self.executor.candidates.planes)
        nodes = int(min(largest, max(tuning.smallest_unit, self._sweep_size / _UNITS_A_SWEEP)))
        if self.executor.workers.cluster:
            nodes *= tuning.remote_unit_scale
            return Job(unit, partial(_run_remotely, self._problem, self.sweep.task, unit, nodes))
        return Job(unit, partial(self._runner.run, unit, nodes))

    def enter(self, key: Unit, value: UnitReport) -> None:
        self.sweep.enter(key, value)
        self.executor.nodes += value.nodes
        self.clock.spend(value.nodes)

    @property
    def _sweep_size(self) -> float:
        return max(self.expected_nodes, self.sweep.nodes)

    @cached_property
    def _runner(self) -> UnitRunner:
        executor = self.executor
        return UnitRunner(executor.candidates, self.sweep.task, executor.threads, self.clock)

    @cached_property
    def _problem(self) -> str:
        return json.dumps(self.executor.candidates.problem.to_json())


@lru_cache(2)
def _remote_runner(problem: str, task: Task) -> UnitRunner:
    """Keep a task's tables on a worker from one unit to the next."""
    return UnitRunner(Candidates(Problem.from_json(json.loads(problem))), task, worker_threads())


def _run_remotely(problem: str, task: Task, unit: Unit, max_nodes: int) -> UnitReport:
    return _remote_runner(problem, task).run(unit, max_nodes)


def compile_kernels() -> None:
    """Search a puzzle of two pieces, with suffix tables."""
    task = Task(Plan((0, 1), (1, 0)), 0, Pruning(suffix_keys=1, cyclic=True))
    # With no nodes, the try without tables cannot finish, so they are built.
    UnitRunner(Candidates(warm_up_problem()), task).run(Unit(0), 0)


@contextmanager
def open_executor(
    candidates: Candidates, clock: Clock, tuning: SearchTuning, scheduler: str | None = None
) -> Iterator[Executor]:
    if clock.threads > 1:
        compile_tables_aside()
    with open_workers(
        clock, clock.racing_threads, scheduler, compile_kernels, tuning.connect_seconds
    ) as workers:
        yield Executor(candidates, tuning, workers)
