"""With no break allowed, look along the rest of a row of the board before filling it.

This is directional arc consistency. A *chain* is a run of cells, each beside the one before, whose
other filled neighbours are all there when it begins. A cell's *supports* are the colours that it
may show to the next cell. They are found backwards from the chain's end: a colour is a support if
some placement in the next cell matches it, is on offer at the chain's beginning, fits a known
neighbour, and shows a colour among its own cell's supports.

Pieces may repeat within the chain, and a copy that is not on offer yet looks like the one that is.
So the supports hold every colour that a filling uses. Unlike suffix tables, they know which pieces
are left.

A node keeps each cell's supports in its row, as a bit for each colour. To find the placements that
show any colour of such a set, the set is cut into four parts of six bits, and a table gives the
mask for each value of each part.
"""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import hot_loop, hot_subroutine, inlined
from e2exact.mitm.candidates import CandidateMasks, Candidates
from e2exact.mitm.route import Route, depths_of_neighbours, end_of_slots
from e2exact.mitm.simd import (
    PLANE_BYTES,
    Bytes,
    Mask,
    aligned,
    keep_apart,
    load,
    occupied_words,
    opaque,
    pack_planes,
    peek,
    poke,
    round_up,
    store,
)

# Stored cursors depend on these, and on all else that changes what is pruned.
_SHORTEST, _LONGEST = 3, 17
_PARTS, _PART_BITS = 4, 6

_PART_VALUES = 1 << _PART_BITS
_TABLE_MASKS = _PARTS * _PART_VALUES
_SUPPORTS_BYTES = 4


def with_chains(candidates: Candidates, order: Ints, route: Route) -> Route:
    """Add chains to a route that has no suffix tables.

    A route that allows breaks, or has too many colours, is returned as it is.
    """
    if route.budget or candidates.colour_count > _PARTS * _PART_BITS:
        return route
    steps, across = route.steps, depths_of_neighbours(candidates.problem, order).tolist()
    # Each kind of cell and side that faces the next cell of a chain gets a numbered table.
    tables: dict[tuple[int, int], int] = {}
    # Only one chain is in use at a time, so all keep their supports in the same bytes.
    supports_at = row_end = end_of_slots(steps)
    for chain in _chains(across):
        steps["chain"][chain[0]] = len(chain) - 1
        row_end = max(row_end, supports_at + _SUPPORTS_BYTES * (len(chain) - 1))
        for link, depth in enumerate(chain[:-1]):
            step = steps[depth]
            side = across[depth].index(depth + 1)
            table = tables.setdefault((int(step["kind"]), side), len(tables))
            step["supports_at"] = supports_at + _SUPPORTS_BYTES * link
            step["supported_at"] = (route.allowed.shape[1] + table * _TABLE_MASKS) * PLANE_BYTES
            _describe_link(candidates, steps[depth + 1], side ^ 2)
    supported = [_supported_table(candidates, kind, side) for kind, side in tables]
    allowed = np.concatenate([route.allowed, *supported], axis=1)
    root = np.pad(route.root, (0, round_up(row_end, PLANE_BYTES) - len(route.root)))
    return route._replace(allowed=aligned(allowed), root=root, chained=True)


def _chains(across: list[list[int]]) -> list[list[int]]:
    """Cut the depths into chains, and return those that are long enough to pay."""
    chains: list[list[int]] = []
    for depth, neighbours in enumerate(across):
        chain = chains[-1] if chains else []
        touches_only_the_end = set(neighbours).intersection(chain) == {depth - 1}
        if touches_only_the_end and len(chain) < _LONGEST:
            chain.append(depth)
        else:
            chains.append([depth])
    return [chain for chain in chains if len(chain) >= _SHORTEST]


def _describe_link(candidates: Candidates, step: np.void, side: int) -> None:
    """Note in a step that the chain's cell before it lies on this side."""
    face_shifts = step["face_shift"][: step["faces"]].tolist()
    step["chain_face"] = face_shifts.index(8 * side)
    step["other_face"] = 1 if step["chain_face"] == 0 else 0
    # A kind that has no placement has its lowest colour above its highest.
    highest = candidates.highest[step["kind"], side]
    step["lowest_colour"] = min(candidates.lowest[step["kind"], side], highest)
    step["highest_colour"] = highest


def _supported_table(candidates: Candidates, kind: int, side: int) -> Bytes:
    """For each value of each part of a set of colours, mask the placements that show one."""
    part_of_colour, bit_of_colour = np.divmod(candidates.colours[kind, :, side], _PART_BITS)
    parts, values = np.divmod(np.arange(_TABLE_MASKS)[:, None], _PART_VALUES)
    in_value = ((values >> bit_of_colour) & 1) == 1
    return pack_planes((parts == part_of_colour) & in_value)


@hot_subroutine
def _supported(allowed: Bytes, table_at: int, supports: int) -> Mask:
    """Return the placements that show the next cell one of these colours."""
    mask = load(allowed, table_at + (supports & (_PART_VALUES - 1)) * PLANE_BYTES)
    for part in range(1, _PARTS):
        value = (supports >> (part * _PART_BITS)) & (_PART_VALUES - 1)
        mask = mask | load(allowed, table_at + (part * _PART_VALUES + value) * PLANE_BYTES)
    return mask


@hot_subroutine
def prune_by_chains(
    chained: Literal[True] | None,
    masks: CandidateMasks,
    route: Route,
    depth: int,
    plane: int,
    nodes: Bytes,
    size: int,
    choices: Bytes,
    occupied: Bytes,
    scratch: NDArray[np.uint16],
) -> None:
    """Drop the unsupported choices of a batch in one plane.

    `chained` is the route's. Numba leaves dead code out only if the test is on an argument.
    """
    if chained is None:
        return
    step: Any = route.steps[depth]
    if step.chain and plane == step.first_plane:
        _find_supports(masks, route, nodes, size, depth, scratch)
    _keep_supported(route, nodes, size, depth, plane, choices, occupied)


@inlined
def _find_supports(
    masks: CandidateMasks,
    route: Route,
    nodes: Bytes,
    size: int,
    depth: int,
    alive: NDArray[np.uint16],
) -> None:
    """Write into each node's row the supports of the chain that begins at this depth.

    `alive` is scratch, which lists the nodes that have had a support at every cell so far.
    """
    first: Any = route.steps[depth]
    row_bytes = nodes.shape[1]
    for node in range(size):
        poke(alive, 2 * node, np.uint16, node)
        # A node that drops out on the way is left with no supports at the first cell.
        poke(nodes, node * row_bytes + first.supports_at, np.uint32, 0)
    alive_count = size
    for later in range(depth + first.chain, depth, -1):
        step: Any = route.steps[later]
        before: Any = route.steps[later - 1]
        for plane in range(step.first_plane, step.end_plane):
            _step_back(masks, route, nodes, alive, alive_count, later, plane)
        survivors, supports_at = 0, before.supports_at
        for index in range(alive_count):
            node = peek(alive, 2 * index, np.uint16)
            poke(alive, 2 * survivors, np.uint16, node)
            survivors += peek(nodes, node * row_bytes + supports_at, np.uint32) != 0
        alive_count = survivors


@hot_loop
def _step_back(
    masks: CandidateMasks,
    route: Route,
    nodes: Bytes,
    alive: NDArray[np.uint16],
    alive_count: int,
    depth: int,
    plane: int,
) -> None:
    """Add to the supports of the cell before what this cell's placements in one plane match."""
    keep_apart()
    step: Any = route.steps[depth]
    before: Any = route.steps[depth - 1]
    allowed, shows, row_bytes = route.allowed[plane], masks.shows[plane], nodes.shape[1]
    fitting = load(allowed, route.lookups[depth, 0, 0])
    lowest, highest = step.lowest_colour, step.highest_colour
    other_at, other_shows = step.face_at[step.other_face], step.face_shows[step.other_face]
    chain_shows = step.face_shows[step.chain_face]
    own_at, table_at, before_at = step.supports_at, step.supported_at, before.supports_at
    # The first plane overwrites what the row holds, and the later ones add to it.
    kept_bits = -1 if plane > step.first_plane else 0
    for index in range(alive_count):
        row = peek(alive, 2 * index, np.uint16) * row_bytes
        other_colour = peek(nodes, row + other_at, np.uint8)
        offered = load(nodes, row + plane * PLANE_BYTES)
        possible = load(shows, other_shows + other_colour * PLANE_BYTES) & fitting & offered
        if own_at:
            own_supports = peek(nodes, row + own_at, np.uint32)
            possible = possible & _supported(allowed, table_at, own_supports)
        found = 0
        for colour in range(highest, lowest - 1, -1):
            showing = possible & load(shows, chain_shows + colour * PLANE_BYTES)
            found = 2 * found + (occupied_words(showing) != 0)
        earlier = peek(nodes, row + before_at, np.uint32) & kept_bits
        poke(nodes, row + before_at, np.uint32, (found << lowest) | earlier)


@inlined
def _keep_supported(
    route: Route, nodes: Bytes, size: int, depth: int, plane: int, choices: Bytes, occupied: Bytes
) -> None:
    """Drop the choices that show the next cell a colour which is not among the node's supports."""
    step: Any = route.steps[depth]
    allowed, table_at, supports_at = route.allowed[plane], step.supported_at, step.supports_at
    for node in range(size):
        supports = peek(nodes, opaque(node * nodes.shape[1]) + supports_at, np.uint32)
        mask = load(choices, node * PLANE_BYTES) & _supported(allowed, table_at, supports)
        store(choices, node * PLANE_BYTES, mask)
        poke(occupied, node, np.uint8, occupied_words(mask))
