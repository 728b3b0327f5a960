"""Reads the row of a state, and writes it from its parent's row and its move.

`layout.py` describes a row. The states of a batch pass through several short loops, because one
long loop would run out of registers.
"""

import numpy as np

from e2exact.board.runtime.jit import hot_subroutine, inlined
from e2exact.mitm.beam.layout import BREAKS, FAVOUR, LOOK_AHEAD, BeamTables, Lineage
from e2exact.mitm.simd import (
    PLANE_BYTES,
    Bytes,
    Mask,
    differing_bytes,
    load,
    opaque,
    peek,
    poke,
    store,
    unsigned,
)


@inlined
def float_bits(number: np.float32) -> np.int64:
    """Return a float32's bits as an integer."""
    return np.int64(np.float32(number).view(np.int32))


@inlined
def read_float(rows: Bytes, offset: int) -> np.float32:
    return np.int32(peek(rows, offset, np.int32)).view(np.float32)


@inlined
def _add_float(rows: Bytes, offset: int, amount: np.float32) -> None:
    poke(rows, offset, np.int32, float_bits(read_float(rows, offset) + amount))


@inlined
def on_side(word: int, side: int) -> int:
    """Return one side's byte of a word."""
    return (word >> (8 * side)) & 255


@hot_subroutine
def plane_count(tables: BeamTables) -> int:
    """Return the number of planes, which in the usual case the compiler knows to be 1."""
    return tables.planes if len(tables.several_planes) else 1


@hot_subroutine
def set_bytes(tables: BeamTables) -> int:
    """Return the size of a set of pieces, which is also the offset of the counts in a row."""
    offset: int = plane_count(tables) * PLANE_BYTES
    return offset


@hot_subroutine
def colour_counts(tables: BeamTables, rows: Bytes, row: int, colour: int) -> int:
    """Return a colour's counts in the state whose row begins at this offset."""
    if len(tables.long_counts):
        return int(peek(rows, row + set_bytes(tables) + 4 * colour, np.uint32))
    return int(peek(rows, row + set_bytes(tables) + 2 * colour, np.uint16))


@hot_subroutine
def _change_counts(
    tables: BeamTables, rows: Bytes, row: int, colour: int, change: int
) -> np.float32:
    """Add to a colour's counts in a state, and return what that adds to its look-ahead."""
    old = colour_counts(tables, rows, row, colour)
    new = old + change
    if len(tables.long_counts):
        poke(rows, row + set_bytes(tables) + 4 * colour, np.uint32, new)
    else:
        poke(rows, row + set_bytes(tables) + 2 * colour, np.uint16, new)
    difference: np.float32 = tables.pairings[unsigned(new)] - tables.pairings[unsigned(old)]
    return difference


@hot_subroutine
def all_pieces_but(tables: BeamTables, bit: int, plane: int) -> Mask:
    """Return one plane of the set that lacks only this piece.

    A strip is twice as long as a set, and has one bit of its middle byte clear. A set that is read
    from n bytes before the middle has that bit in its byte n.
    """
    middle = (2 * (bit & 7) + 1) * set_bytes(tables)
    return load(tables.all_but_one, middle - (bit >> 3) + plane * PLANE_BYTES)


@hot_subroutine
def facing_colours(step: np.void, rows: Bytes, row: int) -> int:
    """Return the word of the colours that face the step's cell in one state."""
    word = 0
    for side in range(4):
        word |= peek(rows, row + step["reads"][side], np.uint8) << (8 * side)
    facing: int = (word & step["in_slots"]) | step["others"]
    return facing


@inlined
def _copy_parents(tables: BeamTables, lineage: Lineage, step_number: int, states: range) -> None:
    """Copy each state's row from its parent's, without the piece that its move has used."""
    parent_rows, chosen, rows = lineage
    row_bytes, counts_at = rows.shape[1], set_bytes(tables)
    for state in states:
        row = state * row_bytes
        parent_row = chosen.parents[unsigned(state)] * row_bytes
        for plane in range(plane_count(tables)):
            free = load(parent_rows, parent_row + plane * PLANE_BYTES)
            # The root was made by step 0, which uses no piece.
            if step_number > 1:
                free = free & all_pieces_but(tables, chosen.moves[unsigned(state)] >> 2, plane)
            store(rows, row + plane * PLANE_BYTES, free)
        # The rest need not be a whole number of masks, so the last two copies may overlap.
        offset = row_bytes - PLANE_BYTES
        while offset > counts_at:
            store(rows, row + offset, load(parent_rows, parent_row + offset))
            offset = opaque(offset - PLANE_BYTES)
        store(rows, row + counts_at, load(parent_rows, parent_row + counts_at))


@inlined
def _make_moves(tables: BeamTables, lineage: Lineage, step: np.void, states: range) -> None:
    """Add the breaks and the favour of each state's move, and put its colours in their slots."""
    rows, row_bytes, totals_at = lineage.rows, lineage.rows.shape[1], tables.totals_at
    for state in states:
        row, move = state * row_bytes, np.int64(lineage.chosen.moves[unsigned(state)])
        colours, known = peek(tables.move_colours, 4 * move, np.uint32), step["known"]
        breaks = differing_bytes(colours & known, facing_colours(step, rows, row) & known)
        breaks += peek(rows, row + totals_at + BREAKS, np.uint16)
        poke(rows, row + totals_at + BREAKS, np.uint16, breaks)
        _add_float(rows, row + totals_at + FAVOUR, tables.favours[unsigned(move >> 2)])
        for side in range(4):
            poke(rows, row + step["writes"][side], np.uint8, colours >> (8 * side))


@inlined
def _count_moves(tables: BeamTables, lineage: Lineage, step: np.void, states: range) -> None:
    """Count the half-edges of each state's move as no longer offered, and as wanted if open."""
    rows, row_bytes = lineage.rows, lineage.rows.shape[1]
    changes_at = step["count_changes_at"]
    for state in states:
        row, move = state * row_bytes, np.int64(lineage.chosen.moves[unsigned(state)])
        gain = np.float32(0)
        for side in range(4):
            colour = peek(tables.move_colours, 4 * move + side, np.uint8)
            change = peek(tables.count_changes, changes_at + 8 * move + 2 * side, np.int16)
            gain += _change_counts(tables, rows, row, colour, change)
        _add_float(rows, row + tables.totals_at + LOOK_AHEAD, gain)


@inlined
def _close_seams(tables: BeamTables, rows: Bytes, step: np.void, states: range) -> None:
    """Count the colours that face the step's cell as no longer wanted, whichever child is made."""
    row_bytes = rows.shape[1]
    for side in range(4):
        if on_side(step["known"], side):
            slot = step["reads"][side]
            in_slot, frozen = on_side(step["in_slots"], side), on_side(step["others"], side)
            for state in states:
                row = state * row_bytes
                colour = (peek(rows, row + slot, np.uint8) & in_slot) | frozen
                gain = _change_counts(tables, rows, row, colour, -tables.wanted_unit)
                _add_float(rows, row + tables.totals_at + LOOK_AHEAD, gain)


@hot_subroutine
def write_rows(tables: BeamTables, lineage: Lineage, step_number: int, states: range) -> None:
    """Write the rows of these states, as they are just before this step fills its cell."""
    before, step = tables.steps[unsigned(step_number - 1)], tables.steps[unsigned(step_number)]
    _copy_parents(tables, lineage, step_number, states)
    _make_moves(tables, lineage, before, states)
    _count_moves(tables, lineage, before, states)
    _close_seams(tables, lineage.rows, step, states)
