"""The tables that the backtracker's kernel reads."""

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import Board
from e2exact.board.puzzle import EAST, NORTH, OUTSIDE, SOUTH, WEST, Puzzle, opposite
from e2exact.builders.backtrack import scan
from e2exact.builders.backtrack.groups import kinship, outside_a_group
from e2exact.builders.orders import cut_into_blocks
from e2exact.builders.presets.preset import Preset

Numbers = NDArray[np.int64]
FROM_THE_BOTTOM_LEFT = 2


def scan_order(puzzle: Puzzle, preset: Preset) -> list[int]:
    """The cells by depth."""
    order, symmetry = _scan(preset)
    tail = preset.schedule.tail_rows
    return [c for (c,) in cut_into_blocks(Board.empty(puzzle), (1, 1), order, symmetry, tail)]


def _scan(preset: Preset) -> tuple[str, int]:
    return preset.scans[0] if preset.scans else ("corner", FROM_THE_BOTTOM_LEFT)


def scan_tables(
    start: Board, preset: Preset, rng: np.random.Generator, guide: Board | None = None
) -> scan.Scan:
    """Tables for the empty cells in the preset's order, with equal candidates shuffled."""
    puzzle, schedule, symmetry = start.puzzle, preset.schedule, _scan(preset)[1]
    # The kernel's sides are named for a scan from the bottom left.
    west, south = EAST if symmetry & 1 else WEST, SOUTH if symmetry & 2 else NORTH
    east, north = opposite(west), opposite(south)
    order = np.array(scan_order(puzzle, preset))
    placements = np.array(start.placements)[order]
    empty = ~start.filled[order]
    cells, clue_cells = order[empty], order[~empty]

    favoured = np.isin(puzzle.sides, schedule.favoured).sum(axis=1)
    if preset.group:
        favoured = np.repeat(outside_a_group(start, preset.group, rng), 4).astype(np.int64)
    pieces, rotations = np.divmod(np.arange(len(favoured)), 4)
    sides = puzzle.sides.astype(np.int64)
    packed = pieces << scan.PIECE_BIT | rotations << scan.ROTATION_BIT
    packed |= sides[:, east] << scan.EAST_BIT | sides[:, north] << scan.NORTH_BIT
    packed |= favoured << scan.FAVOURED_BIT
    turns = np.array([puzzle.distinct_rotations(piece) for piece in range(puzzle.size)])
    usable = np.flatnonzero(np.isin(pieces, start.unplaced_pieces) & (rotations < turns[pieces]))
    usable = rng.permutation(usable)
    colours = int(puzzle.sides.max()) + 2
    if preset.group:
        usable = usable[np.argsort(-kinship(puzzle, favoured[::4] == 0, rng)[usable])]
    best_last = usable[np.argsort(favoured[usable], kind="stable")]
    candidates, spans = _lists(puzzle, best_last, packed[best_last], colours, [west, south])

    # The last slot is the rim, and answers for OUTSIDE.
    slots = np.full(puzzle.size + 1, puzzle.size)
    slots[np.concatenate([cells, clue_cells])] = np.arange(puzzle.size)
    placed = np.zeros(puzzle.size + 1, np.uint64)
    placed[slots[clue_cells]] = packed[placements[~empty]]

    steps = np.zeros(len(cells), scan.STEP)
    steps["first_key"] = puzzle.cell_rims[cells] * colours**2
    late = np.flatnonzero(empty) >= preset.frame_breaks_from
    for name, side in (("west", west), ("south", south)):
        across = puzzle.neighbours[cells, side]
        along_the_frame = puzzle.cell_rims[cells] & puzzle.cell_rims[across] > 0
        steps[name] = slots[across]
        steps[f"weak_{name}"] = (across != OUTSIDE) & (late | ~along_the_frame)
    for side, bit in ((north, scan.NORTH_BIT), (east, scan.EAST_BIT)):
        across = puzzle.neighbours[cells, side]
        at_clue = (across != OUTSIDE) & start.filled[across]
        steps["ahead"][at_clue] += (
            start.edges[across[at_clue], opposite(side)].view(np.uint32) << bit
        )
        steps["care"][at_clue] += 255 << bit
    from_clues = np.cumsum(np.where(empty, 0, favoured[placements]))
    steps["quota"] = (schedule.quota_by_depth(puzzle.size) - from_clues)[empty]
    steps["allowed"] = schedule.breaks_by_depth(puzzle.size)[empty]
    steps["allowed"] *= np.isin(cells, preset.mask or cells)
    steps["most"] = preset.cell_breaks
    steps["slow"] = (steps["care"] > 0) | (guide is not None)
    first = np.full(len(cells), -1)
    if guide:
        piece, rotation = np.divmod(np.array(guide.placements)[cells], 4)
        first = 4 * piece + rotation % turns[piece]
    return scan.Scan(candidates, spans, colours, placed, steps, first)


def _lists(
    puzzle: Puzzle, placements: Numbers, packed: Numbers, colours: int, known: list[int]
) -> tuple[scan.Words, NDArray[np.uint32]]:
    """Each placement under both its known colours, and under each alone, in the order given."""
    first_key = puzzle.placement_rims[placements] * colours**2
    west, south = puzzle.sides[placements][:, known].T.astype(np.int64)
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
