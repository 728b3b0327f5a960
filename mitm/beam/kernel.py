"""One step of the beam: make the states that were chosen, and rank their children.

A state is a row of bytes: the unused pieces, a bit each; a number for each colour, which is its
place in the look-ahead's table; three totals; and the colours that face free cells, each in a
*slot*. A piece is known by its bit, and a *move* is bit × 4 + rotation.

States pass through several short loops in batches: one long loop runs out of registers.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import hot, hot_subroutine, inlined
from e2exact.mitm.simd import (
    PLANE_BYTES,
    Bytes,
    Mask,
    differing_bytes,
    load,
    lowest_bit,
    mask_popcount,
    occupied_words,
    opaque,
    peek,
    poke,
    store,
)

Floats = NDArray[np.float32]
U = np.uint64
F = np.float32

# A state's totals, in bytes from `BeamTables.totals`: two float32 and a uint16.
LOOK_AHEAD, FAVOUR, BREAKS, TOTALS_BYTES = 0, 4, 8, 10
# A set of moves is, for each plane of 256 pieces, a mask for each rotation.
MOVES_BYTES = 4 * PLANE_BYTES
LUCK_SIZE = 2**10
_LOG_UNIT = np.log(2) / 2**23
BATCH = 32

# Step 0 places nothing, so that step 1 has a parent. A word has a byte for each side, north lowest.
STEP = np.dtype(
    [
        ("reads", np.int32, 4),  # for each side, the slot of the colour that faces it
        ("writes", np.int32, 4),  # and the slot for its own colour
        ("in_slots", np.uint32),  # word: 255 where a slot is read
        ("known", np.uint32),  # word: 255 where a slot or a frozen piece gives the colour
        ("others", np.uint32),  # word: the frozen colours, or the unknown one
        ("fitting", np.int32),  # offset in `masks` of the moves on offer
        ("shifts", np.int32),  # offset in `shifts`
        ("corners", np.int32, 3),  # where they start, where those that it touches start, the end
        ("break_cost", F),
        ("favour", F),
        ("noise", F),
    ]
)
# A corner is a free cell with two known sides. It should have pieces that fit.
CORNER = np.dtype(
    [
        ("pairs", np.int32),  # offset in `pairs`
        ("slot", np.int32),  # of its second colour
        ("source", np.int32),  # of its first: a slot, or the side of the move if it is touched
        ("expected", F, 4),  # times a·b, a, b and 1, for a and b half-edges of the two colours
        ("near", F, 4),  # likewise, the weighted pieces that miss on one side
    ]
)


class BeamTables(NamedTuple):
    """A problem and an order of its cells."""

    steps: NDArray[np.void]
    corners: NDArray[np.void]
    masks: Bytes  # sets of moves: who shows [side, colour]; then who fits each kind of cell
    pairs: Bytes  # sets of pieces: who fits [kind of corner, colour, colour]
    singles: Bytes  # [bit % 8]: all ones but that bit of the middle byte
    looks: Bytes  # [move, side]: the colour
    shifts: NDArray[np.int16]  # [open sides, move, side]: how that colour's place moves
    favours: Floats  # [bit]
    luck: Floats
    pairings: Floats  # [offered << `wanted_bits` | wanted]
    wanted_bits: int
    wanted_unit: int  # 0 if there is no look-ahead
    colours: int  # also the number of the unknown colour
    totals: int
    planes: int
    # These are flags that the compiler knows, since a tuple's length is part of its type.
    several_planes: tuple[int, ...]
    long_places: tuple[int, ...]  # uint32, for a large board


class Choices(NamedTuple):
    """States of one step, each as the state before it and a move."""

    parents: NDArray[np.uint32]
    moves: NDArray[np.uint16]


class Children(NamedTuple):
    parents: NDArray[np.uint32]
    moves: NDArray[np.uint16]
    ranks: Floats


class Work(NamedTuple):
    """The `rows` are made from the `chosen` children of the `old` rows. The rest is a thread's."""

    old: Bytes
    chosen: Choices
    rows: Bytes
    found: Children
    rises: Floats  # [child]: how far it outranks its parent, breaks apart
    moves: Bytes  # a set


class ChildRequest(NamedTuple):
    """Wanted: those children of the states `range(start, stop, stride)` that reach the `floor`.

    No child is taken to rise by more than `hope`, nor one with a break by more than `slack` less.
    With `keep`, only the best so many are wanted, and floor and hope rise as they are found.
    """

    step: int
    start: int
    stop: int
    stride: int
    floor: float
    hope: float
    slack: float
    breaks: int  # at most, for one move
    keep: int
    seed: int


@inlined
def _real(rows: Bytes, offset: int) -> F:
    return np.int32(peek(rows, offset, np.int32)).view(F)


@inlined
def _bits(number: F) -> np.int64:
    """A float32's bits. They are also its logarithm, within 0.06, in units of _LOG_UNIT."""
    return np.int64(F(number).view(np.int32))


@hot_subroutine
def _planes(tables: BeamTables) -> int:
    return tables.planes if len(tables.several_planes) else 1


@hot_subroutine
def _place(tables: BeamTables, rows: Bytes, counts: int, colour: int) -> int:
    """The colour's place in the look-ahead's table."""
    if len(tables.long_places):
        return int(peek(rows, counts + 4 * colour, np.uint32))
    return int(peek(rows, counts + 2 * colour, np.uint16))


@hot_subroutine
def _without(tables: BeamTables, bit: int, plane: int) -> Mask:
    half = _planes(tables) * PLANE_BYTES
    return load(tables.singles, (2 * (bit & 7) + 1) * half - (bit >> 3) + plane * PLANE_BYTES)


@hot_subroutine
def _facing(step: np.void, rows: Bytes, row: int) -> int:
    """The word of the colours that face the step's cell."""
    word = 0
    for side in range(4):
        word |= peek(rows, row + step["reads"][side], np.uint8) << 8 * side
    facing: int = word & step["in_slots"] | step["others"]
    return facing


@hot_subroutine
def _shift(tables: BeamTables, rows: Bytes, counts: int, colour: int, shift: int) -> F:
    """Move a colour's place, and return the change in the look-ahead."""
    place = _place(tables, rows, counts, colour)
    if len(tables.long_places):
        poke(rows, counts + 4 * colour, np.uint32, place + shift)
    else:
        poke(rows, counts + 2 * colour, np.uint16, place + shift)
    change: F = tables.pairings[U(place + shift)] - tables.pairings[U(place)]
    return change


@hot_subroutine
def _make_states(tables: BeamTables, work: Work, depth: int, states: range) -> None:
    """Copy each parent, and make the move of the step before."""
    old, rows, totals = work.old, work.rows, tables.totals
    size, counts = rows.shape[1], _planes(tables) * PLANE_BYTES
    before, step = tables.steps[U(depth - 1)], tables.steps[U(depth)]
    for state in states:
        row, parent = state * size, work.chosen.parents[U(state)] * size
        for plane in range(_planes(tables)):
            free = load(old, parent + plane * PLANE_BYTES)
            if depth > 1:
                free = free & _without(tables, work.chosen.moves[U(state)] >> 2, plane)
            store(rows, row + plane * PLANE_BYTES, free)
        offset = size - PLANE_BYTES
        while offset > counts:
            store(rows, row + offset, load(old, parent + offset))
            offset = opaque(offset - PLANE_BYTES)
        store(rows, row + counts, load(old, parent + counts))
    for state in states:
        row, move = state * size, np.int64(work.chosen.moves[U(state)])
        look, known = peek(tables.looks, 4 * move, np.uint32), before["known"]
        breaks = differing_bytes(look & known, _facing(before, rows, row) & known)
        breaks += peek(rows, row + totals + BREAKS, np.uint16)
        poke(rows, row + totals + BREAKS, np.uint16, breaks)
        favour = _real(rows, row + totals + FAVOUR) + tables.favours[U(move >> 2)]
        poke(rows, row + totals + FAVOUR, np.int32, _bits(favour))
        for side in range(4):
            poke(rows, row + before["writes"][side], np.uint8, look >> 8 * side)
    for side in range(4):
        shifts = before["shifts"] + 2 * side
        for state in states:
            row, move = state * size, np.int64(work.chosen.moves[U(state)])
            colour = peek(tables.looks, 4 * move + side, np.uint8)
            shift = peek(tables.shifts, shifts + 8 * move, np.int16)
            gain = _shift(tables, rows, row + counts, colour, shift)
            poke(rows, row + totals, np.int32, _bits(_real(rows, row + totals) + gain))
    # The colours that face this step's cell are no longer wanted, whichever child is made.
    for side in range(4):
        if step["known"] >> 8 * side & 1:
            slot, frozen = step["reads"][side], step["others"] >> 8 * side & 255
            mask = step["in_slots"] >> 8 * side & 255
            for state in states:
                row = state * size
                colour = peek(rows, row + slot, np.uint8) & mask | frozen
                gain = _shift(tables, rows, row + counts, colour, -tables.wanted_unit)
                poke(rows, row + totals, np.int32, _bits(_real(rows, row + totals) + gain))


@hot_subroutine
def _surprise(
    tables: BeamTables, corner: np.void, rows: Bytes, row: int, first: int, used: int
) -> F:
    """The log of the pieces that fit a corner, over the number that the colours' counts predict."""
    second, counts = peek(rows, row + corner["slot"], np.uint8), _planes(tables) * PLANE_BYTES
    fitting, fits = corner["pairs"] + (first * tables.colours + second) * counts, 0
    for plane in range(_planes(tables)):
        at = plane * PLANE_BYTES
        free = load(rows, row + at) & _without(tables, used, plane)
        fits += mask_popcount(free & load(tables.pairs, fitting + at))
    a = F(_place(tables, rows, row + counts, first) >> tables.wanted_bits)
    b = F(_place(tables, rows, row + counts, second) >> tables.wanted_bits)
    e, n = corner["expected"], corner["near"]
    expected = (e[0] * b + e[1]) * a + (e[2] * b + e[3])
    near = (n[0] * b + n[1]) * a + (n[2] * b + n[3])
    surprise: F = F(_LOG_UNIT) * F(_bits(F(fits) + near) - _bits(expected + near))
    return surprise


@hot_subroutine
def _list_moves(
    tables: BeamTables, work: Work, step: np.void, state: int, rank: F, breaks: int, end: int
) -> int:
    """Append the state's moves that have at most so many breaks. Returns the new end."""
    masks, found, row = tables.masks, work.found, state * work.rows.shape[1]
    facing, size = _facing(step, work.rows, row), _planes(tables) * MOVES_BYTES
    by_side, fitting = tables.colours + 1, step["fitting"]
    cost, known = step["break_cost"], step["known"]
    n, e = (facing & 255) * size, (by_side + (facing >> 8 & 255)) * size
    s, w = (2 * by_side + (facing >> 16 & 255)) * size, (3 * by_side + (facing >> 24)) * size
    for plane in range(_planes(tables)):
        free, words = load(work.rows, row + plane * PLANE_BYTES), 0
        for rotation in range(4):
            at = plane * MOVES_BYTES + rotation * PLANE_BYTES
            north, east = load(masks, n + at), load(masks, e + at)
            south, west = load(masks, s + at), load(masks, w + at)
            moves = free & load(masks, fitting + at)
            if breaks == 0:
                moves = moves & north & east & south & west
            elif breaks == 1:
                moves = moves & (north & east & (south | west) | south & west & (north | east))
            elif breaks == 2:
                moves = moves & (north & east | south & west | (north | east) & (south | west))
            elif breaks == 3:
                moves = moves & (north | east | south | west)
            store(work.moves, rotation * PLANE_BYTES, moves)
            words |= occupied_words(moves) << 4 * rotation
        while words:
            index = lowest_bit(U(words))
            word, words = peek(work.moves, 8 * index, np.int64), words & words - 1
            first = plane << 10 | (index & 3) << 8 | index >> 2
            while word:
                move = first | lowest_bit(U(word)) << 2
                look = peek(tables.looks, 4 * move, np.uint32)
                found.parents[U(end)], found.moves[U(end)] = state, move
                found.ranks[U(end)] = rank - cost * F(differing_bytes(look & known, facing & known))
                word, end = word & word - 1, end + 1
    return end


@hot_subroutine
def _find_rises(tables: BeamTables, work: Work, request: ChildRequest, children: range) -> None:
    """Note how far each child rises."""
    rows, found, rises = work.rows, work.found, work.rises
    size, step = rows.shape[1], tables.steps[U(request.step)]
    shifts, fade, noise = step["shifts"], step["favour"], step["noise"]
    for child in children:
        state, move = np.int64(found.parents[U(child)]), np.int64(found.moves[U(child)])
        counts = state * size + _planes(tables) * PLANE_BYTES
        rise = fade * tables.favours[U(move >> 2)]
        rise += noise * tables.luck[U(request.seed + 389 * state + move & LUCK_SIZE - 1)]
        for side in range(4):
            colour = peek(tables.looks, 4 * move + side, np.uint8)
            place = _place(tables, rows, counts, colour)
            moved = place + peek(tables.shifts, shifts + 8 * move + 2 * side, np.int16)
            rise += tables.pairings[U(moved)] - tables.pairings[U(place)]
        rises[U(child)] = rise
    for index in range(step["corners"][1], step["corners"][2]):
        corner = tables.corners[U(index)]
        for child in children:
            row, move = found.parents[U(child)] * size, np.int64(found.moves[U(child)])
            first = peek(tables.looks, 4 * move + corner["source"], np.uint8)
            rises[U(child)] += _surprise(tables, corner, rows, row, first, move >> 2)


@hot
def keep_best(found: Children, count: int, keep: int) -> float:
    """Move the best `keep` of `count` children to the front, in order. Returns their floor."""
    ranks = found.ranks
    low = high = ranks[0]
    for index in range(count):
        low, high = min(low, ranks[index]), max(high, ranks[index])
    reached = count
    while reached > keep:
        middle = np.float32((low + high) / 2)
        if not low < middle < high:
            break
        above = 0
        for index in range(count):
            above += ranks[index] >= middle
        if above >= keep:
            low, reached = middle, above
        else:
            high = middle
    kept, surplus = 0, reached - keep
    for index in range(count):
        rank = ranks[index]
        found.parents[U(kept)], found.moves[U(kept)] = found.parents[index], found.moves[index]
        ranks[U(kept)] = rank
        dropped = (rank == low) & (surplus > 0)
        surplus -= dropped
        kept += (rank >= low) & (not dropped)
    return float(low)


@hot
def advance(
    tables: BeamTables, request: ChildRequest, work: Work
) -> tuple[int, int, int, float, float]:
    """Make the states, and list their children.

    Returns how many were found, the first state that there was no room for, the nodes, the floor
    and the hope.
    """
    rows, found, step = work.rows, work.found, tables.steps[U(request.step)]
    size, totals, cost = rows.shape[1], tables.totals, step["break_cost"]
    floor, hope, count, nodes = request.floor, request.hope, 0, 0
    start, stride, batch = request.start, request.stride, 1 if request.keep else BATCH
    while start < request.stop:
        if request.keep and count >= 2 * request.keep:
            floor, count = keep_best(found, count, request.keep), request.keep
        if count + batch * len(tables.looks) > len(found.ranks):
            break
        states = range(start, min(start + batch * stride, request.stop), stride)
        start, end = start + batch * stride, count
        _make_states(tables, work, request.step, states)
        for state in states:
            row = state * size
            rank = _real(rows, row + totals) + step["favour"] * _real(rows, row + totals + FAVOUR)
            rank -= cost * F(peek(rows, row + totals + BREAKS, np.uint16))
            for index in range(step["corners"][0], step["corners"][1]):
                corner, used = tables.corners[U(index)], work.chosen.moves[U(state)] >> 2
                first = peek(rows, row + corner["source"], np.uint8)
                rank += _surprise(tables, corner, rows, row, first, used)
            nodes += 1
            if rank + hope >= floor:
                breaks = int(
                    max(0, min((rank + hope - request.slack - floor) / cost, request.breaks))
                )
                end = _list_moves(tables, work, step, state, rank, breaks, end)
        _find_rises(tables, work, request, range(count, end))
        nodes += end - count
        for child in range(count, end):
            rise = work.rises[U(child)]
            rank = found.ranks[U(count)] = found.ranks[U(child)] + rise
            found.parents[U(count)] = found.parents[U(child)]
            found.moves[U(count)] = found.moves[U(child)]
            count += rank >= floor
            if request.keep:
                hope = max(hope, rise)
        if request.keep and count >= request.keep // 2:
            batch = min(2 * batch, BATCH)
    if 0 < request.keep < count:
        floor, count = keep_best(found, count, request.keep), request.keep
    return count, start, nodes, floor, hope
