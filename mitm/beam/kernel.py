"""One step of the beam: write the rows of the states that were chosen, and rank their children.

`layout.py` describes a state's row and the tables. The *rank* of a partial board is

    its look-ahead (`lookahead.py`)
    + the favours of its pieces (`favours.py`), times a weight that fades as the board fills
    + a term for each of its corners (`corners.py`)
    − its breaks, times the cost of a break
    + a little noise.

A child's rank is its parent's, less the cost of its new breaks, plus its *gain* in the other terms.

Only the children that reach a *threshold* are wanted, and most are never looked at. A parent's rank
plus the highest gain that a sample has shown is an *optimistic bound* on its children's ranks. If
that is below the threshold, the parent is skipped. Otherwise the margin says how many breaks a
child can afford, and bitmasks give just the moves with no more breaks than that.

A child is stored as a parent and a move, and gets a row only if it is chosen. So each step begins
by making the moves of the step before. States pass through several short loops in batches, because
one long loop would run out of registers.
"""

import numpy as np

from e2exact.board.puzzle import EAST, NORTH, SOUTH, WEST
from e2exact.board.runtime.jit import hot, hot_subroutine, inlined
from e2exact.mitm.beam.layout import (
    BREAKS,
    FAVOUR,
    LOOK_AHEAD,
    LUCK_SIZE,
    MOVES_BYTES,
    BeamTables,
    Children,
    ChildRequest,
    Workspace,
)
from e2exact.mitm.simd import (
    PLANE_BITS,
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
    unsigned,
)

BATCH = 32
# Read as an integer, a float32 grows by 2**23 when it doubles. So a difference of two such integers
# times this unit is the log of their ratio, within 0.06, at a fraction of a logarithm's cost.
_LOG_UNIT = np.log(2) / 2**23
# This prime scatters the states over the table of luck.
_LUCK_STRIDE = 389


@inlined
def _float_bits(number: np.float32) -> np.int64:
    """Return a float32's bits as an integer."""
    return np.int64(np.float32(number).view(np.int32))


@inlined
def _read_float(rows: Bytes, offset: int) -> np.float32:
    return np.int32(peek(rows, offset, np.int32)).view(np.float32)


@inlined
def _add_float(rows: Bytes, offset: int, amount: np.float32) -> None:
    poke(rows, offset, np.int32, _float_bits(_read_float(rows, offset) + amount))


@inlined
def _on_side(word: int, side: int) -> int:
    """Return one side's byte of a word."""
    return (word >> (8 * side)) & 255


@hot_subroutine
def _planes(tables: BeamTables) -> int:
    """Return the number of planes, which in the usual case the compiler knows to be 1."""
    return tables.planes if len(tables.several_planes) else 1


@hot_subroutine
def _counts_at(tables: BeamTables) -> int:
    """Return the offset of the counts in a row, which is also the size of a set of pieces."""
    offset: int = _planes(tables) * PLANE_BYTES
    return offset


@hot_subroutine
def _counts(tables: BeamTables, rows: Bytes, row: int, colour: int) -> int:
    """Return a colour's counts in the state whose row begins at this offset."""
    if len(tables.long_counts):
        return int(peek(rows, row + _counts_at(tables) + 4 * colour, np.uint32))
    return int(peek(rows, row + _counts_at(tables) + 2 * colour, np.uint16))


@hot_subroutine
def _change_counts(tables: BeamTables, rows: Bytes, row: int, colour: int, change: int) -> None:
    """Add to a colour's counts in a state, and bring the state's look-ahead up to date."""
    old = _counts(tables, rows, row, colour)
    new = old + change
    if len(tables.long_counts):
        poke(rows, row + _counts_at(tables) + 4 * colour, np.uint32, new)
    else:
        poke(rows, row + _counts_at(tables) + 2 * colour, np.uint16, new)
    difference = tables.pairings[unsigned(new)] - tables.pairings[unsigned(old)]
    _add_float(rows, row + tables.totals_at + LOOK_AHEAD, difference)


@hot_subroutine
def _all_pieces_but(tables: BeamTables, bit: int, plane: int) -> Mask:
    """Return one plane of the set that lacks only this piece.

    A strip is twice as long as a set, and has one bit of its middle byte clear. A set that is read
    from n bytes before the middle has that bit in its byte n.
    """
    set_bytes = _counts_at(tables)
    middle = (2 * (bit & 7) + 1) * set_bytes
    return load(tables.all_but_one, middle - (bit >> 3) + plane * PLANE_BYTES)


@hot_subroutine
def _facing(step: np.void, rows: Bytes, row: int) -> int:
    """Return the word of the colours that face the step's cell in one state."""
    word = 0
    for side in range(4):
        word |= peek(rows, row + step["reads"][side], np.uint8) << (8 * side)
    facing: int = (word & step["in_slots"]) | step["others"]
    return facing


@inlined
def _copy_parents(tables: BeamTables, work: Workspace, step_number: int, states: range) -> None:
    """Copy each state's row from its parent's, without the piece that its move has used."""
    parent_rows, rows, chosen = work.parent_rows, work.rows, work.chosen
    row_bytes, counts_at = rows.shape[1], _counts_at(tables)
    for state in states:
        row = state * row_bytes
        parent_row = chosen.parents[unsigned(state)] * row_bytes
        for plane in range(_planes(tables)):
            free = load(parent_rows, parent_row + plane * PLANE_BYTES)
            # The root was made by step 0, which uses no piece.
            if step_number > 1:
                free = free & _all_pieces_but(tables, chosen.moves[unsigned(state)] >> 2, plane)
            store(rows, row + plane * PLANE_BYTES, free)
        # The rest need not be a whole number of masks, so the last two copies may overlap.
        offset = row_bytes - PLANE_BYTES
        while offset > counts_at:
            store(rows, row + offset, load(parent_rows, parent_row + offset))
            offset = opaque(offset - PLANE_BYTES)
        store(rows, row + counts_at, load(parent_rows, parent_row + counts_at))


@inlined
def _make_moves(tables: BeamTables, work: Workspace, step: np.void, states: range) -> None:
    """Add the breaks and the favour of each state's move, and put its colours in their slots."""
    rows, row_bytes, totals_at = work.rows, work.rows.shape[1], tables.totals_at
    for state in states:
        row, move = state * row_bytes, np.int64(work.chosen.moves[unsigned(state)])
        colours, known = peek(tables.move_colours, 4 * move, np.uint32), step["known"]
        breaks = differing_bytes(colours & known, _facing(step, rows, row) & known)
        breaks += peek(rows, row + totals_at + BREAKS, np.uint16)
        poke(rows, row + totals_at + BREAKS, np.uint16, breaks)
        _add_float(rows, row + totals_at + FAVOUR, tables.favours[unsigned(move >> 2)])
        for side in range(4):
            poke(rows, row + step["writes"][side], np.uint8, colours >> (8 * side))


@inlined
def _count_moves(tables: BeamTables, work: Workspace, step: np.void, states: range) -> None:
    """Count the half-edges of each state's move as no longer offered, and as wanted if open."""
    rows, row_bytes = work.rows, work.rows.shape[1]
    for side in range(4):
        changes_at = step["count_changes_at"] + 2 * side
        for state in states:
            move = np.int64(work.chosen.moves[unsigned(state)])
            colour = peek(tables.move_colours, 4 * move + side, np.uint8)
            change = peek(tables.count_changes, changes_at + 8 * move, np.int16)
            _change_counts(tables, rows, state * row_bytes, colour, change)


@inlined
def _close_seams(tables: BeamTables, rows: Bytes, step: np.void, states: range) -> None:
    """Count the colours that face the step's cell as no longer wanted, whichever child is made."""
    row_bytes = rows.shape[1]
    for side in range(4):
        if _on_side(step["known"], side):
            slot = step["reads"][side]
            in_slot, frozen = _on_side(step["in_slots"], side), _on_side(step["others"], side)
            for state in states:
                row = state * row_bytes
                colour = (peek(rows, row + slot, np.uint8) & in_slot) | frozen
                _change_counts(tables, rows, row, colour, -tables.wanted_unit)


@hot_subroutine
def _write_rows(tables: BeamTables, work: Workspace, step_number: int, states: range) -> None:
    """Write the rows of these states, as they are just before this step fills its cell."""
    before, step = tables.steps[unsigned(step_number - 1)], tables.steps[unsigned(step_number)]
    _copy_parents(tables, work, step_number, states)
    _make_moves(tables, work, before, states)
    _count_moves(tables, work, before, states)
    _close_seams(tables, work.rows, step, states)


@hot_subroutine
def _corner_term(
    tables: BeamTables, corner: np.void, rows: Bytes, row: int, first_colour: int, used_bit: int
) -> np.float32:
    """Return the log of the pieces that fit a corner, over the number that the counts predict.

    The piece `used_bit` is not counted, so that this also serves a child that has no row yet.
    """
    second_colour = peek(rows, row + corner["second_slot"], np.uint8)
    pair = first_colour * tables.colours + second_colour
    fitting_at = corner["pairs_at"] + pair * _counts_at(tables)
    fitting = 0
    for plane in range(_planes(tables)):
        plane_at = plane * PLANE_BYTES
        free = load(rows, row + plane_at) & _all_pieces_but(tables, used_bit, plane)
        fitting += mask_popcount(free & load(tables.pairs, fitting_at + plane_at))
    a = np.float32(_counts(tables, rows, row, first_colour) >> tables.wanted_bits)
    b = np.float32(_counts(tables, rows, row, second_colour) >> tables.wanted_bits)
    factors = corner["expected"]
    expected = (factors[0] * b + factors[1]) * a + (factors[2] * b + factors[3])
    factors = corner["near"]
    near = (factors[0] * b + factors[1]) * a + (factors[2] * b + factors[3])
    log_ratio = _float_bits(np.float32(fitting) + near) - _float_bits(expected + near)
    term: np.float32 = np.float32(_LOG_UNIT) * np.float32(log_ratio)
    return term


@inlined
def _rank_of_state(tables: BeamTables, work: Workspace, step: np.void, state: int) -> np.float32:
    """Return the part of the rank that all of a state's children share."""
    rows, row = work.rows, state * work.rows.shape[1]
    totals_at = row + tables.totals_at
    rank = _read_float(rows, totals_at + LOOK_AHEAD)
    rank += step["favour"] * _read_float(rows, totals_at + FAVOUR)
    rank -= step["break_cost"] * np.float32(peek(rows, totals_at + BREAKS, np.uint16))
    for index in range(step["first_corner"], step["first_touched_corner"]):
        corner = tables.corners[unsigned(index)]
        first_colour = peek(rows, row + corner["first_source"], np.uint8)
        used_bit = work.chosen.moves[unsigned(state)] >> 2
        rank += _corner_term(tables, corner, rows, row, first_colour, used_bit)
    return np.float32(rank)


@inlined
def _showing_at(tables: BeamTables, facing: int, side: int) -> int:
    """Return the offset of the set of moves that match the facing colour on one side.

    Every move matches the unknown colour.
    """
    number = side * (tables.colours + 1) + _on_side(facing, side)
    offset: int = number * _planes(tables) * MOVES_BYTES
    return offset


@hot_subroutine
def _list_moves(
    tables: BeamTables,
    work: Workspace,
    step: np.void,
    state: int,
    rank: np.float32,
    most_breaks: int,
    end: int,
) -> int:
    """Append to the children a state's moves with at most so many breaks, and return their end.

    Each gets the state's rank less the cost of its breaks. Its gain is added later.
    """
    sets, children, row = tables.move_sets, work.children, state * work.rows.shape[1]
    facing = _facing(step, work.rows, row)
    fitting_at, break_cost, known = step["fitting_at"], step["break_cost"], step["known"]
    north_at, east_at = _showing_at(tables, facing, NORTH), _showing_at(tables, facing, EAST)
    south_at, west_at = _showing_at(tables, facing, SOUTH), _showing_at(tables, facing, WEST)
    for plane in range(_planes(tables)):
        free = load(work.rows, row + plane * PLANE_BYTES)
        # A plane's moves take sixteen 64-bit parts. This has a bit for each that is not empty.
        occupied = 0
        for rotation in range(4):
            at = plane * MOVES_BYTES + rotation * PLANE_BYTES
            north, east = load(sets, north_at + at), load(sets, east_at + at)
            south, west = load(sets, south_at + at), load(sets, west_at + at)
            moves = free & load(sets, fitting_at + at)
            if most_breaks == 0:
                moves = moves & north & east & south & west
            elif most_breaks == 1:
                moves = moves & ((north & east & (south | west)) | (south & west & (north | east)))
            elif most_breaks == 2:
                one_of_each_pair = (north | east) & (south | west)
                moves = moves & ((north & east) | (south & west) | one_of_each_pair)
            elif most_breaks == 3:
                moves = moves & (north | east | south | west)
            store(work.move_set, rotation * PLANE_BYTES, moves)
            occupied |= occupied_words(moves) << (4 * rotation)
        while occupied:
            part = lowest_bit(occupied)
            occupied &= occupied - 1
            rotation, first_bit = part >> 2, plane * PLANE_BITS + 64 * (part & 3)
            first_move = 4 * first_bit + rotation
            bits = peek(work.move_set, 8 * part, np.int64)
            while bits:
                move = first_move + 4 * lowest_bit(bits)
                bits &= bits - 1
                colours = peek(tables.move_colours, 4 * move, np.uint32)
                breaks = differing_bytes(colours & known, facing & known)
                children.parents[unsigned(end)] = state
                children.moves[unsigned(end)] = move
                children.ranks[unsigned(end)] = rank - break_cost * np.float32(breaks)
                end += 1
    return end


@hot_subroutine
def _find_gains(tables: BeamTables, work: Workspace, request: ChildRequest, new: range) -> None:
    """Compute the gains of the `new` children: in favour, noise, look-ahead and touched corners."""
    rows, children, gains = work.rows, work.children, work.gains
    row_bytes, step = rows.shape[1], tables.steps[unsigned(request.step)]
    changes_at, favour, noise = step["count_changes_at"], step["favour"], step["noise"]
    for child in new:
        state = np.int64(children.parents[unsigned(child)])
        move = np.int64(children.moves[unsigned(child)])
        draw = (request.seed + _LUCK_STRIDE * state + move) & (LUCK_SIZE - 1)
        gain = favour * tables.favours[unsigned(move >> 2)]
        gain += noise * tables.luck[unsigned(draw)]
        for side in range(4):
            colour = peek(tables.move_colours, 4 * move + side, np.uint8)
            counts = _counts(tables, rows, state * row_bytes, colour)
            change = peek(tables.count_changes, changes_at + 8 * move + 2 * side, np.int16)
            gain += tables.pairings[unsigned(counts + change)] - tables.pairings[unsigned(counts)]
        gains[unsigned(child)] = gain
    for index in range(step["first_touched_corner"], step["end_corner"]):
        corner = tables.corners[unsigned(index)]
        for child in new:
            row = children.parents[unsigned(child)] * row_bytes
            move = np.int64(children.moves[unsigned(child)])
            colour = peek(tables.move_colours, 4 * move + corner["first_source"], np.uint8)
            gains[unsigned(child)] += _corner_term(tables, corner, rows, row, colour, move >> 2)


@hot
def keep_best(children: Children, count: int, keep: int) -> float:
    """Move the best `keep` of `count` children to the front, and return a rank that they reach.

    They stay in their order, which the history needs. So nothing is sorted: a bisection finds the
    rank to cut at, and of the children that tie there the first are dropped.
    """
    parents, moves, ranks = children
    low = high = ranks[0]
    for index in range(count):
        low, high = min(low, ranks[index]), max(high, ranks[index])
    reaching_low = count
    while reaching_low > keep:
        middle = np.float32((low + high) / 2)
        if not low < middle < high:
            break
        reaching_middle = 0
        for index in range(count):
            reaching_middle += ranks[index] >= middle
        if reaching_middle >= keep:
            low, reaching_low = middle, reaching_middle
        else:
            high = middle
    kept, surplus = 0, reaching_low - keep
    # Every child is copied, and `kept` moves on only past those that stay. That needs no branch.
    for index in range(count):
        rank = ranks[index]
        parents[unsigned(kept)] = parents[index]
        moves[unsigned(kept)] = moves[index]
        ranks[unsigned(kept)] = rank
        loses_the_tie = (rank == low) & (surplus > 0)
        surplus -= loses_the_tie
        kept += (rank >= low) & (not loses_the_tie)
    return float(low)


@hot
def list_children(
    tables: BeamTables, request: ChildRequest, work: Workspace
) -> tuple[int, int, int, float, float]:
    """Write the rows of the requested states, and list their children that reach the threshold.

    It stops early if the children's buffer might overflow. It returns the number of children, the
    first state that it has not dealt with, the nodes, the threshold and the optimistic gain.
    """
    children, step = work.children, tables.steps[unsigned(request.step)]
    threshold, optimistic_gain = request.threshold, request.optimistic_gain
    start, stride, keep = request.start, request.stride, request.keep
    break_cost, count, nodes = step["break_cost"], 0, 0
    # While the threshold is still rising, small batches let it prune sooner.
    batch = 1 if keep else BATCH
    while start < request.stop:
        if keep and count >= 2 * keep:
            threshold, count = keep_best(children, count, keep), keep
        if count + batch * len(tables.move_colours) > len(children.ranks):
            break
        states = range(start, min(start + batch * stride, request.stop), stride)
        start += batch * stride
        _write_rows(tables, work, request.step, states)

        end = count
        for state in states:
            nodes += 1
            rank = _rank_of_state(tables, work, step, state)
            optimistic_bound = rank + optimistic_gain
            if optimistic_bound >= threshold:
                affordable = (optimistic_bound - request.slack - threshold) / break_cost
                most_breaks = int(max(0, min(affordable, request.most_breaks)))
                end = _list_moves(tables, work, step, state, rank, most_breaks, end)
        new = range(count, end)
        nodes += end - count
        _find_gains(tables, work, request, new)

        # As in `keep_best`, `count` moves on only past the children that stay.
        for child in new:
            gain = work.gains[unsigned(child)]
            rank = children.ranks[unsigned(child)] + gain
            children.ranks[unsigned(count)] = rank
            children.parents[unsigned(count)] = children.parents[unsigned(child)]
            children.moves[unsigned(count)] = children.moves[unsigned(child)]
            count += rank >= threshold
            if keep:
                optimistic_gain = max(optimistic_gain, gain)
        if keep and count >= keep // 2:
            batch = min(2 * batch, BATCH)
    if 0 < keep < count:
        threshold, count = keep_best(children, count, keep), keep
    return count, start, nodes, threshold, optimistic_gain
