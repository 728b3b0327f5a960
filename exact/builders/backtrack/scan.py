"""The backtracker's kernel: a depth-first scan in which a cell's west and south sides are known.

A *candidate* is one uint64, with the fields below. Its favoured half-edges come highest, so one
comparison checks a quota. Indices are unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.runtime.jit import inlined, kernel, subroutine

Words = NDArray[np.uint64]
U = np.uint64

# Where each field starts. OTHER is the colour by which a candidate's list does not select.
PIECE_BIT, EAST_BIT, NORTH_BIT, OTHER_BIT, ROTATION_BIT = 0, 16, 24, 32, 40
_DEPTH_BIT, _BREAK_BIT, FAVOURED_BIT = 42, 56, 58
# Lists are padded to whole groups, and a group is sifted without a branch.
GROUP = 4
_POLL_NODES = 2**16

# What a depth needs. `west` and `south` index `Scan.placed`. `ahead` has the colours that clues
# demand to the east and north, and `care` has ones in those bytes. The piece may break `most`
# seams, but to the west and south only `weak` ones. A `slow` step has a clue ahead, or a guide.
STEP = np.dtype(
    [(name, np.uint32) for name in ("first_key", "west", "south", "ahead", "care")]
    + [(name, np.int32) for name in ("quota", "allowed")]
    + [(name, np.uint8) for name in ("most", "weak_west", "weak_south", "slow")]
)


class Scan(NamedTuple):
    """A cell's list is `candidates[spans[2 * key] : spans[2 * key + 1]]`, best last.

    The key is `first_key + west * colours + south`, where the last colour stands for any. `placed`
    has a candidate for each depth, then the clues and the rim. The search waits on each lookup in
    turn, so to save one, a list's first group is repeated at `candidates[GROUP * key]`.
    `guide` has the placement that each depth tries first, or -1.
    """

    candidates: Words
    spans: NDArray[np.uint32]
    colours: int
    placed: Words
    steps: NDArray[np.void]
    guide: NDArray[np.int64]


@inlined
def _field(candidate: np.uint64, first: int, end: int) -> np.uint64:
    return candidate >> U(first) & U((1 << end - first) - 1)


@inlined
def _piece(candidate: np.uint64) -> np.uint64:
    return _field(candidate, PIECE_BIT, EAST_BIT)


@inlined
def _clashes(candidate: np.uint64, step: np.void) -> int:
    """Its breaks against the clues ahead."""
    wrong = candidate & step["care"] ^ step["ahead"]
    return int(_field(wrong, EAST_BIT, NORTH_BIT) != 0) + int(wrong >> U(NORTH_BIT) != 0)


@subroutine
def _lead_with(placement: int, depth: np.uint64, stack: Words) -> None:
    """Move this depth's candidate with that placement, if it has one, to the top of the stack."""
    for index in range(len(stack) - 1, -1, -1):
        candidate = stack[index]
        if _field(candidate, _DEPTH_BIT, _BREAK_BIT) != depth:
            return
        if U(4) * _piece(candidate) + _field(candidate, ROTATION_BIT, _DEPTH_BIT) == placement:
            stack[index], stack[-1] = stack[-1], candidate
            return


def placements_of(candidates: Words) -> Words:
    placements: Words = 4 * (candidates % 2**EAST_BIT) + (candidates >> ROTATION_BIT) % 4
    return placements


@kernel
def search(scan: Scan, node_cap: int, stop: bytearray, best: Words) -> tuple[int, int]:
    """Leave in `best` the deepest filling, or the full one with fewest breaks.

    Returns its depth and the number of nodes. A node is one piece placed.
    """
    candidates, spans, _, placed, steps, guide = scan
    colours, size, one = U(scan.colours), U(len(steps)), U(1)
    any_colour = colours - one
    # Untouched pages cost nothing, so the worst case is cheap to allow for.
    lists = scan.colours + 2 if steps["most"].max() > 1 else 3
    stack = np.empty(lists * (spans[1::2] - spans[::2]).max() * len(steps) + GROUP, np.uint64)
    # Nothing is undone on the way back: a piece is free unless it was last placed above this depth.
    placed_at = np.full(len(placed), len(placed), np.uint64)
    placed_at[-1] = 0
    favoured, breaks = np.zeros((2, len(steps) + 1), np.int64)
    # The lists for a break are long, so each gets a short copy without the pieces placed above the
    # first break. A copy holds for one era: until the search comes down to that depth again.
    first_break = U(np.argmax(steps["allowed"] > 0))
    short, short_end = np.empty_like(candidates), np.empty(len(spans) // 2, np.uint64)
    short_era, era = np.zeros(len(short_end), np.int64), 0
    top = depth = deepest = U(0)
    nodes, poll, best_breaks = 0, 0, 1 << 30
    while True:
        if depth < size:
            step = steps[depth]
            west = _field(placed[step.west], EAST_BIT, NORTH_BIT)
            south = _field(placed[step.south], NORTH_BIT, OTHER_BIT)
            least = U(min(max(step.quota - favoured[depth], 0), 5)) << U(FAVOURED_BIT)
            mark = depth << U(_DEPTH_BIT)
            row = step.first_key + west * colours
            room = min(step.allowed, best_breaks - 1) - breaks[depth]
            if room > 0:
                era, floor = era + (depth == first_break), top
                if step.most > 1 and room > 1 and step.weak_west and step.weak_south:
                    for colour in range(any_colour):
                        key = step.first_key + colour * colours + any_colour
                        for listed in range(U(spans[key + key]), U(spans[key + key + one])):
                            candidate = candidates[listed]
                            stack[top] = candidate | mark | U(2) << U(_BREAK_BIT)
                            other = _field(candidate, OTHER_BIT, ROTATION_BIT)
                            unused = placed_at[_piece(candidate)] > depth
                            top += U(unused & (colour != west) & (other != south))
                for key, unwanted, weak in (
                    (step.first_key + any_colour * colours + south, west, step.weak_west),
                    (row + any_colour, south, step.weak_south),
                ):
                    if not weak:
                        continue
                    index = U(spans[key + key])
                    if short_era[key] != era:
                        short_era[key], end = era, index
                        for listed in range(index, U(spans[key + key + one])):
                            short[end] = candidates[listed]
                            end += U(placed_at[_piece(short[end])] > first_break)
                        short_end[key] = end
                    for listed in range(index, short_end[key]):
                        candidate = short[listed]
                        stack[top] = candidate | mark | one << U(_BREAK_BIT)
                        other = _field(candidate, OTHER_BIT, ROTATION_BIT)
                        top += U((placed_at[_piece(candidate)] > depth) & (other != unwanted))
                if step.care or least:
                    pushed, top = top, floor
                    for listed in range(floor, pushed):
                        candidate = stack[listed]
                        more = _clashes(candidate, step)
                        spare = min(room, np.int64(step.most)) - np.int64(
                            _field(candidate, _BREAK_BIT, FAVOURED_BIT)
                        )
                        stack[top] = candidate + (U(more) << U(_BREAK_BIT))
                        top += U((more <= spare) & (candidate >= least))
            key = row + south
            index, end = U(spans[key + key]), U(spans[key + key + one])
            if step.slow:
                spare = min(max(room, 0), np.int64(step.most))
                for listed in range(index, end):
                    candidate = candidates[listed]
                    more = _clashes(candidate, step)
                    if (
                        placed_at[_piece(candidate)] > depth
                        and candidate >= least
                        and more <= spare
                    ):
                        stack[top] = candidate | mark | U(more) << U(_BREAK_BIT)
                        top += one
                if guide[depth] >= 0:
                    _lead_with(guide[depth], depth, stack[:top])
            else:
                group = key * U(GROUP)
                while True:
                    for offset in range(GROUP):
                        candidate = candidates[group + U(offset)]
                        stack[top] = candidate | mark
                        # The top bit is set if the piece is free and meets the quota.
                        free = depth - placed_at[_piece(candidate)]
                        top += (free & least - one - candidate) >> U(63)
                    group = index = index + U(GROUP)
                    if index >= end:
                        break
        if top == 0:
            break
        if nodes >= poll:
            if nodes >= node_cap or stop[0]:
                break
            poll = min(nodes + _POLL_NODES, node_cap)
        nodes += 1
        top -= one
        candidate = stack[top]
        at = _field(candidate, _DEPTH_BIT, _BREAK_BIT)
        depth = at + one
        replaced = _piece(placed[at])
        placed_at[replaced] = (
            U(len(placed)) if placed_at[replaced] == depth else placed_at[replaced]
        )
        placed[at], placed_at[_piece(candidate)] = candidate, depth
        favoured[depth] = favoured[at] + np.int64(candidate >> U(FAVOURED_BIT))
        breaks[depth] = breaks[at] + np.int64(_field(candidate, _BREAK_BIT, FAVOURED_BIT))
        if depth > deepest or (depth == size and breaks[depth] < best_breaks):
            deepest = depth
            for above in range(depth):
                best[above] = placed[above]
            if depth == size:
                best_breaks = breaks[depth]
                if best_breaks == 0:
                    break
    return int(deepest), nodes
