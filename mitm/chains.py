"""With no break allowed, look along the rest of a row before filling it.

A *chain* is a run of cells, each beside the one before, whose other filled neighbours are all there
when it begins. Going backwards from its end, a cell's *hopes* are the colours that it may show to
the next: those that some placement there matches, which is on offer at the chain's beginning, fits
a known neighbour, and shows a colour among its own hopes.

Pieces may repeat within the chain, and a copy that is not on offer yet looks like the one that is.
So the hopes hold every colour that a filling uses. Unlike suffix tables, they know the pieces left.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import hot_subroutine
from e2exact.mitm.candidates import CandidateMasks, Candidates
from e2exact.mitm.route import Route, depths_of_neighbours
from e2exact.mitm.simd import (
    PLANE_BYTES,
    Bytes,
    Mask,
    aligned,
    load,
    occupied_words,
    opaque,
    pack_planes,
    peek,
    poke,
    store,
)

# Stored cursors depend on these, and on all else that changes what is pruned.
_SHORTEST, _LONGEST = 3, 17
_PARTS, _PART_BITS = 4, 6  # a set of colours is looked up in parts


def with_chains(candidates: Candidates, order: Ints, route: Route) -> Route:
    """For a route without suffix tables. With breaks or with many colours, it stays as it is."""
    if route.budget or candidates.colour_count > _PARTS * _PART_BITS:
        return route
    across, steps = depths_of_neighbours(candidates.problem, order).tolist(), route.steps
    tables: dict[tuple[int, int], int] = {}
    free = end = int(steps["slot"].max()) + 4
    for chain in _chains(across):
        steps["chain"][chain[0]], end = len(chain) - 1, max(end, free + 4 * len(chain) - 4)
        for depth in chain[1:]:
            before, step = steps[depth - 1], steps[depth]
            side = across[depth - 1].index(depth)
            table = tables.setdefault((int(before["kind"]), side), len(tables))
            before["hopes_at"] = free + 4 * (depth - chain[1])
            before["hopes_table"] = (
                route.allowed.shape[1] + (table * _PARTS << _PART_BITS)
            ) * PLANE_BYTES
            faces = step["face_shift"][: step["faces"]].tolist()
            step["chain_face"] = faces.index(8 * (side ^ 2))
            step["other_face"] = step["chain_face"] == 0
            # A kind that has no placement has its lowest colour above its highest.
            highest = candidates.highest[step["kind"], side ^ 2]
            step["colours"] = min(candidates.lowest[step["kind"], side ^ 2], highest), highest
    allowed = np.concatenate(
        [route.allowed, *(_showing(candidates, *key) for key in tables)], axis=1
    )
    root = np.pad(route.root, (0, end + -end % PLANE_BYTES - len(route.root)))
    return route._replace(allowed=aligned(allowed), root=root)


def _chains(across: list[list[int]]) -> list[list[int]]:
    chains: list[list[int]] = []
    for depth, others in enumerate(across):
        chain = chains[-1] if chains else []
        if len(chain) < _LONGEST and set(others).intersection(chain) == {depth - 1}:
            chain.append(depth)
        else:
            chains.append([depth])
    return [chain for chain in chains if len(chain) >= _SHORTEST]


def _showing(candidates: Candidates, kind: int, side: int) -> Bytes:
    """For each part of a set of colours and each of its values, who shows one on this side."""
    part, bit = np.divmod(candidates.colours[kind, :, side], _PART_BITS)
    parts, values = np.divmod(np.arange(_PARTS << _PART_BITS)[:, None], 1 << _PART_BITS)
    return pack_planes((parts == part) & (values >> bit & 1 > 0))


@hot_subroutine
def _hoped_for(allowed: Bytes, table: int, hopes: int) -> Mask:
    mask = load(allowed, table + (hopes & (1 << _PART_BITS) - 1) * PLANE_BYTES)
    for part in range(1, _PARTS):
        row = part << _PART_BITS | hopes >> part * _PART_BITS & (1 << _PART_BITS) - 1
        mask = mask | load(allowed, table + row * PLANE_BYTES)
    return mask


@hot_subroutine
def find_hopes(
    masks: CandidateMasks,
    route: Route,
    nodes: Bytes,
    size: int,
    depth: int,
    alive: NDArray[np.uint16],
) -> None:
    """Write those of the chain that begins at this depth into each row. `alive` is scratch."""
    first: Any = route.steps[depth]
    row_bytes = nodes.shape[1]
    for node in range(size):
        poke(alive, 2 * node, np.uint16, node)
        poke(nodes, node * row_bytes + first.hopes_at, np.uint32, 0)
    for later in range(depth + first.chain, depth, -1):
        step: Any = route.steps[later]
        before: Any = route.steps[later - 1]
        for plane in range(step.first_plane, step.end_plane):
            _step_back(masks, route, nodes, alive[:size], later, plane)
        # A node without hopes here is left with none at the first cell.
        count, size, at = size, 0, before.hopes_at
        for index in range(count):
            node = peek(alive, 2 * index, np.uint16)
            poke(alive, 2 * size, np.uint16, node)
            size += peek(nodes, node * row_bytes + at, np.uint32) != 0


@hot_subroutine
def _step_back(
    masks: CandidateMasks,
    route: Route,
    nodes: Bytes,
    alive: NDArray[np.uint16],
    depth: int,
    plane: int,
) -> None:
    """Add to the hopes of the cell before what this cell's placements in one plane match."""
    step: Any = route.steps[depth]
    before: Any = route.steps[depth - 1]
    allowed, shows = route.allowed[plane], masks.shows[plane]
    fitting, (lowest, highest) = load(allowed, route.rows[depth, 0, 0]), step.colours
    face_at, face_shows = step.face_at[step.other_face], step.face_shows[step.other_face]
    back, row_bytes = step.face_shows[step.chain_face], nodes.shape[1]
    own_at, table, at, kept = (
        step.hopes_at,
        step.hopes_table,
        before.hopes_at,
        -(plane > step.first_plane),
    )
    for index in range(len(alive)):
        row = peek(alive, 2 * index, np.uint16) * row_bytes
        mask = load(shows, face_shows + peek(nodes, row + face_at, np.uint8) * PLANE_BYTES)
        mask = mask & fitting & load(nodes, row + plane * PLANE_BYTES)
        if own_at:
            mask = mask & _hoped_for(allowed, table, peek(nodes, row + own_at, np.uint32))
        colours = 0
        for colour in range(highest, lowest - 1, -1):
            shown = mask & load(shows, back + colour * PLANE_BYTES)
            colours = 2 * colours + (occupied_words(shown) != 0)
        poke(
            nodes, row + at, np.uint32, colours << lowest | peek(nodes, row + at, np.uint32) & kept
        )


@hot_subroutine
def keep_hopeful(
    route: Route, nodes: Bytes, size: int, depth: int, plane: int, choices: Bytes, occupied: Bytes
) -> None:
    """Drop the choices that show the next cell a colour which is not among the node's hopes."""
    step: Any = route.steps[depth]
    allowed, table, at = route.allowed[plane], step.hopes_table, step.hopes_at
    for node in range(size):
        hopes = peek(nodes, opaque(node * nodes.shape[1]) + at, np.uint32)
        mask = load(choices, node * PLANE_BYTES) & _hoped_for(allowed, table, hopes)
        store(choices, node * PLANE_BYTES, mask)
        poke(occupied, node, np.uint8, occupied_words(mask))
