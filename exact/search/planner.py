"""Chooses the order and weights of a sweep, for a small share of its expected cost.

The formula proposes orders, samples of the real tree choose among them, and the same samples move
weight away from the cells that most nodes pass. Effort is counted in nodes, never in seconds, so
the seed decides the plan. Any plan is sound.
"""

from e2exact.mitm.cycle import Routes
import math
import statistics
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.mitm import orders
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.route import Pruning, build_route
from e2exact.mitm.sampler import Floats, Sample, sample_tree
from e2exact.mitm.spread import Plan, into_parts
from e2exact.mitm.suffix import AbandonedError
from e2exact.search.executor import Executor
from e2exact.search.tuning import TUNING

_NO_TABLES = Pruning(cyclic=True)


class Forecast(NamedTuple):
    """The expected nodes of a sweep: in all, from each start, and the share passing each cell."""

    nodes: float
    by_start: dict[int, float]
    passing: Floats
    complete: bool  # false if sampling stopped short of the tree's end


@dataclass
class _Candidate:
    order: Ints
    shares: Floats  # by free cell
    rounds: int = 0
    costs: list[float] = field(default_factory=list)

    @property
    def cost(self) -> float:
        """Samples are heavy-tailed, so take a geometric mean, and of the later rounds only."""
        return statistics.geometric_mean(self.costs[len(self.costs) // 3 :])

    def plan(self, parts: int, phase: float) -> Plan:
        return Plan(tuple(self.order.tolist()), into_parts(self.shares[self.order], parts, phase))


class Planner:
    """Plans one budget after another; what it learns on one carries over to the next."""

    def __init__(self, executor: Executor, limits: Limits, ceiling: int) -> None:
        self._executor, self._candidates = executor, executor.candidates
        self._tuning, self._memory_mb = executor.tuning, limits.memory_mb
        self._rng = np.random.default_rng([limits.seed, 0])
        self._model = orders.tree_size_model(executor.candidates)
        self._ranked = orders.ranked_orders(
            executor.candidates, self._model, min(ceiling, self._tuning.ranking_budget)
        )
        self._best = _Candidate(self._ranked[0], self._model.shares)
        self.nodes = 0

    def plan(
        self,
        budget: int,
        guess: float,
        clock: Clock,
        max_effort: float = math.inf,
    ) -> tuple[Plan, float]:
        """A plan and its expected nodes, given a rough `guess` of them."""
        if guess < self._tuning.worth_planning:
            return self._best.plan(budget + 1, 0.0), guess
        # With no weights to tune, the gains stop early.
        max_effort = min(max_effort, self._tuning.max_planning / (1 if budget else 16))
        started, rounds = self.nodes, 2
        self._best.costs = []
        self._tune(self._best, budget, 1, clock)
        round_nodes = self.nodes - started

        def effort_left() -> float:
            effort = min(max_effort, self._tuning.planning_share * self._best.cost)
            return effort - (self.nodes - started)

        while not clock.expired and effort_left() > 7 * rounds * round_nodes:
            self._challenge(budget, rounds, round_nodes, clock)
            rounds = min(2 * rounds, 32)
        if budget and effort_left() > 4 * round_nodes:
            return self._best_cuts(budget, effort_left() / round_nodes, clock)
        return self._best.plan(budget + 1, 0.0), self._best.cost

    def pruning(self, plan: Plan, budget: int, nodes: float) -> Pruning:
        """The largest suffix tables that a sweep of this many nodes repays, and memory allows."""
        candidates = self._candidates
        scale = max(1.0, candidates.size * candidates.planes / 80)
        for tier in self._tuning.tiers:
            repaid = nodes >= tier.repaid_at * scale
            fits = tier.megabytes * scale <= self._memory_mb
            if repaid and fits and scale <= tier.max_scale:
                return Pruning(suffix_keys=tier.keys, cyclic=True)
        return _NO_TABLES

    def forecast(
        self,
        plan: Plan,
        budget: int,
        width: int,
        clock: Clock,
        pruning: Pruning = _NO_TABLES,
    ) -> Forecast:
        candidates, starts = self._candidates, plan.starts(budget)
        sampled = starts[:: math.ceil(len(starts) / self._tuning.max_sampled_starts)]
        seed = int(self._rng.integers(2**30))
        routes = Routes(candidates, plan, budget, pruning, clock)

        def sample(start: int) -> Sample | None:
            clock.tick()
            if start != sampled[0] and clock.expired:
                return None
            order, limits = plan.from_start(start, budget)
            try:
                route = routes.with_tables(start)
            except AbandonedError:
                return None
            return sample_tree(candidates, route, order, limits, width, seed + start)

        sizes, passing, complete = {}, np.zeros(candidates.size), True
        for start, found in zip(sampled, self._executor.map(sample, sampled), strict=True):
            if found:
                self._spend(clock, found.work + self._tuning.sample_setup)
                sizes[start], complete = float(found.nodes.sum()), complete and found.complete
                passing[plan.from_start(start, budget)[0]] += np.cumsum(found.nodes[::-1])[::-1]
        by_start = dict.fromkeys(starts, statistics.fmean(sizes.values() or [0])) | sizes
        passing /= 1 + sum(sizes.values())
        return Forecast(1 + sum(by_start.values()), by_start, passing, complete and bool(sizes))

    def _spend(self, clock: Clock, nodes: int) -> None:
        self.nodes += nodes
        clock.spend(nodes)

    def _tune(self, candidate: _Candidate, budget: int, rounds: int, clock: Clock) -> None:
        for _ in range(rounds):
            if candidate.costs and clock.expired:
                return
            plan = candidate.plan(budget + 1, self._rng.random())
            width = self._tuning.sample_width * (1 + rounds // 16 if budget else 8)
            forecast = self.forecast(plan, budget, width, clock)
            candidate.costs.append(forecast.nodes)
            if budget:
                step = 0.3 / math.sqrt(1 + candidate.rounds / 8)
                shares = candidate.shares * np.exp(-step * forecast.passing)
                candidate.shares, candidate.rounds = shares / shares.mean(), candidate.rounds + 1

    def _challenge(self, budget: int, rounds: int, round_nodes: int, clock: Clock) -> None:
        """Try two new orders against the best so far, for about 5 × `rounds` rounds of effort."""
        rng, model, size = self._rng, self._model, self._candidates.size
        plain = self._ranked[rng.integers(len(self._ranked))]
        if budget == 0 and size <= orders.MAX_GREEDY_CELLS:
            seeds = [orders.greedy_order(model, int(first)) for first in rng.integers(size, size=8)]
            plain = min(seeds, key=lambda order: orders.log_tree_size(model, order, 0))
        effort, seed = 2 * rounds * round_nodes, int(rng.integers(2**30))
        ranking = min(budget, self._tuning.ranking_budget)
        moves = effort // orders.formula_cost(size, ranking)
        origin = self._best.order if rng.random() < 0.5 else plain
        self._spend(clock, effort)
        rivals = [self._best]
        for order in (orders.annealed(model, origin, ranking, moves, seed, clock), plain):
            if not any(np.array_equal(order, rival.order) for rival in rivals):
                shares = np.sqrt(self._best.shares * model.shares)
                rivals.append(_Candidate(order, shares, self._best.rounds // 4))
        for candidate in rivals:
            self._tune(candidate, budget, 1, clock)
            if candidate.cost < 30 * self._best.cost:
                self._tune(candidate, budget, rounds - 1, clock)
        if not clock.expired:
            self._best = min(rivals, key=lambda candidate: candidate.cost)

    def _best_cuts(self, budget: int, rounds: float, clock: Clock) -> tuple[Plan, float]:
        """Where the parts begin matters severalfold: race some choices, halving the field."""
        count = int(min(16, max(2, math.sqrt(rounds))))
        plans = [self._best.plan(budget + 1, i / count) for i in range(count)]
        costs: dict[Plan, list[float]] = {plan: [] for plan in plans}
        racing, heats = list(costs), max(1, math.ceil(math.log2(len(costs))))
        for _ in range(heats):
            repeats = max(1.0, rounds / heats / len(racing))
            samples = math.ceil(repeats / 16)
            for plan in racing * samples:
                size = round(self._tuning.sample_width * repeats / samples)
                costs[plan].append(self.forecast(plan, budget, size, clock).nodes)
                if clock.expired:
                    return racing[0], self._best.cost
            racing.sort(key=lambda plan: statistics.fmean(costs[plan]))
            racing = racing[: (len(racing) + 1) // 2]
        return racing[0], statistics.fmean(costs[racing[0]])


def plan_by_formula(problem: Problem, budget: int) -> Document | None:
    """A plan to save with a bound that no sweep proved, for a checker to follow."""
    if not (problem.fillable and 0 < len(problem.cells) <= orders.MAX_GREEDY_CELLS and budget >= 0):
        return None
    candidates = Candidates(problem)
    model = orders.tree_size_model(candidates)
    order = orders.ranked_orders(candidates, model, min(budget, TUNING.ranking_budget))[0]
    plan = _Candidate(order, model.shares).plan(budget + 1, 0.0)
    return {**plan.to_json(problem), "budget": budget}
