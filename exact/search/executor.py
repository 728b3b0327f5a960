"""Runs a sweep's units: in this thread, on a pool of threads, or on a cluster."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import TypeVar

from e2exact.board.problem import Problem, warm_up_problem
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.route import Pruning
from e2exact.mitm.spread import Plan
from e2exact.search.cluster import worker_threads
from e2exact.search.runner import Worker
from e2exact.search.tuning import SearchTuning
from e2exact.search.units import Report, Sweep, Task, Unit
from e2exact.search.workers import Workers, open_workers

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
        return list((map if self.threads == 1 else self.workers.pool.map)(function, items))

    def work(
        self, sweep: Sweep, expected_nodes: float, clock: Clock, until: float = math.inf
    ) -> None:
        """Run units until none is left, one finds a filling, or the sweep has `until` nodes."""
        tuning, cluster = self.tuning, self.workers.cluster
        worker = Worker(self.candidates, sweep.task, self.threads, clock)
        largest = max(1, tuning.unit_nodes // self.candidates.planes)

        def unit_nodes() -> int:
            size = max(expected_nodes, sweep.nodes) / 64
            return int(min(largest, max(tuning.smallest_unit, size)))

        def wanted() -> bool:
            clock.tick()
            return not (sweep.finished or sweep.full or sweep.nodes >= until or clock.expired)

        def enter(unit: Unit, report: Report) -> None:
            sweep.enter(unit, report)
            self.nodes += report.nodes
            clock.spend(report.nodes)

        def alone() -> bool:
            small = max(expected_nodes, sweep.nodes) < tuning.worth_threads
            return cluster is None and (self.threads == 1 or small)

        problem = json.dumps(self.candidates.problem.to_json()) if cluster else ""

        def job(unit: Unit) -> Callable[[], Report]:
            if cluster:
                nodes = unit_nodes() * tuning.remote_unit_scale
                return partial(_run_remotely, problem, sweep.task, unit, nodes)
            return partial(worker.run, unit, unit_nodes())

        while alone() and wanted():
            enter(sweep.pending[-1], worker.run(sweep.pending[-1], unit_nodes()))
        self.workers.run(lambda: reversed(sweep.pending) if wanted() else None, job, enter)


@lru_cache(2)
def _remote_worker(problem: str, task: Task) -> Worker:
    return Worker(Candidates(Problem.from_json(json.loads(problem))), task, worker_threads())


def _run_remotely(problem: str, task: Task, unit: Unit, max_nodes: int) -> Report:
    return _remote_worker(problem, task).run(unit, max_nodes)


def compile_kernels() -> None:
    """Search a puzzle of two pieces, with suffix tables."""
    problem = warm_up_problem()
    task = Task(Plan((0, 1), (1, 0)), 0, Pruning(suffix_keys=1, cyclic=True))
    # With no nodes, the try without tables cannot finish, so they are built.
    Worker(Candidates(problem), task).run(Unit(0), 0)


@contextmanager
def open_executor(
    candidates: Candidates, clock: Clock, tuning: SearchTuning, scheduler: str | None = None
) -> Iterator[Executor]:
    # Under a node limit, where the run stops must not depend on a race between threads.
    threads = 1 if clock.repeatable else clock.threads
    with open_workers(
        clock, threads, scheduler, compile_kernels, tuning.connect_seconds
    ) as workers:
        yield Executor(candidates, tuning, workers)
