"""How long a proof by the search would take, without running it to its end."""

import math
from dataclasses import asdict, dataclass, replace
from typing import Unpack

import numpy as np

from e2exact.board.board import Board
from e2exact.board.problem import Problem
from e2exact.board.public import LimitFields, public
from e2exact.board.run import Method, Run
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import Limits
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.orders import log_tree_size, tree_size_model
from e2exact.scope import Halo, Scope
from e2exact.search.deepening import go_on
from e2exact.search.executor import Executor, open_executor
from e2exact.search.forecasts import forecast
from e2exact.search.improver import Improver
from e2exact.search.planner import Planner
from e2exact.search.runner import UnitRunner
from e2exact.search.tuning import TUNING
from e2exact.search.units import Sweep, Task

FORMAT_VERSION = 1
MAX_SECONDS = 8.0
_PLANNING_NODES = 1e8
_OVERHEAD = 1.15  # planning, tables and the hunt for better boards
_SETUP_SECONDS = 0.003, 0.015  # for each budget, without and with suffix tables
_FORMULA_BUDGET = 200  # past this the formula is slow, and the answer is never anyway
_SPREAD = 4.0
_DAY = 86_400
_TRIAL_SHARE = 0.25  # of an estimate's time, for a real search where the board has no filling


@dataclass(frozen=True)
class Estimate:
    """What it should cost the search to prove that no filling is within a budget.

    If a better board exists, the proof ends sooner.

    Attributes:
        budget: The number of breaks to refute. It is one fewer than the best known board has, or
            the problem's `max_breaks`.
        nodes: The likeliest number of nodes.
        nodes_range: A low and a high figure for the nodes.
        seconds: The likeliest time.
        seconds_range: A low and a high figure for the time.
        threads: The number of threads that the time is for.
        steps: Where the best known board may be far from the optimum, an `Estimate` for each budget
            on the way, up to a day's work.

    Methods:
        reach: Return the highest budget of the `steps` that this time should refute, or None.
        to_json: Return the estimate as a dictionary.
    """

    budget: int
    nodes: float
    seconds: float
    threads: int
    steps: tuple["Estimate", ...] = ()

    def reach(self, seconds: float) -> int | None:
        """The highest budget of the `steps` that this time should refute."""
        return max((step.budget for step in self.steps if step.seconds <= seconds), default=None)

    @property
    def nodes_range(self) -> tuple[float, float]:
        return self.nodes / _SPREAD, self.nodes * _SPREAD

    @property
    def seconds_range(self) -> tuple[float, float]:
        return self.seconds / _SPREAD, self.seconds * _SPREAD

    def to_json(self) -> Document:
        reach = {"minute": self.reach(60), "hour": self.reach(3600)}
        return {
            **asdict(self),
            "steps": [step.to_json() for step in self.steps],
            "reach": reach if self.steps else None,
            "nodes_range": self.nodes_range,
            "seconds_range": self.seconds_range,
        }


@dataclass(frozen=True)
class RigidityEstimate:
    """The answer of `estimate_rigidity`.

    Attributes:
        regions: An `Estimate` for each halo.
        total: An `Estimate` for all of them together.

    Methods:
        to_json: Return the estimates as a dictionary.
    """

    board: Board
    scope: Scope
    halos: tuple[Halo, ...]
    regions: tuple[Estimate, ...]
    threads: int

    @property
    def total(self) -> Estimate:
        budget = max((part.budget for part in self.regions), default=0)
        nodes, seconds = sum(p.nodes for p in self.regions), sum(p.seconds for p in self.regions)
        return Estimate(budget, nodes, seconds, self.threads)

    def to_json(self) -> Document:
        regions = [
            {"radius": r, "component": c, "cells": problem.cells, "estimate": part.to_json()}
            for (r, c, problem), part in zip(self.halos, self.regions, strict=True)
        ]
        return {
            "format_version": FORMAT_VERSION,
            "estimate": self.total.to_json(),
            "scope": self.scope.to_json(self.board),
            "regions": regions,
        }


@public
def estimate(
    problem: Problem, *, limits: Limits | None = None, **fields: Unpack[LimitFields]
) -> Estimate:
    """Estimate what the search needs to solve a problem. This takes a few seconds at most.

    It plans briefly, samples the tree of that plan, and times a little of it.
    """
    clock = Clock(limits)
    clock = clock.part(MAX_SECONDS).unmetered()
    run = Run(problem, Method("search"), clock)
    if run.settled:
        return Estimate(0, 0.0, 0.0, clock.threads)
    unknown = run.board is None and problem.ceiling > 0
    with open_executor(Candidates(problem), clock, TUNING) as executor:
        Improver(run, executor).first_board(clock)
        if unknown:
            trial = Run(problem, run.method, clock.part(_TRIAL_SHARE * clock.remaining))
            state = go_on(trial, executor, None)
            if trial.settled:
                cost = state["statistics"]["nodes"], trial.clock.elapsed
                return Estimate(max(0, trial.lower_bound - 1), *cost, executor.threads)
            run.prove(trial.lower_bound)
            if state["filling"] is not None:
                run.offer(state["filling"])
        if run.settled:
            return Estimate(0, 0.0, 0.0, clock.threads)
        budget, spent = run.upper_bound - 1, clock.elapsed
        planner = Planner(executor, clock.limits, budget)
        planning = clock.part(clock.remaining / (8 if unknown else 2))
        whole, rate = _refuting(budget, planner, executor, planning, clock)
        if not budget or not (unknown or whole.seconds > _DAY):
            return whole
        steps = [Estimate(run.lower_bound - 1, executor.nodes, spent, executor.threads)][
            : run.lower_bound
        ]
        for step in range(run.lower_bound, budget):
            if steps and steps[-1].seconds > _DAY:
                break
            found, _ = _refuting(
                step, planner, executor, clock.part(clock.remaining / 10), clock, rate
            )
            if clock.expired and steps:
                # Samples that were cut short say little.
                last, growth = steps[-1], TUNING.growth
                found = Estimate(step, growth * last.nodes, growth * last.seconds, last.threads)
            steps.append(found)
        else:
            steps.append(whole)
    return replace(whole, steps=tuple(steps))


def _refuting(
    budget: int,
    planner: Planner,
    executor: Executor,
    planning: Clock,
    clock: Clock,
    rate: float | None = None,
) -> tuple[Estimate, float]:
    """Also gives the nodes a second. With a known `rate`, this is brief."""
    effort = _PLANNING_NODES / (10 if rate else 1)
    task, _ = planner.plan(budget, 10 * effort, planning, effort)
    found = forecast(executor, task, 500 if rate else 3000, clock.limits.seed, clock)
    # Samples miss rare heavy subtrees, but a real run plans for longer, which about makes up.
    nodes = found.nodes if found.complete else max(found.nodes, _by_formula(executor, task))
    if rate is None:
        timed = nodes > 8 * TUNING.unit_nodes and not clock.expired
        rate = _measured_rate(executor, task, clock) if timed else TUNING.typical_rate
    setup = (budget + 1) * _SETUP_SECONDS[nodes > 10**5]
    seconds = setup + _OVERHEAD * nodes / rate / executor.threads
    return Estimate(budget, nodes, seconds, executor.threads), rate


def _by_formula(executor: Executor, task: Task) -> float:
    """For a tree too large to sample in the time."""
    order = np.array(task.plan.order, np.int32)
    return math.exp(
        log_tree_size(
            tree_size_model(executor.candidates), order, min(task.budget, _FORMULA_BUDGET)
        )
    )


def _measured_rate(executor: Executor, task: Task, clock: Clock) -> float:
    worker, nodes, seconds = UnitRunner(executor.candidates, task), 0, 0.0
    for unit in Sweep.of(task).pending[:4]:
        # The first unit builds the tables, and what it leaves is timed.
        for rest in worker.run(unit, 1).remainder:
            started = clock.elapsed
            nodes += worker.run(rest, TUNING.unit_nodes // executor.candidates.planes // 2).nodes
            seconds += clock.elapsed - started
        if clock.expired:
            break
    return nodes / seconds if nodes > 10**4 else TUNING.typical_rate
