"""The regions of a full board that are worth refilling."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from e2exact.board.board import Board
from e2exact.board.puzzle import OUTSIDE
from e2exact.board.region import Region
from e2exact.builders.orders import corner_order

SMALL_BOARD_CELLS = 64
_BAND_DEPTHS = (2, 3, 4, 5)
_WINDOW_SIDES = (4, 5, 6)
_MOST_DEFECT_CELLS = 100
_SWEEP_DEPTHS = (4, 5, 5, 6)


def regions_to_prove(board: Board) -> Iterator[Region]:
    """Bands where the breaks are, then windows around them, then all the defect cells."""
    if board.puzzle.size <= SMALL_BOARD_CELLS:
        yield Region()
    for depth in _BAND_DEPTHS:
        yield _heaviest(board, _bands(board, depth))
    for side in _WINDOW_SIDES:
        yield from _windows(board, side)
    yield from defect_regions(board)


def defect_regions(board: Board) -> Iterator[Region]:
    """The defect cells together, which undoes exchanges between far parts; then their halo."""
    defects = np.flatnonzero(board.broken.any(axis=1))
    halo = np.union1d(defects, board.puzzle.neighbours[defects])
    for cells in (defects, halo[halo != OUTSIDE]):
        if 0 < len(cells) <= _MOST_DEFECT_CELLS:
            yield Region(cells=tuple(cells.tolist()))


def cells_to_sweep(board: Board, rng: np.random.Generator) -> list[int]:
    """The band, or the square as large, with most breaks, in an order that suits a beam."""
    puzzle = board.puzzle
    depth = int(rng.choice(_SWEEP_DEPTHS))
    side = math.isqrt(depth * max(puzzle.height, puzzle.width))
    cells = _heaviest(board, [*_bands(board, depth), _heaviest_square(board, side)]).select(puzzle)
    grid = np.reshape(cells, (-1, cells[-1] % puzzle.width - cells[0] % puzzle.width + 1))
    if len(grid) > grid.shape[1]:
        grid = grid.T
    # From either end, and across from the frozen side to the rim.
    if puzzle.cell_rims[grid[0]].all():
        grid = grid[::-1]
    grid = grid[:, :: rng.choice([1, -1])]
    pinned = {clue.cell for clue in puzzle.clues}
    order = (int(grid[spot]) for spot in corner_order(len(grid), grid.shape[1], len(grid)))
    return [cell for cell in order if cell not in pinned]


def _heaviest(board: Board, regions: list[Region]) -> Region:
    return max(regions, key=lambda region: board.breaks_touching(region.select(board.puzzle)))


def _bands(board: Board, depth: int) -> list[Region]:
    bands = []
    if depth < board.puzzle.height:
        bands += [Region(bottom=depth), Region(top=depth)]
    if depth < board.puzzle.width:
        bands += [Region(left=depth), Region(right=depth)]
    return bands or [Region()]


def _heaviest_square(board: Board, side: int) -> Region:
    puzzle = board.puzzle
    shape = min(side, puzzle.height), min(side, puzzle.width)
    breaks = board.broken.sum(axis=1).reshape(puzzle.height, puzzle.width)
    sums = sliding_window_view(breaks, shape).sum(axis=(2, 3))
    row, column = divmod(int(sums.argmax()), sums.shape[1])
    return Region(block=(row, column, *shape))


def _windows(board: Board, side: int) -> Iterator[Region]:
    """Squares that have every defect cell inside one, and off its edge where the rim allows."""
    puzzle = board.puzzle
    height, width = min(side, puzzle.height), min(side, puzzle.width)
    waiting = board.broken.any(axis=1).reshape(puzzle.height, puzzle.width)
    while waiting.any():
        row, column = divmod(int(waiting.argmax()), puzzle.width)
        top = min(max(row - 1, 0), puzzle.height - height)
        left = min(max(column - 1, 0), puzzle.width - width)
        end_row, end_column = max(row + 1, top + height - 1), max(column + 1, left + width - 1)
        waiting[row:end_row, column:end_column] = False
        yield Region(block=(top, left, height, width))
