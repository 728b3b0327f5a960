"""How long a proof by the search would take, without running it."""

import math
from dataclasses import asdict, dataclass

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.run import Method, Run
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.orders import log_tree_size, tree_size_model
from e2exact.search.executor import UNIT_NODES, Executor, open_executor
from e2exact.search.improver import Improver
from e2exact.search.planner import WORTH_PLANNING, Planner
from e2exact.search.sweeper import TYPICAL_RATE
from e2exact.search.units import Sweep, Task, Worker

MAX_SECONDS = 8.0
_PLANNING_NODES = 1e8
# Samples miss rare heavy subtrees, and the budgets below the last one come on top.
_ALLOWANCE = 1.5
_OVERHEAD = 1.4  # planning, tables and the hunt for better boards
_SETUP_SECONDS = 0.003, 0.015  # for each start of the deepening, without and with suffix tables
_FORMULA_BUDGET = 200  # past this the formula is slow, and the answer is never anyway
_SPREAD = 4.0


@dataclass(frozen=True)
class Estimate:
    """The cost of refuting `budget` breaks: one fewer than the best board known, or the demand.

    If a better board exists, the proof ends sooner.
    """

    budget: int
    nodes: float
    seconds: float
    threads: int

    @property
    def nodes_range(self) -> tuple[float, float]:
        return self.nodes / _SPREAD, self.nodes * _SPREAD

    @property
    def seconds_range(self) -> tuple[float, float]:
        return self.seconds / _SPREAD, self.seconds * _SPREAD

    def to_json(self) -> Document:
        return {
            **asdict(self),
            "nodes_range": self.nodes_range,
            "seconds_range": self.seconds_range,
        }


def estimate(problem: Problem, *, limits: Limits | None = None) -> Estimate:
    """Plan briefly, sample the plan's tree, and time a little of it. Takes some seconds at most."""
    clock = Clock(limits)
    clock = clock.part(min(MAX_SECONDS, clock.remaining))
    run = Run(problem, Method("search"), clock)
    if run.settled:
        return Estimate(0, 0.0, 0.0, clock.threads)
    with open_executor(Candidates(problem), clock) as executor:
        if run.board is None and problem.ceiling:
            Improver(run, executor).first_board()
        if run.settled:
            return Estimate(0, 0.0, 0.0, clock.threads)
        budget = run.upper_bound - 1
        planner = Planner(executor, clock.limits.seed, budget, clock.limits.memory_mb)
        planning = clock.part(clock.remaining / 2)
        plan, guess = planner.plan(
            budget, WORTH_PLANNING, lambda: not planning.expired, _PLANNING_NODES
        )
        # The largest tables take longer to build than an estimate may.
        task = Task(plan, budget, planner.pruning(plan, budget, min(guess, 1e9)))
        forecast = planner.forecast(plan, budget, 3000, lambda: not clock.expired, task.pruning)
        nodes = _ALLOWANCE * (
            forecast.nodes
            if forecast.complete
            else max(forecast.nodes, _by_formula(executor, task))
        )
        rate = (
            _measured_rate(executor, task, clock)
            if nodes > 8 * UNIT_NODES and not clock.expired
            else TYPICAL_RATE
        )
    setup = (budget + 1) * _SETUP_SECONDS[nodes > 10**5]
    return Estimate(
        budget, nodes, setup + _OVERHEAD * nodes / rate / executor.threads, executor.threads
    )


def _by_formula(executor: Executor, task: Task) -> float:
    """For a tree too large to sample in the time."""
    order = np.array(task.plan.order, np.int32)
    return math.exp(
        log_tree_size(
            tree_size_model(executor.candidates), order, min(task.budget, _FORMULA_BUDGET)
        )
    )


def _measured_rate(executor: Executor, task: Task, clock: Clock) -> float:
    worker, nodes, seconds = Worker(executor.candidates, task), 0, 0.0
    for unit in Sweep.of(task).pending[:4]:
        # The first unit builds the tables, and what it leaves is timed.
        for rest in worker.run(unit, 1).remainder:
            started = clock.elapsed
            nodes += worker.run(rest, UNIT_NODES // executor.candidates.planes // 2).nodes
            seconds += clock.elapsed - started
        if clock.expired:
            break
    return nodes / seconds if nodes > 10**4 else TYPICAL_RATE
