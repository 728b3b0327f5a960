"""A route: cells in a fixed order, with a limit on the breaks seen after each.

A node of the search is one row of bytes, which holds all that the cells ahead need to know:

    offers     a mask of the placements still on offer, in planes of 256 bits
    COST       twice the breaks on seams whose two colours are known, less a rebate (`charges.py`)
    BLANK      always zero; a side that a step does not use points here
    (spare)    four bytes, since the places that checkpoints name depend on a row's length
    FACING     scratch: the KEY of the next cell's suffix table, then the colours that face it
    slots      the four colours of each filled cell that still has an unfilled neighbour
    hopes      with `chains.py`, a set of colours for each cell of the current chain
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import kernel
from e2exact.board.runtime.limits import Clock
from e2exact.mitm.candidates import FROZEN_LEVELS, Candidates
from e2exact.mitm.charges import Charges, Int64s, charged_depths, charges_along
from e2exact.mitm.simd import PLANE_BYTES, Bytes
from e2exact.mitm.suffix import MAX_KEYS, add_suffix_tables, choose_axes

COST, BLANK, FACING, SLOTS = 0, 4, 12, 16
KEY = FACING

STEP = np.dtype(
    [
        ("kind", "i8"),
        ("first_plane", "i8"),  # the planes that hold placements for this kind of cell
        ("end_plane", "i8"),
        ("slot", "i8"),  # where the cell's colours go in a row
        ("known", "i8"),  # 255 in the byte of each side whose facing colour is known
        ("frozen", "i8"),  # the colours of frozen neighbours, a byte a side
        ("faces", "i8"),  # how many neighbours were filled earlier; for each of them:
        ("face_at", "i8", 4),  # where its colour is in a row,
        ("face_shift", "i8", 4),  # 8 × the side that it faces,
        ("face_shows", "i8", 4),  # and where colour 0 of that side is in `CandidateMasks.shows`
        ("face_earns", "i8", 4),
        ("rises", "u1", 32),  # [16 × odd cost + a bit for each side that breaks]: the rise in cost
        ("key_at", "i8", MAX_KEYS),  # the suffix table's key is Σ colour × stride − offset
        ("key_stride", "i8", MAX_KEYS),
        ("key_offset", "i8"),
        ("chain", "i8"),  # the later cells of the chain that begins here; see `chains.py`
        ("chain_face", "i8"),  # which face is the chain's cell before, and which another, or blank
        ("other_face", "i8"),
        ("colours", "i8", 2),  # the lowest and highest that it can show to the cell before
        ("hopes_at", "i8"),  # where its hopes are in a row, or 0,
        ("hopes_table", "i8"),  # and where `allowed` has the placements that meet them
    ]
)


def _rises() -> Bytes:
    """A step's `rises`, for each set of sides that earn a rebate, and whether it then lapses."""
    earning, lapses, odd, broken = np.indices((16, 2, 2, 16))
    rebate = (odd | (earning & broken > 0)) & ~lapses
    return np.array(2 * np.bitwise_count(broken) + odd - rebate, np.uint8).reshape(16, 2, 32)


_RISES, _SIDE_BITS = _rises(), 1 << np.arange(4)


@dataclass(frozen=True)
class Pruning:
    """What a route prunes. It always finds every filling that keeps its limits."""

    suffix_keys: int = 0  # the most entries in one depth's suffix table; 0 is off
    suffix_levels: int = 2  # for how many numbers of breaks, from the highest down
    cyclic: bool = False  # see `charges.py` and `cycle.py`; only for limits from `spread.py`
    chains: bool = False  # see `chains.py`; with these, `cycle.py` builds no suffix tables


class Route(NamedTuple):
    """What the kernels follow. `allowed` holds both the limits and the suffix tables.

    `allowed[plane, row]` is a mask. A placement may follow a node if it is in the row
    `rows[depth, n, 0] + (key & rows[depth, n, 1])`, where n is the node's cost after the breaks
    between the placement and earlier free cells. Rows are given in bytes.
    """

    steps: NDArray[np.void]
    rows: NDArray[np.int64]
    allowed: Bytes
    root: Bytes  # the node with no cell filled
    header: int  # where COST is in a row
    budget: int
    caps: NDArray[np.int64]  # [depth]: as in `Charges`

    def breaks_of(self, nodes: Bytes) -> NDArray[np.int64]:
        return (nodes[:, self.header + COST :].view(np.uint32)[:, 0].astype(np.int64) + 1) // 2


def depths_of_neighbours(problem: Problem, order: Ints) -> Ints:
    """`[depth, side]`: the depth at which the free cell across that side is filled, or NONE."""
    depth_of = np.full(len(order) + 1, NONE, np.int32)
    depth_of[order] = np.arange(len(order))
    return depth_of[problem.links[order]]


def limit_rows(candidates: Candidates, cells: Ints, charges: Charges) -> NDArray[np.int64]:
    """`Route.rows` for these cells when only the limits prune."""
    rows = np.zeros((len(cells), charges.caps[-1] + 1 + 2 * FROZEN_LEVELS, 2), np.int64)
    _point_at_frozen_masks(rows, candidates.frozen_rows[cells], charges.caps)
    return rows


@kernel
def _point_at_frozen_masks(rows: Int64s, frozen_rows: Int64s, caps: Int64s) -> None:
    for depth in range(len(rows)):
        for cost in range(caps[depth] + 1):
            # The cap is odd just where a frozen break earns a rebate, so this many fit under it.
            breaks = min((caps[depth] + 1 - cost) // 2, FROZEN_LEVELS - 1)
            rows[depth, cost, 0] = (frozen_rows[depth] + breaks) * PLANE_BYTES


def build_route(
    candidates: Candidates,
    order: Ints,
    limits: Ints,
    pruning: Pruning,
    clock: Clock | None = None,
) -> Route:
    """`order` lists indices of free cells. `limits` must not fall, and ends with the budget."""
    budget = int(limits[-1])
    across = depths_of_neighbours(candidates.problem, order)
    header = candidates.planes * PLANE_BYTES
    charges = charges_along(limits, charged_depths(across, order) if pruning.cyclic else None)
    steps = _steps(candidates, order, across, charges, header)
    rows = limit_rows(candidates, order, charges)
    allowed = candidates.frozen_masks
    if pruning.suffix_keys:
        axes = choose_axes(candidates, order, across, pruning.suffix_keys)
        set_keys(steps, axes.seams, axes.strides, axes.lowest[axes.seams])
        allowed = add_suffix_tables(
            candidates, order, across, charges, axes, pruning.suffix_levels, rows, clock
        )
    end = int(steps["slot"].max()) + 4
    root = np.zeros(end + -end % PLANE_BYTES, np.uint8)
    root[:header] = candidates.offered
    return Route(steps, rows, allowed, root, header, budget, charges.caps)


def _steps(
    candidates: Candidates, order: Ints, across: Ints, charges: Charges, header: int
) -> NDArray[np.void]:
    steps, kinds = np.zeros(len(order), STEP), candidates.kinds[order]
    steps["kind"] = kinds
    steps["first_plane"], steps["end_plane"] = candidates.plane_ranges[kinds].T
    steps["rises"] = _RISES[charges.earns @ _SIDE_BITS, charges.lapses]
    _describe_sides(
        steps, across, candidates.fixed[order], charges.earns, header, candidates.colour_count
    )
    return steps


@kernel
def _describe_sides(
    steps: NDArray[np.void], across: Ints, fixed: Int64s, earns: Int64s, header: int, colours: int
) -> None:
    """Each cell takes the first slot that no later cell still has to read."""
    busy_until = np.zeros(len(steps), np.int64)
    for depth in range(len(steps)):
        step: Any = steps[depth]
        slot = 0
        while busy_until[slot] > depth:
            slot += 1
        step.slot, busy_until[slot] = header + SLOTS + 4 * slot, depth
        for side in range(4):
            other, face = across[depth, side], step.faces
            busy_until[slot] = max(busy_until[slot], other)
            if fixed[depth, side] != NONE:
                step.known |= 255 << 8 * side
                step.frozen |= fixed[depth, side] << 8 * side
            elif other != NONE and other < depth:
                earlier: Any = steps[other]
                step.known |= 255 << 8 * side
                step.face_at[face], step.face_shift[face] = earlier.slot + (side ^ 2), 8 * side
                step.face_shows[face] = (1 + (4 * step.kind + side) * colours) * PLANE_BYTES
                step.face_earns[face], step.faces = earns[depth, side], face + 1
        for face in range(step.faces, 4):
            step.face_at[face] = header + BLANK


def set_keys(steps: NDArray[np.void], seams: Int64s, strides: Int64s, lowest: Int64s) -> None:
    """Each argument is indexed by depth and axis, as in `Axes`."""
    seams, strides = seams[:, :MAX_KEYS], strides[:, :MAX_KEYS] * PLANE_BYTES
    steps["key_at"] = steps["slot"][seams // 4] + seams % 4
    steps["key_stride"] = strides
    steps["key_offset"] = (lowest[:, :MAX_KEYS] * strides).sum(axis=1)
