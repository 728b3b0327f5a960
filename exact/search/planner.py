"""Chooses the order and weights of a sweep, spending a small share of its expected cost.

Effort is counted in nodes, never in seconds, so a seed decides the plan. Any plan is sound.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from e2exact.board.puzzle import Ints
from e2exact.mitm.orders import annealed, odds_of, ranked_orders
from e2exact.mitm.route import Pruning, build_route
from e2exact.mitm.sampler import Floats, Sample, sample_tree
from e2exact.mitm.spread import Plan, into_parts
from e2exact.search.crew import Crew

_SHARE = 0.02  # of the nodes without suffix tables, which save about nine in ten
_WORTH_PLANNING = 3e6
_MAX_EFFORT = 4e9
_MAX_SAMPLED_STARTS = 48


class Forecast(NamedTuple):
    """The expected nodes of a sweep, from each start, and the share that passes each cell."""

    nodes: float
    by_start: dict[int, float]
    passing: Floats


@dataclass
class _Candidate:
    order: Ints
    shares: Floats
    rounds: int = 0
    trials: list[tuple[float, Plan]] = field(default_factory=list)


def pruning_for(nodes_per_start: float) -> Pruning:
    """The largest suffix tables that a search of this size repays."""
    if nodes_per_start < 1e6:
        return Pruning()
    return Pruning(suffix_keys=400 if nodes_per_start < 8e6 else 6000)


class Planner:
    def __init__(self, crew: Crew, seed: int) -> None:
        self._crew, self._catalogue = crew, crew.catalogue
        self._rng = np.random.default_rng([seed, 0])
        self._odds = odds_of(crew.catalogue)
        self._candidates: list[_Candidate] = []
        self.nodes = 0

    def plan(self, budget: int, guess: float, keep_going: Callable[[], bool]) -> tuple[Plan, float]:
        orders = ranked_orders(self._catalogue, self._odds, budget)
        order = orders[0]
        return Plan(
            tuple(order.tolist()), into_parts(self._odds.shares[order], budget + 1, 0.0)
        ), guess
