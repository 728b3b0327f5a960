"""The backtracker's kernel: a depth-first scan in which a cell's west and south sides are known.

On entering a cell, the search looks up the placements that fit those two colours, and pushes all
that are allowed on one stack. The next node is whatever is on top. So the order of pushing is the
reverse of the order of trying: two breaks first, then one, then none. Backtracking needs no code of
its own, because each entry says at which depth it belongs. Here a *depth* counts only the cells
that the search fills.

The stack holds *candidates*. A candidate is one uint64, with these fields from the lowest bit:

    piece      16 bits
    east        8 bits   the colour that it shows to the east
    north       8 bits   the colour that it shows to the north
    other       8 bits   in a list that selects by one colour only, its other known side
    rotation    2 bits
    depth      14 bits   set when it is pushed
    breaks      2 bits   set when it is pushed: the seams that it breaks in that cell
    favour      3 bits   what it adds towards the quota

The favour comes highest, so that one comparison of whole candidates checks a quota.

Two habits serve speed. Indices are unsigned, which spares numba's test for negative ones. And since
the processor cannot guess whether a candidate is allowed, each is written to the stack in any case,
and the top then moves up by one or by nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import inlined, kernel, subroutine

Words = NDArray[np.uint64]
U = np.uint64

# Each field of a candidate starts at one of these bits, and ends at the next.
PIECE_BIT = 0
EAST_BIT = 16
NORTH_BIT = 24
OTHER_BIT = 32
ROTATION_BIT = 40
_DEPTH_BIT = 42
_BREAKS_BIT = 56
FAVOUR_BIT = 58

# Lists are padded to whole chunks, so that the loop over one chunk can be unrolled.
CHUNK = 4
# No candidate has this much favour.
_TOO_MUCH_FAVOUR = 5
_POLL_NODES = 2**16

# What the search needs to know at one depth.
STEP = np.dtype(
    [
        ("first_key", np.uint32),  # The lists for a cell with this one's rim sides start here.
        ("west", np.uint32),  # These are the two neighbours' slots in `ScanTables.placed`.
        ("south", np.uint32),
        ("ahead", np.uint32),  # Pinned cells ahead want these colours, laid out as in a candidate,
        ("ahead_mask", np.uint32),  # and this has ones in the bytes that hold such a colour.
        ("quota", np.int32),  # The favour must have reached this once the cell is filled.
        ("board_breaks", np.int32),  # A break here may bring the board's breaks up to this.
        ("cell_breaks", np.uint8),  # The piece may break at most so many seams.
        ("west_may_break", np.uint8),
        ("south_may_break", np.uint8),
        ("careful", np.uint8),  # There is a pinned cell ahead, or a guide.
    ]
)


class ScanTables(NamedTuple):
    """A cell's list is `candidates[spans[2 * key] : spans[2 * key + 1]]`, with the best last.

    The key is `first_key + west * colours + south`, where the last colour stands for any. The
    search waits on each lookup in turn, so to save one, the first chunk of each list is repeated at
    `candidates[CHUNK * key]`.

    `placed` has a candidate for each depth, then for each pinned cell, and last for the rim.
    `guide` has the placement that each depth tries first, or -1.
    """

    candidates: Words
    spans: NDArray[np.uint32]
    colours: int
    placed: Words
    steps: NDArray[np.void]
    guide: NDArray[np.int64]


def placements_of(candidates: Words) -> Words:
    pieces = candidates % 2**EAST_BIT
    rotations = (candidates >> ROTATION_BIT) % 4
    placements: Words = 4 * pieces + rotations
    return placements


@inlined
def _field(candidate: np.uint64, first_bit: int, end_bit: int) -> np.uint64:
    mask = U((1 << (end_bit - first_bit)) - 1)
    return (candidate >> U(first_bit)) & mask


@inlined
def _piece(candidate: np.uint64) -> np.uint64:
    return _field(candidate, PIECE_BIT, EAST_BIT)


@inlined
def _other_colour(candidate: np.uint64) -> np.uint64:
    return _field(candidate, OTHER_BIT, ROTATION_BIT)


@inlined
def _depth(candidate: np.uint64) -> np.uint64:
    return _field(candidate, _DEPTH_BIT, _BREAKS_BIT)


@inlined
def _breaks(candidate: np.uint64) -> np.int64:
    return np.int64(_field(candidate, _BREAKS_BIT, FAVOUR_BIT))


@inlined
def _as_breaks(count: int) -> np.uint64:
    """Return what must be added to a candidate to give it so many more breaks."""
    return U(count) << U(_BREAKS_BIT)


@inlined
def _breaks_ahead(candidate: np.uint64, step: np.void) -> int:
    """Count the seams that a candidate breaks with pinned cells to its east and north."""
    wrong = (candidate & step["ahead_mask"]) ^ step["ahead"]
    breaks_east = _field(wrong, EAST_BIT, NORTH_BIT) != 0
    breaks_north = (wrong >> U(NORTH_BIT)) != 0
    return int(breaks_east) + int(breaks_north)


@subroutine
def _lead_with(placement: int, depth: np.uint64, stack: Words) -> None:
    """Move this depth's candidate with that placement, if it has one, to the top of the stack."""
    for index in range(len(stack) - 1, -1, -1):
        candidate = stack[index]
        if _depth(candidate) != depth:
            return
        if U(4) * _piece(candidate) + _field(candidate, ROTATION_BIT, _DEPTH_BIT) == placement:
            stack[index], stack[-1] = stack[-1], candidate
            return


@kernel
def search(tables: ScanTables, node_cap: int, stop: bytearray, best: Words) -> tuple[int, int]:
    """Leave in `best` the deepest filling, or the full one with fewest breaks.

    Returns its depth and the number of nodes. A node is one piece placed.
    """
    candidates, spans, _, placed, steps, guide = tables
    colours, size, one = U(tables.colours), U(len(steps)), U(1)
    any_colour = colours - one

    # Untouched pages cost nothing, so the stack's worst case is cheap to allow for.
    lists_per_depth = tables.colours + 2 if steps["cell_breaks"].max() > 1 else 3
    longest_list = (spans[1::2] - spans[::2]).max()
    stack = np.empty(lists_per_depth * longest_list * len(steps) + CHUNK, np.uint64)

    # A piece is in use at the depths from `used_from[piece]` on, and free above them. So nothing
    # has to be undone on the way back. The last entry is the padding's, which is never free.
    never = U(len(placed))
    used_from = np.full(len(placed), len(placed), np.uint64)
    used_from[-1] = 0
    # These are the totals of the cells above each depth.
    favour, breaks = np.zeros((2, len(steps) + 1), np.int64)

    # The lists for a break are long, so each gets a short copy without the pieces placed above the
    # first break. A copy holds for one era: until the search comes down to that depth again.
    first_break = U(np.argmax(steps["board_breaks"] > 0))
    short, short_end = np.empty_like(candidates), np.empty(len(spans) // 2, np.uint64)
    short_era, era = np.zeros(len(short_end), np.int64), 0

    top = depth = deepest = U(0)
    nodes, next_poll, best_breaks = 0, 0, 1 << 30
    while True:
        if depth < size:
            step = steps[depth]
            west = _field(placed[step.west], EAST_BIT, NORTH_BIT)
            south = _field(placed[step.south], NORTH_BIT, OTHER_BIT)
            west_key = step.first_key + west * colours
            depth_mark = depth << U(_DEPTH_BIT)
            # A candidate meets the quota if it is at least `least`.
            favour_needed = min(max(step.quota - favour[depth], 0), _TOO_MUCH_FAVOUR)
            least = U(favour_needed) << U(FAVOUR_BIT)
            # Once a full board is known, only one with fewer breaks is of interest.
            room = min(step.board_breaks, best_breaks - 1) - breaks[depth]

            if room > 0:
                if depth == first_break:
                    era += 1
                first_pushed = top

                # 1. Push the candidates that break both known sides.
                both_may_break = step.west_may_break and step.south_may_break
                if step.cell_breaks > 1 and room > 1 and both_may_break:
                    for colour in range(any_colour):
                        key = step.first_key + colour * colours + any_colour
                        for listed in range(U(spans[key + key]), U(spans[key + key + one])):
                            candidate = candidates[listed]
                            stack[top] = candidate | depth_mark | _as_breaks(2)
                            is_free = used_from[_piece(candidate)] > depth
                            breaks_both = (colour != west) & (_other_colour(candidate) != south)
                            top += U(is_free & breaks_both)

                # 2. Push those that break just the west side, and then just the south side.
                for key, would_match, may_break in (
                    (step.first_key + any_colour * colours + south, west, step.west_may_break),
                    (west_key + any_colour, south, step.south_may_break),
                ):
                    if not may_break:
                        continue
                    index = U(spans[key + key])
                    if short_era[key] != era:
                        short_era[key], end = era, index
                        for listed in range(index, U(spans[key + key + one])):
                            short[end] = candidates[listed]
                            end += U(used_from[_piece(short[end])] > first_break)
                        short_end[key] = end
                    for listed in range(index, short_end[key]):
                        candidate = short[listed]
                        stack[top] = candidate | depth_mark | _as_breaks(1)
                        is_free = used_from[_piece(candidate)] > depth
                        top += U(is_free & (_other_colour(candidate) != would_match))

                # 3. Of all those, drop the ones that miss the quota or break too much ahead.
                if step.ahead_mask or least:
                    last_pushed, top = top, first_pushed
                    most_breaks = min(room, np.int64(step.cell_breaks))
                    for listed in range(first_pushed, last_pushed):
                        candidate = stack[listed]
                        more = _breaks_ahead(candidate, step)
                        stack[top] = candidate + _as_breaks(more)
                        affordable = _breaks(candidate) + more <= most_breaks
                        top += U(affordable & (candidate >= least))

            # 4. Push the candidates that match both known sides.
            key = west_key + south
            index, end = U(spans[key + key]), U(spans[key + key + one])
            if step.careful:
                most_breaks = min(max(room, 0), np.int64(step.cell_breaks))
                for listed in range(index, end):
                    candidate = candidates[listed]
                    more = _breaks_ahead(candidate, step)
                    is_free = used_from[_piece(candidate)] > depth
                    if is_free and candidate >= least and more <= most_breaks:
                        stack[top] = candidate | depth_mark | _as_breaks(more)
                        top += one
                if guide[depth] >= 0:
                    _lead_with(guide[depth], depth, stack[:top])
            else:
                chunk = key * U(CHUNK)
                while True:
                    for offset in range(CHUNK):
                        candidate = candidates[chunk + U(offset)]
                        stack[top] = candidate | depth_mark
                        # Most of the time is spent here. Each difference wraps round, and so has
                        # its highest bit set, just if the test that it is named after holds.
                        piece_is_free = depth - used_from[_piece(candidate)]
                        quota_is_met = least - one - candidate
                        top += (piece_is_free & quota_is_met) >> U(63)
                    index += U(CHUNK)
                    if index >= end:
                        break
                    chunk = index

        if top == 0:
            break
        if nodes >= next_poll:
            if nodes >= node_cap or stop[0]:
                break
            next_poll = min(nodes + _POLL_NODES, node_cap)

        # 5. Pop a candidate, and put it where it belongs in place of the piece that lay there.
        nodes += 1
        top -= one
        candidate = stack[top]
        at = _depth(candidate)
        depth = at + one
        lifted = _piece(placed[at])
        # The lifted piece may since have been placed higher up, and then it stays in use.
        used_from[lifted] = never if used_from[lifted] == depth else used_from[lifted]
        placed[at] = candidate
        used_from[_piece(candidate)] = depth
        favour[depth] = favour[at] + np.int64(candidate >> U(FAVOUR_BIT))
        breaks[depth] = breaks[at] + _breaks(candidate)

        # 6. Record a filling that is deeper than any before, or full and better.
        if depth > deepest or (depth == size and breaks[depth] < best_breaks):
            deepest = depth
            for above in range(depth):
                best[above] = placed[above]
            if depth == size:
                best_breaks = breaks[depth]
                if best_breaks == 0:
                    break
    return int(deepest), nodes
