"""The bitmask kernel that fills one block on each of many partial boards.

For each board, a depth-first search lists the fillings of the block that have exactly a given
number of breaks. It keeps the look-ahead of mitm/beam/lookahead.py up to date as it goes, so every
filling comes with its value.

A set of pieces is a row of uint64 words, and the kernel knows a piece by its bit in that row. A
placement is bit × 4 + rotation. A set of placements is a row of *lanes*: lane word × 4 + rotation
has the pieces of that word which are in the set with that rotation.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.puzzle import Ints
from e2exact.board.runtime.jit import inlined, kernel
from e2exact.mitm.beam.lookahead import MOST_WANTED, OFFERED, WANTED
from e2exact.mitm.simd import lowest_bit

Words = NDArray[np.uint64]
Floats = NDArray[np.float32]
Placements = NDArray[np.uint16]
U = np.uint64

# Across a side with no filled cell, there lies either an empty cell or the rim.
OPEN, OUTWARD = -1, -2


class Pieces(NamedTuple):
    """`showing[side, colour]` is the set of placements that show that colour on that side.

    Every placement shows the last colour, which stands for a side that is not known.
    """

    sides: NDArray[np.uint8]
    showing: Words
    log_pairings: Floats


class BlockCells(NamedTuple):
    """The cells of a block, in the order in which the search fills them.

    `across[i, side]` is the neighbour of `cells[i]` if that is filled first, or OPEN or OUTWARD.
    `fitting[i]` is the set of placements that are on offer for the cell.
    """

    cells: Ints
    across: Ints
    fitting: Words


class Boards(NamedTuple):
    """Each row is a partial board. Its `value` is its look-ahead less the cost of its breaks."""

    placements: Placements
    free: Words
    half_edges: Ints
    value: Floats


class Fillings(NamedTuple):
    """Each row is a filling of a block, the board that it extends, and that board's new value."""

    placements: Placements
    parent: Ints
    value: Floats


class FillingRequest(NamedTuple):
    """Asks for up to `each` fillings of each of the `parents`, with exactly its `breaks`.

    Fillings that are worth less than `least_value` count towards `each`, but are not stored.
    """

    parents: NDArray[np.int64]
    breaks: NDArray[np.int64]
    each: int
    break_cost: float
    least_value: float
    nodes: int


@inlined
def _word_of(placement: int) -> int:
    """Return the word that holds this placement's piece. A word holds 64 × 4 placements."""
    return placement >> 8


@inlined
def _bit_of(placement: int) -> U:
    return U(1) << U((placement >> 2) & 63)


@inlined
def _opposite(side: int) -> int:
    return side ^ 2


@inlined
def _recount(table: Floats, counts: Ints, colour: int, offered: int, wanted: int) -> np.float32:
    """Add to a colour's offered and wanted half-edges, and return the change in the look-ahead."""
    row = U(colour)
    had_offered, had_wanted = counts[row, OFFERED], counts[row, WANTED]
    counts[row, OFFERED], counts[row, WANTED] = had_offered + offered, had_wanted + wanted
    after = table[U(had_offered + offered), U(min(had_wanted + wanted, MOST_WANTED))]
    before = table[U(had_offered), U(min(had_wanted, MOST_WANTED))]
    change: np.float32 = after - before
    return change


@inlined
def _within(north: U, east: U, south: U, west: U, breaks: int) -> U:
    """Given the pieces that match on each side, return those that fail on at most so many sides."""
    both_first, both_second = north & east, south & west
    either_first, either_second = north | east, south | west
    if breaks < 0:
        return U(0)
    if breaks == 0:
        return both_first & both_second
    if breaks == 1:
        return (both_first & either_second) | (both_second & either_first)
    if breaks == 2:
        return both_first | both_second | (either_first & either_second)
    if breaks == 3:
        return either_first | either_second
    return ~U(0)


@kernel
def fill_block(
    pieces: Pieces,
    block: BlockCells,
    boards: Boards,
    request: FillingRequest,
    found: Fillings,
    count: int,
    stop: bytearray,
) -> tuple[int, int, int, float]:
    """Append to the `count` fillings in `found`, until it is full or the nodes run out.

    Returns the new count, the parents done, the nodes, and the best change in the look-ahead.
    """
    sides, showing, table = pieces
    cells, across, fitting = block
    size, lanes, unknown = len(cells), fitting.shape[1], showing.shape[1] - 1
    # The block's cells are scratch space in `boards.placements`. Nothing else in `boards` changes.
    placements, all_free, all_counts, values = boards

    # These are the search's stack, with a row for each cell of the block.
    untried = np.empty((size, lanes), np.uint64)
    next_lane = np.empty(size, np.int64)
    facing = np.empty((size, 4), np.uint64)
    breaks_left = np.empty(size + 1, np.int64)
    gain = np.zeros(size + 1, np.float32)
    # These are working copies of the parent's.
    counts = np.empty_like(all_counts[0])
    free = np.empty_like(all_free[0])

    nodes, best_gain = 0, -np.inf
    for done in range(len(request.parents)):
        if count + request.each > len(found.value):
            return count, done, nodes, best_gain
        parent = U(request.parents[done])
        breaks_left[0] = request.breaks[done]
        base_value = values[parent] - request.break_cost * breaks_left[0]
        for word in range(len(free)):
            free[word] = all_free[parent, word]
        for colour in range(len(counts)):
            counts[colour, OFFERED] = all_counts[parent, colour, OFFERED]
            counts[colour, WANTED] = all_counts[parent, colour, WANTED]

        i, entering, still_wanted = 0, True, request.each
        while i >= 0 and still_wanted:
            if entering:
                # 1. On entering a cell, list the placements that it can afford.
                for side in range(4):
                    cell = across[i, side]
                    if cell >= 0:
                        facing[i, side] = sides[placements[parent, U(cell)], _opposite(side)]
                    else:
                        facing[i, side] = unknown
                # The last cell must spend all the breaks that are left.
                too_few = breaks_left[i] - 1 if i == size - 1 else -1
                for lane in range(lanes):
                    north, east = showing[0, facing[i, 0], lane], showing[1, facing[i, 1], lane]
                    south, west = showing[2, facing[i, 2], lane], showing[3, facing[i, 3], lane]
                    untried[i, lane] = (
                        fitting[i, lane]
                        & free[lane >> 2]
                        & _within(north, east, south, west, breaks_left[i])
                        & ~_within(north, east, south, west, too_few)
                    )
                next_lane[i] = 0
                nodes += 1
            else:
                # 2. On coming back to a cell, lift its piece.
                placement = placements[parent, U(cells[i])]
                free[_word_of(placement)] ^= _bit_of(placement)
                for side in range(4):
                    if across[i, side] == OPEN:
                        _recount(table, counts, sides[placement, side], 1, -1)
                    elif across[i, side] != OUTWARD:
                        _recount(table, counts, sides[placement, side], 1, 0)
                        _recount(table, counts, facing[i, side], 0, 1)

            # 3. Take the cell's next placement, or go back if it has none.
            lane = next_lane[i]
            while lane < lanes and untried[i, lane] == 0:
                lane += 1
            if lane == lanes:
                i, entering = i - 1, False
                continue
            next_lane[i] = lane
            bit = lowest_bit(untried[i, lane])
            untried[i, lane] &= untried[i, lane] - U(1)
            word, rotation = lane >> 2, lane & 3
            placement = (word << 8) | (bit << 2) | rotation

            # 4. Put it down. Its sides are no longer on offer. An open one now wants its colour,
            # and a neighbour's side that it covers wants nothing any more.
            placements[parent, U(cells[i])] = placement
            free[word] ^= U(1) << U(bit)
            breaks_left[i + 1], change = breaks_left[i], gain[i]
            for side in range(4):
                colour = sides[placement, side]
                if across[i, side] == OPEN:
                    change += _recount(table, counts, colour, -1, 1)
                elif across[i, side] != OUTWARD:
                    change += _recount(table, counts, colour, -1, 0)
                    change += _recount(table, counts, facing[i, side], 0, -1)
                    is_broken = colour != facing[i, side]
                    breaks_left[i + 1] -= int(is_broken)
            gain[i + 1] = change

            # 5. Go on to the next cell, or store the filling if this was the last.
            entering = i + 1 < size
            if entering:
                i += 1
            else:
                still_wanted -= 1
                best_gain = max(best_gain, change)
                if base_value + change >= request.least_value:
                    for index in range(size):
                        found.placements[count, index] = placements[parent, U(cells[index])]
                    found.parent[count], found.value[count] = parent, base_value + change
                    count += 1
            nodes += 1
            if nodes >= request.nodes or stop[0]:
                return count, done, nodes, best_gain
    return count, len(request.parents), nodes, best_gain


@kernel
def extend(
    pieces: Pieces, block: BlockCells, boards: Boards, chosen: Fillings, into: Boards
) -> None:
    """Write into the first rows of `into` the boards that the chosen fillings make."""
    sides, _, table = pieces
    cells, across, _ = block
    placements, free, all_counts, values = into
    for row in range(len(chosen.parent)):
        parent, counts = U(chosen.parent[row]), all_counts[row]
        for cell in range(placements.shape[1]):
            placements[row, cell] = boards.placements[parent, cell]
        for word in range(free.shape[1]):
            free[row, word] = boards.free[parent, word]
        for colour in range(len(counts)):
            counts[colour, OFFERED] = boards.half_edges[parent, colour, OFFERED]
            counts[colour, WANTED] = boards.half_edges[parent, colour, WANTED]
        values[row] = chosen.value[row]
        for i in range(len(cells)):
            placement = chosen.placements[row, i]
            placements[row, cells[i]] = placement
            free[row, _word_of(placement)] ^= _bit_of(placement)
            for side in range(4):
                cell = across[i, side]
                if cell == OPEN:
                    _recount(table, counts, sides[placement, side], -1, 1)
                elif cell != OUTWARD:
                    _recount(table, counts, sides[placement, side], -1, 0)
                    _recount(table, counts, sides[placements[row, cell], _opposite(side)], 0, -1)
