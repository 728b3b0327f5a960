"""Small maps that show where a region lies on a board, and where the board's breaks are.

At the size of a thumbnail, or in an e-mail, a picture with the pieces' colours cannot be read.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from e2exact.board.board import Board
from e2exact.board.puzzle import EAST, SOUTH


class MapPaths(NamedTuple):
    """The data of three SVG paths, in which a cell is a square of side 1."""

    region: str
    grid: str
    breaks: str


def as_paths(board: Board, cells: Collection[int]) -> MapPaths:
    width, height = board.puzzle.width, board.puzzle.height
    squares = [f"M{cell % width} {cell // width}h1v1h-1z" for cell in sorted(cells)]
    grid = [f"M0 {row}h{width}" for row in range(height + 1)]
    grid += [f"M{column} 0v{height}" for column in range(width + 1)]
    breaks = []
    for cell, side in np.argwhere(board.broken).tolist():
        row, column = divmod(cell, width)
        if side == EAST:
            breaks.append(f"M{column + 1} {row}v1")
        elif side == SOUTH:
            breaks.append(f"M{column} {row + 1}h1")
    return MapPaths("".join(squares), "".join(grid), "".join(breaks))


def as_text(board: Board, cells: Collection[int]) -> list[str]:
    """Draw a line for each row: `o` in the region and `.` outside, or `X` and `x` at a break."""
    width = board.puzzle.width
    broken = set(np.flatnonzero(board.broken.any(axis=1)).tolist())

    def mark(cell: int) -> str:
        if cell in cells:
            return "X" if cell in broken else "o"
        return "x" if cell in broken else "."

    rows = (range(row * width, (row + 1) * width) for row in range(board.puzzle.height))
    return [" ".join(map(mark, row)) for row in rows]
