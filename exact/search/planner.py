"""Chooses the order, weights and tables of a sweep, for a share of its expected cost.

A plan is a cyclic order of the free cells, and a weight for each; `mitm/spread.py` says what they
mean. Any plan is sound, so nothing here can change an answer. But a good plan can be many times
faster than a poor one.

Weight moves away from the cells that most nodes pass, so that no start dominates. The planner
learns that from the exact counts of each finished sweep. Before a large sweep it samples too:

1. It tunes the weights of the order that it has.
2. It races that order against rivals, which a formula proposes, and keeps a clearly better one.
3. It tunes the weights again.
4. It races the plans that looked best, since the very best may only have been lucky.

Effort is counted in nodes and never in seconds, so the seed alone decides the plan.
"""

import math
import statistics
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from e2exact.board.problem import Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.documents import Document
from e2exact.board.runtime.limits import Limits
from e2exact.mitm import orders
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.route import Pruning
from e2exact.mitm.sampler import Floats
from e2exact.mitm.spread import Plan, into_parts
from e2exact.search.executor import Executor
from e2exact.search.forecasts import Forecast, forecast, passing
from e2exact.search.tuning import TUNING, SearchTuning
from e2exact.search.units import Sweep, Task

_NO_TABLES = Pruning(cyclic=True)
_CHAINS = Pruning(cyclic=True, chains=True)

# These are the shares of the effort at which the steps above end.
_FIRST_TUNING_ENDS = 0.15
_LATEST_START_OF_A_RACE = 0.5
_HEATS_END = (0.55, 0.7)
_SECOND_TUNING_ENDS = 0.8

_MOST_FINALISTS = 8
_MOST_LOOK_AHEAD_ROUNDS = 4
_GREEDY_TRIES = 8
_TIER_CELLS = 80  # The costs of the tiers of tables are stated for so many cells.


class _Tried(NamedTuple):
    expected_nodes: float
    plan: Plan


@dataclass(eq=False)
class _Contender:
    """An order, with the share of the weight that each free cell has earned so far."""

    order: Ints
    shares: Floats
    lessons: float = 0  # The more samples it has learnt from, the smaller its steps.
    tried: list[_Tried] = field(default_factory=list)

    @property
    def cost(self) -> float:
        """Samples are heavy-tailed, so this is a geometric mean, and of the later rounds only."""
        later = self.tried[len(self.tried) // 3 :]
        return statistics.geometric_mean(tried.expected_nodes for tried in later)

    def plan(self, budget: int, phase: float) -> Plan:
        """Round the shares to whole weights. `phase`, from 0 to 1, shifts where they are cut."""
        weights = into_parts(self.shares[self.order], budget + 1, phase)
        return Plan(tuple(self.order.tolist()), weights)

    def learn(self, passed: Floats, budget: int, rate: float) -> None:
        """Take weight from each cell by the share of all nodes that `passed` it."""
        # A share is worth more breaks in a larger budget, so there the step is smaller.
        step = rate / max(budget, 8) / (1 + self.lessons / 4)
        # The small constant keeps a cell that no node passed from taking all the weight.
        shares = self.shares * (passed + 0.03) ** -step
        self.shares = shares / shares.mean()


@dataclass
class _Effort:
    """What planning one sweep may cost, in nodes. It follows the sweep's expected size."""

    planner: "Planner"
    clock: Clock
    guess: float
    most: float
    started_at: int

    @property
    def allowed(self) -> float:
        best = self.planner.best
        expected_nodes = best.cost if best.tried else self.guess
        return min(self.most, self.planner.tuning.planning_share * expected_nodes)

    @property
    def spent(self) -> int:
        return self.planner.nodes - self.started_at

    def is_below(self, share: float) -> bool:
        return self.spent < share * self.allowed and not self.clock.expired


class Planner:
    """Plans one budget after another. What it learns on one carries over to the next."""

    def __init__(self, executor: Executor, limits: Limits, ceiling: int) -> None:
        self._executor = executor
        self._candidates = executor.candidates
        self._memory_mb = limits.memory_mb
        self._rng = np.random.default_rng([limits.seed, 0])
        self.tuning = executor.tuning
        self._model = orders.tree_size_model(self._candidates)
        ranking_budget = min(ceiling, self.tuning.ranking_budget)
        self._ranked = orders.ranked_orders(self._candidates, self._model, ranking_budget)
        self._look_ahead = _NO_TABLES  # This is the pruning for a budget of 0.
        self.best = _Contender(self._ranked[0], self._model.shares)
        self.nodes = 0

    def learn(self, sweep: Sweep) -> None:
        """Learn from the nodes that a sweep made at each depth, if all of them are known."""
        task = sweep.task
        all_known = sweep.exhausted and len(sweep.by_depth) == len(sweep.nodes_by_start)
        if task.budget and all_known:
            self.best.learn(passing(task, sweep.by_depth), task.budget, self.tuning.count_rate)

    def plan(
        self, budget: int, guess: float, clock: Clock, max_effort: float = math.inf
    ) -> tuple[Task, float]:
        """Return a sweep's task and its expected nodes, given a rough `guess` of them."""
        tuning = self.tuning
        if guess < tuning.worth_planning:
            return Task(self.best.plan(budget, 0.0), budget, self._pruning(guess)), guess
        # The earlier samples were of another budget, so they count for less, and not as a cost.
        self.best = replace(self.best, lessons=self.best.lessons / 4, tried=[])
        if budget:
            max_effort = min(max_effort, tuning.max_planning)
        else:
            # With no weights to tune, the gains stop early.
            max_effort = min(max_effort, tuning.max_planning / 64)
            affordable = min(max_effort, tuning.planning_share * guess)
            self._look_ahead = self._cheapest_look_ahead(affordable, clock)
        effort = _Effort(self, clock, guess, max_effort, started_at=self.nodes)

        self._tune_the_best(budget, effort)
        nodes_a_sample = effort.spent / 2
        while effort.is_below(_FIRST_TUNING_ENDS):
            self._tune_the_best(budget, effort)

        can_tell_orders_apart = effort.allowed > tuning.rounds_to_race * nodes_a_sample
        if can_tell_orders_apart and effort.is_below(_LATEST_START_OF_A_RACE):
            self._race_orders(budget, effort)

        while budget and effort.is_below(_SECOND_TUNING_ENDS):
            self._tune_the_best(budget, effort)

        finalists = int(min(_MOST_FINALISTS, max(1, effort.allowed / nodes_a_sample / 4)))
        plan, nodes = self._race_plans(finalists, budget, 2 * effort.allowed, clock)
        with_tables = budget or self._look_ahead.suffix_keys
        return Task(plan, budget, self._pruning(nodes) if with_tables else self._look_ahead), nodes

    # Weights

    def _tune_the_best(self, budget: int, effort: _Effort) -> None:
        # Two samples are taken at a time, whatever the threads, so that these change no plan.
        self._tune([self.best, self.best], budget, effort)

    def _tune(self, contenders: list[_Contender], budget: int, effort: _Effort) -> None:
        """Sample one plan of each contender, and let it learn from that."""
        plans = [contender.plan(budget, self._rng.random()) for contender in contenders]
        forecasts = self._sample(plans, budget, effort.allowed, effort.clock)
        for contender, plan, found in zip(contenders, plans, forecasts, strict=True):
            contender.tried.append(_Tried(found.nodes, plan))
            if budget:
                contender.learn(found.passing, budget, self.tuning.sample_rate)
                contender.lessons += 1

    def _race_plans(
        self, count: int, budget: int, effort: float, clock: Clock
    ) -> tuple[Plan, float]:
        """Sample the `count` best plans again and again, and halve the field each time."""
        best_first = sorted(self.best.tried, key=lambda tried: tried.expected_nodes)
        costs = {tried.plan: [tried.expected_nodes] for tried in best_first}
        racing = list(costs)[:count]
        while len(racing) > 1 and not clock.expired:
            forecasts = self._sample(racing, budget, effort, clock)
            for plan, found in zip(racing, forecasts, strict=True):
                # These samples are twice as wide as the first, so they count twice.
                costs[plan] += [found.nodes, found.nodes]
            racing.sort(key=lambda plan: statistics.fmean(costs[plan]))
            del racing[len(racing) // 2 :]
        winner = racing[0]
        return winner, statistics.fmean([self.best.cost, *costs[winner]])

    # Orders

    def _race_orders(self, budget: int, effort: _Effort) -> None:
        """Tune the best order and its rivals side by side. A third of them survive each heat."""
        racing = [self.best, *self._rivals(budget, effort.allowed / 8, effort.clock)]
        for heat_ends in _HEATS_END:
            while effort.is_below(heat_ends) or not racing[-1].tried:
                self._tune(racing, budget, effort)
            racing.sort(key=lambda contender: contender.cost)
            del racing[(len(racing) + 2) // 3 :]
        margin = self.tuning.rival_margin if budget else self.tuning.perfect_rival_margin
        if racing[0].cost * margin < self.best.cost:
            self.best = racing[0]

    def _rivals(self, budget: int, effort: float, clock: Clock) -> list[_Contender]:
        """Return other plain orders, and two that about this `effort` of annealing has improved."""
        model, size, best = self._model, self._candidates.size, self.best
        plain = self._ranked[: self.tuning.plain_rivals]
        if budget == 0 and size <= orders.MAX_GREEDY_CELLS:
            plain.insert(1, self._best_greedy_order())
        ranking_budget = min(budget, self.tuning.ranking_budget)
        moves = int(effort / 2 / orders.formula_cost(size, ranking_budget))

        def anneal(job: tuple[Ints, int]) -> Ints:
            order, seed = job
            return orders.annealed(model, order, ranking_budget, moves, seed, clock)

        runner_up = plain[1] if len(plain) > 1 else plain[0]
        jobs = zip((best.order, runner_up), self._seeds(2), strict=True)
        annealed = self._executor.map(anneal, jobs)
        self._spend(clock, int(effort))

        distinct = {order.tobytes(): order for order in plain + annealed}
        distinct.pop(best.order.tobytes(), None)
        return [_Contender(order, best.shares, best.lessons / 4) for order in distinct.values()]

    def _best_greedy_order(self) -> Ints:
        first_cells = self._rng.integers(self._candidates.size, size=_GREEDY_TRIES)
        greedy = [orders.greedy_order(self._model, int(first)) for first in first_cells]
        return min(greedy, key=lambda order: orders.log_tree_size(self._model, order, 0))

    # Pruning

    def _pruning(self, nodes: float, at_once: int = 1) -> Pruning:
        keys = suffix_keys_for(self._candidates, nodes, self._memory_mb / at_once, self.tuning)
        return Pruning(suffix_keys=keys, cyclic=True)

    def _cheapest_look_ahead(self, effort: float, clock: Clock) -> Pruning:
        """Try each kind of look-ahead, since with no break to bound it often does not pay."""
        plan, tuning = self.best.plan(0, 0.0), self.tuning
        price_of_a_node = {
            self._pruning(effort / 10): tuning.price_with_tables,
            _CHAINS: tuning.price_with_chains,
            _NO_TABLES: 1.0,
        }
        tasks = [Task(plan, 0, pruning) for pruning in price_of_a_node]
        prices = np.array(list(price_of_a_node.values()))
        nodes_before = self.nodes
        costs_by_round = []
        for _ in range(_MOST_LOOK_AHEAD_ROUNDS):
            sizes = [found.nodes for found in self._forecasts(tasks, effort, clock)]
            costs_by_round.append(prices * sizes)
            mean_costs = np.mean(costs_by_round, axis=0)
            affordable = tuning.planning_share / 3 * mean_costs.min()
            if self.nodes - nodes_before > affordable or clock.expired:
                break
        return tasks[int(mean_costs.argmin())].pruning

    # Samples

    def _sample(
        self, plans: list[Plan], budget: int, effort: float, clock: Clock
    ) -> list[Forecast]:
        # Samples that see the tables vary far less, but each plan needs tables of its own.
        at_once = min(len(plans), self._executor.threads)
        pruning = self._pruning(effort, at_once) if budget else self._look_ahead
        return self._forecasts([Task(plan, budget, pruning) for plan in plans], effort, clock)

    def _forecasts(self, tasks: list[Task], effort: float, clock: Clock) -> list[Forecast]:
        width = self._sample_width(tasks[0].budget, effort)

        def sample(job: tuple[Task, int]) -> Forecast:
            task, seed = job
            return forecast(self._executor, task, width, seed, clock)

        forecasts = self._executor.map(sample, zip(tasks, self._seeds(len(tasks)), strict=True))
        self._spend(clock, sum(found.work for found in forecasts))
        return forecasts

    def _sample_width(self, budget: int, effort: float) -> int:
        """Return how many nodes a sample follows at each depth of each start."""
        tuning = self.tuning
        starts = min(budget + 1, tuning.max_sampled_starts)
        affordable = effort / tuning.planning_rounds / starts / (3 * self._candidates.size)
        narrowest = max(tuning.sample_width / min(starts, 10), 1)
        return int(min(max(affordable, narrowest), tuning.widest_sample))

    def _seeds(self, count: int) -> list[int]:
        return [int(seed) for seed in self._rng.integers(2**30, size=count)]

    def _spend(self, clock: Clock, nodes: int) -> None:
        self.nodes += nodes
        clock.spend(nodes)


def suffix_keys_for(
    candidates: Candidates, nodes: float, memory_mb: float, tuning: SearchTuning
) -> int:
    """Choose the largest suffix tables that so many nodes repay, and memory allows. 0 is none."""
    scale = max(1.0, candidates.size * candidates.planes / _TIER_CELLS)
    for tier in tuning.tiers:
        repaid = nodes >= tier.repaid_at * scale
        fits = tier.megabytes * scale <= memory_mb
        if repaid and fits and scale <= tier.max_scale:
            return tier.keys
    return 0


def plan_by_formula(problem: Problem, budget: int) -> Document | None:
    """Make a plan to save with a bound that no sweep proved, for a checker to follow."""
    if not problem.fillable or budget < 0 or not 0 < len(problem.cells) <= orders.MAX_GREEDY_CELLS:
        return None
    candidates = Candidates(problem)
    model = orders.tree_size_model(candidates)
    order = orders.ranked_orders(candidates, model, min(budget, TUNING.ranking_budget))[0]
    plan = _Contender(order, model.shares).plan(budget, 0.0)
    return {**plan.to_json(problem), "budget": budget}
