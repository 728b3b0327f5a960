"""The bitmask kernel that fills one block on each of many partial boards.

A set of pieces is a row of uint64 words. The kernel knows a piece by its bit, and a placement as
bit × 4 + rotation.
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

# What lies across a side that has no filled cell there.
OPEN, OUTWARD = -1, -2


class Pieces(NamedTuple):
    """`showing[side, colour, word × 4 + rotation]` are the pieces that show that colour there.

    Every piece shows the last colour, which stands for a side that is not known.
    """

    sides: NDArray[np.uint8]
    showing: Words
    log_pairings: Floats


class Step(NamedTuple):
    """A block. `across[i, side]` is a cell filled before `cells[i]`, or OPEN or OUTWARD.

    `fitting[i, word × 4 + rotation]` are the pieces on offer for that cell.
    """

    cells: Ints
    across: Ints
    fitting: Words


class Boards(NamedTuple):
    """Partial boards, one a row. `value` is the look-ahead less the cost of the breaks."""

    placements: Placements
    free: Words
    half_edges: Ints
    value: Floats


class Fillings(NamedTuple):
    """Fillings of a block, one a row, with the board that each extends and its value then."""

    placements: Placements
    parent: Ints
    value: Floats


class Demand(NamedTuple):
    """Wanted for each of the `parents`: up to `each` fillings with exactly its `breaks`."""

    parents: NDArray[np.int64]
    breaks: NDArray[np.int64]
    each: int
    break_cost: float
    least_value: float
    nodes: int


@inlined
def _move(table: Floats, counts: Ints, colour: int, offered: int, wanted: int) -> np.float32:
    """Change a colour's counts, and return the change in the look-ahead."""
    at = U(colour)
    had_offered, had_wanted = counts[at, OFFERED], counts[at, WANTED]
    counts[at, OFFERED], counts[at, WANTED] = had_offered + offered, had_wanted + wanted
    after = table[U(had_offered + offered), U(min(had_wanted + wanted, MOST_WANTED))]
    change: np.float32 = after - table[U(had_offered), U(min(had_wanted, MOST_WANTED))]
    return change


@inlined
def _within(north: U, east: U, south: U, west: U, breaks: int) -> U:
    """Of the pieces that match on each side, those that fail on at most `breaks` sides."""
    both, other_both = north & east, south & west
    either, other_either = north | east, south | west
    if breaks <= 0:
        return both & other_both if breaks == 0 else U(0)
    if breaks == 1:
        return both & other_either | other_both & either
    if breaks == 2:
        return both | other_both | either & other_either
    return either | other_either if breaks == 3 else ~U(0)


@kernel
def fill_block(
    pieces: Pieces,
    step: Step,
    boards: Boards,
    demand: Demand,
    found: Fillings,
    count: int,
    stop: bytearray,
) -> tuple[int, int, int, float]:
    """Append to the `count` fillings in `found`, until it is full or the nodes run out.

    Returns the new count, the parents done, the nodes, and the best change in the look-ahead.
    """
    sides, showing, table = pieces
    cells, across, fitting = step
    size, unknown = len(cells), showing.shape[1] - 1
    # The block's cells are scratch space in `boards.placements`; the rest is put back as it was.
    placements, all_free, all_counts, values = boards
    untried = np.empty((size, fitting.shape[1]), np.uint64)
    known = np.empty((size, 4), np.uint64)
    cursor = np.empty(size, np.int64)
    spare = np.empty(size + 1, np.int64)
    gain = np.zeros(size + 1, np.float32)
    counts = np.empty_like(all_counts[0])
    free = np.empty_like(all_free[0])
    nodes, best_gain = 0, -np.inf
    for done in range(len(demand.parents)):
        if count + demand.each > len(found.value):
            return count, done, nodes, best_gain
        parent, spare[0] = U(demand.parents[done]), demand.breaks[done]
        base = values[parent] - demand.break_cost * spare[0]
        for word in range(len(free)):
            free[word] = all_free[parent, word]
        for colour in range(len(counts)):
            counts[colour, OFFERED] = all_counts[parent, colour, OFFERED]
            counts[colour, WANTED] = all_counts[parent, colour, WANTED]
        i, entering, wanted = 0, True, demand.each
        while i >= 0 and wanted:
            if entering:
                for side in range(4):
                    cell = across[i, side]
                    known[i, side] = (
                        sides[placements[parent, U(cell)], side ^ 2] if cell >= 0 else unknown
                    )
                # The last cell must spend all the breaks that are left.
                too_few = spare[i] - 1 if i == size - 1 else -1
                for slot in range(fitting.shape[1]):
                    north, east = showing[0, known[i, 0], slot], showing[1, known[i, 1], slot]
                    south, west = showing[2, known[i, 2], slot], showing[3, known[i, 3], slot]
                    untried[i, slot] = (
                        fitting[i, slot]
                        & free[slot >> 2]
                        & _within(north, east, south, west, spare[i])
                        & ~_within(north, east, south, west, too_few)
                    )
                cursor[i] = 0
                nodes += 1
            else:
                placement = placements[parent, U(cells[i])]
                free[placement >> 8] ^= U(1) << U(placement >> 2 & 63)
                for side in range(4):
                    if across[i, side] == OPEN:
                        _move(table, counts, sides[placement, side], 1, -1)
                    elif across[i, side] != OUTWARD:
                        _move(table, counts, sides[placement, side], 1, 0)
                        _move(table, counts, known[i, side], 0, 1)
            slot = cursor[i]
            while slot < fitting.shape[1] and untried[i, slot] == 0:
                slot += 1
            if slot == fitting.shape[1]:
                i, entering = i - 1, False
                continue
            cursor[i], bit = slot, lowest_bit(untried[i, slot])
            untried[i, slot] &= untried[i, slot] - U(1)
            placement = slot >> 2 << 8 | bit << 2 | slot & 3
            placements[parent, U(cells[i])] = placement
            free[slot >> 2] ^= U(1) << U(bit)
            spare[i + 1], change = spare[i], gain[i]
            for side in range(4):
                colour = sides[placement, side]
                if across[i, side] == OPEN:
                    change += _move(table, counts, colour, -1, 1)
                elif across[i, side] != OUTWARD:
                    change += _move(table, counts, colour, -1, 0)
                    change += _move(table, counts, known[i, side], 0, -1)
                    spare[i + 1] -= colour != known[i, side]
            gain[i + 1], entering = change, i + 1 < size
            if entering:
                i += 1
            else:
                wanted -= 1
                best_gain = max(best_gain, change)
                if base + change >= demand.least_value:
                    for index in range(size):
                        found.placements[count, index] = placements[parent, U(cells[index])]
                    found.parent[count], found.value[count] = parent, base + change
                    count += 1
            nodes += 1
            if nodes >= demand.nodes or stop[0]:
                return count, done, nodes, best_gain
    return count, len(demand.parents), nodes, best_gain


@kernel
def extend(pieces: Pieces, step: Step, boards: Boards, chosen: Fillings, into: Boards) -> None:
    """Write into the first rows of `into` the boards that the chosen fillings make."""
    sides, _, table = pieces
    cells, across, _ = step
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
            placement = placements[row, cells[i]] = chosen.placements[row, i]
            free[row, placement >> 8] ^= U(1) << U(placement >> 2 & 63)
            for side in range(4):
                cell = across[i, side]
                if cell != OUTWARD:
                    _move(table, counts, sides[placement, side], -1, int(cell == OPEN))
                if cell >= 0:
                    _move(table, counts, sides[placements[row, cell], side ^ 2], 0, -1)
