"""Chooses the cells to refill: bands, halos and windows, all around a board's defects."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from e2exact.board.board import Board
from e2exact.board.defects import defect_cells, halo_cells
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.region import Region
from e2exact.mitm.candidates import Candidates
from e2exact.mitm.orders import log_tree_size, ranked_orders, tree_size_model

SMALL_BOARD_CELLS = 64
_BAND_DEPTHS = (2, 3, 4, 5)
_WINDOW_SIDES = (4, 5, 6)
_MOST_DEFECT_CELLS = 100
_AFFORDABLE_SECONDS = 5.0
# The formula for a tree's size knows nothing of the search's tables, so its nodes are cheap.
_FORMULA_NODES_A_SECOND = 2e8


def choose_band(board: Board, *, quickly: bool = False) -> Region:
    """Choose the band where a board's work lies.

    On a partial board that is the thinnest band that holds every empty cell. On a full board it is
    the band that touches most breaks, among those that look provable in seconds. Judging that takes
    some tenths of a second. With `quickly`, a rule of thumb judges it at once.
    """
    puzzle = board.puzzle
    families = band_families(board)
    if board.placed < puzzle.size:
        return min((family[-1] for family in families), key=lambda band: len(band.select(puzzle)))
    clues = {clue.cell for clue in puzzle.clues}
    affordable = _affordable_by_rule_of_thumb if quickly else _affordable
    merits = {}
    for family in families:
        for band in family:
            cells = [cell for cell in band.select(puzzle) if cell not in clues]
            if band != family[0] and not affordable(board, cells):
                break
            merits[band] = board.breaks_touching(cells), -len(cells)
    return max(merits, key=lambda band: merits[band])


def band_families(board: Board) -> list[list[Region]]:
    """List the bands that grow from each side, and from the first defect, until they hold all."""
    puzzle = board.puzzle
    defects = np.flatnonzero(~board.filled).tolist() or defect_cells(board)
    if not defects:
        return [[Region(top=1)]]
    rows, columns = (axis.tolist() for axis in np.divmod(defects, puzzle.width))
    return [
        [Region(top=depth) for depth in range(1, max(rows) + 2)],
        [Region(bottom=depth) for depth in range(1, puzzle.height - min(rows) + 1)],
        [Region(left=depth) for depth in range(1, max(columns) + 2)],
        [Region(right=depth) for depth in range(1, puzzle.width - min(columns) + 1)],
        [Region(rows=(min(rows), last)) for last in range(min(rows), max(rows) + 1)],
    ]


def deeper_band(band: Region, puzzle: Puzzle) -> Region | None:
    """The band with one more row or column, if the board has one."""
    if band.rows:
        first, last = band.rows
        wider = (first, last + 1) if last + 1 < puzzle.height else (first - 1, last)
        return Region(rows=wider) if wider[0] >= 0 else None
    for side in ("top", "bottom", "left", "right"):
        length = puzzle.height if side in ("top", "bottom") else puzzle.width
        if (depth := getattr(band, side)) is not None and depth < length:
            return replace(band, **{side: depth + 1})
    return None


def _affordable_by_rule_of_thumb(board: Board, cells: list[int]) -> bool:
    """On Eternity II this allows four rows with ten breaks, or three rows with eighteen."""
    return len(cells) + 2 * board.breaks_touching(cells) <= 84


def thinner_provable_band(board: Board, fewer_cells_than: int, seconds: float) -> Region | None:
    """Return the deepest band around a full board's breaks that looks provable in this time."""
    clues = {clue.cell for clue in board.puzzle.clues}
    for depth in range(max(_BAND_DEPTHS), 0, -1):
        band = heaviest_band(board, depth)
        cells = [cell for cell in band.select(board.puzzle) if cell not in clues]
        if len(cells) < fewer_cells_than and _affordable(board, cells, seconds):
            return band
    return None


def _affordable(board: Board, cells: list[int], seconds: float = _AFFORDABLE_SECONDS) -> bool:
    if len(cells) > 256:
        return False
    problem = Problem.refill(board, cells)
    if not problem.breaks_before:
        return True
    candidates, budget = Candidates(problem), problem.breaks_before - 1
    model = tree_size_model(candidates)
    order = ranked_orders(candidates, model, budget)[0]
    return log_tree_size(model, order, budget) < math.log(_FORMULA_NODES_A_SECOND * seconds)


def regions_to_prove(board: Board) -> Iterator[Region]:
    """Bands where the breaks are, then windows around them, then all the defect cells."""
    if board.puzzle.size <= SMALL_BOARD_CELLS:
        yield Region()
    for depth in _BAND_DEPTHS:
        yield heaviest_band(board, depth)
    for side in _WINDOW_SIDES:
        yield from _windows(board, side)
    yield from defect_regions(board)


def defect_regions(board: Board) -> Iterator[Region]:
    """The defect cells together, which undoes exchanges between far parts; then their halo."""
    defects = defect_cells(board)
    if 0 < len(defects) <= _MOST_DEFECT_CELLS:
        for radius in (0, 1):
            if len(cells := halo_cells(board.puzzle, defects, radius)) <= _MOST_DEFECT_CELLS:
                yield Region(cells=tuple(cells))


def heaviest_band(board: Board, depth: int) -> Region:
    return _heaviest(board, _bands(board, depth))


def heaviest_rectangle(board: Board, depth: int) -> Region:
    """The band of this depth, or the square as large, that has most breaks."""
    side = math.isqrt(depth * max(board.puzzle.height, board.puzzle.width))
    return _heaviest(board, [*_bands(board, depth), _heaviest_square(board, side)])


def cells_near_some_breaks(
    board: Board, among: Sequence[int], count: int, rng: np.random.Generator
) -> list[int]:
    """The `count` cells nearest to a few breaks, in a randomly stretched distance."""
    cells = np.array(among)
    places = np.column_stack(np.divmod(cells, board.puzzle.width))
    defects = places[board.broken[cells].any(axis=1)]
    centres = rng.choice(defects, rng.choice([1, 1, 2, 3])) + rng.normal(size=2)
    offsets = np.abs(places[:, None] - centres) * rng.uniform(0.4, 1, 2)
    nearest = np.argsort(offsets.max(axis=2).min(axis=1), kind="stable")
    return [int(cell) for cell in cells[nearest[:count]]]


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
