"""The memory of the beam's kernel: a state's bytes, the tables, and a thread's buffers.

A piece is known by its *bit*, which is its index in the pool, and a *move* is bit × 4 + rotation.
A *word* holds a byte for each side of a cell, with north lowest. A name that ends in `_at` is an
offset in bytes.

A state is one *row* of bytes, with four parts:

    free pieces   a bit for each piece that is unused, in planes of 256 bits
    counts        for each colour, its offered and its wanted half-edges (see `lookahead.py`),
                  packed into one number that is an index into `BeamTables.pairings`
    totals        the LOOK_AHEAD and the FAVOUR so far as float32, and the BREAKS as a uint16
    slots         a byte for each seam between a filled cell and a free one, with its colour
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.mitm.simd import PLANE_BYTES, Bytes, Records, aligned_empty

Floats = NDArray[np.float32]

# These are offsets from `BeamTables.totals_at`.
LOOK_AHEAD, FAVOUR, BREAKS, TOTALS_BYTES = 0, 4, 8, 10
# A set of moves is, for each plane of 256 pieces, a mask for each rotation.
MOVES_BYTES = 4 * PLANE_BYTES
MOVES_WORDS = MOVES_BYTES // 8
LUCK_SIZE = 2**10
# The kernel deals with so many states at a time.
BATCH = 32
# A move cannot have more breaks than a piece has sides.
ANY_BREAKS = 4

# A step fills one cell. Step 0 places nothing, so that step 1 has a parent.
STEP = np.dtype(
    [
        ("reads", np.int32, 4),  # for each side, the slot of the colour that faces it
        ("writes", np.int32, 4),  # for each side, the slot for its own colour
        ("in_slots", np.uint32),  # a word: 255 where a slot is read
        ("known", np.uint32),  # a word: 255 where a slot or a frozen piece gives the colour
        ("others", np.uint32),  # a word: where no slot is read, the frozen or the unknown colour
        ("fitting_at", np.int32),  # in `move_sets`: the moves that the cell may take
        ("count_changes_at", np.int32),  # in `count_changes`: those for the cell's open sides
        # The step's corners are a range of `BeamTables.corners`. Those beside its cell come last.
        ("first_corner", np.int32),
        ("first_touched_corner", np.int32),
        ("end_corner", np.int32),
        ("break_cost", np.float32),  # this and the next two weigh the terms of the rank
        ("favour", np.float32),
        ("noise", np.float32),
    ]
)
# A corner is a free cell with two known sides, as `corners.py` explains.
CORNER = np.dtype(
    [
        ("pairs_at", np.int32),  # in `pairs`: the table for this kind of corner
        ("second_slot", np.int32),  # where its second colour is
        ("first_source", np.int32),  # the slot of its first; if it is touched, the move's side
        # With a and b half-edges of the two colours on offer, these multiply a·b, a, b and 1.
        ("expected", np.float32, 4),  # the pieces that are expected to fit
        ("near", np.float32, 4),  # the weighted pieces that are expected to miss on one side
    ]
)
# `Scratch` says what a group is.
GROUP = np.dtype(
    [
        ("state", np.uint32),
        ("first_move", np.uint32),  # of its plane
        ("rank", np.float32),  # its state's, less the cost of its breaks
    ]
)


class BeamTables(NamedTuple):
    """A problem and an order of its cells, compiled for the kernel."""

    steps: Records  # [step]: a STEP
    corners: Records  # each is a CORNER
    move_sets: Bytes  # the moves that show each [side, colour], then those that fit each cell
    pairs: Bytes  # [kind of corner, colour, colour]: the set of pieces that fit
    all_but_one: Bytes  # [bit % 8]: a strip of ones, with that bit of its middle byte clear
    move_colours: Bytes  # [move, side]
    count_changes: NDArray[np.int16]  # [open sides, move, side]: in the counts of that colour
    favours: Floats  # [bit]
    luck: Floats  # random numbers from 0 to 1
    pairings: Floats  # [a colour's counts]: its term of the look-ahead
    wanted_bits: int  # a colour's counts are (offered << wanted_bits) + wanted × wanted_unit
    wanted_unit: int  # 1, or 0 if there is no look-ahead
    colours: int  # how many there are, which is also the number of the unknown colour
    totals_at: int  # in a row
    planes: int
    # These flags are empty if false. A tuple's length is part of its type, so the compiler knows
    # them, and makes a faster kernel for the usual case.
    several_planes: tuple[int, ...]
    long_counts: tuple[int, ...]  # the counts are uint32 and not uint16, as a large board needs


class Choices(NamedTuple):
    """The states of one step, each given as the state before it and a move."""

    parents: NDArray[np.uint32]
    moves: NDArray[np.uint16]


class Children(NamedTuple):
    """Candidates for the states of the next step, with their ranks."""

    parents: NDArray[np.uint32]
    moves: NDArray[np.uint16]
    ranks: Floats


class Lineage(NamedTuple):
    """The states of one step, and their rows. Threads share it, and write different rows."""

    parent_rows: Bytes  # [state of the step before, byte]
    chosen: Choices  # the states of this step
    rows: Bytes  # [state, byte]: their rows, which the kernel writes


class Scratch(NamedTuple):
    """One thread's notes on a batch.

    A *candidate* is a move that one of the batch's states can afford. A *group* is the candidates
    of one state that have the same number of breaks, and are in the same plane.
    """

    state_ranks: Floats  # [state]: the part of the rank that its children share
    groups: Records  # each is a GROUP
    move_sets: Bytes  # [group, byte]: its candidates
    occupied: NDArray[np.uint16]  # [group]: a bit for each 64-bit word of that which is not empty
    words: NDArray[np.int64]  # all those words
    first_candidates: NDArray[np.uint32]  # [word]: the candidate that its lowest bit stands for
    candidates: NDArray[np.uint32]
    gains: Floats  # [candidate]
    # These describe one corner, for each state or for each candidate.
    fitting: NDArray[np.int32]
    first_counts: NDArray[np.int32]
    second_counts: NDArray[np.int32]


def new_scratch(tables: BeamTables) -> Scratch:
    groups = BATCH * (1 + ANY_BREAKS) * tables.planes
    candidates = BATCH * len(tables.move_colours)
    return Scratch(
        state_ranks=np.empty(BATCH, np.float32),
        groups=np.empty(groups, GROUP),
        move_sets=aligned_empty(groups * MOVES_BYTES),
        # The kernel goes a little past the ends of these two lists.
        occupied=np.empty(groups + 4, np.uint16),
        words=np.empty(groups * MOVES_WORDS + 1, np.int64),
        first_candidates=np.empty(groups * MOVES_WORDS, np.uint32),
        candidates=np.empty(candidates, np.uint32),
        gains=np.empty(candidates, np.float32),
        fitting=np.empty(candidates, np.int32),
        first_counts=np.empty(candidates, np.int32),
        second_counts=np.empty(candidates, np.int32),
    )


def new_children(tables: BeamTables, room: int, *levels: int) -> Children:
    """Allocate buffers for `room` children and those of one more batch, for each of the levels."""
    shape = (*levels, room + BATCH * len(tables.move_colours))
    return Children(
        np.empty(shape, np.uint32), np.empty(shape, np.uint16), np.empty(shape, np.float32)
    )


class ChildRequest(NamedTuple):
    """Asks for the children of the states `range(start, stop, stride)` that reach a threshold."""

    step: int
    start: int
    stop: int
    stride: int
    threshold: float  # the least rank that is wanted
    optimistic_gain: float  # no child is supposed to gain more than this over its parent
    slack: float  # a child with a break is supposed to gain at least this much less
    most_breaks: int  # for one move
    # If this is not 0, only so many of the best are wanted. Then the threshold and the optimistic
    # gain rise as children are found.
    keep: int
    seed: int
