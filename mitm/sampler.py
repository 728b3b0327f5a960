"""Estimate the size of a route's tree by following a stratified sample down it.

Nodes that can go on along the board as it stands have far larger subtrees than random ones. So the
nodes of a depth are grouped by their slack and by their *distance* from the board: the frontier
seams that differ from it, plus the pieces taken from its cells just ahead. Each group keeps a few
nodes, weighted so that every total stays unbiased. No proof depends on an estimate.

A node's weight is the number of nodes of the real tree that it stands for. Each depth takes two
passes over the children of the nodes that were kept. The first sums each group's weight. The second
draws from each group systematically: a child adds its chance to the group's *credit*, and is kept
when that reaches 1.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import inlined, kernel
from e2exact.mitm.candidates import CandidateMasks, Candidates
from e2exact.mitm.charges import Int64s
from e2exact.mitm.expand import (
    MAX_BATCH,
    Levels,
    copy_row,
    make_levels,
    next_batch,
    open_level,
)
from e2exact.mitm.route import COST, Route, depths_of_neighbours
from e2exact.mitm.simd import Bytes, peek, popcount

_SLACKS = 6
_DISTANCES = 9
_GROUPS = _SLACKS * _DISTANCES
_HORIZON = 2**12 - 1  # a bit for each cell ahead that counts; more make the samples vary more
_FARTHEST = 62  # cells ahead that the bits of an int64 can follow
_MAX_WORK = 10**7

Floats = NDArray[np.float64]


class Sample(NamedTuple):
    """An estimate of one route's tree."""

    nodes: Floats  # the expected nodes at each depth
    work: int  # the nodes that the sampling itself made
    complete: bool  # false if that reached its cap, so that deeper nodes are missing


class _Landmarks(NamedTuple):
    """The board as it stands, seen along a route."""

    colour_words: NDArray[np.uint32]  # [depth]: the colours in that cell, a byte each
    homes: Int64s  # [bit]: the depth at which the board has that piece
    meetings: Int64s  # [depth, side]: bit n if that side is met n + 1 cells on


def _landmarks(candidates: Candidates, order: Ints) -> _Landmarks:
    board, depths = candidates.problem.board, np.arange(len(order))
    cells = np.array(candidates.problem.cells)[order]
    # The spare entry at the end answers for empty cells and unused bits.
    homes = np.full(board.puzzle.size + 1, -1)
    homes[np.array(board.placements)[cells] // 4] = depths
    homes[-1] = -1
    gaps = depths_of_neighbours(candidates.problem, order) - depths[:, None]
    within_reach = (gaps > 0) & (gaps <= _FARTHEST)
    return _Landmarks(
        colour_words=candidates.numbers[board.edges[cells]].view(np.uint32).ravel(),
        homes=homes[candidates.pieces],
        meetings=np.where(within_reach, 1 << np.clip(gaps - 1, 0, _FARTHEST), 0),
    )


def sample_tree(
    candidates: Candidates, route: Route, order: Ints, limits: Ints, width: int, seed: int
) -> Sample:
    """Estimate a route's nodes at each depth, by following about `width` of them."""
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
    """Estimate the nodes below each of these nodes, which have `depth` cells filled."""
    levels = make_levels(2, width + _GROUPS, len(route.root))
    kept, sizes = np.empty_like(levels.nodes[0]), np.zeros(len(nodes))
    colour_words, homes, meetings = _landmarks(candidates, order)
    board = _Landmarks(colour_words[depth:], homes - depth, meetings[depth:])
    rest = route._replace(steps=route.steps[depth:], lookups=route.lookups[depth:])
    for index, node in enumerate(nodes):
        levels.nodes[0, 0], levels.sizes[0] = node, 1
        arrays = candidates.masks, rest, levels, kept, limits[depth:], board
        by_depth, _ = _sample(*arrays, width, index, _MAX_WORK // 64)
        sizes[index] = by_depth.sum()
    return sizes


@inlined
def _group_of(mismatched: int, robbed: int, slack: int) -> int:
    """Return the group of a node with these marks (see `_sample`) and so many breaks to spare."""
    distance: int = popcount(mismatched & _HORIZON) + popcount(robbed & _HORIZON)
    return min(distance, _DISTANCES - 1) * _SLACKS + min(slack, _SLACKS - 1)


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
    """Return the expected nodes at each depth, and the number of nodes that the sampling made.

    Level 0 holds the sample, level 1 a batch of its children, and `kept` the next sample.

    A node has two sets of marks, with a bit for each cell ahead. A cell is *mismatched* if it faces
    another colour than on the board, and *robbed* if the piece that the board has there is used.
    """
    np.random.seed(seed)
    batch, row_bytes = kept.shape
    nodes, work = np.zeros(len(limits)), 0
    # These three have a row for the sample and one for the next, which swap at each depth.
    weights = np.ones((2, batch))
    all_mismatched, all_robbed = np.zeros((2, batch), np.int64), np.zeros((2, batch), np.int64)
    totals, credit = np.zeros(_GROUPS), np.zeros(_GROUPS)
    sample, children = levels.nodes[0], levels.nodes[1]
    for depth in range(len(limits)):
        step: Any = route.steps[depth]
        old, new = depth % 2, (depth + 1) % 2
        size = 0
        for group in range(_GROUPS):
            totals[group], credit[group] = 0.0, np.random.random()
        for drawing in range(2):
            groups_in_use = 0
            for group in range(_GROUPS):
                groups_in_use += totals[group] > 0
            open_level(route, levels, depth, 0)
            while work < max_work:
                made = next_batch(masks, route, levels, depth, 0)
                if made == 0:
                    break
                work += made
                for child in range(made):
                    row, parent = child * row_bytes, levels.parents[1, child]
                    colours = peek(children, row + step.slot, np.uint32)
                    differences = colours ^ board.colour_words[depth]
                    mismatched = all_mismatched[old, parent] >> 1
                    for side in range(4):
                        differs = ((differences >> (8 * side)) & 255) != 0
                        mismatched |= board.meetings[depth, side] if differs else 0
                    robbed = all_robbed[old, parent] >> 1
                    gap = board.homes[levels.bits[1, child]] - depth
                    if differences and 0 < gap <= _FARTHEST:
                        robbed |= 1 << (gap - 1)
                    breaks = (peek(children, row + route.header + COST, np.uint32) + 1) // 2
                    group = _group_of(mismatched, robbed, limits[depth] - breaks)
                    weight = weights[old, parent]
                    if not drawing:
                        totals[group] += weight
                        continue
                    # The groups share the width equally, so a kept node stands for this weight.
                    share = totals[group] * groups_in_use / width
                    credit[group] += min(1.0, weight / share)
                    if credit[group] >= 1 and size < batch:
                        credit[group] -= 1
                        copy_row(children, row, kept, size * row_bytes, row_bytes)
                        weights[new, size] = max(weight, share)
                        all_mismatched[new, size], all_robbed[new, size] = mismatched, robbed
                        size += 1
        for group in range(_GROUPS):
            nodes[depth] += totals[group]
        if size == 0 or nodes[depth] > 1e200:
            break
        for node in range(size):
            copy_row(kept, node * row_bytes, sample, node * row_bytes, row_bytes)
        levels.sizes[0] = size
    return nodes, work
