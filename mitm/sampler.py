"""Estimate the size of a route's tree by following a stratified sample down it.

The nodes of a depth are grouped by their slack and by how many cells differ from the board as it
stands, since nodes near the board have far larger subtrees than random ones. Each group keeps a
few nodes, weighted so that every total stays unbiased. No proof depends on an estimate.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.jit import kernel
from e2exact.board.puzzle import Ints
from e2exact.mitm.catalogue import Catalogue, Stock
from e2exact.mitm.expand import Levels, copy_row, make_levels, next_batch, open_level
from e2exact.mitm.lanes import Bytes, peek
from e2exact.mitm.route import BREAKS, Route

_SLACKS = 6
_DISTANCE_GROUP = np.array([0, 1, 2, 3, 4, 5, 5, 6, 6, 6, 7, 7, 7, 7, 8])
_GROUPS = _SLACKS * 9
_MAX_WORK = 10**7

Floats = NDArray[np.float64]


class Sample(NamedTuple):
    nodes: Floats  # the expected nodes at each depth
    work: int  # the nodes that the sampling itself made


def sample_tree(
    catalogue: Catalogue, route: Route, order: Ints, limits: Ints, group_size: int, seed: int
) -> Sample:
    problem = catalogue.problem
    standing = catalogue.numbers[problem.board.edges[list(problem.cells)]]
    looks = np.ascontiguousarray(standing[order]).view(np.uint32).ravel()
    levels = make_levels(2, _GROUPS * (group_size + 1), len(route.root))
    levels.nodes[0, 0], levels.sizes[0] = route.root, 1
    kept = np.empty_like(levels.nodes[0])
    arrays = catalogue.stock, route, levels, kept, limits, looks
    return Sample(*_sample(*arrays, group_size, seed, _MAX_WORK // catalogue.planes))


@kernel
def _sample(
    stock: Stock,
    route: Route,
    levels: Levels,
    kept: Bytes,
    limits: Ints,
    standing: NDArray[np.uint32],
    group_size: int,
    seed: int,
    max_work: int,
) -> tuple[Floats, int]:
    np.random.seed(seed)
    batch, row_bytes = kept.shape
    nodes, work = np.zeros(len(limits)), 0
    weights, distances = np.ones((2, batch)), np.zeros((2, batch), np.int64)
    totals, credit = np.zeros(_GROUPS), np.zeros(_GROUPS)
    above, children, level = levels.nodes[0], levels.nodes[1], np.int64(0)
    for depth in range(len(limits)):
        step: Any = route.steps[depth]
        old, new, size = depth & 1, ~depth & 1, 0
        for group in range(_GROUPS):
            totals[group], credit[group] = 0.0, np.random.random()
        # The first pass weighs each group, and the second draws from it.
        for drawing in range(2):
            open_level(route, levels, depth, level)
            while work < max_work and next_batch(stock, route, levels, depth, level):
                work += levels.sizes[1]
                for child in range(levels.sizes[1]):
                    row, parent = child * row_bytes, levels.parents[1, child]
                    moved = peek(children, row + step.slot, np.uint32) != standing[depth]
                    distance = min(distances[old, parent] + moved, len(_DISTANCE_GROUP) - 1)
                    slack = limits[depth] - peek(children, row + route.header + BREAKS, np.uint32)
                    group = _DISTANCE_GROUP[distance] * _SLACKS + min(slack, _SLACKS - 1)
                    weight = weights[old, parent]
                    if not drawing:
                        totals[group] += weight
                        continue
                    share = totals[group] / group_size
                    credit[group] += min(1.0, weight / share)
                    if credit[group] >= 1 and size < batch:
                        credit[group] -= 1
                        copy_row(children, row, kept, size * row_bytes, row_bytes)
                        weights[new, size], distances[new, size] = max(weight, share), distance
                        size += 1
        for group in range(_GROUPS):
            nodes[depth] += totals[group]
        if size == 0 or nodes[depth] > 1e200:
            break
        for node in range(size):
            copy_row(kept, node * row_bytes, above, node * row_bytes, row_bytes)
        levels.sizes[0] = size
    return nodes, work
