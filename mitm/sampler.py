"""Estimate the size of a route's tree by following a stratified sample down it.

Nodes that can go on along the board as it stands have far larger subtrees than random ones. So the
nodes of a depth are grouped by their slack and by their *distance* from the board: the frontier
seams that differ from it, plus the pieces taken from its cells just ahead. Each group keeps a few
nodes, weighted so that every total stays unbiased. No proof depends on an estimate.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import kernel
from e2exact.mitm.candidates import CandidateMasks, Candidates
from e2exact.mitm.expand import MAX_BATCH, Levels, copy_row, make_levels, next_batch, open_level
from e2exact.mitm.route import COST, Route, depths_of_neighbours
from e2exact.mitm.simd import Bytes, peek, popcount

_SLACKS = 6
_DISTANCES = 9
_GROUPS = _SLACKS * _DISTANCES
_HORIZON = 2**12 - 1  # a bit for each cell ahead that counts; more make the samples vary more
_FARTHEST = 62
_MAX_WORK = 10**7

Floats = NDArray[np.float64]


class Sample(NamedTuple):
    nodes: Floats  # the expected nodes at each depth
    work: int  # the nodes that the sampling itself made
    complete: bool  # false if that reached its cap, so that deeper nodes are missing


class _Landmarks(NamedTuple):
    """The board as it stands, seen along a route."""

    looks: NDArray[np.uint32]  # [depth]: the colours in that cell
    homes: NDArray[np.int64]  # [bit]: the depth at which the board has that piece
    meetings: NDArray[np.int64]  # [depth, side]: bit n if that side is met n + 1 cells on


def _landmarks(candidates: Candidates, order: Ints) -> _Landmarks:
    board, depths = candidates.problem.board, np.arange(len(order))
    cells = np.array(candidates.problem.cells)[order]
    # The spare entry at the end answers for empty cells and unused bits.
    homes = np.full(board.puzzle.size + 1, -1)
    homes[np.array(board.placements)[cells] // 4] = depths
    homes[-1] = -1
    gaps = depths_of_neighbours(candidates.problem, order) - depths[:, None]
    return _Landmarks(
        candidates.numbers[board.edges[cells]].view(np.uint32).ravel(),
        homes[candidates.pieces],
        np.where((gaps > 0) & (gaps <= _FARTHEST), 1 << np.clip(gaps - 1, 0, _FARTHEST), 0),
    )


def sample_tree(
    candidates: Candidates, route: Route, order: Ints, limits: Ints, width: int, seed: int
) -> Sample:
    """`width` is about how many nodes are followed at each depth."""
    width = min(width, MAX_BATCH - _GROUPS)
    levels = make_levels(2, width + _GROUPS, len(route.root))
    levels.nodes[0, 0], levels.sizes[0] = route.root, 1
    kept = np.empty_like(levels.nodes[0])
    arrays = candidates.masks, route, levels, kept, limits, _landmarks(candidates, order)
    max_work = _MAX_WORK // candidates.planes
    nodes, work = _sample(*arrays, width, seed, max_work)
    return Sample(nodes, work, work < max_work)


def sample_subtrees(
    candidates: Candidates,
    route: Route,
    order: Ints,
    limits: Ints,
    nodes: Bytes,
    depth: int,
    width: int,
) -> Floats:
    """The expected nodes below each of these, which have `depth` cells filled."""
    levels = make_levels(2, width + _GROUPS, len(route.root))
    kept, sizes = np.empty_like(levels.nodes[0]), np.zeros(len(nodes))
    looks, homes, meetings = _landmarks(candidates, order)
    board = _Landmarks(looks[depth:], homes - depth, meetings[depth:])
    rest = route._replace(steps=route.steps[depth:], rows=route.rows[depth:])
    for index, node in enumerate(nodes):
        levels.nodes[0, 0], levels.sizes[0] = node, 1
        arrays = candidates.masks, rest, levels, kept, limits[depth:], board
        sizes[index] = _sample(*arrays, width, index, _MAX_WORK // 64)[0].sum()
    return sizes


@kernel
def _sample(
    masks: CandidateMasks,
    route: Route,
    levels: Levels,
    kept: Bytes,
    limits: Ints,
    board: _Landmarks,
    width: int,
    seed: int,
    max_work: int,
) -> tuple[Floats, int]:
    np.random.seed(seed)
    batch, row_bytes = kept.shape
    nodes, work = np.zeros(len(limits)), 0
    weights = np.ones((2, batch))
    # For each node, a bit for each cell ahead that faces a colour that differs, or that is robbed.
    facing, ahead = np.zeros((2, batch), np.int64), np.zeros((2, batch), np.int64)
    totals, credit = np.zeros(_GROUPS), np.zeros(_GROUPS)
    above, children, level = levels.nodes[0], levels.nodes[1], np.int64(0)
    for depth in range(len(limits)):
        step: Any = route.steps[depth]
        old, new, size = depth & 1, ~depth & 1, 0
        for group in range(_GROUPS):
            totals[group], credit[group] = 0.0, np.random.random()
        # The first pass weighs each group, and the second draws from it.
        for drawing in range(2):
            groups = 0
            for group in range(_GROUPS):
                groups += totals[group] > 0
            open_level(route, levels, depth, level)
            while work < max_work and next_batch(masks, route, levels, depth, level):
                work += levels.sizes[1]
                for child in range(levels.sizes[1]):
                    row, parent = child * row_bytes, levels.parents[1, child]
                    differs = peek(children, row + step.slot, np.uint32) ^ board.looks[depth]
                    moved = facing[old, parent] >> 1
                    for side in range(4):
                        moved |= board.meetings[depth, side] * (differs >> 8 * side & 255 != 0)
                    robbed = ahead[old, parent] >> 1
                    gap = board.homes[levels.bits[1, child]] - depth
                    if differs and 0 < gap <= _FARTHEST:
                        robbed |= 1 << gap - 1
                    distance = popcount(np.uint64(moved & _HORIZON))
                    distance += popcount(np.uint64(robbed & _HORIZON))
                    cost = peek(children, row + route.header + COST, np.uint32)
                    slack = limits[depth] - (cost + 1) // 2
                    group = min(distance, _DISTANCES - 1) * _SLACKS + min(slack, _SLACKS - 1)
                    weight = weights[old, parent]
                    if not drawing:
                        totals[group] += weight
                        continue
                    share = totals[group] * groups / width
                    credit[group] += min(1.0, weight / share)
                    if credit[group] >= 1 and size < batch:
                        credit[group] -= 1
                        copy_row(children, row, kept, size * row_bytes, row_bytes)
                        weights[new, size] = max(weight, share)
                        facing[new, size], ahead[new, size] = moved, robbed
                        size += 1
        for group in range(_GROUPS):
            nodes[depth] += totals[group]
        if size == 0 or nodes[depth] > 1e200:
            break
        for node in range(size):
            copy_row(kept, node * row_bytes, above, node * row_bytes, row_bytes)
        levels.sizes[0] = size
    return nodes, work
