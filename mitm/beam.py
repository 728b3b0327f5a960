"""A beam search: good fillings fast, with no proof."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import kernel
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import FROZEN_LEVELS, Candidates, Stock
from e2exact.mitm.expand import MAX_BATCH, Levels, copy_row, make_levels, next_batch, open_level
from e2exact.mitm.route import BREAKS, Pruning, Route, build_route, limit_rows
from e2exact.mitm.simd import Bytes, peek

_BYTES = 2**25
_CHILDREN_PER_PLACE = 8


def widest_beam(candidates: Candidates) -> int:
    """The width at which a beam's history and nodes reach its memory allowance."""
    return min(MAX_BATCH, _BYTES // (4 * candidates.size + 96 * (candidates.planes + 3)))


def beam_search(
    candidates: Candidates, order: Ints, width: int, seed: int, clock: Clock
) -> tuple[Ints | None, int]:
    """Keep the `width` nodes with fewest breaks, cell by cell; chance breaks ties.

    Returns the best filling (None if the clock ran out first) and the nodes made.
    """
    route = build_route(candidates, order, np.zeros(len(order), np.int32), Pruning())
    levels = make_levels(2, width, len(route.root))
    levels.nodes[0, 0], levels.sizes[0] = route.root, 1
    kept = np.empty_like(levels.nodes[0])
    parents = np.empty((len(order), width), np.uint16)
    bits = np.empty((len(order), width), np.uint16)
    breaks, nodes = np.zeros(1, np.int64), 0
    for depth in range(len(order)):
        if clock.expired:
            return None, nodes
        size, limit, highest = 0, int(breaks.min()), int(breaks.max())
        # Raise the limit until the beam is full; a cell can add at most four breaks.
        while size < width and limit < highest + FROZEN_LEVELS:
            here, budget = slice(depth, depth + 1), max(limit, highest)
            rows = limit_rows(candidates, order[here], np.array([limit]), budget)
            step = route._replace(steps=route.steps[here], rows=rows, budget=budget)
            arrays = candidates.stock, step, levels, kept, parents[depth], bits[depth]
            size, made = _add_children(*arrays, size, limit, (seed + nodes) % 2**31)
            nodes, limit = nodes + made, limit + 1
        levels.nodes[0, :size], levels.sizes[0] = kept[:size], size
        breaks = route.breaks_of(kept[:size])
    node, path = int(breaks.argmin()), np.empty(len(order), np.uint16)
    for depth in reversed(range(len(order))):
        path[depth], node = bits[depth, node], parents[depth, node]
    return candidates.filling(order, path), nodes


@kernel
def _add_children(
    stock: Stock,
    route: Route,
    levels: Levels,
    kept: Bytes,
    parents: NDArray[np.uint16],
    bits: NDArray[np.uint16],
    size: int,
    breaks: int,
    seed: int,
) -> tuple[int, int]:
    """Fill the beam from `size` on with a random choice of the children that have `breaks`."""
    np.random.seed(seed)
    width, row_bytes = kept.shape
    children, zero = levels.nodes[1], np.int64(0)
    seen = made = 0
    open_level(route, levels, zero, zero)
    while seen < _CHILDREN_PER_PLACE * width + 256 and next_batch(stock, route, levels, zero, zero):
        made += levels.sizes[1]
        for child in range(levels.sizes[1]):
            if peek(children, child * row_bytes + route.header + BREAKS, np.uint32) != breaks:
                continue
            place = size + (seen if size + seen < width else int(np.random.random() * (seen + 1)))
            seen += 1
            if place < width:
                copy_row(children, child * row_bytes, kept, place * row_bytes, row_bytes)
                parents[place], bits[place] = levels.parents[1, child], levels.bits[1, child]
    return min(width, size + seen), made
