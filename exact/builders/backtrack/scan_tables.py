"""Compiles a board and the rules into the tables that the kernel in scan.py reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import EAST, NORTH, OUTSIDE, SOUTH, WEST, Puzzle, opposite
from e2exact.builders.backtrack import scan
from e2exact.builders.backtrack.groups import kinship, outside_a_group
from e2exact.builders.backtrack.rules import Rules
from e2exact.builders.orders import BOTTOM_TO_TOP, RIGHT_TO_LEFT

Numbers = NDArray[np.int64]

# A cell's or a placement's rim sides are four bits.
_RIM_PATTERNS = 16


class _Compass(NamedTuple):
    """The kernel names its sides for a scan from the bottom left. These are the board's."""

    west: int
    south: int
    east: int
    north: int


def scan_tables(
    start: Board, rules: Rules, rng: np.random.Generator, guide: Board | None = None
) -> scan.ScanTables:
    """Return the tables for the empty cells of `start`, with equally good candidates shuffled."""
    puzzle, compass = start.puzzle, _compass(rules.scan.symmetry)
    order = np.array(rules.order(puzzle))
    cells, pinned_cells = order[~start.filled[order]], order[start.filled[order]]
    # One more colour than the puzzle has stands for any colour.
    colours = int(puzzle.sides.max()) + 2
    turns = np.array([puzzle.distinct_rotations(piece) for piece in range(puzzle.size)])

    favour = _favour_by_placement(start, rules, rng)
    packed = _pack(puzzle, favour, compass)
    best_last = _best_last(start, rules, favour, turns, rng)
    candidates, spans = _lists(puzzle, best_last, packed[best_last], colours, compass)

    # `placed` has a slot for each depth, then for each pinned cell, and last for the rim. Since
    # OUTSIDE is -1, it finds the rim's slot.
    slot_of = np.full(puzzle.size + 1, puzzle.size)
    slot_of[np.concatenate([cells, pinned_cells])] = np.arange(puzzle.size)
    placed = np.zeros(puzzle.size + 1, np.uint64)
    placed[slot_of[pinned_cells]] = packed[np.array(start.placements)[pinned_cells]]

    steps = np.zeros(len(cells), scan.STEP)
    steps["first_key"] = puzzle.cell_rims[cells] * colours**2
    steps["west"] = slot_of[puzzle.neighbours[cells, compass.west]]
    steps["south"] = slot_of[puzzle.neighbours[cells, compass.south]]
    _note_pinned_cells_ahead(steps, start, cells, compass)
    _note_quotas(steps, start, order, rules, favour)
    _note_allowed_breaks(steps, start, order, rules, compass)
    steps["careful"] = (steps["ahead_mask"] > 0) | (guide is not None)

    first_tries = np.full(len(cells), -1)
    if guide:
        piece, rotation = np.divmod(np.array(guide.placements)[cells], 4)
        first_tries = 4 * piece + rotation % turns[piece]
    return scan.ScanTables(candidates, spans, colours, placed, steps, first_tries)


def _compass(symmetry: int) -> _Compass:
    west = EAST if symmetry & RIGHT_TO_LEFT else WEST
    south = SOUTH if symmetry & BOTTOM_TO_TOP else NORTH
    return _Compass(west, south, opposite(west), opposite(south))


def _favour_by_placement(start: Board, rules: Rules, rng: np.random.Generator) -> Numbers:
    """Say what each placement adds towards the quota."""
    if rules.group:
        return np.repeat(outside_a_group(start, rules.group, rng), 4).astype(np.int64)
    half_edges: Numbers = np.isin(start.puzzle.sides, rules.schedule.favoured).sum(axis=1)
    return half_edges


def _pack(puzzle: Puzzle, favour: Numbers, compass: _Compass) -> Numbers:
    """Return each placement as a candidate."""
    pieces, rotations = np.divmod(np.arange(len(favour)), 4)
    sides = puzzle.sides.astype(np.int64)
    packed: Numbers = (
        (pieces << scan.PIECE_BIT)
        | (sides[:, compass.east] << scan.EAST_BIT)
        | (sides[:, compass.north] << scan.NORTH_BIT)
        | (rotations << scan.ROTATION_BIT)
        | (favour << scan.FAVOUR_BIT)
    )
    return packed


def _best_last(
    start: Board, rules: Rules, favour: Numbers, turns: Numbers, rng: np.random.Generator
) -> Numbers:
    """Return the distinct placements of the unplaced pieces. The kernel tries the last first."""
    pieces, rotations = np.divmod(np.arange(len(favour)), 4)
    usable = np.isin(pieces, start.unplaced_pieces) & (rotations < turns[pieces])
    placements = rng.permutation(np.flatnonzero(usable))
    if rules.group:
        akin = kinship(start.puzzle, favour[::4] == 0, rng)
        placements = placements[np.argsort(-akin[placements])]
    return placements[np.argsort(favour[placements], kind="stable")]


def _note_pinned_cells_ahead(
    steps: NDArray[np.void], start: Board, cells: Numbers, compass: _Compass
) -> None:
    for side, bit in ((compass.north, scan.NORTH_BIT), (compass.east, scan.EAST_BIT)):
        across = start.puzzle.neighbours[cells, side]
        is_pinned = (across != OUTSIDE) & start.filled[across]
        wanted = start.edges[across[is_pinned], opposite(side)].astype(np.uint32)
        steps["ahead"][is_pinned] += wanted << bit
        steps["ahead_mask"][is_pinned] += 0xFF << bit


def _note_quotas(
    steps: NDArray[np.void], start: Board, order: Numbers, rules: Rules, favour: Numbers
) -> None:
    """The kernel counts only the pieces that it places, so the pinned ones lower its quotas."""
    is_empty = ~start.filled[order]
    favour_of_pinned = np.where(is_empty, 0, favour[np.array(start.placements)[order]])
    quotas = rules.schedule.quota_by_depth(len(order)) - np.cumsum(favour_of_pinned)
    steps["quota"] = quotas[is_empty]


def _note_allowed_breaks(
    steps: NDArray[np.void], start: Board, order: Numbers, rules: Rules, compass: _Compass
) -> None:
    puzzle = start.puzzle
    depths = np.flatnonzero(~start.filled[order])
    cells = order[depths]
    steps["board_breaks"] = rules.schedule.breaks_by_depth(puzzle.size)[depths]
    if rules.mask:
        steps["board_breaks"][~np.isin(cells, rules.mask)] = 0
    steps["cell_breaks"] = rules.cell_breaks
    frame_must_match = depths < rules.frame_breaks_from
    for field, side in (("west_may_break", compass.west), ("south_may_break", compass.south)):
        across = puzzle.neighbours[cells, side]
        along_the_frame = (puzzle.cell_rims[cells] & puzzle.cell_rims[across]) > 0
        steps[field] = (across != OUTSIDE) & ~(along_the_frame & frame_must_match)


def _lists(
    puzzle: Puzzle, placements: Numbers, packed: Numbers, colours: int, compass: _Compass
) -> tuple[scan.Words, NDArray[np.uint32]]:
    """Return the `candidates` and `spans` of the tables. Each list keeps the order given.

    A placement is in three lists: that of its west and south colours together, that of its west
    colour with any south, and that of its south colour with any west.
    """
    first_key = puzzle.placement_rims[placements] * colours**2
    west = puzzle.sides[placements, compass.west].astype(np.int64)
    south = puzzle.sides[placements, compass.south].astype(np.int64)
    any_colour = colours - 1
    keys = np.concatenate(
        [
            first_key + west * colours + south,
            first_key + west * colours + any_colour,
            first_key + any_colour * colours + south,
        ]
    )
    entries = np.concatenate(
        [packed, packed | (south << scan.OTHER_BIT), packed | (west << scan.OTHER_BIT)]
    )
    by_key = np.argsort(keys, kind="stable")
    keys, entries = keys[by_key], entries[by_key]
    index_in_list = np.arange(len(keys)) - np.searchsorted(keys, keys)

    lengths = np.bincount(keys, minlength=_RIM_PATTERNS * colours**2)
    padded_lengths = (lengths + scan.CHUNK - 1) // scan.CHUNK * scan.CHUNK
    first_chunks = scan.CHUNK * len(lengths)
    starts = first_chunks + np.cumsum(padded_lengths) - padded_lengths
    # The padding is a piece that does not exist, which the kernel never finds free.
    padding = puzzle.size << scan.PIECE_BIT
    candidates = np.full(first_chunks + padded_lengths.sum(), padding, np.uint64)
    candidates[starts[keys] + index_in_list] = entries
    in_first_chunk = index_in_list < scan.CHUNK
    candidates[(scan.CHUNK * keys + index_in_list)[in_first_chunk]] = entries[in_first_chunk]
    spans = np.stack([starts, starts + lengths], axis=1).ravel().astype(np.uint32)
    return candidates, spans
