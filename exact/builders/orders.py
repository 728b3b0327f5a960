"""How a board is cut into blocks, and the order in which they are filled.

An *order* lists the spots (row, column) of a grid, starting from the top left. A *symmetry* mirrors
the grid first. The two together are a *scan*.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from e2exact.board.board import EMPTY, Board
from e2exact.board.problem import Problem
from e2exact.board.puzzle import Puzzle
from e2exact.board.region import Region
from e2exact.board.runtime.errors import InputError

Block = tuple[int, ...]
Spot = tuple[int, int]
# An order takes the grid's height and width, and the number of its last rows that are the tail.
Order = Callable[[int, int, int], Iterable[Spot]]

TAIL_ROWS = 5
# A symmetry is the sum of some of these three.
RIGHT_TO_LEFT, BOTTOM_TO_TOP, BY_COLUMNS = 1, 2, 4
SYMMETRIES = 8


class Scan(NamedTuple):
    order: str
    symmetry: int = 0


def _rows(height: int, width: int, _tail: int) -> Iterator[Spot]:
    return ((row, column) for row in range(height) for column in range(width))


def _rings(height: int, width: int, _tail: int) -> Iterator[Spot]:
    """Go clockwise round the frame, and then round each ring inside it."""
    for ring in range((min(height, width) + 1) // 2):
        bottom, right = height - 1 - ring, width - 1 - ring
        walk = [(ring, column) for column in range(ring, right + 1)]
        walk += [(row, right) for row in range(ring, bottom + 1)]
        walk += [(bottom, column) for column in range(right, ring - 1, -1)]
        walk += [(row, ring) for row in range(bottom, ring - 1, -1)]
        yield from _without_repeats(walk)


def _spiral(height: int, width: int, tail: int) -> Iterator[Spot]:
    """Go round the rings from the centre outward."""
    return reversed(list(_rings(height, width, tail)))


def corner_order(height: int, width: int, tail: int) -> Iterator[Spot]:
    """Go by rows, but through the last `tail` rows by columns, and their last square by both.

    The cells that are left stay compact, and the frame's cells are spread among the inner ones.
    Every spot comes after those above it and to its left.
    """
    top = left = 0
    while top < height and left < width:
        rows_left, columns_left = height - top, width - left
        if rows_left > tail or rows_left >= columns_left:
            yield from ((top, column) for column in range(left, width))
            top += 1
        else:
            yield from ((row, left) for row in range(top, height))
            left += 1


def _zigzag(height: int, width: int, _tail: int) -> Iterator[Spot]:
    """Go by rows, and through every other one backwards."""
    for row in range(height):
        columns = reversed(range(width)) if row % 2 else range(width)
        yield from ((row, column) for column in columns)


def _diagonal(height: int, width: int, tail: int) -> list[Spot]:
    return sorted(_rows(height, width, tail), key=sum)


def _pejic(height: int, width: int, tail: int) -> list[Spot]:
    """Go as `corner` does, but start with a 3×3 square, and take the tail's first square by rows.

    The last cell of the 3×3 square is a clue, so a start that does not suit it fails at once.
    """
    by_rows = list(_rows(height, width, tail))
    opening = [(row, column) for row, column in by_rows if row < 3 and column < 3]
    middle = [(row, column) for row, column in by_rows if row < height - tail or column < tail]
    return _without_repeats([*opening, *middle, *corner_order(height, width, tail)])


def _without_repeats(spots: list[Spot]) -> list[Spot]:
    return list(dict.fromkeys(spots))


ORDERS: dict[str, Order] = {
    "corner": corner_order,
    "rows": _rows,
    "spiral": _spiral,
    "rings": _rings,
}
PRESET_ORDERS = {**ORDERS, "zigzag": _zigzag, "diagonal": _diagonal, "pejic": _pejic}


def _mirrored_grid(puzzle: Puzzle, symmetry: int) -> NDArray[np.int64]:
    """Return the cells' numbers, laid out so that the scan starts at the top left."""
    grid = np.arange(puzzle.size).reshape(puzzle.height, puzzle.width)
    if symmetry & RIGHT_TO_LEFT:
        grid = np.fliplr(grid)
    if symmetry & BOTTOM_TO_TOP:
        grid = np.flipud(grid)
    return grid.T if symmetry & BY_COLUMNS else grid


def cells_in_order(puzzle: Puzzle, scan: Scan, tail: int = TAIL_ROWS) -> list[int]:
    """Return all the cells of the board, in the order of this scan."""
    grid = _mirrored_grid(puzzle, scan.symmetry).tolist()
    spots = PRESET_ORDERS[scan.order](len(grid), len(grid[0]), tail)
    return [grid[row][column] for row, column in spots]


def check_block(puzzle: Puzzle, shape: tuple[int, int]) -> None:
    height, width = shape
    if not (1 <= height <= puzzle.height and 1 <= width <= puzzle.width):
        raise InputError(
            f"a {height}x{width} block does not fit the board",
            f"use 1x1 to {puzzle.height}x{puzzle.width}",
        )


def cut_into_blocks(
    board: Board, shape: tuple[int, int], order: str, symmetry: int = 0
) -> list[Block]:
    """Return the empty cells of each block. The last blocks of a row or column may be smaller."""
    check_block(board.puzzle, shape)
    height, width = shape
    grid = _mirrored_grid(board.puzzle, symmetry)
    blocks_down = math.ceil(grid.shape[0] / height)
    blocks_across = math.ceil(grid.shape[1] / width)
    tail = max(1, round(TAIL_ROWS / height))
    blocks = []
    for row, column in PRESET_ORDERS[order](blocks_down, blocks_across, tail):
        top, left = row * height, column * width
        cells = grid[top : top + height, left : left + width].ravel().tolist()
        if block := tuple(cell for cell in cells if board.placements[cell] == EMPTY):
            blocks.append(block)
    return blocks


def last_band(puzzle: Puzzle, order: Sequence[int]) -> Region | None:
    """Return a band along the rim whose cells come after all others in this order of the cells.

    If there are several, it is the one whose depth is nearest to a usual tail's. An order that goes
    round the board or along its diagonals ends in no band, since a single row does not count.
    """
    if not order:
        return None
    rows, columns = np.divmod(order, puzzle.width)
    distances = {
        "bottom": puzzle.height - 1 - rows,
        "top": rows,
        "right": puzzle.width - 1 - columns,
        "left": columns,
    }
    bands = []
    for side, distance in distances.items():
        for depth in range(2, int(distance.max()) + 1):
            inside = distance < depth
            if inside.any() and inside[-np.count_nonzero(inside) :].all():
                bands.append((side, depth))
    if not bands:
        return None
    side, depth = min(bands, key=lambda band: abs(band[1] - TAIL_ROWS))
    return Region(**{side: depth})  # type: ignore[arg-type]


def order_towards_the_breaks(problem: Problem) -> list[int]:
    """Order the free cells by the `corner` scan that meets them, and the board's breaks, latest."""
    board, free = problem.board, set(problem.cells)
    weights = board.broken.sum(axis=1)
    weights[list(free)] += 1

    def lateness(order: list[int]) -> int:
        return int(weights[order] @ np.arange(len(order)))

    scans = [Scan("corner", symmetry) for symmetry in range(SYMMETRIES)]
    latest = max((cells_in_order(board.puzzle, scan) for scan in scans), key=lateness)
    return [cell for cell in latest if cell in free]


def order_for_a_beam(puzzle: Puzzle, rectangle: Region, rng: np.random.Generator) -> list[int]:
    """Order a rectangle's cells along its length, from a random end. Clues are left out."""
    cells = rectangle.select(puzzle)
    first_column, last_column = cells[0] % puzzle.width, cells[-1] % puzzle.width
    grid = np.reshape(cells, (-1, last_column - first_column + 1))
    if grid.shape[0] > grid.shape[1]:
        grid = grid.T
    # Each column runs from the frozen side to the rim.
    if puzzle.cell_rims[grid[0]].all():
        grid = np.flipud(grid)
    direction = rng.choice([1, -1])
    grid = grid[:, ::direction]
    height, width = grid.shape
    clues = {clue.cell for clue in puzzle.clues}
    order = (int(grid[spot]) for spot in corner_order(height, width, tail=height))
    return [cell for cell in order if cell not in clues]
