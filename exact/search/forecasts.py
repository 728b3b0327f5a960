"""The expected size of a sweep, from samples of each start's tree."""

import math
import statistics
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from e2exact.board.runtime.clock import Clock
from e2exact.mitm.cycle import Routes
from e2exact.mitm.sampler import Floats, Sample, sample_tree
from e2exact.mitm.suffix import AbandonedError
from e2exact.search.executor import Executor
from e2exact.search.units import Task


class Forecast(NamedTuple):
    """What samples say about a sweep."""

    nodes: float  # The expected nodes of the whole sweep.
    by_start: dict[int, float]  # The expected nodes from each start.
    passing: Floats  # For each free cell, the share of all nodes that have it filled.
    complete: bool  # This is false if a sample stopped short of its tree's end.
    work: int  # What the forecast itself cost, in nodes.


def forecast(executor: Executor, task: Task, width: int, seed: int, clock: Clock) -> Forecast:
    """Follow about `width` nodes at each depth. Any thread may call this."""
    candidates, tuning, plan = executor.candidates, executor.tuning, task.plan
    starts = plan.starts(task.budget)
    stride = math.ceil(len(starts) / tuning.max_sampled_starts)
    sampled = starts[::stride]
    routes = Routes(candidates, plan, task.budget, task.pruning, clock)

    def sample(start: int) -> Sample | None:
        clock.tick()
        if start != sampled[0] and clock.expired:
            return None
        try:
            route = routes.with_tables(start)
        except AbandonedError:
            route = routes.without_tables(start)
        order, limits = plan.from_start(start, task.budget)
        return sample_tree(candidates, route, order, limits, width, seed + start)

    found = {start: part for start in sampled if (part := sample(start))}
    sizes = {start: float(part.nodes.sum()) for start, part in found.items()}
    # A start that was not sampled is taken to be average.
    by_start = dict.fromkeys(starts, statistics.fmean(sizes.values())) | sizes
    tables = tuning.nodes_a_key * task.pruning.suffix_keys * candidates.size * candidates.planes
    return Forecast(
        1 + sum(by_start.values()),
        by_start,
        passing(task, {start: part.nodes for start, part in found.items()}),
        all(part.complete for part in found.values()),
        tables + sum(part.work + tuning.sample_setup for part in found.values()),
    )


def passing(task: Task, by_depth: Mapping[int, Floats]) -> Floats:
    """Return, for each free cell, the share of all nodes that have it filled.

    `by_depth` has each start's number of nodes at each depth.
    """
    passed = np.zeros(len(task.plan.order))
    for start, nodes in by_depth.items():
        cell_at_depth = np.roll(task.plan.order, -start)
        this_deep_or_deeper = np.cumsum(nodes[::-1])[::-1]
        passed[cell_at_depth] += this_deep_or_deeper
    return passed / (1 + sum(nodes.sum() for nodes in by_depth.values()))
