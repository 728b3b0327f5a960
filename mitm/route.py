"""A route: cells in a fixed order, with a limit on the breaks seen after each.

A node of the search is one *row* of bytes, which holds all that the cells ahead need to know. It
begins with a *header*: the mask of the placements still on offer, in planes of 256 bits. The other
fields follow, at these offsets from the header's end:

    COST       twice the breaks on seams whose two colours are known, less a rebate (`charges.py`)
    BLANK      always zero; a side that a step does not use points here
    (spare)    four bytes, since the cursors that checkpoints store depend on a row's length
    FACING     scratch: first the KEY of the next cell's suffix table, then the colours that face it
    SLOTS      the four colours of each filled cell that still has an unfilled neighbour
    supports   with `chains.py`, a set of colours for each cell of the current chain

A *face* of a cell is a side whose neighbour is a free cell that was filled earlier. A name that
ends in `_at` is an offset in bytes.
"""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from e2exact.board.problem import NONE, Problem
from e2exact.board.puzzle import Ints
from e2exact.board.runtime.clock import Clock
from e2exact.board.runtime.jit import hot
from e2exact.mitm.candidates import FROZEN_LEVELS, Candidates
from e2exact.mitm.charges import Charges, Int64s, charged_depths, charges_along
from e2exact.mitm.simd import PLANE_BYTES, Bytes, Records, round_up
from e2exact.mitm.suffix import MAX_KEYS, add_suffix_tables, choose_axes

COST, BLANK, FACING, SLOTS = 0, 4, 12, 16
KEY = FACING
SLOT_BYTES = 4

# A step describes how one cell is filled.
STEP = np.dtype(
    [
        ("kind", "i8"),
        ("first_plane", "i8"),  # the planes that hold placements for this kind of cell
        ("end_plane", "i8"),
        ("slot", "i8"),  # the offset in a row at which the cell's colours go
        ("known", "i8"),  # 255 in the byte of each side whose facing colour is known
        ("frozen", "i8"),  # the colours of frozen neighbours, a byte for each side
        # The four arrays have an entry for each face. The others are blank, and match any colour.
        ("faces", "i8"),
        ("face_at", "i8", 4),  # where in a row the neighbour's colour is
        ("face_shift", "i8", 4),  # 8 × the side
        ("face_shows", "i8", 4),  # where colour 0 of that side is in `CandidateMasks.shows`
        ("face_earns", "i8", 4),  # 1 if a break there earns a rebate
        ("rises", "u1", 32),  # [16 × odd cost + a bit for each side that breaks]: the rise in cost
        # A node's key in the suffix table is the sum of colour × stride, less the offset.
        ("key_at", "i8", MAX_KEYS),
        ("key_stride", "i8", MAX_KEYS),
        ("key_offset", "i8"),
        # The rest is for `chains.py`.
        ("chain", "i8"),  # how many cells follow in the chain that begins here
        ("chain_face", "i8"),  # the face towards the chain's cell before
        ("other_face", "i8"),  # another face, or a blank one
        ("lowest_colour", "i8"),  # the range of colours that it can show to the cell before
        ("highest_colour", "i8"),
        ("supports_at", "i8"),  # where in a row the cell's supports are, or 0 if it has none
        ("supported_at", "i8"),  # where in `allowed` the table of supported placements is
    ]
)


def _tabulate_rises() -> Bytes:
    """Return a step's `rises`, indexed by the sides that earn a rebate and by whether it lapses."""
    earning_sides, lapses, had_rebate, broken_sides = np.indices((16, 2, 2, 16))
    earns_rebate = (earning_sides & broken_sides) != 0
    has_rebate = (had_rebate | earns_rebate) & ~lapses
    rises = 2 * np.bitwise_count(broken_sides) + had_rebate - has_rebate
    return np.array(rises, np.uint8).reshape(16, 2, 32)


_RISES = _tabulate_rises()
_SIDE_BITS = 1 << np.arange(4)


@dataclass(frozen=True)
class Pruning:
    """What a route prunes. It always finds every filling that keeps its limits."""

    suffix_keys: int = 0  # the most entries in one depth's suffix table; 0 is off
    suffix_levels: int = 2  # for how many numbers of breaks, from the highest down
    cyclic: bool = False  # see `charges.py` and `cycle.py`; only for limits from `spread.py`
    chains: bool = False  # see `chains.py`; with these, `cycle.py` builds no suffix tables


class Route(NamedTuple):
    """What the kernels follow.

    The masks in `allowed` hold both the limits and the suffix tables. Let `cost` be a node's cost
    after the breaks on a placement's faces, and let `start, key_mask = lookups[depth, cost]`. The
    placement may follow the node if it is in the mask at the offset `start + (key & key_mask)`.
    """

    steps: Records  # [depth]: a STEP
    lookups: Int64s  # [depth, cost, 2]
    allowed: Bytes  # [plane, mask, byte]
    root: Bytes  # the node with no cell filled
    header: int  # the bytes of a row's header
    budget: int
    caps: Int64s  # [depth]: as in `Charges`
    # None is a type of its own, so kernels compile the code for chains only if a route has some.
    chained: Literal[True] | None = None

    def breaks_of(self, nodes: Bytes) -> Int64s:
        """Return the breaks of each of these nodes, which are half its cost, rounded up."""
        costs = nodes[:, self.header + COST :].view(np.uint32)[:, 0]
        return (costs.astype(np.int64) + 1) // 2


def depths_of_neighbours(problem: Problem, order: Ints) -> Ints:
    """Return, for each depth and side, the depth of the free cell across that side, or NONE."""
    # The spare entry at the end answers for the index NONE.
    depth_of = np.full(len(order) + 1, NONE, np.int32)
    depth_of[order] = np.arange(len(order))
    return depth_of[problem.links[order]]


def limit_lookups(candidates: Candidates, cells: Ints, charges: Charges) -> Int64s:
    """Return `Route.lookups` for these cells when only the limits prune."""
    # The search looks up costs beyond the cap too. Those point at the empty mask.
    costs = charges.caps[-1] + 1 + 2 * FROZEN_LEVELS
    lookups = np.zeros((len(cells), costs, 2), np.int64)
    _point_at_frozen_masks(lookups, candidates.first_frozen_mask[cells], charges.caps)
    return lookups


@hot
def _point_at_frozen_masks(lookups: Int64s, first_masks: Int64s, caps: Int64s) -> None:
    for depth in range(len(lookups)):
        for cost in range(caps[depth] + 1):
            # The cap is odd just where a frozen break earns a rebate, so this many fit under it.
            breaks = min((caps[depth] + 1 - cost) // 2, FROZEN_LEVELS - 1)
            lookups[depth, cost, 0] = (first_masks[depth] + breaks) * PLANE_BYTES


def build_route(
    candidates: Candidates,
    order: Ints,
    limits: Ints,
    pruning: Pruning,
    clock: Clock | None = None,
) -> Route:
    """Compile a route through the free cells whose indices `order` lists.

    The `limits` must not fall, and the last is the budget.
    """
    across = depths_of_neighbours(candidates.problem, order)
    header = candidates.planes * PLANE_BYTES
    charges = charges_along(limits, charged_depths(across, order) if pruning.cyclic else None)
    steps = _steps(candidates, order, across, charges, header)
    lookups = limit_lookups(candidates, order, charges)
    allowed = candidates.frozen_masks
    if pruning.suffix_keys:
        axes = choose_axes(candidates, order, across, pruning.suffix_keys)
        set_keys(steps, axes.seams, axes.strides, axes.lowest[axes.seams])
        allowed = add_suffix_tables(
            candidates, order, across, charges, axes, pruning.suffix_levels, lookups, clock
        )
    root = np.zeros(round_up(end_of_slots(steps), PLANE_BYTES), np.uint8)
    root[:header] = candidates.offered
    return Route(steps, lookups, allowed, root, header, int(limits[-1]), charges.caps)


def end_of_slots(steps: Records) -> int:
    """Return the offset in a row just past the last slot."""
    return int(steps["slot"].max()) + SLOT_BYTES


def _steps(
    candidates: Candidates, order: Ints, across: Ints, charges: Charges, header: int
) -> Records:
    kinds = candidates.kinds[order]
    steps = np.zeros(len(order), STEP)
    steps["kind"] = kinds
    steps["first_plane"], steps["end_plane"] = candidates.plane_ranges[kinds].T
    steps["rises"] = _RISES[charges.earns @ _SIDE_BITS, charges.lapses]
    steps["face_at"] = header + BLANK
    busy_until = np.zeros(len(order), np.int64)
    fixed, colours = candidates.fixed[order], candidates.colour_count
    _describe_sides(steps, across, fixed, charges.earns, busy_until, header + SLOTS, colours)
    return steps


@hot
def _describe_sides(
    steps: Records,
    across: Ints,
    fixed: Int64s,
    earns: Int64s,
    busy_until: Int64s,
    slots_at: int,
    colours: int,
) -> None:
    """Give each cell a slot, and describe its faces and its frozen neighbours.

    A cell takes the first slot that no later cell still has to read. `busy_until[slot]` is the
    depth of the last cell that reads it.
    """
    for depth in range(len(steps)):
        step: Any = steps[depth]
        slot = 0
        while busy_until[slot] > depth:
            slot += 1
        step.slot = slots_at + SLOT_BYTES * slot
        for side in range(4):
            other, shift = across[depth, side], 8 * side
            if other > busy_until[slot]:
                busy_until[slot] = other
            if fixed[depth, side] != NONE:
                step.known |= 255 << shift
                step.frozen |= fixed[depth, side] << shift
            elif other != NONE and other < depth:
                earlier: Any = steps[other]
                face = step.faces
                step.faces += 1
                step.known |= 255 << shift
                step.face_at[face] = earlier.slot + (side ^ 2)
                step.face_shift[face] = shift
                step.face_shows[face] = (1 + (4 * step.kind + side) * colours) * PLANE_BYTES
                step.face_earns[face] = earns[depth, side]


def set_keys(steps: Records, seams: Int64s, strides: Int64s, lowest: Int64s) -> None:
    """Tell the steps how to compute a node's key. The arguments are indexed as `Axes.seams` is."""
    earlier_depths, sides = np.divmod(seams[:, :MAX_KEYS], 4)
    byte_strides = strides[:, :MAX_KEYS] * PLANE_BYTES
    steps["key_at"] = steps["slot"][earlier_depths] + sides
    steps["key_stride"] = byte_strides
    steps["key_offset"] = (lowest[:, :MAX_KEYS] * byte_strides).sum(axis=1)
