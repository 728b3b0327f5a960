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
by making the moves of the step before (`rows.py`).

States are dealt with in batches, and a batch passes through several short loops. A state has two or
three moves on average, but nobody can predict how many. So no loop runs over one state's moves,
which would cost a mispredicted branch each time: the loops run over the moves of the whole batch.
"""

import numpy as np

from e2exact.board.puzzle import EAST, NORTH, SOUTH, WEST
from e2exact.board.runtime.jit import hot, hot_subroutine, inlined
from e2exact.mitm.beam.layout import (
    ANY_BREAKS,
    BATCH,
    BREAKS,
    FAVOUR,
    LOOK_AHEAD,
    LUCK_SIZE,
    MOVES_BYTES,
    MOVES_WORDS,
    BeamTables,
    Children,
    ChildRequest,
    Floats,
    Lineage,
    Scratch,
)
from e2exact.mitm.beam.rows import (
    all_pieces_but,
    colour_counts,
    facing_colours,
    float_bits,
    on_side,
    plane_count,
    read_float,
    set_bytes,
    write_rows,
)
from e2exact.mitm.simd import (
    PLANE_BITS,
    PLANE_BYTES,
    Bytes,
    Mask,
    four_times,
    load,
    load_wide,
    lowest_bit,
    mask_popcount,
    occupied_words,
    opaque,
    peek,
    poke,
    store,
    unsigned,
)

# Read as an integer, a float32 grows by 2**23 when it doubles. So a difference of two such integers
# times this unit is the log of their ratio, within 0.06, at a fraction of a logarithm's cost.
_LOG_UNIT = np.log(2) / 2**23
# This prime scatters the batches over the table of luck.
_LUCK_STRIDE = 389
# A candidate is one number, with its group above these bits and its move in them.
_MOVE_BITS = 16


@hot_subroutine
def _look_at_corner(
    tables: BeamTables,
    scratch: Scratch,
    index: int,
    rows: Bytes,
    row: int,
    pairs_at: int,
    colours: tuple[int, int],
    used_bit: int,
) -> None:
    """Note what a corner's term depends on: the pieces that fit, and the offers of its colours.

    The piece `used_bit` is not counted, so that this also serves a child that has no row yet.
    """
    first, second = colours
    fitting_at = pairs_at + (first * tables.colours + second) * set_bytes(tables)
    fitting = 0
    for plane in range(plane_count(tables)):
        plane_at = plane * PLANE_BYTES
        free = load(rows, row + plane_at) & all_pieces_but(tables, used_bit, plane)
        fitting += mask_popcount(free & load(tables.pairs, fitting_at + plane_at))
    scratch.fitting[unsigned(index)] = fitting
    scratch.first_counts[unsigned(index)] = colour_counts(tables, rows, row, first)
    scratch.second_counts[unsigned(index)] = colour_counts(tables, rows, row, second)


@hot_subroutine
def _add_corner_terms(
    tables: BeamTables, corner: np.void, scratch: Scratch, count: int, totals: Floats
) -> None:
    """Add to each total the log of the pieces that fit a corner, over the number predicted.

    This loop is arithmetic alone, so the compiler does many of its turns at once.
    """
    expected_ab, expected_a, expected_b, expected_one = corner["expected"]
    near_ab, near_a, near_b, near_one = corner["near"]
    for index in range(count):
        a = np.float32(np.int32(scratch.first_counts[index] >> tables.wanted_bits))
        b = np.float32(np.int32(scratch.second_counts[index] >> tables.wanted_bits))
        expected = (expected_ab * b + expected_a) * a + (expected_b * b + expected_one)
        near = (near_ab * b + near_a) * a + (near_b * b + near_one)
        fitting = np.float32(scratch.fitting[index])
        log_ratio = np.int32(float_bits(fitting + near) - float_bits(expected + near))
        totals[index] += np.float32(_LOG_UNIT) * np.float32(log_ratio)


@inlined
def _rank_states(
    tables: BeamTables, lineage: Lineage, scratch: Scratch, step: np.void, states: range
) -> None:
    """Find for each state of the batch the part of the rank that all its children share."""
    rows, row_bytes, ranks = lineage.rows, lineage.rows.shape[1], scratch.state_ranks
    favour, break_cost = step["favour"], step["break_cost"]
    for index, state in enumerate(states):
        totals_at = state * row_bytes + tables.totals_at
        breaks = np.float32(peek(rows, totals_at + BREAKS, np.uint16))
        rank = read_float(rows, totals_at + LOOK_AHEAD) - break_cost * breaks
        ranks[unsigned(index)] = rank + favour * read_float(rows, totals_at + FAVOUR)
    for number in range(step["first_corner"], step["first_touched_corner"]):
        corner = tables.corners[unsigned(number)]
        pairs_at, first_slot = corner["pairs_at"], corner["first_source"]
        second_slot = corner["second_slot"]
        for index, state in enumerate(states):
            row = state * row_bytes
            first = peek(rows, row + first_slot, np.uint8)
            second = peek(rows, row + second_slot, np.uint8)
            used_bit = lineage.chosen.moves[unsigned(state)] >> 2
            _look_at_corner(tables, scratch, index, rows, row, pairs_at, (first, second), used_bit)
        _add_corner_terms(tables, corner, scratch, len(states), ranks)


@inlined
def _showing_at(tables: BeamTables, facing: int, side: int) -> int:
    """Return the offset of the set of moves that match the facing colour on one side.

    Every move matches the unknown colour.
    """
    number = side * (tables.colours + 1) + on_side(facing, side)
    offset: int = number * plane_count(tables) * MOVES_BYTES
    return offset


@inlined
def _with_at_most(breaks: int, north: Mask, east: Mask, south: Mask, west: Mask) -> Mask:
    """Return the moves with at most 1, 2 or 3 breaks, from those that match on each side."""
    if breaks == 1:
        return (north & east & (south | west)) | (south & west & (north | east))
    if breaks == 2:
        return (north & east) | (south & west) | ((north | east) & (south | west))
    return north | east | south | west


@hot_subroutine
def _add_group(
    scratch: Scratch, group: int, state: int, plane: int, rank: np.float32, moves: Mask
) -> None:
    store(scratch.move_sets, group * MOVES_BYTES, moves)
    scratch.occupied[unsigned(group)] = occupied_words(moves)
    record = scratch.groups[unsigned(group)]
    record["state"], record["first_move"], record["rank"] = state, 4 * PLANE_BITS * plane, rank


@hot_subroutine
def _find_groups(
    tables: BeamTables,
    rows: Bytes,
    scratch: Scratch,
    request: ChildRequest,
    least_rank: float,
    states: range,
) -> int:
    """Write the groups of the moves that these states can afford, and return how many there are.

    `least_rank` is the rank from which the optimistic gain reaches the threshold.
    """
    step, sets = tables.steps[unsigned(request.step)], tables.move_sets
    fitting_at, break_cost = step["fitting_at"], step["break_cost"]
    least, least_after_a_break = np.float32(least_rank), np.float32(least_rank + request.slack)
    groups = 0
    for index, state in enumerate(states):
        row = state * rows.shape[1]
        facing = facing_colours(step, rows, row)
        for plane in range(plane_count(tables)):
            at = plane * MOVES_BYTES
            north = load_wide(sets, _showing_at(tables, facing, NORTH) + at)
            east = load_wide(sets, _showing_at(tables, facing, EAST) + at)
            south = load_wide(sets, _showing_at(tables, facing, SOUTH) + at)
            west = load_wide(sets, _showing_at(tables, facing, WEST) + at)
            free = four_times(load(rows, row + plane * PLANE_BYTES))
            possible = free & load_wide(sets, fitting_at + at)

            # A hopeless state also writes its first group, which is then overwritten.
            rank, breaks = scratch.state_ranks[unsigned(index)], 0
            listed = possible & north & east & south & west
            _add_group(scratch, groups, state, plane, rank, listed)
            groups += rank >= least
            while rank - break_cost >= least_after_a_break and breaks < request.most_breaks:
                rank, breaks = rank - break_cost, breaks + 1
                moves = possible
                if breaks < ANY_BREAKS:
                    moves = moves & _with_at_most(breaks, north, east, south, west)
                _add_group(scratch, groups, state, plane, rank, moves ^ listed)
                groups, listed = groups + 1, moves
    return groups


@inlined
def _list_words(scratch: Scratch, groups: int) -> int:
    """List the 64-bit words of these groups that hold a move, and return how many there are."""
    # The flags of four groups are read at once, so those after the last group must be clear.
    poke(scratch.occupied, 2 * groups, np.int64, 0)
    count = 0
    for first_group in range(0, groups, 4):
        flags = peek(scratch.occupied, 2 * first_group, np.int64)
        while flags:
            number = first_group * MOVES_WORDS + lowest_bit(flags)
            flags &= flags - 1
            group, rotation, quarter = number >> 4, (number >> 2) & 3, number & 3
            first_move = scratch.groups[unsigned(group)]["first_move"] + 256 * quarter + rotation
            scratch.words[unsigned(count)] = peek(scratch.move_sets, 8 * number, np.int64)
            scratch.first_candidates[unsigned(count)] = (group << _MOVE_BITS) + first_move
            count += 1
    return count


@inlined
def _list_candidates(scratch: Scratch, words: int) -> int:
    """Turn each bit of the listed words into a candidate, and return how many there are."""
    count = position = 0
    bits = scratch.words[0]
    while position < words:
        first_candidate = scratch.first_candidates[unsigned(position)]
        scratch.candidates[unsigned(count)] = first_candidate + 4 * lowest_bit(bits)
        count += 1
        # Arithmetic stands in for a branch here: once a word is used up, the next takes its place.
        bits &= bits - 1
        used_up = int(bits == 0)
        bits |= scratch.words[unsigned(position + 1)] & opaque(-used_up)
        position += used_up
    return count


@inlined
def _group_and_move(scratch: Scratch, index: int) -> tuple[np.void, int]:
    candidate = np.int64(scratch.candidates[index])
    return scratch.groups[unsigned(candidate >> _MOVE_BITS)], int(candidate & (2**_MOVE_BITS - 1))


@hot_subroutine
def _find_gains(
    tables: BeamTables, rows: Bytes, scratch: Scratch, step: np.void, first_draw: int, count: int
) -> None:
    """Compute the candidates' gains: in favour, noise, look-ahead and touched corners."""
    changes_at, favour, noise = step["count_changes_at"], step["favour"], step["noise"]
    row_bytes = rows.shape[1]
    for index in range(count):
        group, move = _group_and_move(scratch, index)
        row = group["state"] * row_bytes
        gain = favour * tables.favours[unsigned(move >> 2)]
        gain += noise * tables.luck[unsigned((first_draw + index) & (LUCK_SIZE - 1))]
        for side in range(4):
            colour = peek(tables.move_colours, 4 * move + side, np.uint8)
            counts = colour_counts(tables, rows, row, colour)
            change = peek(tables.count_changes, changes_at + 8 * move + 2 * side, np.int16)
            gain += tables.pairings[unsigned(counts + change)] - tables.pairings[unsigned(counts)]
        scratch.gains[index] = gain
    for number in range(step["first_touched_corner"], step["end_corner"]):
        corner = tables.corners[unsigned(number)]
        pairs_at, first_side = corner["pairs_at"], corner["first_source"]
        second_slot = corner["second_slot"]
        for index in range(count):
            group, move = _group_and_move(scratch, index)
            row = group["state"] * row_bytes
            first = peek(tables.move_colours, 4 * move + first_side, np.uint8)
            second = peek(rows, row + second_slot, np.uint8)
            _look_at_corner(tables, scratch, index, rows, row, pairs_at, (first, second), move >> 2)
        _add_corner_terms(tables, corner, scratch, count, scratch.gains)


@inlined
def _append_children(
    scratch: Scratch, candidates: int, threshold: np.float32, children: Children, count: int
) -> int:
    """Append the candidates that reach the threshold to `count` children, and return the sum."""
    for index in range(candidates):
        group, move = _group_and_move(scratch, index)
        rank = group["rank"] + scratch.gains[index]
        # As in `keep_best`, `count` moves on only past the children that stay.
        children.ranks[unsigned(count)] = rank
        children.parents[unsigned(count)] = group["state"]
        children.moves[unsigned(count)] = move
        count += rank >= threshold
    return count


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
    tables: BeamTables,
    request: ChildRequest,
    lineage: Lineage,
    scratch: Scratch,
    children: Children,
) -> tuple[int, int, int, float, float]:
    """Write the rows of the requested states, and list their children that reach the threshold.

    It stops early if the children's buffer might overflow. It returns the number of children, the
    first state that it has not dealt with, the nodes, the threshold and the optimistic gain.
    """
    step, rows = tables.steps[unsigned(request.step)], lineage.rows
    threshold, optimistic_gain = request.threshold, request.optimistic_gain
    start, stride, keep = request.start, request.stride, request.keep
    count = nodes = 0
    # While the threshold is still rising, small batches let it prune sooner.
    batch = 1 if keep else BATCH
    while start < request.stop:
        if keep and count >= 2 * keep:
            threshold, count = keep_best(children, count, keep), keep
        if count + batch * len(tables.move_colours) > len(children.ranks):
            break
        states = range(start, min(start + batch * stride, request.stop), stride)
        start += batch * stride

        write_rows(tables, lineage, request.step, states)
        _rank_states(tables, lineage, scratch, step, states)
        groups = _find_groups(tables, rows, scratch, request, threshold - optimistic_gain, states)
        candidates = _list_candidates(scratch, _list_words(scratch, groups))
        first_draw = request.seed + _LUCK_STRIDE * states.start
        _find_gains(tables, rows, scratch, step, first_draw, candidates)
        count = _append_children(scratch, candidates, np.float32(threshold), children, count)
        nodes += len(states) + candidates

        if keep:
            for candidate in range(candidates):
                optimistic_gain = max(optimistic_gain, scratch.gains[candidate])
            if count >= keep // 2:
                batch = min(2 * batch, BATCH)
    if 0 < keep < count:
        threshold, count = keep_best(children, count, keep), keep
    return count, min(start, request.stop), nodes, threshold, optimistic_gain
