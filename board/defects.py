"""Where a board's defects are, and the cells around them."""

from collections.abc import Iterable, Sequence

import numpy as np

from e2exact.board.board import Board
from e2exact.board.puzzle import MAX_SIDE, Puzzle

MAX_RADIUS = 2 * MAX_SIDE


def defect_cells(board: Board) -> list[int]:
    """The cells that touch a break, or are empty."""
    return [int(cell) for cell in np.flatnonzero(board.broken.any(axis=1) | ~board.filled)]


def components(puzzle: Puzzle, cells: Sequence[int]) -> list[list[int]]:
    """The groups of these cells that are joined side to side, in reading order."""
    import networkx as nx

    chosen = set(cells)
    around: dict[int, Iterable[int]] = {
        cell: chosen.intersection(puzzle.neighbours[cell].tolist()) for cell in cells
    }
    return sorted(map(sorted, nx.connected_components(nx.from_dict_of_lists(around))))


def halo_cells(
    puzzle: Puzzle, cells: Sequence[int], radius: int, metric: str = "manhattan"
) -> list[int]:
    """Every cell within the radius of one of these. The cost grows with the halo alone."""
    rows, columns = np.divmod(cells, puzzle.width)
    top, left = max(0, rows.min() - radius), max(0, columns.min() - radius)
    bottom = min(puzzle.height, rows.max() + radius + 1)
    near = np.zeros((bottom - top, min(puzzle.width, columns.max() + radius + 1) - left), np.bool_)
    near[rows - top, columns - left] = True
    for _ in range(radius):
        taller = near.copy()
        taller[1:] |= near[:-1]
        taller[:-1] |= near[1:]
        widened = near if metric == "manhattan" else taller.copy()
        taller[:, 1:] |= widened[:, :-1]
        taller[:, :-1] |= widened[:, 1:]
        near = taller
    return [int((top + row) * puzzle.width + left + column) for row, column in np.argwhere(near)]
