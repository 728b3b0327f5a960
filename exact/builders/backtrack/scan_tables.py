"""The tables that the backtracker's kernel reads."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import EAST, NORTH, OUTSIDE, SOUTH, WEST, Puzzle, opposite
from e2exact.builders.backtrack import scan
from e2exact.builders.backtrack.schedule import Schedule

Numbers = NDArray[np.int64]


def scan_tables(start: Board, schedule: Schedule, rng: np.random.Generator) -> scan.Scan:
    """Tables for the empty cells in the schedule's order, with equal candidates shuffled."""
    puzzle = start.puzzle
    order = np.array(schedule.order(puzzle))
    placements = np.array(start.placements)[order]
    empty = ~start.filled[order]
    cells, clue_cells = order[empty], order[~empty]

    favoured = np.isin(puzzle.sides, schedule.favoured).sum(axis=1)
    pieces, rotations = np.divmod(np.arange(len(favoured)), 4)
    sides = puzzle.sides.astype(np.int64)
    packed = pieces << scan.PIECE_BIT | rotations << scan.ROTATION_BIT
    packed |= sides[:, EAST] << scan.EAST_BIT | sides[:, NORTH] << scan.NORTH_BIT
    packed |= favoured << scan.FAVOURED_BIT
    usable = rng.permutation(
        [
            4 * p + turn
            for p in start.unplaced_pieces
            for turn in range(puzzle.distinct_rotations(p))
        ]
    )
    colours = int(puzzle.sides.max()) + 2
    best_last = usable[np.argsort(favoured[usable], kind="stable")]
    candidates, spans = _lists(puzzle, best_last, packed[best_last], colours)

    # The last slot is the rim, and answers for OUTSIDE.
    slots = np.full(puzzle.size + 1, puzzle.size)
    slots[np.concatenate([cells, clue_cells])] = np.arange(puzzle.size)
    placed = np.zeros(puzzle.size + 1, np.uint64)
    placed[slots[clue_cells]] = packed[placements[~empty]]

    steps = np.zeros(len(cells), scan.STEP)
    steps["first_key"] = puzzle.cell_rims[cells] * colours**2
    steps["west"] = slots[puzzle.neighbours[cells, WEST]]
    steps["south"] = slots[puzzle.neighbours[cells, SOUTH]]
    for side, bit in ((NORTH, scan.NORTH_BIT), (EAST, scan.EAST_BIT)):
        across = puzzle.neighbours[cells, side]
        at_clue = (across != OUTSIDE) & start.filled[across]
        steps["ahead"][at_clue] += (
            start.edges[across[at_clue], opposite(side)].view(np.uint32) << bit
        )
        steps["care"][at_clue] += 255 << bit
    from_clues = np.cumsum(np.where(empty, 0, favoured[placements]))
    steps["quota"] = (schedule.quota_by_depth(puzzle.size) - from_clues)[empty]
    steps["allowed"] = schedule.breaks_by_depth(puzzle.size)[empty]
    return scan.Scan(candidates, spans, colours, placed, steps)


def _lists(
    puzzle: Puzzle, placements: Numbers, packed: Numbers, colours: int
) -> tuple[scan.Words, NDArray[np.uint32]]:
    """Each placement under both its known colours, and under each alone, in the order given."""
    first_key = puzzle.placement_rims[placements] * colours**2
    west, south = puzzle.sides[placements][:, [WEST, SOUTH]].T.astype(np.int64)
    selectors = (west, south), (west, colours - 1), (colours - 1, south)
    keys = np.concatenate([first_key + w * colours + s for w, s in selectors])
    entries = np.concatenate([packed | other << scan.OTHER_BIT for other in (0, south, west)])
    by_key = np.argsort(keys, kind="stable")
    keys = keys[by_key]
    lengths = np.bincount(keys, minlength=16 * colours**2)
    padded = -(-lengths // scan.GROUP) * scan.GROUP
    heads = scan.GROUP * len(lengths)
    starts = heads + np.cumsum(padded) - padded
    # Padding is a piece that is never free.
    padding = puzzle.size << scan.PIECE_BIT
    candidates = np.full(heads + padded.sum(), padding, np.uint64)
    entries, rank = entries[by_key], np.arange(len(keys)) - np.searchsorted(keys, keys)
    candidates[starts[keys] + rank] = entries
    candidates[(scan.GROUP * keys + rank)[rank < scan.GROUP]] = entries[rank < scan.GROUP]
    return candidates, np.stack([starts, starts + lengths], axis=1).ravel().astype(np.uint32)
