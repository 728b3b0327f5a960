"""Estimate the number of fillings by taking a weighted population of nodes down a route.

This is sequential Monte Carlo. At each depth all the children of the population are made, and then
*thinned* to about `width`. A child whose weight reaches a threshold stays as it is. A lighter one
stays with the chance weight / threshold, and then weighs the threshold. That keeps every expected
weight, whatever the threshold is, so the total weight of the full fillings is an unbiased estimate.

A node that has spent many breaks has few completions. So a weight is not just the number of partial
fillings that the node stands for: it is that number times the node's *prospect*, which a formula
derives from its depth and its breaks. Every full filling has the prospect 1, so a poor formula
makes the estimate vary more, but does not bias it.

`sampler.py` estimates a tree's size, for which it follows the board as it stands and the limits of
a sweep. Here the board is empty, and one route with the whole budget meets each filling once.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.jit import hot, hot_subroutine, inlined
from e2exact.mitm.candidates import CandidateMasks, Candidates
from e2exact.mitm.expand import Levels, copy_row, make_levels, next_batch, open_level
from e2exact.mitm.orders import Floats, TreeSizeModel, ranked_orders, tree_size_model
from e2exact.mitm.route import COST, Pruning, Route, build_route, depths_of_neighbours
from e2exact.mitm.simd import Bytes, aligned_empty, peek
from e2exact.mitm.suffix import AbandonedError

_BATCH = 1024
_SIDES = 4
_THRESHOLD_ROUNDS = 6
_CLUSTER = 10  # the completions that a node typically has, if it has any at all


class Descent(NamedTuple):
    """What one population found on its way down."""

    width: int
    log_count: float  # the natural logarithm of its estimate; minus infinity if it died out
    fillings: int  # the full fillings that it ended with
    nodes: int
    thinned: bool  # false if the whole tree fitted the width


class _Population(NamedTuple):
    """Room for the nodes of one depth."""

    rows: Bytes
    weights: Floats


class FillingSampler:
    """Sends populations down the route of one problem. Any number of threads may share it.

    Making one raises AbandonedError if the clock runs out while the tables are built.
    """

    def __init__(self, candidates: Candidates, budget: int, suffix_keys: int, clock: Clock) -> None:
        model = tree_size_model(candidates)
        # The best order for perfect fillings meets each seam early, which suits any budget here.
        order = ranked_orders(candidates, model, 0)[0]
        limits = np.full(len(order), budget, np.int32)
        self._masks = candidates.masks
        self._route = build_route(candidates, order, limits, Pruning(suffix_keys), clock)
        self._multiplicities = np.array(candidates.multiplicities, np.float64)
        across = depths_of_neighbours(candidates.problem, order)
        log_prospects = _log_prospects(_log_completions(model, across, order, budget, clock), clock)
        self._log_prospect_of_root = float(log_prospects[0, 0])
        self._gains = _gains(log_prospects, clock)

    def widest_within(self, memory_mb: float) -> int:
        """Return the largest width that fits. Two populations each have room for twice that."""
        bytes_a_node = len(self._route.root) + np.dtype(np.float64).itemsize
        return int(memory_mb * 2**20 / (4 * bytes_a_node))

    def descend(self, width: int, seed: int, clock: Clock) -> Descent | None:
        """Make one estimate. The result is None if the clock ran out first."""
        route = self._route
        levels = make_levels(2, _BATCH, len(route.root))
        parents, children = self._make_population(width), self._make_population(width)
        parents.rows[0], parents.weights[0] = route.root, 1.0
        scratch = np.empty(_BATCH)
        # The weights are kept near 1, since a count may be too large for a float.
        log_scale = self._log_prospect_of_root
        size, nodes, thinned = 1, 0, False
        _seed(seed)
        for depth, gains in enumerate(self._gains):
            kept, threshold = 0, 0.0
            for first in range(0, size, _BATCH):
                if clock.expired:
                    return None
                batch = slice(first, min(first + _BATCH, size))
                levels.sizes[0] = batch.stop - batch.start
                levels.nodes[0, : levels.sizes[0]] = parents.rows[batch]
                tree = self._masks, route, levels, depth
                weighing = parents.weights[batch], self._multiplicities, gains, scratch
                kept, threshold, made = _breed(*tree, *weighing, children, kept, threshold, width)
                nodes += made
                clock.spend(made)
            thinned |= threshold > 0
            if kept == 0:
                return Descent(width, -math.inf, 0, nodes, thinned)
            total = float(children.weights[:kept].sum())
            children.weights[:kept] /= total
            log_scale += math.log(total)
            parents, children, size = children, parents, kept
        return Descent(width, log_scale, size, nodes, thinned)

    def _make_population(self, width: int) -> _Population:
        room, row_bytes = 2 * width + _BATCH, len(self._route.root)
        return _Population(aligned_empty(room * row_bytes).reshape(room, row_bytes), np.empty(room))


def megabytes_of_prospects(cells: int, budget: int) -> float:
    """Return the size of a sampler's prospects and gains, which no setting can reduce."""
    entries = (cells + 1) * (budget + 1 + _SIDES)
    # Beside its prospect, an entry has a gain for each number of new breaks.
    floats_an_entry = 1 + (_SIDES + 1)
    return entries * floats_an_entry * np.dtype(np.float64).itemsize / 2**20


def _depths(count: int, clock: Clock) -> Iterator[int]:
    """Count down the rows of a table, which with a large board and budget takes seconds to fill."""
    for depth in reversed(range(count)):
        if clock.expired:
            raise AbandonedError
        yield depth


def _log_prospects(table: Floats, clock: Clock) -> Floats:
    """Turn the logarithms of the expected completions into those of the prospects, in place.

    The variance is least if a prospect is the root mean square of the node's completions. Where
    many are expected, that is about their mean m. Where few are, they come in rare clusters, and
    then it is √(m² + m × cluster). The mean alone would starve the nodes that broke a seam early,
    though they may lead to most of the fillings.
    """
    for depth in _depths(len(table), clock):
        row = table[depth]
        row[:] = (row + np.logaddexp(row, math.log(_CLUSTER))) / 2
    of_a_full_filling = float(table[-1, 0])
    table -= of_a_full_filling
    return table


def _log_completions(
    model: TreeSizeModel, across: Ints, order: Ints, budget: int, clock: Clock
) -> Floats:
    """Return the logarithm of a node's expected completions, by its filled cells and its breaks.

    As in `orders.py`, each seam is taken to match by chance, whatever the others do.
    """
    # The columns beyond the budget are for the breaks that one more cell could add.
    table = np.full((len(order) + 1, budget + 1 + _SIDES), -math.inf)
    table[-1, : budget + 1] = 0.0
    used = np.bincount(model.classes)
    for depth in _depths(len(order), clock):
        cell, row = order[depth], table[depth]
        piece_class = model.classes[cell]
        used[piece_class] -= 1
        unused = model.candidates[cell] * (1 - used[piece_class] / model.pool_sizes[piece_class])
        row[:] = table[depth + 1] + math.log(unused)
        # A seam is seen with the later of its cells. A side that cannot break has the chance 1.
        for chance in model.chances[cell, across[depth] < depth].tolist():
            if chance < 1:
                matching, breaking = row[:-1] + math.log(chance), row[1:] + math.log1p(-chance)
                row[:-1] = np.logaddexp(matching, breaking)
    return table


def _gains(log_prospects: Floats, clock: Clock) -> Floats:
    """Return a child's prospect over its parent's, by depth, earlier breaks and new breaks."""
    of_parents = log_prospects[:-1, :-_SIDES, None]
    of_children = sliding_window_view(log_prospects[1:], _SIDES + 1, axis=1)
    gains = np.empty(of_children.shape)
    for depth in _depths(len(gains), clock):
        gains[depth] = np.exp(of_children[depth] - of_parents[depth])
    return gains


@hot
def _seed(seed: int) -> None:
    """Seed the random numbers of this thread's kernels."""
    np.random.seed(seed)


@hot
def _breed(
    masks: CandidateMasks,
    route: Route,
    levels: Levels,
    depth: int,
    parent_weights: Floats,
    multiplicities: Floats,
    gains: Floats,
    weights: Floats,
    population: _Population,
    size: int,
    threshold: float,
    width: int,
) -> tuple[int, float, int]:
    """Add the children of the batch in level 0 to a population that has `size` nodes so far.

    Whenever that passes twice the width, the threshold rises and all are thinned again. Returns the
    new size, the new threshold, and the number of children that were made.
    """
    parents, children = levels.nodes[0], levels.nodes[1]
    row_bytes, cost_at = parents.shape[1], route.header + COST
    # A plain 0 would make numba compile `_thin` twice.
    empty: Any = np.int64(0)
    nodes = 0
    open_level(route, levels, depth, 0)
    while True:
        made = next_batch(masks, route, levels, depth, 0)
        if made == 0:
            return size, threshold, nodes
        nodes += made
        for child in range(made):
            parent = levels.parents[1, child]
            breaks_before = peek(parents, parent * row_bytes + cost_at, np.uint32) // 2
            breaks = peek(children, child * row_bytes + cost_at, np.uint32) // 2
            gain = gains[breaks_before, breaks - breaks_before]
            weights[child] = parent_weights[parent] * multiplicities[levels.bits[1, child]] * gain
        size = _thin(children, weights, made, threshold, population, size)
        if size > 2 * width:
            threshold = _threshold(population.weights, size, width)
            size = _thin(population.rows, population.weights, size, threshold, population, empty)


@inlined
def _threshold(weights: Floats, count: int, width: int) -> float:
    """Return a threshold that leaves about `width` of these weights, and hardly any more."""
    threshold = math.inf
    for _ in range(_THRESHOLD_ROUNDS):
        heavy, light_weight = 0, 0.0
        for index in range(count):
            is_heavy = weights[index] >= threshold
            heavy += is_heavy
            light_weight += 0.0 if is_heavy else weights[index]
        # The heavy nodes all stay, and the light ones share the places that are left.
        if heavy < width:
            threshold = light_weight / (width - heavy)
    return threshold


@hot_subroutine
def _thin(
    rows: Bytes, weights: Floats, count: int, threshold: float, into: _Population, size: int
) -> int:
    """Append the nodes that stay to a population, which may be their own, and return its size.

    The light nodes' weights are laid end to end, and cut into strata as long as the threshold. One
    point is drawn in each stratum. Evenly spaced points would fall in step with the children of
    parents that are alike, and give them all the same piece.
    """
    row_bytes = rows.shape[1]
    end, stratum = 0.0, 0
    point = threshold * np.random.random()
    for index in range(count):
        weight = weights[index]
        if weight < threshold:
            end += weight
            weight = 0.0
            while point < end:
                weight += threshold
                stratum += 1
                point = threshold * (stratum + np.random.random())
        if weight > 0:
            copy_row(rows, index * row_bytes, into.rows, size * row_bytes, row_bytes)
            into.weights[size] = weight
            size += 1
    return size
