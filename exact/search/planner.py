"""Chooses the order, weights and tables of a sweep, for a share of its expected cost.

Weight moves away from the cells that most nodes pass, so that no start dominates: by the exact
counts of each finished sweep, and before a large one by samples too. The formula proposes orders,
and samples choose among them. Effort is counted in nodes, never in seconds, so the seed decides the
plan. Any plan is sound.
"""

import math
import statistics
from dataclasses import dataclass, field, replace

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import Clock, Limits
from e2exact.mitm import orders
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.route import Pruning
from e2exact.mitm.sampler import Floats
from e2exact.mitm.spread import Plan, into_parts
from e2exact.search.executor import Executor
from e2exact.search.forecasts import Forecast, forecast, passing
from e2exact.search.tuning import TUNING
from e2exact.search.units import Sweep, Task

_NO_TABLES = Pruning(cyclic=True)


@dataclass(eq=False)
class _Candidate:
    order: Ints
    shares: Floats  # by free cell
    lessons: float = 0
    tried: list[tuple[float, Plan]] = field(default_factory=list)  # with their expected nodes

    @property
    def cost(self) -> float:
        """Samples are heavy-tailed, so take a geometric mean, and of the later rounds only."""
        return statistics.geometric_mean(cost for cost, _ in self.tried[len(self.tried) // 3 :])

    def plan(self, budget: int, phase: float) -> Plan:
        weights = into_parts(self.shares[self.order], budget + 1, phase)
        return Plan(tuple(self.order.tolist()), weights)

    def learn(self, passed: Floats, budget: int, rate: float) -> None:
        """A share is worth more breaks in a larger budget, so there the step is smaller."""
        step = rate / max(budget, 8) / (1 + self.lessons / 4)
        shares = self.shares * (passed + 0.03) ** -step
        self.shares = shares / shares.mean()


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
        self._look_ahead = _NO_TABLES  # for a budget of 0
        self.nodes = 0

    def learn(self, sweep: Sweep) -> None:
        """From the nodes that a sweep made at each depth of each start, if they are all known."""
        task = sweep.task
        if task.budget and sweep.exhausted and len(sweep.by_depth) == len(sweep.nodes_by_start):
            self._best.learn(passing(task, sweep.by_depth), task.budget, self._tuning.count_rate)

    def plan(
        self, budget: int, guess: float, clock: Clock, max_effort: float = math.inf
    ) -> tuple[Task, float]:
        """A sweep and its expected nodes, given a rough `guess` of them."""
        tuning = self._tuning
        if guess < tuning.worth_planning:
            return Task(self._best.plan(budget, 0.0), budget, self._pruning(guess)), guess
        # With no weights to tune, the gains stop early.
        max_effort = min(max_effort, tuning.max_planning / (1 if budget else 64))
        best = self._best = replace(self._best, lessons=self._best.lessons / 4, tried=[])
        if not budget:
            self._look_ahead = self._cheapest_look_ahead(
                min(max_effort, tuning.planning_share * guess), clock
            )
        started = self.nodes

        def effort() -> float:
            expected = self._best.cost if best.tried else guess
            return min(max_effort, tuning.planning_share * expected)

        def left(share: float) -> bool:
            return self.nodes - started < share * effort() and not clock.expired

        # Two samples at a time, whatever the threads, so that these do not change the plan.
        self._tune([best, best], budget, effort(), clock)
        round_nodes = (self.nodes - started) / 2
        while left(0.15):
            self._tune([best, best], budget, effort(), clock)
        if effort() > tuning.rounds_to_race * round_nodes and left(0.5):
            rivals = [best, *self._rivals(budget, effort() / 8, clock)]
            for share in (0.55, 0.7):
                while left(share) or not rivals[-1].tried:
                    self._tune(rivals, budget, effort(), clock)
                rivals = sorted(rivals, key=lambda rival: rival.cost)[: (len(rivals) + 2) // 3]
            margin = tuning.rival_margin if budget else tuning.perfect_rival_margin
            if rivals[0].cost * margin < best.cost:
                self._best = rivals[0]
        while budget and left(0.8):
            self._tune([self._best] * 2, budget, effort(), clock)
        finalists = int(min(8, max(1, effort() / round_nodes / 4)))
        plan, nodes = self._best_cuts(finalists, budget, 2 * effort(), clock)
        tabled = budget or self._look_ahead.suffix_keys
        return Task(plan, budget, self._pruning(nodes) if tabled else self._look_ahead), nodes

    def _best_cuts(
        self, count: int, budget: int, effort: float, clock: Clock
    ) -> tuple[Plan, float]:
        """The plan that looked best may just have been lucky: race so many, halving the field."""
        costs = {plan: [cost] for cost, plan in sorted(self._best.tried, key=lambda pair: pair[0])}
        racing = list(costs)[:count]
        while len(racing) > 1 and not clock.expired:
            for plan, found in zip(
                racing, self._sample(racing, budget, effort, clock), strict=True
            ):
                costs[plan] += [found.nodes] * 2
            racing.sort(key=lambda plan: statistics.fmean(costs[plan]))
            del racing[len(racing) // 2 :]
        return racing[0], statistics.fmean([self._best.cost, *costs[racing[0]]])

    def _pruning(self, nodes: float, at_once: int = 1) -> Pruning:
        """The largest suffix tables that a sweep of this many nodes repays, and memory allows."""
        scale = max(1.0, self._candidates.size * self._candidates.planes / 80)
        for tier in self._tuning.tiers:
            repaid = nodes >= tier.repaid_at * scale
            fits = tier.megabytes * scale * at_once <= self._memory_mb
            if repaid and fits and scale <= tier.max_scale:
                return Pruning(suffix_keys=tier.keys, cyclic=True)
        return _NO_TABLES

    def _cheapest_look_ahead(self, effort: float, clock: Clock) -> Pruning:
        """With no break to bound, looking ahead often prunes less than it costs."""
        plan, tuning = self._best.plan(0, 0.0), self._tuning
        prices = {
            self._pruning(effort / 10): tuning.price_with_tables,
            Pruning(cyclic=True, chains=True): tuning.price_with_chains,
            _NO_TABLES: 1.0,
        }
        tasks, costs, started = [Task(plan, 0, pruning) for pruning in prices], [], self.nodes
        while True:
            found = self._forecasts(tasks, effort, clock)
            costs.append(
                [part.nodes * price for part, price in zip(found, prices.values(), strict=True)]
            )
            means = np.mean(costs, axis=0)
            spent = self.nodes - started > tuning.planning_share / 3 * means.min()
            if spent or len(costs) == 4 or clock.expired:
                return tasks[int(means.argmin())].pruning

    def _tune(self, candidates: list[_Candidate], budget: int, effort: float, clock: Clock) -> None:
        plans = [candidate.plan(budget, self._rng.random()) for candidate in candidates]
        forecasts = self._sample(plans, budget, effort, clock)
        for candidate, plan, found in zip(candidates, plans, forecasts, strict=True):
            candidate.tried.append((found.nodes, plan))
            if budget:
                candidate.learn(found.passing, budget, self._tuning.sample_rate)
                candidate.lessons += 1

    def _sample(
        self, plans: list[Plan], budget: int, effort: float, clock: Clock
    ) -> list[Forecast]:
        # Samples that see the tables vary far less, but each plan needs tables of its own.
        at_once = min(len(plans), self._executor.threads)
        pruning = self._pruning(effort, at_once) if budget else self._look_ahead
        return self._forecasts([Task(plan, budget, pruning) for plan in plans], effort, clock)

    def _forecasts(self, tasks: list[Task], effort: float, clock: Clock) -> list[Forecast]:
        tuning, seeds = self._tuning, self._rng.integers(2**30, size=len(tasks)).tolist()
        starts = min(tasks[0].budget + 1, tuning.max_sampled_starts)
        width = effort / tuning.planning_rounds / starts / (3 * self._candidates.size)
        width = min(max(width, tuning.sample_width / min(starts, 10), 1), tuning.widest_sample)

        def one(job: tuple[Task, int]) -> Forecast:
            return forecast(self._executor, job[0], int(width), job[1], clock)

        found = self._executor.map(one, zip(tasks, seeds, strict=True))
        self._spend(clock, sum(part.work for part in found))
        return found

    def _spend(self, clock: Clock, nodes: int) -> None:
        self.nodes += nodes
        clock.spend(nodes)

    def _rivals(self, budget: int, effort: float, clock: Clock) -> list[_Candidate]:
        """Other plain orders, and two that about this `effort` of annealing has improved."""
        rng, model, size, best = self._rng, self._model, self._candidates.size, self._best
        plain = self._ranked[: self._tuning.plain_rivals]
        if budget == 0 and size <= orders.MAX_GREEDY_CELLS:
            seeds = [orders.greedy_order(model, int(first)) for first in rng.integers(size, size=8)]
            plain[1:1] = [min(seeds, key=lambda order: orders.log_tree_size(model, order, 0))]
        ranking = min(budget, self._tuning.ranking_budget)
        moves = int(effort / 2 / orders.formula_cost(size, ranking))

        def anneal(job: tuple[Ints, int]) -> Ints:
            return orders.annealed(model, job[0], ranking, moves, job[1], clock)

        origins = best.order, plain[min(1, len(plain) - 1)]
        annealed = self._executor.map(
            anneal, zip(origins, rng.integers(2**30, size=2).tolist(), strict=True)
        )
        self._spend(clock, int(effort))
        others = {order.tobytes(): order for order in plain + annealed}
        others.pop(best.order.tobytes(), None)
        return [_Candidate(order, best.shares, best.lessons / 4) for order in others.values()]


def plan_by_formula(problem: Problem, budget: int) -> Document | None:
    """A plan to save with a bound that no sweep proved, for a checker to follow."""
    if not (problem.fillable and 0 < len(problem.cells) <= orders.MAX_GREEDY_CELLS and budget >= 0):
        return None
    candidates = Candidates(problem)
    model = orders.tree_size_model(candidates)
    order = orders.ranked_orders(candidates, model, min(budget, TUNING.ranking_budget))[0]
    plan = _Candidate(order, model.shares).plan(budget, 0.0)
    return {**plan.to_json(problem), "budget": budget}
